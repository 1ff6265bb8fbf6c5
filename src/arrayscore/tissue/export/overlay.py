"""The rings that show how each cell of a spot was called."""

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.spatial import tumour_area
from arrayscore.tissue.score.teaching.marks import IMMUNE, NORMAL

_RADII = {"other": 15, "immune": 15, "normal": 25}  # in tenths of a µm
NUCLEUS, CELL = 35, 55


def shown_as(nuclei: pd.DataFrame, marker: Marker) -> NDArray[np.str_]:
    """Return each called cell's name among ``COLOURS``."""
    cells = nuclei.cell.to_numpy() if "cell" in nuclei else np.zeros(len(nuclei))
    counted, positive = nuclei.epithelial.to_numpy(), nuclei.positive.to_numpy()
    broken = np.zeros(len(nuclei), bool)
    if (marker.stain, marker.cells) == ("membrane", "tumour") and "ring" in nuclei:
        broken = nuclei.ring.to_numpy() < (marker.thresholds.positive or 0)
    cases = [
        counted & positive & broken,
        counted & positive,
        counted,
        cells == NORMAL,
        cells == IMMUNE,
    ]
    return np.select(cases, ["incomplete", "positive", "negative", "normal", "immune"], "other")


def draw_overlay(spot: Measurement, marker: Marker) -> bytes:
    """Draw rings that leave the stain visible, which become dots when shown small."""
    nuclei, paths = spot.nuclei, []
    points, kinds = (nuclei[["x", "y"]].to_numpy() + 0.5) * spot.mpp * 10, shown_as(nuclei, marker)
    stained = CELL if marker.stain != "nuclear" and marker.cells == "tumour" else NUCLEUS
    negative = NUCLEUS if marker.cells == "tumour" else _RADII["other"]
    for name, radius in (
        _RADII | {"negative": negative, "incomplete": CELL, "positive": stained}
    ).items():
        paths.append(_rings(points[kinds == name], radius, COLOURS[name]))
    if marker.cells != "tumour" and "p_tumour" in nuclei:
        paths.append(_nests(spot))
    if "marked" in nuclei:
        paths.append(_rings(points[nuclei.marked.to_numpy()], 7, "#000"))
    width, height = spot.width * spot.mpp, spot.height * spot.mpp
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}">'
        "<style>path{fill:none;stroke:currentColor;"
        "stroke-width:1.6px;vector-effect:non-scaling-stroke}"
        f"@media(max-width:{0.8 * width:.0f}px)"
        "{path{fill:currentColor;stroke:none;opacity:.85}}</style>"
        f"{''.join(paths)}</svg>"
    ).encode()


def _nests(spot: Measurement) -> str:
    inside, step = tumour_area(spot)
    contours, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    corners = (((own[:, 0] + 0.5) * step * spot.mpp).round().astype(int) for own in contours)
    outlines = "".join(f"M{' '.join(map(str, own.ravel()))}z" for own in corners)
    return f'<path style="fill:none;stroke:#000" d="{outlines}"/>'


def _rings(centres: NDArray[np.float32], radius: int, colour: str) -> str:
    starts = (centres - (radius, 0)).round().astype(int).ravel().tolist()  # quicker than decimals
    rings = (f"M%d %da{radius} {radius} 0 1 0 0-.5z" * len(centres)) % tuple(starts)
    return f'<path transform="scale(.1)" color="{colour}" d="{rings}"/>' if rings else ""
