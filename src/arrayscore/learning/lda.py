"""Latent Dirichlet allocation by variational EM (Blei, Ng and Jordan 2003), learning α."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import digamma, gammaln, zeta
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from arrayscore.learning.arrays import Floats, Seed
from arrayscore.learning.inputs import CountsMixin, require_whole
from arrayscore.learning.plsa import integer_seed, saturated_likelihood
from arrayscore.learning.plsa_em import FLOOR, WINDOW, normalised, run_em

MAX_ITER, TOL = 500, 1e-2
INFERENCE_STEPS = 60
PSEUDOCOUNT = 0.01  # so that a word which training never saw stays possible
ALPHA_RANGE = (1e-3, 1e4)


@dataclass(frozen=True)
class Dirichlet:
    """A fitted model."""

    alpha: Floats
    words: Floats  # β, topics by words

    def infer(self, counts: Floats) -> Floats:
        """Return each document's variational γ. No row depends on another."""
        counts, words = counts.astype(np.float32), self.words.astype(np.float32)
        alpha = self.alpha.astype(np.float32)
        share = counts.sum(axis=1, keepdims=True) / len(alpha)
        stepped = gamma = alpha + share
        for step in range(INFERENCE_STEPS):
            weights = _weights(gamma)
            previous, stepped = stepped, alpha + weights * (counts / (weights @ words) @ words.T)
            gamma = _leap(stepped, previous, min(step / (step + 3), 0.9))
        return np.asarray(stepped, float)

    def bounds(self, counts: Floats, gamma: Floats | None = None) -> Floats:
        """Return each document's lower bound on its log-likelihood."""
        gamma = self.infer(counts) if gamma is None else gamma.astype(float)
        logs = _expected_logs(gamma)
        fit = np.vecdot(counts, np.log(np.exp(logs) @ self.words + 1e-300))
        prior = np.vecdot(self.alpha - gamma, logs) + _log_beta(gamma) - _log_beta(self.alpha)
        return np.asarray(fit + prior)


def fit_lda(
    counts: Floats, n_topics: int, seed: int, max_iter: int = MAX_ITER, tol: float = TOL
) -> tuple[Dirichlet, list[float]]:
    """Return a model and the bound at each iteration, which never falls.

    All documents are updated at once, and each E step goes on from the last. As in PLSA, steps are
    followed by leaps that are taken back if they lower the bound.
    """
    rough = run_em(counts, n_topics, np.random.default_rng(seed), min(max_iter, 30), 0)
    alpha, best = np.full(n_topics, 0.5), saturated_likelihood(counts)
    gamma = alpha + rough.mixtures * counts.sum(axis=1, keepdims=True)
    stepped = trial = (gamma.astype(np.float32), rough.topics.astype(np.float32))
    single, streak = counts.astype(np.float32), 0
    history: list[float] = []
    while len(history) < max_iter:
        gamma, words = trial
        candidate = Dirichlet(alpha, normalised(words.astype(float)))
        bound = float(candidate.bounds(counts, gamma).sum())
        if history and bound < history[-1]:
            if trial is stepped:
                break
            trial, streak = stepped, 0
            continue
        model = candidate
        history.append(bound)
        if len(history) > WINDOW and bound - history[-WINDOW - 1] <= tol * (best - bound):
            break
        alpha = _better_alpha(alpha, _expected_logs(gamma).mean(axis=0, dtype=float))
        weights = _weights(gamma)
        ratio = single / (weights @ words)
        gamma = alpha.astype(np.float32) + weights * (ratio @ words.T)
        weights = _weights(gamma)
        words = normalised(words * (weights.T @ (single / (weights @ words))))
        previous, stepped, streak = stepped, (gamma, words), streak + 1
        momentum = streak / (streak + 2)
        leapt = _leap(gamma, previous[0], momentum)
        leapt *= gamma.sum(axis=1, keepdims=True) / leapt.sum(axis=1, keepdims=True)
        trial = leapt, normalised(_leap(words, previous[1], momentum))
    spread = PSEUDOCOUNT / (counts.sum() / n_topics + 1)
    return Dirichlet(model.alpha, normalised(model.words + spread)), history


class LDA(CountsMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """LDA of a matrix of counts, documents by words, for vocabularies of hundreds of words.

    Parameters
    ----------
    n_topics : the number of topics.
    max_iter, tol : EM stops once ten iterations close less than this share of the gap between the
        bound and a perfect fit.
    random_state : the seed.

    Attributes
    ----------
    components_ : p(w|z), topics by words; rows sum to 1.
    alpha_ : the learned Dirichlet prior, one value for each topic.
    history_ : the lower bound at each iteration.

    Examples
    --------
    >>> counts = [[90, 10, 0], [80, 20, 0], [0, 10, 90]]
    >>> LDA(n_topics=2, random_state=0).fit_transform(counts).max(axis=1).round().tolist()
    [1.0, 1.0, 1.0]
    """

    def __init__(
        self,
        n_topics: int = 10,
        *,
        max_iter: int = MAX_ITER,
        tol: float = 1e-3,
        random_state: Seed = None,
    ) -> None:
        self.n_topics = n_topics
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn α and the topics."""
        require_whole(n_topics=self.n_topics, max_iter=self.max_iter)
        counts, seed = self._dense_counts(X, reset=True), integer_seed(self.random_state)
        model, history = fit_lda(counts, self.n_topics, seed, self.max_iter, self.tol)
        self.alpha_, self.components_, self.history_ = model.alpha, model.words, np.array(history)
        self.n_iter_, self._n_features_out = len(history), self.n_topics
        return self

    def transform(self, X: Any) -> Floats:
        """Return each document's expected topic mixture."""
        counts = self._dense_counts(X)
        gamma = Dirichlet(self.alpha_, self.components_).infer(counts)
        return np.asarray(gamma / gamma.sum(axis=1, keepdims=True))

    def score_samples(self, X: Any) -> Floats:
        """Return each document's lower bound on its log-likelihood."""
        counts = self._dense_counts(X)
        return Dirichlet(self.alpha_, self.components_).bounds(counts)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the sum of the lower bounds."""
        return float(self.score_samples(X).sum())


def _expected_logs(gamma: Floats) -> Floats:
    return np.asarray(digamma(gamma) - digamma(gamma.sum(axis=-1, keepdims=True)))


def _weights(gamma: Floats) -> Floats:
    """exp E[log θ], up to a factor for each document."""
    logs = digamma(gamma)
    return np.asarray(
        np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), np.log(FLOOR).item()))
    )


def _log_beta(values: Floats) -> Floats:
    return np.asarray(gammaln(values).sum(axis=-1) - gammaln(values.sum(axis=-1)))


def _leap(new: Floats, old: Floats, momentum: float) -> Floats:
    return np.asarray(new * np.exp(momentum * np.clip(np.log(new / old), -1, 1)))


def _better_alpha(alpha: Floats, mean_logs: Floats) -> Floats:
    """Take a Newton step, whose Hessian is diagonal plus constant, halving it until it gains."""
    if len(alpha) == 1:
        return alpha
    gradient, diagonal = mean_logs - _expected_logs(alpha), zeta(2, alpha)
    shared = (gradient / diagonal).sum() / ((1 / diagonal).sum() - 1 / zeta(2, alpha.sum()))
    step = (gradient - shared) / diagonal
    for size in 0.5 ** np.arange(12):
        trial = np.clip(np.maximum(alpha + size * step, alpha / 2), *ALPHA_RANGE)
        if (trial - alpha) @ mean_logs >= _log_beta(trial) - _log_beta(alpha):
            return np.asarray(trial)
    return alpha
