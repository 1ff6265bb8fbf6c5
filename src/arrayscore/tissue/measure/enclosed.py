"""Cells that show no nucleus, and are known by the dense membrane around them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.rays import read_rays

COARSE_MPP = 2.0
DENSE = 0.3  # the DAB density of a membrane that can hide a nucleus
CONTRAST = 1.4  # a membrane is this many times as dense as what it encloses
PALEST_INSIDE = 0.06  # density; a paler hole is a lumen or a vacuole
APART_UM = 8.0  # from any other cell's centre
RADII_UM = np.arange(3.0, 10.1, 1.0)
RAYS = 16
MOST_GAPS = 2  # rays that meet no membrane
MOST_CELLS = 30_000  # OpenCV's maps have under 32,768 rows


def enclosed_cells(
    dab: NDArray[Any], nuclei: NDArray[np.float32], stained: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """Return the centres of hollows in a dense stain that hold none of the ``nuclei``.

    ``dab`` is a map of density at ``MPP``. The points are rows of (x, y) in its pixels. A hollow
    whose nearest nucleus is ``stained`` is a gap in a clump of nuclei, and no cell.
    """
    points = _hollows(dab)
    if len(nuclei):
        distances, nearest = KDTree(nuclei).query(points)
        points = points[(distances * MPP > APART_UM) & ~stained[nearest]]
    points = points[:MOST_CELLS]
    if not len(points):
        return points
    directions = np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
    inside = read_rays(dab, points, directions * 1.5 / MPP).mean(axis=1)
    walls = read_rays(dab, points, directions[:, None] * RADII_UM / MPP).max(axis=2)
    gaps = (walls < np.maximum(DENSE, CONTRAST * inside)[:, None]).sum(axis=1)
    return np.asarray(points[(gaps <= MOST_GAPS) & (inside > PALEST_INSIDE)])


def _hollows(dab: NDArray[Any]) -> NDArray[np.float32]:
    """Return the places that are paler than all around them, where the stain is dense."""
    step = round(COARSE_MPP / MPP)
    coarse = cv2.GaussianBlur(np.ascontiguousarray(dab[::step, ::step]), (0, 0), 1)
    window = np.ones((5, 5), np.uint8)
    is_lowest = coarse <= cv2.erode(coarse, window)
    highest = cv2.dilate(coarse, window)
    rows, columns = np.nonzero(is_lowest & (highest > coarse) & (highest > DENSE / 2))
    return np.column_stack([columns, rows]).astype(np.float32) * step
