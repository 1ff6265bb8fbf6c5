"""Pairs of values to compare: each spot's scores, and each patient's status."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from arrayscore.tissue.agreement.cases import Case
from arrayscore.tissue.agreement.pairs import Pair
from arrayscore.tissue.agreement.scores import NUMERIC, PATIENT_STATUS, status_rank
from arrayscore.tissue.results.patients import Replicate, combine
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import COUNTS_FOR_PATIENT, EPITHELIAL, TUMOUR
from arrayscore.tissue.score.kinds import ALLRED, H_SCORE, PERCENT, PROPORTION, STATUS, STRENGTH
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.study.log import CLASS

IMPLIED_BY_ZERO = (STRENGTH.name, ALLRED.name, H_SCORE.name)  # 0% makes each of these 0


class ValueRow(NamedTuple):
    """A row of ``pairs.csv``."""

    score: str
    slide: str
    spot: str
    marker: str
    patient: str
    group: str  # what is resampled whole: the patient, or else the spot
    referred: bool
    first: Any
    second: Any
    weight: float


def value_table(pairs: Sequence[Pair], combination: str) -> pd.DataFrame:
    """Return a `ValueRow` for each score that both sides gave.

    ``combination`` says how a patient's spots are taken together.
    """
    rows = [*_spot_rows(pairs), *_patient_rows(pairs, combination)]
    table = pd.DataFrame(rows, columns=ValueRow._fields)
    # A score that is only ever 0 on both sides may follow from 0%, though nobody gave it.
    is_implied = table.score.isin(IMPLIED_BY_ZERO) & table["first"].eq(0) & table["second"].eq(0)
    always_implied = is_implied.groupby([table.marker, table.score]).transform("all")
    return table[~always_implied.astype(bool)]


def _spot_rows(pairs: Sequence[Pair]) -> Iterator[ValueRow]:
    # The built-in model does not tell tumour from normal, so it cannot be wrong about that.
    merge_epithelial = any(
        "epithelial" in (pair.first.tissue_class, pair.second.tissue_class) for pair in pairs
    )
    for number, pair in enumerate(pairs):
        first = _values(pair.first, merge_epithelial)
        second = _values(pair.second, merge_epithelial)
        _align_zero_proportions(first, second)
        scores = [CLASS, STATUS.name, *filter(pair.compares, NUMERIC)]
        for score in scores:
            if first.get(score) is None or second.get(score) is None:
                continue
            yield ValueRow(
                score=score,
                slide=pair.slide,
                spot=pair.spot,
                marker=pair.marker.key or "",
                patient=pair.patient,
                group=pair.patient or f"spot {number}",
                referred=pair.referred,
                first=first[score],
                second=second[score],
                weight=pair.weight,
            )


def _values(case: Case, merge_epithelial: bool) -> dict[str, Any]:
    values: dict[str, Any] = {CLASS: case.tissue_class}
    if merge_epithelial and case.tissue_class in EPITHELIAL:
        values[CLASS] = "epithelial"
    if case.scores:
        values |= vars(case.scores)
    return values


def _align_zero_proportions(first: dict[str, Any], second: dict[str, Any]) -> None:
    """Some labs write a proportion of 0, and not 1, for 0%. If one side does, so do both."""
    if 0 not in (first.get(PROPORTION.name), second.get(PROPORTION.name)):
        return
    for values in (first, second):
        if values.get(PERCENT.name) == 0:
            values[PROPORTION.name] = 0


def _patient_rows(pairs: Sequence[Pair], combination: str) -> Iterator[ValueRow]:
    replicates = defaultdict(list)
    for pair in pairs:
        if (
            pair.patient
            and pair.spot
            and _can_be_pooled(pair.first)
            and _can_be_pooled(pair.second)
        ):
            replicates[pair.patient, pair.marker].append(pair)

    for (patient, marker), spots in replicates.items():
        first_spots = [_replicate(pair.first, other=pair.second) for pair in spots]
        second_spots = [_replicate(pair.second, other=pair.first) for pair in spots]
        first = _patient_status(first_spots, marker, combination)
        second = _patient_status(second_spots, marker, combination)
        if first and second:
            yield ValueRow(
                score=PATIENT_STATUS,
                slide="",
                spot="",
                marker=marker.key or "",
                patient=patient,
                group=patient,
                referred=any(pair.referred for pair in spots),
                first=first,
                second=second,
                weight=sum(pair.patient_weight or 0 for pair in spots) or 1.0,
            )


def _can_be_pooled(case: Case) -> bool:
    """The side either scored it, or gave it a class that needs no score."""
    needs_score = case.tissue_class is None or case.tissue_class in COUNTS_FOR_PATIENT
    return case.counts_for_patient and (case.scores is not None or not needs_score)


def _replicate(case: Case, other: Case) -> Replicate:
    """A side that gave no class takes the other's, so that both leave out the same spots."""
    tissue_class = case.tissue_class or other.tissue_class or TUMOUR
    if not case.scores:
        return Replicate(case.spot, Answer("not_scored", tissue_class))
    scores = replace(case.scores, epithelial_nuclei=case.nuclei or other.nuclei)
    return Replicate(case.spot, Answer("scored", tissue_class, (), scores))


def _patient_status(spots: Sequence[Replicate], marker: Marker, combination: str) -> str | None:
    """Pool as a study does. Statuses without percents cannot be pooled, so the highest counts."""
    pooled = combine(spots, marker, combination).scores.marker_status
    if pooled:
        return pooled
    statuses = [
        spot.answer.scores.marker_status
        for spot in spots
        if spot.answer.tissue_class in COUNTS_FOR_PATIENT
    ]
    return max(filter(None, statuses), key=status_rank, default=None)
