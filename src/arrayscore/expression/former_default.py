"""The default method of model formats 1 and 2. Such models still predict, but none is fitted.

It is ridge regression on genes, topic mixtures and Fisher scores together.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arrayscore.expression.values import Counting
from arrayscore.learning.arrays import Floats
from arrayscore.learning.calibration import Calibration
from arrayscore.learning.plsa import Topics
from arrayscore.learning.spaces import Folded, fisher


@dataclass(frozen=True)
class Views:
    """Three views of a sample, of equal weight: its genes, its topics and its Fisher scores."""

    centre: Floats
    relevance: Floats  # each gene's correlation with the classes
    counting: Counting
    models: list[Topics]
    means: list[Floats]  # of each topic view
    inverse_scales: list[Floats]

    def blocks(self, logs: Floats) -> Iterator[Floats]:
        """Yield each view's features."""
        genes = logs - self.centre
        genes *= self.relevance
        yield _unit(genes, 1 / 3)
        views = _topic_views(self.counting.counts(logs), self.models)
        for view, mean, inverse in zip(views, self.means, self.inverse_scales, strict=True):
            yield _unit((view - mean) * inverse, 1 / 3 / len(self.models))


@dataclass(frozen=True)
class FormerDefault:
    """Weights on the views, and their calibration."""

    views: Views
    weights: Floats
    intercepts: Floats
    calibration: Calibration

    def scores(self, logs: Floats) -> Floats:
        """Return samples-by-classes scores."""
        return np.hstack(list(self.views.blocks(logs))) @ self.weights + self.intercepts

    def probabilities(self, logs: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        return self.calibration.probabilities(self.scores(logs))


def _topic_views(counts: Floats, models: list[Topics]) -> Iterator[Floats]:
    for model in models:
        folded = Folded(counts.astype(float), model)
        scores = np.hstack(list(fisher([folded], np.ones(1))))
        yield from (folded.mixtures, scores)


def _unit(view: Floats, weight: float) -> Floats:
    view *= np.sqrt(weight / (np.vecdot(view, view) + 1e-12))[:, None]
    return view
