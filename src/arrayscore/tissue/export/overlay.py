"""The report's rings, which show how each cell of a spot was called."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.export.looks import looks_of, nests_of, radii_um
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import Region, within_regions

MARK_UM = 1.2
DOTS_BELOW = 0.8  # screen pixels to a µm, under which rings become dots

_MARK_STYLE = 'style="fill:#fff;stroke:#000;stroke-width:1px"'  # seen on dark nuclei and on glass


def draw_overlay(
    spot: CalledSpot,
    marker: Marker,
    regions: Sequence[Region] = (),
    corner: tuple[int, int] = (0, 0),
) -> bytes:
    """Draw rings that leave the stain visible, which become dots when shown small. Returns SVG.

    An incomplete membrane gets half a ring. Cells that the ``regions`` leave out get none.
    ``corner`` is as for `assess`.
    """
    scored = within_regions(spot, regions, corner)
    centres = _centres(scored)
    looks = looks_of(scored.nuclei, marker)
    paths = []
    for name, radius_um in radii_um(marker).items():
        colour = f'color="{COLOURS[name]}"'
        whole = looks.are(name) & ~looks.incomplete
        half = looks.are(name) & looks.incomplete
        paths.append(_rings(centres[whole], radius_um, colour))
        paths.append(_rings(centres[half], radius_um, colour, is_half=True))
    if marker.cells != "tumour":
        paths.append(_nests(scored))
    by_reader = spot.nuclei.marked | spot.nuclei.stain_is_given
    paths.append(_rings(_centres(spot)[by_reader], MARK_UM, _MARK_STYLE))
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


def _centres(spot: CalledSpot) -> NDArray[np.float32]:
    """Return the cells' centres in tenths of a µm: whole numbers are written more quickly."""
    return np.asarray((spot.nuclei.points + 0.5) * spot.mpp * 10)


def _nests(spot: CalledSpot) -> str:
    outlines = []
    for corners in nests_of(spot):
        corners_um = (corners * spot.mpp).round().astype(int)
        outlines.append(f"M{' '.join(map(str, corners_um.ravel()))}z")
    return f'<path style="fill:none;stroke:#000" d="{"".join(outlines)}"/>'


def _rings(
    centres: NDArray[np.float32], radius_um: float, look: str, *, is_half: bool = False
) -> str:
    if not len(centres):
        return ""
    radius = round(10 * radius_um)
    arc = f"0 0 1 {2 * radius} 0" if is_half else "0 1 0 0-.5z"
    starts = (centres - (radius, 0)).round().astype(int).ravel().tolist()
    rings = (f"M%d %da{radius} {radius} {arc}" * len(centres)) % tuple(starts)
    return f'<path transform="scale(.1)" {look} d="{rings}"/>'
