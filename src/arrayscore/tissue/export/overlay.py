"""The rings that show how each cell of a spot was called."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.score.calling import CalledCells, CalledSpot
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import Region, within_regions
from arrayscore.tissue.score.spatial import tumour_area

# Radii, in tenths of a µm: whole numbers are written more quickly than decimals.
MARK = 12
SMALL_CELL = 15
BENIGN_CELL = 25
NUCLEUS = 35
WHOLE_CELL = 55
DOTS_BELOW = 0.8  # screen pixels to a µm, under which rings become dots

_MARK_STYLE = 'style="fill:#fff;stroke:#000;stroke-width:1px"'  # seen on dark nuclei and on glass


def shown_as(cells: CalledCells, marker: Marker) -> NDArray[np.str_]:
    """Return each cell's name among ``COLOURS``."""
    positive = cells.counted & cells.stained
    incomplete = np.zeros(len(cells), bool)
    if marker.stain == "membrane" and marker.cells == "tumour":
        incomplete = positive & (cells.ring_signal < (marker.thresholds.positive or 0))
    first_that_holds = {
        "incomplete": incomplete,
        "positive": positive,
        "negative": cells.counted,
        "normal": cells.of_type(CellType.NORMAL),
        "immune": cells.of_type(CellType.IMMUNE),
    }
    return np.select(list(first_that_holds.values()), list(first_that_holds), "other")


def draw_overlay(
    spot: CalledSpot,
    marker: Marker,
    regions: Sequence[Region] = (),
    corner: tuple[int, int] = (0, 0),
) -> bytes:
    """Draw rings that leave the stain visible, which become dots when shown small. Returns SVG.

    Cells that the ``regions`` leave out get no ring. ``corner`` is as for `assess`.
    """
    scored = within_regions(spot, regions, corner)
    centres = _centres(scored)
    names = shown_as(scored.nuclei, marker)
    paths = []
    for name, radius in _radii(marker).items():
        paths.append(_rings(centres[names == name], radius, f'color="{COLOURS[name]}"'))
    if marker.cells != "tumour":
        paths.append(_nests(scored))
    paths.append(_rings(_centres(spot)[spot.nuclei.marked], MARK, _MARK_STYLE))
    width = spot.width * spot.mpp
    height = spot.height * spot.mpp
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}">'
        "<style>path{fill:none;stroke:currentColor;"
        "stroke-width:1.6px;vector-effect:non-scaling-stroke}"
        f"@media(max-width:{DOTS_BELOW * width:.0f}px)"
        "{path{fill:currentColor;stroke:none;opacity:.85}}</style>"
        f"{''.join(paths)}</svg>"
    ).encode()


def _radii(marker: Marker) -> dict[str, int]:
    """Return the radius for each of ``COLOURS``, in the order in which they are drawn."""
    of_tumour = marker.cells == "tumour"
    return {
        "other": SMALL_CELL,
        "immune": SMALL_CELL,
        "normal": BENIGN_CELL,
        "negative": NUCLEUS if of_tumour else SMALL_CELL,
        "incomplete": WHOLE_CELL,
        "positive": WHOLE_CELL if of_tumour and marker.stain != "nuclear" else NUCLEUS,
    }


def _centres(spot: CalledSpot) -> NDArray[np.float32]:
    """Return the cells' centres in tenths of a µm."""
    return np.asarray((spot.nuclei.points + 0.5) * spot.mpp * 10)


def _nests(spot: CalledSpot) -> str:
    """Outline the tumour, by which densities are split."""
    inside, step = tumour_area(spot)
    contours, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    outlines = []
    for contour in contours:
        corners_um = ((contour[:, 0] + 0.5) * step * spot.mpp).round().astype(int)
        outlines.append(f"M{' '.join(map(str, corners_um.ravel()))}z")
    return f'<path style="fill:none;stroke:#000" d="{"".join(outlines)}"/>'


def _rings(centres: NDArray[np.float32], radius: int, look: str) -> str:
    if not len(centres):
        return ""
    starts = (centres - (radius, 0)).round().astype(int).ravel().tolist()
    rings = (f"M%d %da{radius} {radius} 0 1 0 0-.5z" * len(centres)) % tuple(starts)
    return f'<path transform="scale(.1)" {look} d="{rings}"/>'
