"""Ridge regression on the genes, on a few of them, or in a score space.

The loss is Cox's for follow-up and least squares for a number. The penalty, the genes of a
signature and the scale of the scores are all chosen on folds of the training samples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from arrayscore.expression import signature
from arrayscore.expression.values import Counting, Preparation, best_genes, paper_counting
from arrayscore.learning import kernel_svm
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.plsa import Topics, fit_topics, resolve_topics
from arrayscore.learning.ridge import Tuned, inner_splits, solve, span_of, tune
from arrayscore.learning.spaces import SPACES, TRANSDUCTIVE, Folded
from arrayscore.learning.targets import Graded, Numbers

SPACES_WITHOUT_CLASSES = TRANSDUCTIVE  # one topic model of all the samples serves them
METHODS = ("default", *SPACES_WITHOUT_CLASSES)
REACH = 3.0  # deviations; further out, one gene of one sample would have too much say
MANY_GENES = 200  # among fewer, a sample's distance from the mean may be what is to be predicted
GROUPS = ("low", "middle", "high")


@dataclass(frozen=True)
class GeneScore:
    """Weights on every gene, standardised."""

    means: Floats
    inverse_spreads: Floats
    weights: Floats

    def terms(self, logs: Floats) -> Floats:
        """Return rows of length 1, so that a noisy sample counts for no more than another."""
        terms = (logs - self.means) * self.inverse_spreads
        np.clip(terms, -REACH, REACH, out=terms)
        varying = int(np.count_nonzero(self.inverse_spreads))
        if varying < MANY_GENES:
            return np.asarray(terms / np.sqrt(max(varying, 1)))
        terms /= np.sqrt(np.vecdot(terms, terms) + 1e-12)[:, None]
        return terms

    def scores(self, logs: Floats) -> Floats:
        """Return each sample's score."""
        return self.terms(logs) @ self.weights


@dataclass(frozen=True)
class ShortScore:
    """Weights on a few genes' logs, which a reader could add up by hand."""

    genes: Integers
    weights: Floats
    intercept: float

    def scores(self, logs: Floats) -> Floats:
        """Return each sample's score."""
        return logs[:, self.genes] @ self.weights + self.intercept


@dataclass(frozen=True)
class SpaceScore:
    """Weights on the features of a score space."""

    space: str
    counting: Counting
    topics: Topics
    linear: kernel_svm.Linear

    def scores(self, logs: Floats) -> Floats:
        """Return each sample's score."""
        folded = Folded(self.counting.counts(logs), self.topics)
        return self.linear.scores(SPACES[self.space]([folded], np.ones(1)))[:, -1]


@dataclass(frozen=True)
class Predictor:
    """A score in the target's units: a log hazard ratio, or the number."""

    score: GeneScore | ShortScore | SpaceScore
    centre: float
    limits: Floats | None  # a number's lowest and highest in training
    cuts: Floats  # between the thirds of held-out training samples
    penalty: float

    def predict(self, logs: Floats) -> Floats:
        """Return each sample's risk or number."""
        values = self.centre + self.score.scores(logs)
        return values if self.limits is None else np.clip(values, *self.limits)

    def groups(self, values: Floats) -> Integers:
        """Return each prediction's place in `GROUPS`."""
        return np.searchsorted(self.cuts, values, side="right")


@dataclass(frozen=True)
class Fitted:
    """A predictor, and what models like it said of the training samples that they did not see."""

    predictor: Predictor
    held_out: Floats


def logs_for(method: str, preparation: Preparation, values: Floats) -> Floats:
    """Return what a method takes. Ranks lose their usual profile, unless they are used by hand."""
    complete = preparation.complete(values)
    if preparation.scale == "rank" and method != signature.NAME:
        return preparation.logs(complete)
    return preparation.logged(complete)


