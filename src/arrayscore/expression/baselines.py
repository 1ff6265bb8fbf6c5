"""The two plain classifiers that every other method must be measured against."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from arrayscore.expression.values import Preparation, best_genes
from arrayscore.learning import kernel_svm
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import Calibration, calibrate
from arrayscore.learning.folds import splits

INTENSITY_FLOOR = 20.0
RATIO_FLOOR = 1e-3


@dataclass(frozen=True)
class GeneModel:
    """A linear classifier on some genes, logged above a floor if it has one."""

    genes: Integers
    floor: float | None
    linear: kernel_svm.Linear
    calibration: Calibration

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


def fit_logistic(complete: Floats, codes: Integers, preparation: Preparation) -> GeneModel:
    """Logistic regression (C = 1) on all genes, logged and standardised."""
    floors = {"intensity": INTENSITY_FLOOR, "ratio": RATIO_FLOOR}
    floor = preparation.offset if preparation.by_depth else floors.get(preparation.scale)
    # The solution lies in the span of the samples, so it is found there: exactly, and far sooner.
    squares, axes = np.linalg.eigh(kernel_svm.kernel([_logged(complete, floor)], len(codes)))
    lengths = np.sqrt(np.maximum(squares, 1e-8))
    fitted = LogisticRegression(max_iter=5000).fit(axes * lengths, codes)
    duals = axes / lengths * (squares > 1e-8) @ fitted.coef_.T
    linear = kernel_svm.weights_of([_logged(complete, floor)], duals, fitted.intercept_)
    n_classes = len(fitted.classes_)
    unchanged = Calibration(0.5 if n_classes == 2 else 1.0, np.zeros(n_classes))
    return GeneModel(np.arange(complete.shape[1]), floor, linear, unchanged)


def _logged(values: Floats, floor: float | None) -> Floats:
    return values.copy() if floor is None else np.log2(np.maximum(values, floor))
