"""Classifiers of word histograms: MLP, GLM, SVM, one LDA per class, and the score spaces."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import xlogy
from sklearn.metrics.pairwise import euclidean_distances

from arrayscore.learning import kernel_svm
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import Calibration, calibrate
from arrayscore.learning.folds import splits
from arrayscore.learning.lda import Dirichlet, fit_lda
from arrayscore.learning.networks import Network, fit_network
from arrayscore.learning.plsa import BIC_LENGTH
from arrayscore.learning.score_space import INNER_FOLDS, ScoreSpaceModel, fit_spaces
from arrayscore.learning.spaces import SPACES

CLASSIFIERS = ("svm", "mlp", "glm", "lda", *SPACES)
LDA_TOPICS, PLSA_TOPICS = 60, 12
COSTS, WIDTHS = (1.0, 10.0, 100.0), (0.25, 1.0, 4.0)  # widths are over the mean squared distance


@dataclass(frozen=True)
class RbfSvm:
    """Each class against the rest."""

    width: float
    vectors: Floats
    duals: Floats
    intercepts: Floats

    def scores(self, inputs: Floats) -> Floats:
        """Return samples-by-classes scores."""
        gram = np.exp(-self.width * euclidean_distances(inputs, self.vectors, squared=True))
        return kernel_svm.class_scores(gram @ self.duals + self.intercepts)


@dataclass(frozen=True)
class ClassTopics:
    """One LDA for each class."""

    models: list[Dirichlet]

    def scores(self, counts: Floats) -> Floats:
        """Return minus the log of each bound's distance from a perfect fit.

        The bounds rank the same, but differ by thousands of nats, and by more for larger spots.
        """
        perfect = xlogy(counts, _shares(counts)).sum(axis=1)
        return np.column_stack([-np.log1p(np.abs(perfect - m.bounds(counts))) for m in self.models])


@dataclass(frozen=True)
class Calibrated:
    """A classifier whose probabilities were fitted to out-of-fold scores."""

    scorer: RbfSvm | Network | ClassTopics
    calibration: Calibration


HistogramClassifier = Calibrated | ScoreSpaceModel


def roots(counts: Floats) -> Floats:
    """Return the square roots of word shares, in which counting noise is the same for all words."""
    return np.sqrt(_shares(counts))


def class_probabilities(classifier: HistogramClassifier, counts: Floats) -> Floats:
    """Return samples-by-classes probabilities."""
    if isinstance(classifier, ScoreSpaceModel):
        return classifier.probabilities(BIC_LENGTH * _shares(counts))
    return classifier.calibration.probabilities(_scores(classifier.scorer, counts))


def fit_histograms(
    name: str, counts: Floats, codes: Integers, groups: Integers, seed: int
) -> HistogramClassifier:
    """Fit one of ``CLASSIFIERS``, or ``balanced_svm``. ``codes`` run from 0 without gaps."""
    if name in SPACES:
        scaled = BIC_LENGTH * _shares(counts)
        return next(
            fit_spaces([name], scaled, codes, n_topics=PLSA_TOPICS, seed=seed, groups=groups)
        )
    if name.endswith("svm"):
        return _fit_svm(roots(counts), codes, groups, seed, balanced=name != "svm")

    def fit(rows: Integers) -> Network | ClassTopics:
        if name != "lda":
            return fit_network(roots(counts[rows]), codes[rows], hidden=name == "mlp", seed=seed)
        members = (counts[rows[codes[rows] == code]] for code in range(codes.max() + 1))
        return ClassTopics([fit_lda(own, LDA_TOPICS, seed, tol=0.05)[0] for own in members])

    scores = np.full((len(codes), codes.max() + 1), np.nan)
    for train, test in splits(codes, groups, INNER_FOLDS, seed):
        if len(np.unique(codes[train])) == scores.shape[1]:
            scores[test] = _scores(fit(train), counts[test])
    return Calibrated(fit(np.arange(len(codes))), calibrate(scores, codes))


def _fit_svm(
    inputs: Floats, codes: Integers, groups: Integers, seed: int, *, balanced: bool
) -> Calibrated:
    """Choose cost and width by five inner folds, whose scores then calibrate."""
    distances, folds = euclidean_distances(inputs, squared=True), splits(codes, groups, 5, seed)
    unit = float(distances.mean()) + 1e-12
    grams = {width / unit: np.exp(-width / unit * distances) for width in WIDTHS}
    trials, shares = [], 1 / np.bincount(codes)[codes] if balanced else np.ones(len(codes))
    for width, cost in product(grams, COSTS):
        scores = kernel_svm.out_of_fold(grams[width], codes, folds, cost)
        calibration = calibrate(scores, codes, shift=balanced, balanced=balanced)
        # Log loss, since accuracy ties too often to choose by.
        own = calibration.probabilities(np.nan_to_num(scores))[np.arange(len(codes)), codes]
        trials.append((-np.log(own + 1e-9) @ shares, width, cost, calibration))
    _, width, cost, calibration = min(trials, key=lambda trial: trial[0])
    duals, intercepts = kernel_svm.solve(grams[width], codes, int(codes.max()) + 1, cost)
    used = duals.any(axis=1)
    return Calibrated(RbfSvm(width, inputs[used], duals[used], intercepts), calibration)


def _scores(scorer: RbfSvm | Network | ClassTopics, counts: Floats) -> Floats:
    return scorer.scores(counts if isinstance(scorer, ClassTopics) else roots(counts))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12))
