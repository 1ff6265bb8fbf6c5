"""A slide's overview with its grid drawn on it."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.fit import MapFit, in_words
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box

SPOT_PX, MAX_PX = 72, 2600
COLOURS = {"present": "#14804a", "absent": "#a8b0ba", "doubtful": "#e03a00", "extra": "#7d3fd0"}


def draw_grid(
    overview: NDArray[np.uint8],
    bounds: Box,
    positions: Sequence[Position],
    labels: Mapping[str, str] | None = None,
    title: str = "",
) -> bytes:
    """Return a JPEG, with each position's name or else the label given for that name."""
    diameter = float(np.median([p.diameter for p in positions]))
    scale = min(SPOT_PX / diameter, MAX_PX / max(bounds[2:]))
    scale = max(scale, 700 / max(bounds[2:]))
    top = 40 if title else 0
    size = round(bounds[2] * scale), round(bounds[3] * scale)
    picture = Image.new("RGB", (size[0], size[1] + top), "white")
    picture.paste(Image.fromarray(overview).resize(size), (0, top))
    pen, font = ImageDraw.Draw(picture), _font(min(max(diameter * scale / 4, 9), 22))
    pen.text((10, 8), title, "black", _font(17))
    for p in positions:
        kind = "doubtful" if p.doubt else "extra" if p.row is None else "present"
        centre = (p.x - bounds[0]) * scale, (p.y - bounds[1]) * scale + top
        pen.circle(
            centre, p.diameter * scale / 2, None, COLOURS[kind if p.present else "absent"], 2
        )
        text = p.name if labels is None else " ".join(labels.get(p.name, "").split())[:14]
        colour = "black" if p.present else "#77808b"
        pen.text(centre, text, colour, font, "mm", stroke_width=2, stroke_fill="white")
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def draw_fit(
    overview: NDArray[np.uint8],
    bounds: Box,
    positions: Sequence[Position],
    array_map: ArrayMap,
    fit: MapFit,
) -> bytes:
    """Return a JPEG of the map's ids on the slide, with "?" on spots where it has no core."""
    labels = {name: core.core for name, core in fit.cores(array_map).items()}
    labels |= dict.fromkeys(fit.against, "?")
    title = f"The map {in_words(fit.label)}: orientation {fit.label}"
    return draw_grid(overview, bounds, positions, labels, title)


def _font(size: float) -> ImageFont.FreeTypeFont:
    import matplotlib  # for its font, which has the accents that Pillow's own lacks

    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
