"""An equal mixture of many beta distributions."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Floats = NDArray[np.float64]
NEGLIGIBLE = np.log(1e-12)  # a tail that is smaller than this is taken as 0


class BetaMixture:
    """Beta distributions with the parameters ``a`` and ``b``.

    The incomplete beta function is most of the cost of a spot's assessment. So it is worked out
    once for parts that are the same, and only for those that have any mass near the value.
    """

    def __init__(self, a: Floats, b: Floats) -> None:
        distinct, self._part_of, repeats = np.unique(
            a + 1j * b, return_inverse=True, return_counts=True
        )
        self._a = distinct.real.copy()
        self._b = distinct.imag.copy()
        self._weights = repeats / len(a)
        self._means = self._a / (self._a + self._b)
        self._log_peaks = self._a * np.log(self._means) + self._b * np.log1p(-self._means)

    def below(self, share: float) -> Floats:
        """Return each part's probability of lying below ``share``."""
        return self._of_distinct(share)[self._part_of]

    def mean_below(self, share: float) -> float:
        """Return the mixture's probability of lying below ``share``."""
        return float(self._of_distinct(share) @ self._weights)

    def _of_distinct(self, share: float) -> Floats:
        below: Floats = (self._means < share).astype(float)
        if 0 < share < 1:
            # Chernoff's bound on the tail that lies beyond the share.
            log_tail = self._a * np.log(share) + self._b * np.log1p(-share) - self._log_peaks
            near = (log_tail > NEGLIGIBLE).nonzero()[0]
            below[near] = betainc(self._a[near], self._b[near], share)
        return below
