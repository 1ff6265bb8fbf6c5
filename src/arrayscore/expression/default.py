"""The default method: logistic regression on genes, each weighted by how it follows the classes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from arrayscore.learning import ridge_logistic
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import slope_and_mix
from arrayscore.learning.folds import splits

COST = 10.0  # of an error, for features whose mean squared length is 1
INNER_FOLDS = 5


@dataclass(frozen=True)
class WeightedGenes:
    """Each class's score is its intercept plus its weights times a sample's normalised logs."""

    weights: Floats  # genes by classes
    intercepts: Floats
    assumed: Floats | None = None  # the mix of classes that its probabilities are for

    def scores(self, logs: Floats) -> Floats:
        """Return samples-by-classes scores."""
        return logs @ self.weights + self.intercepts

    def probabilities(self, logs: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        return np.asarray(softmax(self.scores(logs), axis=1))


def fit_default(
    logs: Floats, codes: Integers, groups: Integers, seed: int, *, ranks: bool = False
) -> WeightedGenes:
    """Fit, calibrating on folds in which the genes are weighted again.

    ``ranks`` are for other platforms, whose bias for single genes evens out only over many. The
    weight is then spread more widely.
    """
    power = 1 if ranks else 2
    scores = np.full((len(codes), codes.max() + 1), np.nan)
    for train, test in splits(codes, groups, INNER_FOLDS, seed):
        if len(np.unique(codes[train])) == scores.shape[1]:
            scores[test] = _fit(logs[train], codes[train], power).scores(logs[test])
    slope, assumed = slope_and_mix(scores, codes)
    fitted = _fit(logs, codes, power)
    return WeightedGenes(slope * fitted.weights, slope * fitted.intercepts, assumed)


def relevance(logs: Floats, codes: Integers) -> tuple[Floats, Floats]:
    """Return each gene's correlation ratio with the classes, and the spread of its class means."""
    members = np.equal.outer(np.unique(codes), codes).astype(logs.dtype)
    sizes = members.sum(axis=1)
    offsets = members @ logs / sizes[:, None] - logs.mean(axis=0)
    between = np.sqrt(sizes @ offsets**2 / len(codes))
    return between / (logs.std(axis=0) + 1e-9), between


def _fit(logs: Floats, codes: Integers, power: int) -> WeightedGenes:
    emphasis = relevance(logs, codes)[0] ** power
    centre = logs.mean(axis=0)
    features = logs - centre
    features *= emphasis
    gram = features @ features.T
    size = np.trace(gram) / len(gram) + 1e-12
    ((duals, intercepts),) = ridge_logistic.solve(gram / size, codes, [COST])
    weights = features.T @ duals * (emphasis / size)[:, None]
    return WeightedGenes(weights, intercepts - centre @ weights)
