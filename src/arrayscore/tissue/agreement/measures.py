"""The measures of agreement, each with its 95% interval. All take rows of ``pairs.csv``."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.learning.agreement import (
    contingency,
    intraclass_correlation,
    kappa,
    share_with_interval,
    with_interval,
)
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.tissue.agreement.scores import COMPARED, CONTINUOUS, NUMERIC, ORDINAL, status_rank
from arrayscore.tissue.score.markers import in_usual_order

Measures = dict[str, tuple[float, float, float]]  # by name: the value, and its interval
COLUMNS = ["marker", "score", "subset", "measure", "value", "low", "high", "n"]
NORMAL_95 = 1.96  # standard deviations either side of a mean that hold 95% of a normal curve
MIN_FOR_ICC = 3  # cases


def measure_table(values: pd.DataFrame, *, split_referred: bool, seed: int) -> pd.DataFrame:
    """Return ``agreement.csv``: a row for each marker, score, subset of spots and measure.

    With ``split_referred``, the spots that the machine referred are also measured apart.
    Cases count by their weights. Where those differ, the subset "unweighted" shows them without.
    """
    rows = []
    for marker, score, cases in by_score(values):
        subsets = {"all": cases}
        if cases.weight.nunique() > 1:
            subsets["unweighted"] = cases.assign(weight=1.0)
        if split_referred and cases.referred.nunique() > 1:
            subsets["not referred"] = cases[~cases.referred]
            subsets["referred"] = cases[cases.referred]
        for subset, some_cases in subsets.items():
            for measure, (value, low, high) in _measures(score, some_cases, seed).items():
                rows.append((marker, score, subset, measure, value, low, high, len(some_cases)))
    return pd.DataFrame(rows, columns=COLUMNS)


def by_score(values: pd.DataFrame) -> Iterator[tuple[str | None, str, pd.DataFrame]]:
    """Yield each marker's key and score with its rows, in the order of the report."""
    for marker, score in product(in_usual_order(set(values.marker)), COMPARED):
        cases = values[(values.marker == marker) & (values.score == score)]
        if len(cases):
            yield marker, score, cases


def levels_of(score: str, cases: pd.DataFrame) -> list[Any]:
    """Return the levels of a score's contingency table, in order."""
    seen = {*cases["first"], *cases["second"]}
    if score in ORDINAL:
        return list(range(int(min(seen)), int(max(seen)) + 1))
    return sorted(seen, key=lambda level: (status_rank(level), level))


def limits_of_agreement(differences: Floats, weights: Floats) -> tuple[float, float]:
    """Return Bland and Altman's limits, between which 95% of differences are expected."""
    if len(differences) < 2:
        return np.nan, np.nan
    mean = np.average(differences, weights=weights)
    margin = NORMAL_95 * np.sqrt(np.cov(differences, aweights=weights))
    return float(mean - margin), float(mean + margin)


def _measures(score: str, cases: pd.DataFrame, seed: int) -> Measures:
    patients, _ = pd.factorize(cases.group)
    measures: Measures = {}
    if score not in CONTINUOUS:
        measures |= _of_levels(score, cases, patients, seed)
    if score in NUMERIC:
        measures |= _of_numbers(score, cases, patients, seed)
    return measures


def _of_levels(score: str, cases: pd.DataFrame, patients: Integers, seed: int) -> Measures:
    levels = pd.Index(levels_of(score, cases))
    first = levels.get_indexer(pd.Index(list(cases["first"])))
    second = levels.get_indexer(pd.Index(list(cases["second"])))
    weights = cases.weight.to_numpy(float)

    def table(sample: Integers) -> Floats:
        return contingency(first[sample], second[sample], len(levels), weights[sample])

    def plain_kappa(sample: Integers) -> float:
        return kappa(table(sample), weighted=False)

    def weighted_kappa(sample: Integers) -> float:
        return kappa(table(sample), weighted=True)

    measures = {
        "agreement": share_with_interval(first == second, patients, seed, weights),
        "kappa": with_interval(plain_kappa, patients, seed),
    }
    if score in ORDINAL:
        measures["weighted_kappa"] = with_interval(weighted_kappa, patients, seed)
    return measures


def _of_numbers(score: str, cases: pd.DataFrame, patients: Integers, seed: int) -> Measures:
    values = cases[["first", "second"]].to_numpy(float)
    differences = values[:, 1] - values[:, 0]
    weights = cases.weight.to_numpy(float)

    def mean(numbers: Floats, sample: Integers) -> float:
        return float(numbers[sample] @ weights[sample] / weights[sample].sum())

    def limits(sample: Integers) -> tuple[float, float]:
        return limits_of_agreement(differences[sample], weights[sample])

    statistics: dict[str, Callable[[Integers], float]] = {
        "mean_absolute_difference": lambda sample: mean(np.abs(differences), sample),
        "mean_difference": lambda sample: mean(differences, sample),
    }
    if score in CONTINUOUS and len(cases) >= MIN_FOR_ICC:
        statistics["icc"] = lambda sample: intraclass_correlation(values[sample], weights[sample])
        statistics["lower_limit"] = lambda sample: limits(sample)[0]
        statistics["upper_limit"] = lambda sample: limits(sample)[1]
    return {
        name: with_interval(statistic, patients, seed) for name, statistic in statistics.items()
    }
