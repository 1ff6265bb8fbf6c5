"""Concordance: the share of pairs that scores put in the right order.

For follow-up it is Harrell's C, and for classes the mean AUC of each against the rest. Its variance
is the infinitesimal jackknife's, with a patient's samples taken together.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.comparison import wilson
from arrayscore.learning.permutation import CROSS_VALIDATED_SPREAD
from arrayscore.learning.targets import Target

_Z = float(stats.norm.ppf(0.975))
# The rank of one event among the others has a variance of 1/12, as a share of 3 cases has.
_CASES_PER_EVENT = 3


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Pairs:
    """The pairs that each sample is in, and those in the right order: outputs by samples."""

    agreed: Floats
    compared: Floats

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.agreed + other.agreed, self.compared + other.compared)

    @property
    def concordance(self) -> float:
        """NaN if no pair can be ordered."""
        totals = self.compared.sum(axis=1)
        if not totals.any():
            return np.nan
        return float(np.mean(self.agreed.sum(axis=1)[totals > 0] / totals[totals > 0]))

    @property
    def influences(self) -> Floats:
        """The concordance's derivative in each sample's weight."""
        used = self.compared.any(axis=1)
        agreed, compared = self.agreed[used], self.compared[used]
        totals = compared.sum(axis=1, keepdims=True)  # each pair is counted for both its samples
        shares = agreed.sum(axis=1, keepdims=True) / totals
        return np.asarray(
            (2 * (agreed - shares * compared) / totals).sum(axis=0) / max(used.sum(), 1)
        )


def count_pairs(
    target: Target, scores: Floats, groups: Integers, blocks: Integers | None = None
) -> Pairs:
    """Compare samples of different groups, within ``blocks`` such as folds. A tie counts half.

    Scores of different folds come from different models, so their order would mean little.
    """
    scores = scores.reshape(len(groups), target.outputs)
    blocks = np.zeros(len(groups), int) if blocks is None else blocks
    agreed, compared = np.zeros((2, target.outputs, len(groups)))
    for block in np.unique(blocks):
        rows = np.flatnonzero(blocks == block)
        apart = groups[rows, None] != groups[rows]
        for output, order in enumerate(target[rows].orders()):
            own, order = scores[rows, output], order & apart
            right = order * (np.sign(own[:, None] - own) + 1) / 2
            agreed[output, rows] = right.sum(axis=0) + right.sum(axis=1)
            compared[output, rows] = order.sum(axis=0) + order.sum(axis=1)
    return Pairs(agreed, compared)


def estimate(pairs: Pairs, target: Target, groups: Integers, *, cross_validated: bool) -> Estimate:
    """Return Wilson's interval for as many cases as would have the concordance's variance."""
    value = pairs.concordance
    if np.isnan(value):
        return Estimate(np.nan, np.nan, np.nan)
    independent = target[np.unique(groups, return_index=True)[1]]
    cases = _CASES_PER_EVENT * max(independent.information, 1)
    if (variance := _variance(pairs.influences, groups)) > 1e-18:
        cases = min(cases, value * (1 - value) / variance)
    if cross_validated:
        cases /= CROSS_VALIDATED_SPREAD**2
    return Estimate(value, *wilson(value, cases))


def gain(first: Pairs, second: Pairs, groups: Integers, *, cross_validated: bool) -> Estimate:
    """Return the first concordance less the second, on the same pairs."""
    value = first.concordance - second.concordance
    margin = _Z * np.sqrt(_variance(first.influences - second.influences, groups))
    if cross_validated:
        margin *= CROSS_VALIDATED_SPREAD
    return Estimate(value, float(value - margin), float(value + margin))


def _variance(influences: Floats, groups: Integers) -> float:
    return float((np.bincount(groups, influences) ** 2).sum())
