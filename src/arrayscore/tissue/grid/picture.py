"""A slide's overview with its grid drawn on it."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.fit import MapFit, in_words
from arrayscore.tissue.grid.layout import Position, usual_diameter
from arrayscore.tissue.images.slide import Box

SPOT_PX = 72  # a spot's diameter, unless the picture's longer side would leave these limits
MIN_PX = 700
MAX_PX = 2600
TITLE_PX = 40  # the height of the strip for a title
MAX_LABEL = 14  # characters


def draw_grid(
    overview: NDArray[np.uint8],
    bounds: Box,
    positions: Sequence[Position],
    labels: Mapping[str, str] | None = None,
    title: str = "",
) -> bytes:
    """Return a JPEG, with each position's name or else the label given for that name.

    ``overview`` is an RGB picture of all within ``bounds``.
    """
    left, top, width, height = bounds
    diameter = usual_diameter(positions)
    longer_side = max(width, height)
    scale = float(np.clip(SPOT_PX / diameter, MIN_PX / longer_side, MAX_PX / longer_side))
    slide = Image.fromarray(overview).resize((round(width * scale), round(height * scale)))
    strip = TITLE_PX if title else 0
    picture = Image.new("RGB", (slide.width, slide.height + strip), "white")
    picture.paste(slide, (0, strip))

    pen = ImageDraw.Draw(picture)
    pen.text((10, 8), title, "black", _font(17))
    font = _font(min(max(diameter * scale / 4, 9), 22))
    for position in positions:
        centre = (position.x - left) * scale, (position.y - top) * scale + strip
        pen.circle(centre, position.diameter * scale / 2, outline=_ring_colour(position), width=2)
        text = position.name
        if labels is not None:
            text = " ".join(labels.get(position.name, "").split())[:MAX_LABEL]
        colour = "black" if position.present else "#77808b"
        pen.text(centre, text, colour, font, anchor="mm", stroke_width=2, stroke_fill="white")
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


def _ring_colour(position: Position) -> str:
    if not position.present:
        return "#a8b0ba"  # grey
    if position.doubt:
        return "#e03a00"  # red
    if position.row is None:
        return "#7d3fd0"  # violet
    return "#14804a"  # green


def _font(size: float) -> ImageFont.FreeTypeFont:
    import matplotlib  # for its font, which has the accents that Pillow's own lacks

    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
