"""Scores that depend on where the cells lie: densities, distances, and the hot spot."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from arrayscore.tissue.measure.cell_table import CellType, Flags, Values
from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.nests import nest_map

HOT_SPOT_CELLS = 500
FIRST_SEARCH_STEP = 37  # one cell in this many is first tried as the hot spot's centre
SECOND_SEARCH_CELLS = 40  # and then so many around the best of those
PLAIN_SEARCH_CELLS = 5000  # up to this many, comparing all is quicker than a tree
_BATCH = 2000  # centres whose neighbours are held at once

MARGIN_UM = 50.0  # the width of the band on either side of the tumour's edge
FURTHEST_UM = 200.0  # a longer distance says more of the core's size than of its cells
MIN_AREA_MM2 = 0.005  # a smaller area has no density


def hot_spot(points: Values, stained: Flags) -> float | None:
    """Return the highest percent positive among 500 neighbouring cells, if there are as many.

    ``points`` are the counted cells, as rows of (x, y).
    """
    if len(points) < HOT_SPOT_CELLS:
        return None
    tree = KDTree(points)
    centres = points[::FIRST_SEARCH_STEP]
    shares = _stained_shares(centres, tree, stained)
    _, around_best = tree.query(centres[shares.argmax()], SECOND_SEARCH_CELLS)
    finer = _stained_shares(points[around_best], tree, stained)
    return 100 * float(max(shares.max(), finer.max()))


def _stained_shares(centres: Values, tree: KDTree, stained: Flags) -> NDArray[np.float64]:
    """Return the share of stained cells among each centre's nearest."""
    shares = []
    for batch in np.array_split(centres, len(centres) // _BATCH + 1):
        if tree.n > PLAIN_SEARCH_CELLS:
            _, nearest = tree.query(batch, HOT_SPOT_CELLS)
        else:
            order = cdist(batch, tree.data, "sqeuclidean").argpartition(HOT_SPOT_CELLS - 1)
            nearest = order[:, :HOT_SPOT_CELLS]
        shares.append(stained[nearest].mean(axis=1))
    return np.concatenate(shares)


def densities(spot: CalledSpot) -> dict[str, float | None]:
    """Return the positive cells a mm² in each part of the tissue, and the areas of those parts.

    The parts are the tumour, the stroma, and a band on either side of the edge between them.
    ``nearest_immune_um`` comes with them. The keys are fields of `Scores`.
    """
    nests = nest_map(spot)
    cells = spot.nuclei
    positive = cells.counted & cells.stained
    under_positive = nests.under(cells.points[positive])
    in_tumour = int(nests.tumour[under_positive].sum())
    tissue_mm2 = spot.extent.tissue_mm2 * (1 - spot.extent.folded_share)
    tumour_mm2 = min(nests.area_mm2(nests.tumour), tissue_mm2)
    stroma_mm2 = tissue_mm2 - tumour_mm2

    immune = positive & ~cells.of_type(CellType.TUMOUR)
    points_um = cells.points * spot.mpp
    values = {
        "positive_per_mm2": _density(int(positive.sum()), tissue_mm2),
        "tumour_per_mm2": _density(in_tumour, tumour_mm2),
        "stroma_per_mm2": _density(int(positive.sum()) - in_tumour, stroma_mm2),
        "tumour_mm2": tumour_mm2,
        "stroma_mm2": stroma_mm2,
        "nest_cells": int(nests.in_nest.sum()),
        "nearest_immune_um": mean_nearest_um(points_um[nests.in_nest], points_um[immune]),
    }
    if spot.masks is None:  # the stroma's area is known, but not where it lies
        return values

    near_edge = np.abs(nests.edge_um) <= MARGIN_UM
    for name, side in (("inner_margin", nests.tumour), ("outer_margin", nests.stroma)):
        band = side & near_edge
        area_mm2 = nests.area_mm2(band)
        values[f"{name}_per_mm2"] = _density(int(band[under_positive].sum()), area_mm2)
        values[f"{name}_mm2"] = area_mm2
    return values


def mean_nearest_um(tumour_um: Values, immune_um: Values) -> float | None:
    """Return the mean distance from a tumour cell to its nearest immune cell, centre to centre.

    Each distance counts as ``FURTHEST_UM`` at most. So a spot without any immune cell has a mean
    too, and is not left out of its patient's.
    """
    if not len(tumour_um):
        return None
    distances, _ = KDTree(immune_um).query(tumour_um, distance_upper_bound=FURTHEST_UM)
    return float(np.minimum(distances, FURTHEST_UM).mean())


def _density(count: int, area_mm2: float) -> float | None:
    return count / area_mm2 if area_mm2 >= MIN_AREA_MM2 else None
