"""Whether spots lie in one array, perhaps in sectors, or in several arrays.

Sectors were punched into one block, so they lie close together and their rows run alike. Arrays
are sections that were laid on the glass one by one.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.discs import Points
from arrayscore.tissue.grid.honeycomb import find_honeycomb
from arrayscore.tissue.grid.lattice import find_basis

# Gaps are from centre to centre, in pitches.
NEAR = 2.5  # spots this near are of one array: it spans a lane, or a lost row
FAR = 4.5  # groups that lie farther apart are two arrays, however well they line up
MAX_TURN = np.radians(6)  # between the rows of two sectors
MAX_PITCH_RATIO = 1.25
FEWEST_SPOTS = 6
LEAST_SHARE = 0.2  # of the largest group's spots; a lesser group is taken for controls


def array_labels(centres: Points, diameters: Floats) -> NDArray[np.intp]:
    """Number the array of each spot from 0, in reading order. A stray spot joins the nearest."""
    if len(centres) < 2 * FEWEST_SPOTS:
        return np.zeros(len(centres), np.intp)
    groups = _groups(centres, diameters)
    if len(groups) < 2:
        return np.zeros(len(centres), np.intp)
    are_joined = np.zeros((len(groups), len(groups)), bool)
    for first, second in combinations(range(len(groups)), 2):
        are_joined[first, second] = _are_sectors(groups[first], groups[second])
    count, array_of_group = connected_components(are_joined, directed=False)
    arrays = []
    for array in range(count):
        members = np.flatnonzero(array_of_group == array)
        arrays.append(np.vstack([groups[member] for member in members]))
    distances = [KDTree(array).query(centres)[0] for array in _in_reading_order(arrays)]
    return np.asarray(np.argmin(distances, axis=0), np.intp)


def _groups(centres: Points, diameters: Floats) -> list[Points]:
    """Return the sizeable groups of spots that are linked by short steps between equal cores."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    are_equal = diameters[:, None] == diameters
    to_nearest = np.where(are_equal & (distances > 0), distances, np.inf).min(axis=1)
    pitches = np.zeros(len(centres))
    for diameter in np.unique(diameters):
        pitches[diameters == diameter] = np.median(to_nearest[diameters == diameter])
    reach = NEAR * np.minimum(pitches[:, None], pitches)
    # Cores of two sizes are linked only where they stand in one grid.
    reach[~are_equal] /= 2
    _, labels = connected_components(distances < reach, directed=False)
    sizes = np.bincount(labels)
    areas = np.bincount(labels, diameters**2)
    is_sizeable = (sizes >= FEWEST_SPOTS) & (areas >= LEAST_SHARE * areas.max())
    return [centres[labels == label] for label in np.flatnonzero(is_sizeable)]


def _are_sectors(first: Points, second: Points) -> bool:
    first_step = _step(first)
    second_step = _step(second)
    gap = KDTree(first).query(second)[0].min() / max(abs(first_step), abs(second_step))
    turn = abs(np.angle((first_step / second_step) ** 4)) / 4  # rows and columns count alike
    have_one_pitch = 1 / MAX_PITCH_RATIO < abs(first_step / second_step) < MAX_PITCH_RATIO
    return bool(gap < FAR and turn < MAX_TURN and have_one_pitch)


def _step(points: Points) -> complex:
    """Return the usual distance between neighbours, in the direction of the grid's lines."""
    honeycomb = find_honeycomb(points, np.ones(len(points)))
    basis = honeycomb.basis if honeycomb else find_basis(points)
    pitch = float(np.median(KDTree(points).query(points, 2)[0][:, 1]))
    if basis is None:
        return pitch
    # In the fourth power, the four directions of a grid agree.
    directions = np.exp(4j * np.angle(basis @ np.array([1, 1j])))
    return complex(pitch * np.exp(1j * np.angle(directions.sum()) / 4))


def _in_reading_order(arrays: list[Points]) -> list[Points]:
    """Go from left to right along each band of arrays, and from the top band down."""
    waiting = sorted(arrays, key=lambda array: array[:, 1].mean())
    ordered = []
    while waiting:
        bottom = waiting[0][:, 1].max()
        band = [array for array in waiting if array[:, 1].min() <= bottom]
        waiting = [array for array in waiting if array[:, 1].min() > bottom]
        ordered += sorted(band, key=lambda array: array[:, 0].mean())
    return ordered
