"""Survival: curves, the log-rank test, Cox models, and an honest search for a cut-off."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.survfunc import survdiff

from arrayscore.learning.arrays import Floats
from arrayscore.learning.cox import fit_cox

PERMUTATIONS = 2000
SMALLEST_GROUP = 0.1
COX_COLUMNS = ["term", "hazard_ratio", "low", "high", "p", "p_proportional"]
_GRADED = re.compile(r"\d|\b(I{1,3}|IV)[A-Ca-c]?$")  # such as G2, pT1c or Stage IIIA
_Z = float(stats.norm.ppf(0.975))


@dataclass(frozen=True)
class Cut:
    """The upper group's least value, with p-values before and after allowing for the search."""

    value: float
    p_uncorrected: float
    p: float


@dataclass(frozen=True, kw_only=True)
class Curve:
    """A Kaplan-Meier curve by its corners, from time 0 to the last follow-up."""

    times: Floats
    shares: Floats  # still free of the event, from each time on
    low: Floats  # the pointwise 95% band, by Greenwood's variance on the log-log scale
    high: Floats
    follow_up: Floats  # each patient's time
    censored: Floats  # the times of those without an event

    @property
    def median(self) -> float:
        """The time at which it falls to a half; NaN if it never does."""
        is_half = np.isclose(self.shares, 0.5)
        times_under = self.times[(self.shares < 0.5) & ~is_half]
        if is_half.any():  # the middle of that level stretch
            end = times_under[0] if len(times_under) else self.times[-1]
            return float(self.times[is_half][0] + end) / 2
        return float(times_under[0]) if len(times_under) else np.nan


def kaplan_meier(time: Floats, event: Floats) -> Curve:
    """Estimate the share who are free of the event. ``event`` is 1 or 0 for each patient."""
    event_times, events = np.unique(time[event > 0], return_counts=True)
    at_risk = _at_risk(time, event_times)
    shares = np.cumprod(1 - events / at_risk)
    with np.errstate(all="ignore"):  # there is no band where the curve reaches 0
        error = np.sqrt(np.cumsum(events / at_risk / (at_risk - events))) / -np.log(shares)
        low = shares ** np.exp(_Z * error)
        high = shares ** np.exp(-_Z * error)

    def from_start_to_end(values: Floats) -> Floats:
        values = np.r_[1.0, values]
        return np.asarray(np.r_[values, values[-1]])

    return Curve(
        times=np.r_[0, event_times, time.max()],
        shares=from_start_to_end(shares),
        low=from_start_to_end(low),
        high=from_start_to_end(high),
        follow_up=time,
        censored=time[event == 0],
    )


def median_follow_up(time: Floats, event: Floats) -> float:
    """Return the median of the reverse Kaplan-Meier curve; NaN if too few are censored."""
    return kaplan_meier(time, 1 - event).median


def log_rank(time: Floats, event: Floats, groups: np.ndarray) -> float:
    """Return the p-value for a difference between groups; NaN if there is nothing to compare.

    A group of which nobody is still followed at the first event is left out, as in R.
    """
    if not event.any():
        return np.nan
    is_followed = time >= time[event > 0].min()
    group_count = len(set(groups[is_followed]))
    if group_count < 2:
        return np.nan
    try:
        with np.errstate(all="ignore"):
            chi_squared = survdiff(time[is_followed], event[is_followed], groups[is_followed])[0]
    except np.linalg.LinAlgError:
        return np.nan
    return float(stats.chi2.sf(chi_squared, group_count - 1))


def cox(time: Floats, event: Floats, terms: pd.DataFrame) -> pd.DataFrame:
    """Fit with Efron's ties, and return a row of `COX_COLUMNS` for each column of ``terms``.

    A term without a finite estimate has no values. The interval and ``p`` are Wald's.
    ``p_proportional`` is that of R's ``cox.zph(fit, terms = FALSE)``: the score test of an effect
    that changes along the Kaplan-Meier curve.
    """
    table = pd.DataFrame({"term": terms.columns}).reindex(columns=COX_COLUMNS)
    if not event.any() or terms.empty:
        return table
    values = terms.to_numpy(float)
    scales = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    curve = kaplan_meier(time, event)
    share_before = curve.shares[np.searchsorted(curve.times[1:-1], time)]
    fit = fit_cox(time, event, (values - values.mean(axis=0)) / scales, clock=1 - share_before)

    with np.errstate(over="ignore"):
        table["hazard_ratio"] = np.exp(fit.coefficients / scales)
        table["low"] = np.exp((fit.coefficients - _Z * fit.errors) / scales)
        table["high"] = np.exp((fit.coefficients + _Z * fit.errors) / scales)
    table["p"] = stats.chi2.sf((fit.coefficients / fit.errors) ** 2, 1)
    table["p_proportional"] = stats.chi2.sf(fit.trend_chi_squared, 1)
    return table


def indicators(values: "pd.Series[Any]", levels: Sequence[Any], prefix: str = "") -> pd.DataFrame:
    """Return a column of 0 and 1 for each level but the first. An unknown value stays unknown."""
    columns = {f"{prefix}{level} against {levels[0]}": values == level for level in levels[1:]}
    return pd.DataFrame(columns, values.index, dtype=float).where(values.notna(), axis=0)


def covariate_terms(covariates: pd.DataFrame) -> pd.DataFrame:
    """Return the terms of the patients who have every covariate.

    Numbers enter as they are, grades and stages against the lowest, and other groups against the
    commonest.
    """
    complete = covariates.dropna()
    parts = [complete[[]]]
    for heading, values in complete.items():
        if values.dtype.kind == "f":
            parts.append(values.to_frame(heading))
            continue
        parts.append(indicators(values, _reference_first(list(values)), prefix=f"{heading}: "))
    return pd.concat(parts, axis=1)


def _reference_first(groups: list[str]) -> list[str]:
    levels = sorted(set(groups), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    if all(_GRADED.search(level) for level in levels):
        return levels
    commonest = max(levels, key=groups.count)
    return [commonest, *(level for level in levels if level != commonest)]


def best_cut(time: Floats, event: Floats, values: Floats, seed: int = 0) -> Cut | None:
    """Find the cut with the largest log-rank statistic, and how often shuffled values give one."""
    order, count = np.argsort(values, kind="stable"), len(values)
    sizes = np.flatnonzero(np.diff(values[order]) > 0) + 1
    sizes = sizes[np.minimum(sizes, count - sizes) >= SMALLEST_GROUP * count]
    if not len(sizes) or not event.any():
        return None
    # Log-rank scores: each patient's event less the hazard that they lived through.
    times, at = np.unique(time, return_inverse=True)
    at_risk = _at_risk(time, times)
    scores = (event - np.cumsum(np.bincount(at, event) / at_risk)[at])[order]
    spread = scores.std(ddof=1) * np.sqrt(sizes * (count - sizes) / count) + 1e-12
    shuffled = np.random.default_rng(seed).permuted(np.tile(scores, (PERMUTATIONS, 1)), axis=1)
    statistics = np.abs(np.vstack([scores, shuffled]).cumsum(axis=1)[:, sizes - 1]) / spread
    largest, cut = statistics.max(axis=1), float(values[order][sizes[statistics[0].argmax()]])
    corrected = float((largest >= largest[0] - 1e-9).mean())
    return Cut(cut, log_rank(time, event, values >= cut), corrected)


def _at_risk(time: Floats, moments: Floats) -> np.ndarray:
    return len(time) - np.searchsorted(np.sort(time), moments)
