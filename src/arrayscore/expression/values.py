"""From values as measured to logs and counts, by rules learned from the training samples alone."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata, skew

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.plsa import BIC_LENGTH

TOP_GENES = 500
SCALES = {
    "intensity": "The values look like intensities or counts. The default method sets negatives to"
    " 0 and logs them; the score spaces take them as counts, with negatives as 0.",
    "ratio": "The values look like unlogged ratios. The default method logs them; the score spaces "
    "take them as counts.",
    "log": "The values look logged already. The score spaces make counts by subtracting each "
    "gene's lowest training value.",
    "rank": "Each sample's values were replaced by their ranks, from 0 to 1.",
}


@dataclass(frozen=True)
class Preparation:
    """How values are completed and logged."""

    scale: str  # one of SCALES
    fill: Floats  # each gene's training median, which stands in for a missing value
    offset: float  # added before taking logs, so that noise near zero is not magnified

    def complete(self, values: Floats) -> Floats:
        """Return values, or ranks, with none missing."""
        values = _ranks(values) if self.scale == "rank" else values
        missing = np.isnan(values)
        return np.where(missing, self.fill, values) if missing.any() else values

    def logs(self, complete: Floats) -> Floats:
        """Return logs with mean 0 and deviation 1 in each sample."""
        if self.scale in ("intensity", "ratio"):
            logs = np.maximum(complete, 0)
            np.log2(np.add(logs, self.offset, out=logs), out=logs)
        else:
            logs = complete.copy()
        logs -= logs.mean(axis=1, keepdims=True)
        logs /= np.sqrt(np.vecdot(logs, logs) / logs.shape[1])[:, None] + 1e-12
        return logs


@dataclass(frozen=True)
class Counting:
    """Some genes, made into counts above a floor."""

    genes: Integers
    floors: Floats

    def counts(self, values: Floats) -> Floats:
        """Return counts that sum to 10,000 in each sample."""
        counts = np.maximum(np.take(values, self.genes, axis=1) - self.floors, 0)
        return np.asarray(counts * (BIC_LENGTH / (counts.sum(axis=1, keepdims=True) + 1e-12)))


def prepare(values: Floats, *, ranks: bool = False) -> Preparation:
    """Learn the scale and the stand-ins from training values."""
    values = _ranks(values) if ranks else values
    some = values[:, :: max(1, values.size // 200_000)]
    some = some[np.isfinite(some)] if np.isfinite(some).any() else np.zeros(1)
    if ranks:
        scale = "rank"
    elif np.percentile(some, 99) > 40:  # 2 to the 40th is past any scanner
        scale = "intensity"
    else:
        scale = "ratio" if some.min() > 0 and np.ptp(some) > 0 and skew(some) > 2 else "log"
    ordered, given = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(given - 1) // 2, given // 2]), axis=0)
    fill = np.nan_to_num(middle.mean(axis=0), nan=float(np.median(some)))
    offset = float(np.median(some[some > 0])) / 4 if scale in ("intensity", "ratio") else 0.0
    return Preparation(scale, fill, offset)


def paper_counting(complete: Floats, scale: str) -> Counting:
    """Keep the 500 genes of highest variance, as the paper does."""
    genes = best_genes(complete.var(axis=0))
    lowest = complete[:, genes].min(axis=0)
    return Counting(genes, lowest if scale == "log" else np.zeros_like(lowest))


def best_genes(merit: Floats, count: int = TOP_GENES) -> Integers:
    """Return the indices of the highest values, best first."""
    return np.argsort(-merit, kind="stable")[:count]


def _ranks(values: Floats) -> Floats:
    given = np.isfinite(values).sum(axis=1, keepdims=True)
    return np.asarray((rankdata(values, axis=1, nan_policy="omit") - 0.5) / np.maximum(given, 1))
