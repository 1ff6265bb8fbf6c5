"""A reader's marks, and the cells that they fall on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.images.shapes import contains
from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.regions import Ring, points_on_image

CELLS = tuple(cell_type.word for cell_type in CellType)  # what a mark can call a cell
ERASE = "none"  # a mark that takes earlier ones off its cells
UNMARKED = -1
CLICK_UM = 8.0  # how far from a nucleus's centre a click may land
BRUSH_UM = 10.0
PATCH_UM = 50.0  # the side of a square within which clicks are too alike to test each other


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
    """For each cell, its `CellType` or ``UNMARKED``, and how many clicks it is worth.

    The cells of one stroke share a number in ``groups``, as do those clicked in one patch.
    """

    cells: NDArray[np.int8]
    weights: NDArray[np.float64]
    groups: NDArray[np.intp]


def marked_cells(spot: Measurement, marks: Sequence[Mark], corner: tuple[int, int]) -> Marked:
    """Apply marks, oldest first. ``corner`` is where the spot lies among the marks' pixels."""
    count = len(spot.nuclei)
    marked = Marked(
        cells=np.full(count, UNMARKED, np.int8),
        weights=np.zeros(count),
        groups=np.zeros(count, np.intp),
    )
    if not count or not marks:
        return marked
    patches = patches_of(spot)
    for stroke_group, mark in enumerate(marks, start=patches.max() + 1):
        if mark.rings or mark.radius_um:
            rows = _covered(spot, mark, corner)
            # The cells under one stroke are alike, and were not looked at one by one.
            weight = max(len(rows), 1) ** -0.5
            marked.groups[rows] = stroke_group
        else:
            rows = clicked(spot, mark.points, corner)
            rows = rows[rows != UNMARKED]
            weight = 1
            marked.groups[rows] = patches[rows]
        marked.cells[rows] = UNMARKED if mark.cell == ERASE else CellType[mark.cell.upper()]
        marked.weights[rows] = weight
    return marked


def patches_of(spot: Measurement) -> NDArray[np.intp]:
    """Return the number of the square of ``PATCH_UM`` in which each cell lies."""
    column, row = (spot.nuclei.points.clip(0) * spot.mpp // PATCH_UM).astype(np.intp).T
    return np.asarray(row * (column.max() + 1) + column)


def _covered(spot: Measurement, mark: Mark, corner: tuple[int, int]) -> NDArray[np.intp]:
    """Return the cells inside an outline, or under a brush."""
    points = points_on_image(spot, corner)
    if mark.rings:
        return np.flatnonzero(contains(list(mark.rings), points))
    distances, _ = KDTree(mark.points).query(points)
    return np.flatnonzero(distances * spot.mpp <= mark.radius_um)


def clicked(
    spot: Measurement, clicks: Sequence[tuple[float, float]], corner: tuple[int, int]
) -> NDArray[np.intp]:
    """Return the cell that each click falls on, or ``UNMARKED``."""
    distances, nearest = KDTree(points_on_image(spot, corner)).query(np.reshape(clicks, (-1, 2)))
    return np.where(distances * spot.mpp <= CLICK_UM, nearest, UNMARKED)
