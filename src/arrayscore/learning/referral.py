"""Measures of doubt, by which samples are sent to a person."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, entr

CONFIDENCE = 0.95


def entropy(probabilities: ArrayLike) -> NDArray[np.float64]:
    """Return the entropy in bits of distributions along the last axis."""
    return np.asarray(entr(np.clip(probabilities, 0, 1)).sum(axis=-1) / np.log(2))


def cases_needed(rate: float) -> int:
    """Return the fewest independent cases that can show an error rate to be under ``rate``."""
    return int(np.ceil(np.log(1 - CONFIDENCE) / np.log1p(-rate)))


def promised_threshold(
    doubts: ArrayLike, wrong: ArrayLike, groups: ArrayLike, rate: float
) -> float:
    """Return a doubt from which to refer, so that under ``rate`` of cases go wrong unreferred.

    The cases must be held out from the model. A group, such as a patient, is one case, which goes
    wrong if any member does. The threshold is an order statistic of the errors' doubts, so the
    promise holds with 95% confidence whatever their distribution.
    """
    members = np.unique(groups, return_inverse=True)[1]
    lowest = np.full(members.max() + 1, np.inf)
    np.minimum.at(lowest, members, np.where(wrong, doubts, np.inf))
    tolerated = int((bdtr(np.arange(len(lowest)), len(lowest), rate) <= 1 - CONFIDENCE).sum()) - 1
    return float(np.sort(lowest)[tolerated]) if tolerated >= 0 else -np.inf
