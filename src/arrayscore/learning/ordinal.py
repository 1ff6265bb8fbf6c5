"""Gaussian process ordinal regression (Chu and Ghahramani, JMLR 6, 2005)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from arrayscore.learning import ordinal_evidence
from arrayscore.learning.arrays import Floats, Integers, Seed
from arrayscore.learning.inputs import encode_classes, require_choice, require_whole
from arrayscore.learning.ordinal_evidence import FAR, Evidence
from arrayscore.learning.plsa import integer_seed

INFERENCES = {"ep": ordinal_evidence.expectation_propagation, "map": ordinal_evidence.laplace}
KERNELS = ("gaussian", "linear")
SCOUTING = 300  # samples on which starts are compared


@dataclass(frozen=True)
class OrdinalModel:
    """A fitted model. Its pivots are some of the training inputs, standardised."""

    kernel: str
    width: float
    noise: float
    thresholds: Floats
    means: Floats
    scales: Floats
    pivots: Floats
    triangle: Floats  # Cholesky factor of the pivots' kernel
    weights: Floats
    root: Floats  # of the weights' covariance

    def probabilities(self, inputs: Floats) -> Floats:
        """Return samples-by-levels probabilities."""
        x = (inputs - self.means) / self.scales
        cross = _kernel(self.kernel, self.width, _pairs(self.kernel, self.pivots, x))[0]
        features = solve_triangular(self.triangle, cross, lower=True)
        prior = 1 + self.width * np.vecdot(x, x) if self.kernel == "linear" else 1
        variances = np.maximum(prior - (features**2).sum(axis=0), 0)
        variances += ((self.root @ features) ** 2).sum(axis=0) + self.noise**2
        z = (self.thresholds[:, None] - self.weights @ features) / np.sqrt(variances)
        return np.asarray(np.diff(ndtr(z), axis=0, prepend=0, append=1).T)


class Objective:
    """Minus the log evidence, by log width, log noise, first threshold and log gaps."""

    def __init__(self, x: Floats, codes: Integers, kernel: str, inference: str) -> None:
        self.pairs, self.kernel, self.infer = _pairs(kernel, x, x), kernel, INFERENCES[inference]
        self.edges = np.stack([codes + 1, codes])
        self.sites: Floats = np.zeros((2, len(codes)))

    def evidence(self, parameters: Floats) -> tuple[Evidence, Floats, Integers]:
        """Return the evidence, with the kernel's factor and pivots."""
        width, noise = np.exp(parameters[:2])
        gram, slope = _kernel(self.kernel, width, self.pairs)
        features, pivots = ordinal_evidence.factor(gram)
        edges = np.r_[-FAR, _thresholds(parameters), FAR][self.edges]
        evidence = self.infer(features, slope, edges, noise, self.sites)
        self.sites = evidence.sites
        return evidence, features, pivots

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        evidence = self.evidence(parameters)[0]
        by_threshold = np.bincount(self.edges.ravel(), evidence.by_edges.ravel(), len(parameters))
        onwards = np.cumsum(by_threshold[-2:0:-1])[::-1] * np.r_[1, np.exp(parameters[3:])]
        return -evidence.value, -np.r_[evidence.by_log_width, evidence.by_log_noise, onwards]


