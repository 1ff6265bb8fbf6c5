"""Lymphocytes that are stained so densely that the network sees no nucleus in them.

Only an immune marker makes such a blot a cell. So they are no part of a measurement, and are
found in its map of DAB whenever they are needed.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from arrayscore.tissue.images.stains import DAB_MAP_STEP
from arrayscore.tissue.measure.cell_table import MEASURED, RADII, Values, cell_table
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.markers import Marker

# These come from the validation tiles: see benchmarks/immune.py.
SMOOTHING_UM = 2.4  # the deviation of a Gaussian, which leaves little of a smaller fragment
BURYING_DAB = 0.6
FROM_NUCLEI_UM = 7.0  # nearer stain is of a cell that was found
APART_UM = 8.0  # a lymphocyte's width

COARSEST_UM = 3.0  # of a map that can show a lymphocyte


def with_buried_cells(spot: Measurement, marker: Marker) -> Measurement:
    """Add the cells that a marker of lymphocytes has buried. Teach a spot before this."""
    if not marker.is_immune or marker.stain != "membrane":
        return spot
    points, densities = buried_cells(spot)
    if not len(points):
        return spot
    columns: dict[str, Values] = dict.fromkeys(MEASURED, np.zeros_like(densities))
    columns |= dict.fromkeys(RADII, np.full_like(densities, np.nan))
    columns |= {"x": points[:, 0], "y": points[:, 1], "dab": densities, "rim": densities}
    return replace(spot, nuclei=spot.nuclei.followed_by(cell_table(columns)), features=None)


def buried_cells(spot: Measurement) -> tuple[Values, Values]:
    """Return their centres as rows of (x, y) in the spot's pixels, and their densities.

    The densest place that is clear of all cells becomes a cell, until none is left.
    """
    none = np.zeros((0, 2), np.float32), np.zeros(0, np.float32)
    if spot.dab_map is None or spot.masks is None:
        return none
    height, width = spot.dab_map.shape
    step = np.array([spot.width / width, spot.height / height])
    pixel_um = float(step.mean() * spot.mpp)
    if pixel_um > COARSEST_UM:
        return none

    dab = spot.dab_map * np.float32(DAB_MAP_STEP)
    smooth = cv2.GaussianBlur(dab, (0, 0), SMOOTHING_UM / pixel_um)
    rows, columns = np.nonzero((smooth >= BURYING_DAB) & spot.masks.outline & ~spot.masks.folded)
    places = (np.column_stack([columns, rows]) + 0.5) * step - 0.5
    densities = smooth[rows, columns]
    to_nuclei, _ = KDTree(spot.nuclei.points).query(places)
    is_free = to_nuclei * spot.mpp > FROM_NUCLEI_UM

    tree = KDTree(places)
    chosen = []
    for index in np.argsort(-densities, kind="stable"):
        if is_free[index]:
            chosen.append(index)
            is_free[tree.query_ball_point(places[index], APART_UM / spot.mpp)] = False
    return places[chosen].astype(np.float32), densities[chosen].astype(np.float32)
