"""Noticing a stain that the antibody did not bring to all of a spot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

from arrayscore.tissue.measure.cell_table import Flags, Values
from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.reasons import Reason, Why, because

# These limits were set on simulated spots.
DIRECTIONS = 16  # in which the edge of the stain is sought
FEWEST_BARE = 100  # counted cells in the part without stain
FEWEST_STAINED = 30  # positive cells in the other part
LEAST_BARE_SHARE = 0.25  # of the counted cells
LEAST_POSITIVE = 0.2  # the share of positive cells in the stained part
CONTRAST = 20  # which is so many times that in the bare part
RIM_CONTRAST = 10  # a rim's stain fades inwards, and has no edge
RIM_UM = 100.0  # the widest rim


@dataclass(frozen=True, kw_only=True)
class _Parting:
    """A stained part and a bare one."""

    bare_share: float  # of the cells
    stained_rate: float  # the share of positive cells in the stained part
    bare_rate: float
    fit: float  # the variance that the parting explains


def uneven_stain(spot: CalledSpot) -> list[Reason]:
    """Return the doubt about a stain that lies only at a spot's rim, or only on one side."""
    cells = spot.nuclei
    stained = cells.stained[cells.counted]
    if stained.sum() < FEWEST_STAINED or (~stained).sum() < FEWEST_BARE:
        return []
    all_points = (cells.points * spot.mpp).astype(float)
    points = all_points[cells.counted]

    sides = []
    for angle in np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False):
        along = points @ np.array([np.cos(angle), np.sin(angle)])
        sides.append(_best_parting(along, stained, CONTRAST))
    side = max(filter(None, sides), key=lambda parting: parting.fit, default=None)
    rim = _best_parting(_depths(points, all_points), stained, RIM_CONTRAST, limit=RIM_UM)
    if rim and (not side or rim.fit > side.fit):
        return [because(Why.STAIN_AT_RIM, rim.stained_rate, rim.bare_rate)]
    if side:
        return [because(Why.STAIN_IN_ONE_PART, side.bare_share, side.stained_rate)]
    return []


def _depths(points: Values, all_points: Values) -> NDArray[np.float64]:
    """Return how far some points lie inside the convex outline of all."""
    try:
        edges = ConvexHull(all_points).equations
    except QhullError:  # they lie on a line
        return np.zeros(len(points))
    depths = np.full(len(points), np.inf)
    for edge in edges:
        np.minimum(depths, -(points @ edge[:2] + edge[2]), out=depths)
    return depths


def _best_parting(
    places: NDArray[np.float64], stained: Flags, contrast: float, limit: float = np.inf
) -> _Parting | None:
    """Find the place, up to ``limit``, before which cells are stained and beyond which bare."""
    order = np.argsort(places)
    before = np.arange(1, len(order))
    beyond = len(order) - before
    positive_before = np.cumsum(stained[order])[:-1]
    rate_before = positive_before / before
    rate_beyond = (stained.sum() - positive_before) / beyond
    is_parting = (
        (places[order[:-1]] <= limit)
        & (np.diff(places[order]) > 0)  # no line runs between cells at one place
        & (beyond >= max(FEWEST_BARE, LEAST_BARE_SHARE * len(order)))
        & (positive_before >= FEWEST_STAINED)
        & (rate_before >= np.maximum(LEAST_POSITIVE, contrast * rate_beyond))
    )
    if not is_parting.any():
        return None
    fits = is_parting * (rate_before - rate_beyond) ** 2 * before * beyond
    best = fits.argmax()
    return _Parting(
        bare_share=float(beyond[best] / len(order)),
        stained_rate=float(rate_before[best]),
        bare_rate=float(rate_beyond[best]),
        fit=float(fits[best]),
    )
