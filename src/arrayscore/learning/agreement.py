"""Agreement between two raters of the same cases."""

from collections.abc import Callable, Sequence

import numpy as np
from statsmodels.stats.inter_rater import cohens_kappa

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.comparison import resamples, wilson

DRAWS = 1000


def contingency(
    first: Integers, second: Integers, size: int, weights: Floats | None = None
) -> Floats:
    """Count pairs of codes, or add up their weights; rows are the first rater's."""
    counts = np.bincount(first * size + second, weights, minlength=size * size)
    return counts.reshape(size, size) * 1.0


def kappa(table: Floats, *, weighted: bool = False) -> float:
    """Return Cohen's κ, plain or with linear weights; NaN if chance agreement is perfect."""
    if np.count_nonzero(table.sum(axis=0) + table.sum(axis=1)) < 2:
        return np.nan
    return float(cohens_kappa(table, wt="linear" if weighted else None, return_results=False))


def intraclass_correlation(ratings: Floats, weights: Floats | None = None) -> float:
    """Return ICC(2,1), the absolute agreement of single ratings, for cases by raters.

    Only the ratios of the cases' ``weights`` count.
    """
    n, k = ratings.shape
    if n < 2 or not np.ptp(ratings):
        return np.nan
    weights = np.ones(n) if weights is None else weights / weights.mean()
    centred = ratings - weights @ ratings.mean(axis=1) / n
    cases = k * weights @ centred.mean(axis=1) ** 2
    raters = n * ((weights @ centred / n) ** 2).sum()
    error = ((weights @ centred**2).sum() - cases - raters) / ((n - 1) * (k - 1))
    between = cases / (n - 1)
    return float(
        (between - error)
        / (between + (k - 1) * error + k * (raters / (k - 1) - error) / n + 1e-300)
    )


def one_way_correlation(groups: Sequence[Floats]) -> float:
    """Return ICC(1,1) for cases that each have some replicates, in no particular order."""
    sizes, every = np.array([len(own) for own in groups]), np.concatenate(groups)
    if len(groups) < 2 or not np.ptp(every):
        return np.nan
    between = (
        sizes @ (np.array([own.mean() for own in groups]) - every.mean()) ** 2 / (len(sizes) - 1)
    )
    within = sum(own.var() * len(own) for own in groups) / (len(every) - len(sizes))
    typical = (len(every) - sizes @ sizes / len(every)) / (len(sizes) - 1)
    return float((between - within) / (between + (typical - 1) * within))


def with_interval(
    measure: Callable[[Integers], float], groups: Integers, seed: int
) -> tuple[float, float, float]:
    """Return a measure of some rows, with its 95% interval from resampling whole groups."""
    draws = np.array([measure(rows) for rows in resamples(groups, DRAWS, seed)])
    draws, value = draws[np.isfinite(draws)], measure(np.arange(len(groups)))
    # Resamples that all agree but for rounding are no evidence of certainty.
    if len(set(groups.tolist())) < 5 or not len(draws) or np.ptp(draws) < 1e-12:
        return value, np.nan, np.nan
    low, high = np.quantile(draws, [0.025, 0.975])
    return value, float(low), float(high)


def share_with_interval(
    hits: np.ndarray, groups: Integers, seed: int, weights: Floats | None = None
) -> tuple[float, float, float]:
    """Return a share with its interval, which is Wilson's over groups if resampling gives none."""
    shares = np.ones(len(hits)) if weights is None else weights
    value, low, high = with_interval(
        lambda rows: float(hits[rows] @ shares[rows] / shares[rows].sum()), groups, seed
    )
    return (
        (value, *wilson(value, len(set(groups.tolist())))) if np.isnan(low) else (value, low, high)
    )
