"""Every method by its name, fitted to one training set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from arrayscore.errors import InputError
from arrayscore.expression.baselines import GeneModel, fit_logistic, fit_svm
from arrayscore.expression.default import WeightedGenes, fit_default
from arrayscore.expression.former_default import FormerDefault
from arrayscore.expression.messages import Problem
from arrayscore.expression.signature import Signature, fit_signatures
from arrayscore.expression.values import Counting, Preparation, paper_counting
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.plsa import resolve_topics
from arrayscore.learning.score_space import ScoreSpaceModel, fit_spaces
from arrayscore.learning.spaces import SPACES, Folded

METHODS = ("default", *SPACES, "svm", "logistic")


@dataclass(frozen=True)
class SpaceModel:
    """One of the paper's classifiers, with the genes that it counts."""

    counting: Counting
    model: ScoreSpaceModel


Classifier = WeightedGenes | FormerDefault | SpaceModel | GeneModel | Signature


@dataclass
class Samples:
    """Values, in each form that a method may ask for."""

    values: Floats
    preparation: Preparation
    _folded: tuple[object, list[Folded]] = field(default=(None, []), repr=False)

    @cached_property
    def complete(self) -> Floats:
        """The values with none missing."""
        return self.preparation.complete(self.values)

    @cached_property
    def logs(self) -> Floats:
        """The normalised logs."""
        return self.preparation.logs(self.complete)

    def probabilities(self, classifier: Classifier) -> Floats:
        """Return samples-by-classes probabilities."""
        if isinstance(classifier, WeightedGenes | FormerDefault):
            return classifier.probabilities(self.logs)
        if isinstance(classifier, Signature):
            return classifier.probabilities(self.preparation.logged(self.complete))
        if isinstance(classifier, GeneModel):
            return classifier.probabilities(self.complete)
        counts, embedding = classifier.counting.counts(self.complete), classifier.model.embedding
        if self._folded[0] is not embedding:  # several spaces share one
            self._folded = embedding, embedding.fold(counts)
        return classifier.model.probabilities(counts, self._folded[1])


@dataclass
class Training:
    """Labelled samples, whose codes run from 0 without gaps."""

    samples: Samples
    codes: Integers
    groups: Integers
    seed: int

    @cached_property
    def counting(self) -> Counting:
        """The paper's genes."""
        return paper_counting(self.samples.complete, self.samples.preparation.scale)

    @cached_property
    def counts(self) -> Floats:
        """The paper's counts."""
        return self.counting.counts(self.samples.complete)

    def n_topics(self, given: int | None) -> int:
        """Return the number of topics given, or else BIC's choice."""
        return resolve_topics(given or "bic", self.counts, self.seed)

    def fit(self, method: str) -> Classifier:
        """Fit the default method or a baseline."""
        if method == "default":
            ranks = self.samples.preparation.scale == "rank"
            return fit_default(self.samples.logs, self.codes, self.groups, self.seed, ranks=ranks)
        if method == "svm":
            return fit_svm(self.samples.complete, self.codes, self.groups, self.seed)
        return fit_logistic(
            self.samples.complete, self.codes, self.groups, self.samples.preparation, self.seed
        )

    def assumed_mix(self, classifier: Classifier) -> Floats:
        """Return the mix of classes for which a classifier that was fitted here answers."""
        assumed: Floats | None = getattr(classifier, "assumed", None)
        return np.bincount(self.codes) / len(self.codes) if assumed is None else assumed

    def fit_signatures(self, sizes: Sequence[int]) -> list[Signature]:
        """Fit a signature with each number of genes."""
        logged = self.samples.preparation.logged(self.samples.complete)
        return fit_signatures(logged, self.codes, self.groups, sizes, self.seed)

    def fit_spaces(
        self, spaces: Sequence[str], n_topics: int, unlabelled: Samples | None = None
    ) -> Iterator[SpaceModel]:
        """Fit the paper's classifiers. With ``unlabelled`` samples they are transductive."""
        for model in fit_spaces(
            spaces,
            self.counts,
            self.codes,
            n_topics=n_topics,
            seed=self.seed,
            groups=self.groups,
            unlabelled=self.counting.counts(unlabelled.complete) if unlabelled else None,
        ):
            yield SpaceModel(self.counting, model)


def choose_methods(names: str | Sequence[str] | None) -> list[str]:
    """Read a list of methods. "spaces" stands for the paper's seven; nothing stands for all."""
    if not names:
        return list(METHODS)
    words = [
        word.strip().lower() for word in (names.split(",") if isinstance(names, str) else names)
    ]
    chosen = [name for word in words for name in (SPACES if word == "spaces" else [word])]
    if unknown := [name for name in chosen if name not in METHODS]:
        raise InputError(Problem.UNKNOWN_METHOD, method=unknown[0], methods=", ".join(METHODS))
    return list(dict.fromkeys(chosen))
