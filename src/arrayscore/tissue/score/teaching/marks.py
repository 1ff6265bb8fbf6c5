"""A reader's marks, and the cells that they fall on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.images.shapes import contains
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.regions import Ring

CELLS = ("tumour", "normal", "stroma", "immune")
TUMOUR, NORMAL, STROMA, IMMUNE = range(len(CELLS))
UNMARKED, ERASE = -1, "none"
CLICK_UM = 8.0  # how far from a nucleus's centre a click may land
BRUSH_UM = 10.0


@dataclass(frozen=True)
class Mark:
    """Clicks, a brush stroke or an outline, in the pixels of the slide or spot file.

    Marks hold places and not cells, so they still apply when a spot is measured again.
    """

    cell: str  # one of CELLS, or ERASE
    points: Ring = ()
    radius_um: float = 0.0  # of a brush; with 0, each point marks its nearest cell
    rings: tuple[Ring, ...] = ()


@dataclass(frozen=True)
class Marked:
    """For each cell, its index in ``CELLS`` or ``UNMARKED``, and how many clicks it is worth."""

    cells: NDArray[np.int8]
    weights: NDArray[np.float64]


def marked_cells(spot: Measurement, marks: Sequence[Mark], corner: tuple[int, int]) -> Marked:
    """Apply marks, oldest first."""
    points = spot.nuclei[["x", "y"]].to_numpy(float) + corner + 0.5
    found = Marked(np.full(len(points), UNMARKED, np.int8), np.zeros(len(points)))
    if not marks or not len(points):
        return found
    for mark in marks:
        if mark.rings:
            hit = np.flatnonzero(contains(list(mark.rings), points))
        elif mark.radius_um:
            hit = np.flatnonzero(KDTree(mark.points).query(points)[0] * spot.mpp <= mark.radius_um)
        else:
            hit = clicked(spot, mark.points, corner)
            hit = hit[hit != UNMARKED]
        found.cells[hit] = UNMARKED if mark.cell == ERASE else CELLS.index(mark.cell)
        # The cells under one stroke are alike, and were not looked at one by one.
        found.weights[hit] = max(len(hit), 1) ** -0.5 if mark.rings or mark.radius_um else 1
    return found


def clicked(
    spot: Measurement, clicks: Sequence[tuple[float, float]], corner: tuple[int, int]
) -> NDArray[np.intp]:
    """Return the cell that each click falls on, or ``UNMARKED``."""
    tree = KDTree(np.column_stack([spot.nuclei.x, spot.nuclei.y]) + corner + 0.5)
    distances, nearest = tree.query(np.reshape(clicks, (-1, 2)))
    return np.where(distances * spot.mpp <= CLICK_UM, nearest, UNMARKED)