class Fitter:
    """Fits every method to one training set, on the same inner folds."""

    def __init__(self, target: Graded, groups: Integers, seed: int) -> None:
        self.target = target
        self.seed = seed
        self.folds = inner_splits(target, groups, seed)

    def genes(self, logs: Floats) -> Fitted:
        """Fit the default method."""
        score = GeneScore(logs.mean(axis=0), _inverse_spreads(logs), np.zeros(0))
        terms = score.terms(logs)
        middle = terms.mean(axis=0)
        terms -= middle
        duals, tuned = self._duals(terms @ terms.T)
        weights = terms.T @ duals[:, 0]
        return self._fitted(replace(score, weights=weights), tuned, -float(middle @ weights))

    def signatures(self, logs: Floats, sizes: Sequence[int]) -> Iterator[Fitted]:
        """Fit a signature of each size. Each inner fold chooses its genes anew."""
        everyone = np.arange(len(logs))

        @cache
        def best_first(rows: tuple[int, ...]) -> Integers:
            return _ranking(logs[list(rows)], self.target[np.array(rows)])

        for size in sizes:

            def terms_for(rows: Integers, size: int = size) -> Floats:
                own = logs[:, best_first(tuple(rows))[:size]]
                return np.asarray(
                    (own - own[rows].mean(axis=0)) * _inverse_spreads(own[rows]) / np.sqrt(size)
                )

            tuned = tune(terms_for, self.target, len(logs), self.folds)
            genes = best_first(tuple(everyone))[:size]
            weights = solve(terms_for(everyone), self.target, tuned.penalty)[:, 0]
            weights *= tuned.factor * _inverse_spreads(logs[:, genes]) / np.sqrt(size)
            intercept = -float(logs[:, genes].mean(axis=0) @ weights)
            yield self._fitted(ShortScore(genes, weights, intercept), tuned)

    def spaces(self, logs: Floats, spaces: Sequence[str], n_topics: int | None) -> Iterator[Fitted]:
        """Fit in each space. The topics know nothing of the target, so one model serves all."""
        counting = paper_counting(logs, "log")
        counts = counting.counts(logs)
        topics = fit_topics(counts, resolve_topics(n_topics or "bic", counts, self.seed), self.seed)
        folded = [Folded(counts, topics)]
        for space in spaces:
            gram = kernel_svm.kernel(SPACES[space](folded, np.ones(1)), len(logs))
            unit = max(np.trace(gram) / len(logs), 1e-12)
            duals, tuned = self._duals(gram / unit)
            blocks = SPACES[space](folded, np.ones(1))
            linear = kernel_svm.weights_of(blocks, duals / unit, np.zeros(1))
            yield self._fitted(SpaceScore(space, counting, topics, linear), tuned)

    def _duals(self, gram: Floats) -> tuple[Floats, Tuned]:
        span = span_of(gram)
        tuned = tune(lambda _: span.coordinates, self.target, len(gram), self.folds)
        weights = solve(span.coordinates, self.target, tuned.penalty)
        return tuned.factor * span.duals(weights), tuned

    def _fitted(
        self, score: GeneScore | ShortScore | SpaceScore, tuned: Tuned, offset: float = 0
    ) -> Fitted:
        limits = None
        if isinstance(self.target, Numbers):
            limits = np.array([self.target.values.min(), self.target.values.max()])
        # A model spreads its own training samples too far, so new ones would all be "middle".
        cuts = np.quantile(tuned.held_out, [1 / 3, 2 / 3])
        predictor = Predictor(score, self.target.centre + offset, limits, cuts, tuned.penalty)
        return Fitted(predictor, tuned.held_out)


def _inverse_spreads(logs: Floats) -> Floats:
    spreads = logs.std(axis=0)
    return np.asarray(1 / np.where(spreads > 1e-9, spreads, np.inf))


def _ranking(logs: Floats, target: Graded) -> Integers:
    """Order the genes by their score tests, holding back those that hardly vary."""
    _, slopes = target.loss(np.zeros((len(logs), 1)))
    spreads = logs.std(axis=0)
    merit = np.abs(slopes[:, 0] @ logs) / (spreads + np.median(spreads) / 2 + 1e-9)
    return best_genes(merit, len(merit))
