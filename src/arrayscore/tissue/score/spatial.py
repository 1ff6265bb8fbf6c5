"""Scores that depend on where the cells lie: densities, and the hot spot."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from arrayscore.tissue.measure.cell_table import CellType, Flags, Values
from arrayscore.tissue.measure.measurement import Mask, Measurement
from arrayscore.tissue.score.calling import CalledSpot

HOT_SPOT_CELLS = 500
FIRST_SEARCH_STEP = 37  # one cell in this many is first tried as the hot spot's centre
SECOND_SEARCH_CELLS = 40  # and then so many around the best of those
PLAIN_SEARCH_CELLS = 5000  # up to this many, comparing all is quicker than a tree
_BATCH = 2000  # centres whose neighbours are held at once

GRID_UM = 4.0  # the pixel size of the tumour's mask
MAX_GRID_PX = 4000
CELL_UM = 8.0  # a tumour cell's reach
GAP_UM = 14.0  # half the widest gap within a nest
NEST_CELLS = 4  # fewer tumour cells within NEST_UM are no nest
NEST_UM = 25.0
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


def tumour_area(spot: Measurement) -> tuple[Mask, float]:
    """Return a mask of the nests of tumour cells, and the size of its pixels in the spot's."""
    step = max(GRID_UM / spot.mpp, max(spot.width, spot.height) / MAX_GRID_PX)
    points = spot.nuclei.points[spot.nuclei.of_type(CellType.TUMOUR)]
    distances, _ = KDTree(points).query(points, [NEST_CELLS])
    in_nest = distances[:, 0] * spot.mpp < NEST_UM

    margin = int(2 * GAP_UM / GRID_UM)
    height = int(spot.height / step) + 1 + 2 * margin
    width = int(spot.width / step) + 1 + 2 * margin
    if not in_nest.any():
        return np.zeros((height - 2 * margin, width - 2 * margin), bool), step
    no_cell = np.ones((height, width), np.uint8)
    columns, rows = (points[in_nest] / step).astype(int).T + margin
    no_cell[rows, columns] = 0

    # Growing the cells and then shrinking them again closes the gaps between them.
    from_cells_um = cv2.distanceTransform(no_cell, cv2.DIST_L2, 5) * step * spot.mpp
    grown = (from_cells_um <= CELL_UM + GAP_UM).astype(np.uint8)
    inside = cv2.distanceTransform(grown, cv2.DIST_L2, 5) * step * spot.mpp > GAP_UM
    return inside[margin:-margin, margin:-margin], step


def densities(spot: CalledSpot) -> dict[str, float | None]:
    """Return the positive cells a mm² in all the tissue, inside the tumour and in the stroma.

    The keys are fields of `Scores`, and include the areas of the tumour and of the stroma.
    """
    inside, step = tumour_area(spot)
    tissue_mm2 = spot.extent.tissue_mm2
    tumour_mm2 = min(float(inside.sum()) * (step * spot.mpp / 1000) ** 2, tissue_mm2)
    stroma_mm2 = tissue_mm2 - tumour_mm2

    cells = spot.nuclei
    columns, rows = (cells.points[cells.counted & cells.stained] / step).astype(int).T
    height, width = inside.shape
    in_tumour = int(inside[rows.clip(0, height - 1), columns.clip(0, width - 1)].sum())
    return {
        "positive_per_mm2": _density(len(rows), tissue_mm2),
        "tumour_per_mm2": _density(in_tumour, tumour_mm2),
        "stroma_per_mm2": _density(len(rows) - in_tumour, stroma_mm2),
        "tumour_mm2": tumour_mm2,
        "stroma_mm2": stroma_mm2,
    }


def _density(count: int, area_mm2: float) -> float | None:
    return count / area_mm2 if area_mm2 >= MIN_AREA_MM2 else None
