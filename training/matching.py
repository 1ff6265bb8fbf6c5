"""One-to-one matching of detected and marked nuclei."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

TOLERANCE_UM = 4.0


def match(
    found: ArrayLike, marked: ArrayLike, *, mpp: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the indices of as many pairs within 4 µm as there can be, nearest preferred."""
    distance = cdist(found, marked) * mpp
    near = distance <= TOLERANCE_UM
    rows, columns = linear_sum_assignment(np.where(near, distance, 1e6))
    return rows[near[rows, columns]], columns[near[rows, columns]]
