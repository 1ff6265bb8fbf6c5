"""Knowing a sample that is unlike those of its predicted class."""

from dataclasses import dataclass, replace

import numpy as np

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.folds import splits

FEATURES = 100
COVERAGE = 0.95  # of samples like the training ones, the share that passes


@dataclass(frozen=True)
class Novelty:
    """Class centroids on the features that tell the classes apart."""

    features: Integers
    centroids: Floats
    spreads: Floats
    limit: float = np.inf

    def distances(self, values: Floats, codes: Integers) -> Floats:
        """Return the root mean square distance to the given classes, in within-class deviations."""
        offsets = (values[:, self.features] - self.centroids[codes]) / self.spreads
        return np.asarray(np.sqrt((offsets**2).mean(axis=1)))

    def unlike(self, values: Floats, codes: Integers) -> np.typing.NDArray[np.bool_]:
        """Say which samples lie further from their classes than held-out training samples did."""
        return self.distances(values, codes) > self.limit


def fit_novelty(
    values: Floats, codes: Integers, groups: Integers | None, seed: int, coverage: float = COVERAGE
) -> Novelty:
    """Fit centroids, and set the limit on samples held out from the choice of features too."""
    n_classes = int(codes.max()) + 1
    distances = []
    for train, test in splits(codes, groups, 5, seed):
        if len(train) > 1:
            fitted = _centroids(values[train], codes[train], n_classes)
            # The nearest class, so that a few wrong labels do not widen the limit.
            each = [fitted.distances(values[test], np.full(1, code)) for code in set(codes[train])]
            distances += list(np.min(each, axis=0))
    limit = float(np.quantile(distances, coverage, method="higher")) if distances else np.inf
    return replace(_centroids(values, codes, n_classes), limit=limit)


def _centroids(values: Floats, codes: Integers, n_classes: int) -> Novelty:
    members = np.eye(n_classes)[codes].T
    sizes = members.sum(axis=1)
    centroids = members @ values / np.maximum(sizes, 1)[:, None]
    within = (np.einsum("ij,ij->j", values, values) - sizes @ centroids**2) / len(codes)
    spreads = np.sqrt(np.maximum(within, 0))
    spreads += np.median(spreads) / 2 + 1e-9  # a few samples can agree by chance
    contrast = np.abs(centroids[sizes > 0] - values.mean(axis=0)) / spreads
    each = min(-(-FEATURES // len(contrast)) * (2 if len(contrast) == 2 else 1), values.shape[1])
    features = np.unique(np.argpartition(-contrast, each - 1, axis=1)[:, :each])
    return Novelty(features, centroids[:, features], spreads[features])
