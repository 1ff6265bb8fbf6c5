"""What a linear model can be fitted to: follow-up, numbers or classes.

Each has a loss of samples-by-outputs scores, and the orders that good scores would keep. Indexing
one takes some of its samples.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.cox import RiskSets

_WIDEST = 300.0  # scores further under the highest would make a risk set's total 0


@dataclass(frozen=True)
class Survival:
    """Times and events, for Cox's partial likelihood with Efron's ties. A high score is worse."""

    time: Floats
    event: Floats  # 1 or 0
    outputs = 1
    centre = 0.0  # what a score of 0 stands for, and a step of 1: a log hazard ratio
    spread = 1.0

    def __getitem__(self, rows: Integers) -> "Survival":
        return Survival(self.time[rows], self.event[rows])

    @property
    def curvature(self) -> float:
        """About the loss's second derivative in one sample's score."""
        return float(self.event.mean())

    @property
    def strata(self) -> Integers:
        """What folds should share evenly."""
        return self.event.astype(int)

    @property
    def information(self) -> float:
        """The number of samples that show an order."""
        return float(self.event.sum())

    @cached_property
    def _sorted(self) -> tuple[Integers, RiskSets]:
        order = np.argsort(self.time, kind="stable")
        return order, RiskSets(self.time[order], self.event[order])

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the loss, and its slope in each score."""
        slopes = np.zeros_like(scores)
        if not self.event.any():
            return 0.0, slopes
        order, sets = self._sorted
        log_risks = np.maximum(scores[order, 0] - scores.max(), -_WIDEST)
        risks = np.exp(log_risks)
        totals = sets.totals(risks[:, None])[:, 0]
        slopes[order, 0] = risks * sets.exposures(1 / totals) - self.event[order]
        return float(np.log(totals).sum() - log_risks[sets.events].sum()), slopes

    def misfit(self, scores: Floats) -> float:
        """Return the negative log-likelihood."""
        return self.loss(scores)[0]

    def orders(self) -> list[np.typing.NDArray[np.bool_]]:
        """For each output, whether a row's sample should score higher than a column's."""
        had_event = self.event > 0
        outlived = self.time[:, None] < self.time
        outlived |= (self.time[:, None] == self.time) & ~had_event
        return [had_event[:, None] & outlived]


@dataclass(frozen=True)
class Numbers:
    """Values, for least squares in units of their deviation. The intercept is free."""

    values: Floats
    outputs = 1
    curvature = 1.0

    def __getitem__(self, rows: Integers) -> "Numbers":
        return Numbers(self.values[rows])

    @property
    def strata(self) -> Integers:
        """What folds should share evenly."""
        return np.searchsorted(np.quantile(self.values, [0.25, 0.5, 0.75]), self.values)

    @property
    def information(self) -> float:
        """The number of samples that show an order."""
        return float(len(self.values) - np.unique(self.values, return_counts=True)[1].max() + 1)

    @property
    def centre(self) -> float:
        """What a score of 0 stands for."""
        return float(self.values.mean())

    @cached_property
    def spread(self) -> float:
        """What a step of 1 in a score stands for."""
        return float(self.values.std()) or 1.0

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the loss, and its slope in each score."""
        errors = scores - self.values[:, None] / self.spread
        errors -= errors.mean()
        return float(np.vdot(errors, errors)) / 2, errors

    def misfit(self, scores: Floats) -> float:
        """Return the negative log-likelihood, with the errors' variance as it is found."""
        return float(len(scores) / 2 * np.log(self.loss(scores)[0] + 1e-12))

    def orders(self) -> list[np.typing.NDArray[np.bool_]]:
        """For each output, whether a row's sample should score higher than a column's."""
        return [self.values[:, None] > self.values]


@dataclass(frozen=True)
class Classes:
    """Codes from 0, for logistic regression in which every class weighs the same."""

    codes: Integers
    outputs: int
    curvature = 0.2

    def __getitem__(self, rows: Integers) -> "Classes":
        return Classes(self.codes[rows], self.outputs)

    @property
    def strata(self) -> Integers:
        """What folds should share evenly."""
        return self.codes

    @property
    def information(self) -> float:
        """The number of samples that show an order."""
        return float(len(self.codes) - np.bincount(self.codes).max())

    def loss(self, scores: Floats) -> tuple[float, Floats]:
        """Return the loss, and its slope in each score."""
        sizes = np.bincount(self.codes)
        weights = (len(self.codes) / np.count_nonzero(sizes) / sizes[self.codes])[:, None]
        own = np.eye(self.outputs)[self.codes]
        logs = log_softmax(scores, axis=1)
        return -float((weights * own * logs).sum()), weights * (np.exp(logs) - own)

    def orders(self) -> list[np.typing.NDArray[np.bool_]]:
        """For each output, whether a row's sample should score higher than a column's."""
        members = [self.codes == code for code in range(self.outputs)]
        return [own[:, None] & ~own for own in members]


Graded = Survival | Numbers  # one score for each sample
Target = Graded | Classes
