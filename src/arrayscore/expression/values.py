"""From values as measured to logs and counts, by rules learned from the training samples alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata, skew

from arrayscore.errors import Message
from arrayscore.expression.messages import Notice
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.plsa import BIC_LENGTH

TOP_GENES = 500
PROFILE_GENES = 50  # among fewer, the usual order may hold much of the classes' difference
COUNTED = ("count", "logged count")
UNLOGGED = (*COUNTED, "intensity", "ratio")  # once they are levelled
LEVEL_GENES = 50  # among fewer, a sample's overall level may be its biology
LOGGED_LEVEL_GENES, UNEVEN_LEVELS = 200, 0.3  # in log2; normalised samples' levels vary less
HIGHEST_LOG = 25
FEW_READS = 10  # below this, the log of a count tells more of depth than of the gene
SCALES = {
    "count": Message(Notice.COUNTS),
    "logged count": Message(Notice.LOGGED_COUNTS),
    "intensity": Message(Notice.INTENSITIES),
    "ratio": Message(Notice.RATIOS),
    "log": Message(Notice.LOGS),
    "rank": Message(Notice.RANKS),
}
LEVELLED_INTENSITIES = Message(Notice.LEVELLED_INTENSITIES)


@dataclass(frozen=True)
class Preparation:
    """How values are completed and logged."""

    scale: str  # one of SCALES
    fill: Floats  # each gene's training median, which stands in for a missing value
    offset: float  # added before taking logs, so that noise near zero is not magnified
    usable: Integers | None = None  # for ranks of counts, the genes that are seldom near 0
    profile: Floats | None = None  # for ranks, the genes' usual order, as a vector of length 1
    could_be_counts: bool = False  # of intensities: estimated counts can look just like them

    @property
    def by_depth(self) -> bool:
        """Whether each sample is divided by its depth."""
        return self.scale in COUNTED or self.could_be_counts

    @property
    def notice(self) -> Message:
        """What the values were taken for."""
        return LEVELLED_INTENSITIES if self.could_be_counts else SCALES[self.scale]

    def levelled(self, values: Floats) -> Floats:
        """Return counts at the training samples' depth, and other values as they are."""
        if self.scale not in COUNTED:
            return values
        counts = _unlogged(values) if self.scale == "logged count" else values
        return counts / _depths(counts, self.fill)

    def complete(self, values: Floats) -> Floats:
        """Return values, or ranks, with none missing."""
        if self.scale == "rank":
            values = _ranks(values, self.usable)
        elif self.could_be_counts:
            values = values / _depths(values, self.fill)
        else:
            values = self.levelled(values)
        missing = np.isnan(values)
        return np.where(missing, self.fill, values) if missing.any() else values

    def as_measured(self, logged: Floats) -> Floats:
        """Return the values from which these logs would come."""
        if self.scale not in UNLOGGED:
            return logged
        values = 2**logged - self.offset
        return np.log2(np.maximum(values, 0) + 1) if self.scale == "logged count" else values

    def logged(self, complete: Floats) -> Floats:
        """Return a copy, logged if it is not already."""
        if self.scale not in UNLOGGED:
            return complete.copy()
        logs = np.maximum(complete, 0)
        return np.asarray(np.log2(np.add(logs, self.offset, out=logs), out=logs))

    def logs(self, complete: Floats) -> Floats:
        """Return logs with mean 0 and deviation 1 in each sample, less any usual profile."""
        logs = self.logged(complete)
        logs -= logs.mean(axis=1, keepdims=True)
        logs /= np.sqrt(np.vecdot(logs, logs) / logs.shape[1])[:, None] + 1e-12
        if self.profile is not None:
            logs -= np.outer(logs @ self.profile, self.profile)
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
    scale, usable, least = _scale(values), None, 0.0
    if scale == "logged count":
        values = _unlogged(values)
    could_be_counts = scale == "intensity" and _could_be_counts(values)
    by_depth = scale in COUNTED or could_be_counts
    if ranks:
        if by_depth:  # ties at 0 would carry the depth into the ranks
            solid = np.flatnonzero((values < FEW_READS).mean(axis=0) < 0.5)
            usable = solid if len(solid) >= 3 else None
        scale, values, could_be_counts = "rank", _ranks(values, usable), False
    elif by_depth:
        depths = _depths(values, _medians(values / _depths(values, _medians(values))))
        values, least = values / depths, FEW_READS / float(np.quantile(depths, 0.1))
    some = _some(values)
    offset = max(float(np.median(some[some > 0])) / 4, least) if scale in UNLOGGED else 0.0
    preparation = Preparation(scale, _medians(values), offset, usable, None, could_be_counts)
    return _with_profile(preparation, values) if ranks else preparation


