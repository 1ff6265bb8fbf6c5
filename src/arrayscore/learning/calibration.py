"""From a classifier's held-out scores to probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from arrayscore.learning.arrays import Floats, Integers


@dataclass(frozen=True)
class Calibration:
    """softmax(slope × scores + offsets), for scores with one column per class."""

    slope: float
    offsets: Floats

    def probabilities(self, scores: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        return np.asarray(softmax(self.slope * scores + self.offsets, axis=1))


def calibrate(
    scores: Floats, codes: Integers, *, shift: bool = False, balanced: bool = False
) -> Calibration:
    """Fit to out-of-fold scores. Without ``shift`` the highest score stays the likeliest class.

    A free matrix of weights would overfit fifty samples, so there is one slope. Targets are
    softened as in Platt (1999): a few samples without an error do not prove certainty. Rows with
    NaN, which no fold could score, are passed over. With ``balanced`` every class weighs the same,
    and the probabilities are those for classes that are equally common.
    """
    n_classes = scores.shape[1]
    known = np.isfinite(scores).all(axis=1)
    scores, codes = scores[known], codes[known]
    if not len(codes):
        return Calibration(1.0, np.zeros(n_classes))
    doubt = 1 / (np.bincount(codes)[codes, None] + 2) if n_classes == 2 else 2 / (len(codes) + 4)
    own = np.eye(n_classes)[codes]
    targets = own * (1 - doubt) + (1 - own) * doubt / (n_classes - 1)
    sizes = np.bincount(codes)
    shares = (
        len(codes) / np.count_nonzero(sizes) / sizes[codes] if balanced else np.ones(len(codes))
    )[:, None]
    scores = scores - scores.max(axis=1, keepdims=True)
    unit = float(np.abs(scores).mean()) or 1.0
    scores = scores / unit

    def loss(parameters: Floats) -> tuple[float, Floats]:
        offsets = parameters[1:]
        logits = parameters[0] * scores + offsets
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        residuals = shares * (np.exp(logits) - targets)
        gradient = np.r_[np.vdot(residuals, scores), residuals.sum(axis=0) + offsets]
        return float(offsets @ offsets / 2 - np.vdot(shares * targets, logits)), gradient

    bounds = [(1e-3, 1e4)] + [(-20, 20) if shift else (0, 0)] * n_classes
    best = minimize(loss, np.r_[1.0, np.zeros(n_classes)], jac=True, bounds=bounds).x
    return Calibration(float(best[0] / unit), best[1:])


def slope_and_mix(scores: Floats, codes: Integers) -> tuple[float, Floats]:
    """Return a slope, and the mix of classes for which softmax(slope × scores) is right.

    A classifier that weighs its classes equally still leans towards the large ones, having seen
    more of them. Its calls are left as they are, and the lean is measured.
    """
    even = calibrate(scores, codes, shift=True, balanced=True)
    return even.slope, softmax(-even.offsets)
