"""The two plain classifiers that every other method must be measured against."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from arrayscore.expression.values import Preparation, best_genes
from arrayscore.learning import kernel_svm, ridge_logistic
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import Calibration, calibrate, slope_and_mix
from arrayscore.learning.folds import Split, splits

INTENSITY_FLOOR = 20.0
RATIO_FLOOR = 1e-3
COSTS = (0.001, 0.01, 0.1, 1.0)
VARIABLE_GENES = 1000


@dataclass(frozen=True)
class GeneModel:
    """A linear classifier on some genes, logged above a floor if it has one."""

    genes: Integers
    floor: float | None
    linear: kernel_svm.Linear
    calibration: Calibration
    assumed: Floats | None = None  # the mix of classes that its probabilities are for

    def probabilities(self, complete: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        scores = self.linear.scores([_logged(complete[:, self.genes], self.floor)])
        return self.calibration.probabilities(scores)


def fit_svm(complete: Floats, codes: Integers, groups: Integers, seed: int) -> GeneModel:
    """A linear SVM on the 500 genes of highest variance, standardised."""
    genes, n_classes = best_genes(complete.var(axis=0)), int(codes.max()) + 1
    gram = kernel_svm.kernel([complete[:, genes]], len(codes))
    scores = kernel_svm.out_of_fold(gram, codes, splits(codes, groups, 5, seed))
    linear = kernel_svm.weights_of([complete[:, genes]], *kernel_svm.solve(gram, codes, n_classes))
    return GeneModel(genes, None, linear, calibrate(scores, codes))


def fit_logistic(
    complete: Floats, codes: Integers, groups: Integers, preparation: Preparation, seed: int
) -> GeneModel:
    """Class-weighted ridge logistic regression on logged, standardised genes.

    Inner folds choose the cost, and between all genes and the 1,000 most variable.
    """
    floors = {"intensity": INTENSITY_FLOOR, "ratio": RATIO_FLOOR}
    floor = preparation.offset if preparation.by_depth else floors.get(preparation.scale)
    logged = _logged(complete, floor)
    choices: list[Integers] = [np.arange(logged.shape[1])]
    if logged.shape[1] > VARIABLE_GENES:
        choices.append(best_genes(logged.var(axis=0), VARIABLE_GENES))
    grams = [kernel_svm.kernel([logged[:, genes]], len(codes)) for genes in choices]
    folds = splits(codes, groups, 3, seed)
    tried = {
        (choice, cost): scores
        for choice, gram in enumerate(grams)
        for cost, scores in zip(COSTS, _held_out_scores(gram, codes, folds), strict=True)
    }
    choice, cost = max(tried, key=lambda settings: _merit(tried[settings], codes))
    (solution,) = ridge_logistic.solve(grams[choice], codes, [cost])
    linear = kernel_svm.weights_of([logged[:, choices[choice]]], *solution)
    slope, assumed = slope_and_mix(tried[choice, cost], codes)
    calibration = Calibration(slope, np.zeros_like(assumed))
    return GeneModel(choices[choice], floor, linear, calibration, assumed)


def _held_out_scores(gram: Floats, codes: Integers, folds: list[Split]) -> Floats:
    """Return costs by samples by classes, with NaN where the other folds lack a class."""
    scores = np.full((len(COSTS), len(codes), codes.max() + 1), np.nan)
    for train, test in folds:
        if len(np.unique(codes[train])) == scores.shape[2]:
            solutions = ridge_logistic.solve(gram[np.ix_(train, train)], codes[train], COSTS)
            across = gram[np.ix_(test, train)]
            scores[:, test] = [across @ duals + intercepts for duals, intercepts in solutions]
    return scores


def _merit(scores: Floats, codes: Integers) -> tuple[float, float]:
    """Return the balanced accuracy and, to break ties, the balanced log-likelihood."""
    scored = np.isfinite(scores).all(axis=1)
    scores, codes = scores[scored], codes[scored]
    if not len(codes):
        return 0, 0
    weights = 1 / np.bincount(codes)[codes]
    likelihoods = log_softmax(scores, axis=1)[np.arange(len(codes)), codes]
    return round(float(weights @ (scores.argmax(axis=1) == codes)), 9), float(weights @ likelihoods)


def _logged(values: Floats, floor: float | None) -> Floats:
    return values.copy() if floor is None else np.log2(np.maximum(values, floor))
