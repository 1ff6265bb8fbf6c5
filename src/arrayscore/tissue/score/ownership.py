"""Whose stain it is, where small stained cells lie against other cells.

The rays that read a cell's membrane or cytoplasm also meet the stain of a lymphocyte beside it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.measure.cell_table import CellTable, CellType, Flags, Values

# These come from the validation tiles: see benchmarks/immune.py.
RIVALS_UM = 18.0  # cells that are nearer may have the same stain in their rims
LEAST_CLAIM = 0.55  # of the best claim among those
RIM_NOISE = 0.08  # the density that a rim has among dark blue nuclei or red cells
RIM_CLAIM = 0.33  # what a rim counts for, around a nucleus that is clear of stain

# These are set by judgement.
OVER_NUCLEUS = 0.4  # of its rim's density, which a lymphocyte's stain reaches over its nucleus
BEYOND_RIM = 0.75  # of that density, under which the stain falls where a cytoplasm would be
CLEAR_GROUND = 0.2  # of its own density, under which its surroundings are
FEWEST_LYMPHOCYTES = 3  # outside the tumour, that show that the marker stains such cells
PATCH_UM = 25.0  # within which stained tumour cells bear each other out
PATCH_CELLS = 2
SHED_UM = 40.0  # how far from an immune cell's nucleus its processes and fragments are expected


@dataclass(frozen=True, kw_only=True)
class Owners:
    """Where a spot's stain is that of immune cells, and where it is the tumour's.

    Attributes
    ----------
    lymphocytes
        Stained lymphocytes, whatever they were taken for. Those in a nest pass for tumour cells.
    bystanders
        Tumour cells with no plain stain of their own, where stained immune cells are the likelier
        source of what they have.
    """

    lymphocytes: Flags
    bystanders: Flags


def own_rim(cells: CellTable, rim: Values, mpp: float) -> Values:
    """Return the density of each small cell's own stain: its ``rim``, unless that is borrowed.

    A section shows a lymphocyte's membrane over its nucleus as well as around it. So the cell whose
    nucleus is covered has a better claim than one whose nucleus is clear.
    """
    covering = np.sqrt(cells.dab * rim) - cells.ground
    claims = np.maximum(covering, RIM_CLAIM * rim)
    best = _best_rival(cells.points * mpp, claims)
    density = np.maximum(rim, covering) - RIM_NOISE  # a slender cell fills little of its rim
    return np.where((claims >= LEAST_CLAIM * best) & (density > 0), density, 0)


def like_lymphocytes(cells: CellTable, threshold: float) -> Flags:
    """Say which cells have their stain over the nucleus or tight around it, on a clear ground."""
    least = threshold + RIM_NOISE
    is_covered = (cells.dab > least) & (cells.dab > OVER_NUCLEUS * cells.rim)
    is_covered &= cells.ground < CLEAR_GROUND * cells.dab
    is_tight = (cells.rim > least) & (cells.cytoplasm < BEYOND_RIM * cells.rim)
    is_tight &= cells.ground < CLEAR_GROUND * cells.rim
    return np.asarray(is_covered | is_tight)


def owners(cells: CellTable, *, own: Values, half: Values, threshold: float, mpp: float) -> Owners:
    """Find the stained lymphocytes, and the tumour cells that only seem stained.

    Parameters
    ----------
    own, half
        For each cell, what `own_rim` gives, and the density that half of its outline reaches.
    threshold
        The density from which a cell is positive.
    """
    points_um = cells.points * mpp
    is_tumour = cells.of_type(CellType.TUMOUR)
    look_alike = like_lymphocytes(cells, threshold)
    is_outshone = cells.rim < LEAST_CLAIM * _best_rival(points_um, cells.rim * look_alike)
    plainly_stained = is_tumour & (half > threshold) & ~look_alike & ~is_outshone
    in_patch = _count_near(points_um, plainly_stained, PATCH_UM) >= PATCH_CELLS

    suspects = look_alike & ~in_patch & ~cells.marked
    in_stroma = int((suspects & ~is_tumour).sum())
    in_tumour = int((suspects & is_tumour).sum())
    # Single tumour cells can look the same, but then the stroma has none like them.
    lymphocytes = suspects & (in_stroma >= max(FEWEST_LYMPHOCYTES, in_tumour / 2))

    immune = lymphocytes | (~is_tumour & ~in_patch & (own > threshold))
    immune_near = _count_near(points_um, immune, SHED_UM)
    tumour_near = _count_near(points_um, plainly_stained, SHED_UM)
    bystanders = is_tumour & ~in_patch & ~plainly_stained & (immune_near > tumour_near)
    return Owners(lymphocytes=lymphocytes, bystanders=bystanders)


def _best_rival(points_um: Values, claims: Values) -> Values:
    """Return the highest claim within ``RIVALS_UM`` of each cell, its own included."""
    first, second = KDTree(points_um).query_pairs(RIVALS_UM, output_type="ndarray").T
    best = claims.copy()
    np.maximum.at(best, first, claims[second])
    np.maximum.at(best, second, claims[first])
    return best


def _count_near(points_um: Values, wanted: Flags, reach_um: float) -> NDArray[np.intp]:
    tree = KDTree(points_um[wanted])
    return np.asarray(tree.query_ball_point(points_um, reach_um, return_length=True), np.intp)
