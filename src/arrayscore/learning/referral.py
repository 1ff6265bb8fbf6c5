"""Measures of doubt, by which samples are sent to a person."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr


def entropy(probabilities: ArrayLike) -> NDArray[np.float64]:
    """Return the entropy in bits of distributions along the last axis."""
    return np.asarray(entr(np.clip(probabilities, 0, 1)).sum(axis=-1) / np.log(2))