def _with_profile(preparation: Preparation, ranks: Floats) -> Preparation:
    """Take out the genes' usual order, where it makes much of the variance of the ranks.

    Another platform keeps only part of that order, so every bright gene would seem to have fallen
    and every dim one to have risen. Log ratios have no usual order but that of their classes.
    """
    usual = preparation.logs(np.where(np.isnan(ranks), preparation.fill, ranks)).mean(axis=0)
    if len(usual) < PROFILE_GENES or usual.var() < 0.25:
        return preparation
    return replace(preparation, profile=usual / np.linalg.norm(usual))


def _some(values: Floats) -> Floats:
    some = values[:, :: max(1, values.size // 200_000)]
    return some[np.isfinite(some)] if np.isfinite(some).any() else np.zeros(1)


def _scale(values: Floats) -> str:
    some = _some(values)
    high = np.percentile(some, 99) > 40  # 2 to the 40th is past any scanner
    skewed = np.ptp(some) > 0 and skew(some) > 2
    if some.min() >= 0 and some.max() > HIGHEST_LOG:
        whole, zeros = (some % 1 == 0).mean(), (some == 0).mean()
        # Salmon and RSEM estimate counts in fractions, but unlike a scanner they give zeros, and
        # whole numbers for genes that share no reads with others.
        if whole > 0.9 or ((high or skewed) and (whole > 0.25 or zeros > 0.001)):
            return "count"
    if high:
        return "intensity"
    if some.min() > 0 and skewed:
        return "ratio"
    return "logged count" if some.min() >= 0 and _levels_differ(values) else "log"


def _could_be_counts(values: Floats) -> bool:
    return values.shape[1] >= LEVEL_GENES and bool(_some(values).min() >= 0)


def _levels_differ(logs: Floats) -> bool:
    """Say whether logs were taken with no correction for depth."""
    if logs.shape[1] < LOGGED_LEVEL_GENES:
        return False
    counts = _unlogged(logs[:, :: max(1, logs.shape[1] // 1000)])
    return bool(np.log2(_depths(counts, _medians(counts))).std() > UNEVEN_LEVELS)


def _unlogged(logs: Floats) -> Floats:
    return np.asarray(np.exp2(np.minimum(logs, 100)) - 1)


def _medians(values: Floats) -> Floats:
    ordered, given = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(given - 1) // 2, given // 2]), axis=0)
    return np.asarray(np.nan_to_num(middle.mean(axis=0), nan=float(np.median(_some(values)))))


def depth_genes(typical: Floats) -> Integers:
    """Return the better measured half of the genes, by which sequencing depth is judged."""
    return np.flatnonzero(typical >= np.median(typical[typical > 0]))


def _depths(counts: Floats, typical: Floats) -> Floats:
    """Each sample's median ratio to the typical counts."""
    if not (typical > 0).any():
        return np.ones((len(counts), 1))
    solid = depth_genes(typical)
    ratios = counts[:, solid] / typical[solid]
    depths, means = _medians(ratios.T), np.nan_to_num(ratios).mean(axis=1)
    return np.where(depths > 0, depths, np.where(means > 0, means, 1))[:, None]


def paper_counting(complete: Floats, scale: str) -> Counting:
    """Keep the 500 genes of highest variance, as the paper does."""
    genes = best_genes(complete.var(axis=0))
    lowest = complete[:, genes].min(axis=0)
    return Counting(genes, lowest if scale == "log" else np.zeros_like(lowest))


def best_genes(merit: Floats, count: int = TOP_GENES) -> Integers:
    """Return the indices of the highest values, best first."""
    return np.argsort(-merit, kind="stable")[:count]


def _ranks(values: Floats, usable: Integers | None) -> Floats:
    if usable is not None:
        values = np.where(np.isin(np.arange(values.shape[1]), usable), values, np.nan)
    given = np.isfinite(values).sum(axis=1, keepdims=True)
    return np.asarray((rankdata(values, axis=1, nan_policy="omit") - 0.5) / np.maximum(given, 1))