class OrdinalGP(ClassifierMixin, BaseEstimator):
    """A latent Gaussian process, cut into ordered levels by learned thresholds.

    Inputs are standardised. The kernel's width, the noise and the thresholds maximise the evidence.
    The levels are those that occur in ``y``, in sorted order.

    Parameters
    ----------
    inference : "ep" (expectation propagation) or "map" (Laplace's approximation).
    kernel : "gaussian", exp(-κ‖x-x'‖²/2), or "linear", 1 + κ x·x'.
    decision : `predict` gives the "median" level, which has the least absolute error, or the
        "likeliest".
    n_init : starts of the optimiser. Beyond 300 samples they are compared on a subset.
    random_state : the seed.

    Attributes
    ----------
    classes_ : the levels.
    model_ : ``width``, ``noise``, ``thresholds`` and the posterior.
    log_evidence_ : the approximate log marginal likelihood.

    Memory grows with the square of the samples, so this suits up to a few thousand.

    Examples
    --------
    >>> x, y = [[0], [1], [2], [3], [4], [5], [6], [7], [8]], [1, 1, 1, 2, 2, 2, 5, 5, 5]
    >>> OrdinalGP(random_state=0).fit(x, y).predict([[0.5], [4], [7.5]]).tolist()
    [1, 2, 5]
    """

    def __init__(
        self,
        inference: str = "ep",
        *,
        kernel: str = "gaussian",
        decision: str = "median",
        n_init: int = 3,
        random_state: Seed = None,
    ) -> None:
        self.inference = inference
        self.kernel = kernel
        self.decision = decision
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn."""
        require_choice("inference", self.inference, INFERENCES)
        require_choice("kernel", self.kernel, KERNELS)
        require_choice("decision", self.decision, ("median", "likeliest"))
        require_whole(n_init=self.n_init)
        X = validate_data(self, X, dtype=np.float64)
        self.classes_, codes = encode_classes(X, y)
        means, scales = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        x, rng = (X - means) / scales, np.random.default_rng(integer_seed(self.random_state))
        some = rng.permutation(len(x))[:SCOUTING]
        scout = Objective(x[some], codes[some], self.kernel, self.inference)
        starts = _starts(codes, x.shape[1], self.n_init, rng)
        best = min((_optimise(scout, start, x.shape[1]) for start in starts), key=lambda r: r.fun).x
        objective = Objective(x, codes, self.kernel, self.inference)
        if len(x) > SCOUTING:
            best = _optimise(objective, best, x.shape[1]).x
        evidence, features, pivots = objective.evidence(best)
        self.log_evidence_ = evidence.value
        width, noise = np.exp(best[:2]).tolist()
        posterior = x[pivots], features[pivots], evidence.latent.mean, evidence.latent.root
        thresholds = _thresholds(best)
        self.model_ = OrdinalModel(self.kernel, width, noise, thresholds, means, scales, *posterior)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return samples-by-levels probabilities."""
        check_is_fitted(self)
        return self.model_.probabilities(validate_data(self, X, reset=False, dtype=np.float64))

    def predict(self, X: Any) -> Any:
        """Return the median or the likeliest level."""
        probabilities = self.predict_proba(X)
        by_median = self.decision == "median"
        return self.classes_[median_level(probabilities) if by_median else probabilities.argmax(1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' classes have no order
        return tags


def median_level(probabilities: Floats) -> Integers:
    """Return the index of each distribution's median."""
    return np.asarray((probabilities.cumsum(axis=-1) >= 0.5).argmax(axis=-1))


def _starts(codes: Integers, n_inputs: int, count: int, rng: np.random.Generator) -> list[Floats]:
    """The paper's start, then smoother and less noisy ones with thresholds at the quantiles."""
    levels = codes.max() + 1
    starts = [np.r_[-np.log(n_inputs), 0, -1, np.full(levels - 2, np.log(2 / levels))]]
    cuts = ndtri(np.bincount(codes).cumsum()[:-1] / len(codes)) / 2
    for _ in range(count - 1):
        width, noise = rng.uniform(-3.5, -0.5) - np.log(n_inputs), rng.uniform(-2.5, -1)
        starts.append(np.r_[width, noise, cuts[0], np.log(np.diff(cuts))])
    return starts


def _optimise(objective: Objective, start: Floats, n_inputs: int) -> Any:
    widths = (np.log(1e-3 / n_inputs), np.log(30 / n_inputs))
    bounds = [widths, (np.log(0.02), np.log(5)), (-20, 20)] + [(-6, 2.5)] * (len(start) - 3)
    objective.sites = np.zeros_like(objective.sites)
    return minimize(
        objective, start, jac=True, bounds=bounds, options={"ftol": 1e-5, "maxfun": 100}
    )


def _thresholds(parameters: Floats) -> Floats:
    return np.cumsum(np.r_[parameters[2], np.exp(parameters[3:])])


def _pairs(kernel: str, first: Floats, second: Floats) -> Floats:
    return first @ second.T if kernel == "linear" else cdist(first, second, "sqeuclidean") / -2


def _kernel(kernel: str, width: float, pairs: Floats) -> tuple[Floats, Floats]:
    """Return the kernel and its derivative by the log of its width."""
    scaled = width * pairs
    if kernel == "linear":
        return 1 + scaled, scaled
    gram = np.exp(scaled)
    return gram, np.multiply(scaled, gram, out=scaled)
