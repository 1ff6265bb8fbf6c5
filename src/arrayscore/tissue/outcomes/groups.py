"""The groups whose curves are compared, and what puts a patient in each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from arrayscore.tissue.agreement.scores import status_rank
from arrayscore.tissue.score.kinds import CPS, HER2_SCORE, PERCENT, STATUS, ScoreKind
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.scales import JUST_OVER, Scale
from arrayscore.tissue.score.statuses import cut_named_in

_LOWER_HALF = "up to the median"
_UPPER_HALF = "above the median"
_HER2_RULES = {
    "negative": "0, 1+, or 2+ not amplified",
    "equivocal": "2+ without ISH",
    "positive": "3+, or amplified",
}


@dataclass(frozen=True, kw_only=True)
class Groups:
    """Each patient's group, which is missing if she has none."""

    of_patient: "pd.Series[Any]"
    rules: dict[str, str]  # of each group that has patients, lowest first: such as "< 1%", or ""
    is_median_split: bool = False

    def label(self, group: str) -> str:
        """Name a group with its rule, as a figure does."""
        rule = self.rules[group]
        if rule and (self.is_median_split or cut_named_in(group)):
            return rule
        name = group[0].upper() + group[1:]
        return f"{name} ({rule})" if rule else name


def marker_groups(
    marker: Marker, patients: pd.DataFrame, score: ScoreKind | None, *, statuses_given: bool
) -> Groups:
    """Group patients by status, or for a marker without any, by their side of the median.

    Statuses that a table gave may follow any cut-off, so their rules are the ranges that they span.
    """
    statuses = patients[STATUS.name]
    if score and statuses.isna().all():
        return _halves(patients[score.name], score)
    present = sorted(set(statuses.dropna()), key=status_rank)
    if not statuses_given:
        rules = status_rules(marker)
    elif score and score.form == "number":
        rules = _ranges(patients, present)
    else:
        rules = {}
    return Groups(of_patient=statuses, rules={name: rules.get(name, "") for name in present})


def status_rules(marker: Marker) -> dict[str, str]:
    """Say which scores have each of a marker's statuses. A pattern needs no rule."""
    if marker.status:
        return _spans(marker.status, PERCENT)
    if marker.cutoffs and marker.statuses:
        return _spans(marker.cutoffs.scale(marker.status_names), CPS)
    return _HER2_RULES if marker.headline.name == HER2_SCORE.name else {}


def _spans(scale: Scale, score: ScoreKind) -> dict[str, str]:
    cuts = [round(cut, 6) for cut in scale.cuts]
    belongs_below = [
        cut - value > JUST_OVER / 2 for cut, value in zip(scale.cuts, cuts, strict=True)
    ]
    spans = []
    for index in range(len(scale.levels)):
        if index == 0:
            spans.append(f"{'≤' if belongs_below[0] else '<'} {cuts[0]:g}")
        elif index == len(cuts):
            spans.append(f"{'>' if belongs_below[-1] else '≥'} {cuts[-1]:g}")
        else:
            low = f"{'> ' if belongs_below[index - 1] else ''}{cuts[index - 1]:g}"
            high = f"{'' if belongs_below[index] else '< '}{cuts[index]:g}"
            spans.append(f"{low} to {high}")
    return {level: _in_unit(span, score) for level, span in zip(scale.levels, spans, strict=True)}


def _ranges(patients: pd.DataFrame, statuses: list[str]) -> dict[str, str]:
    """Return each status's range of the one score that sets the statuses apart, if one does."""
    for score in (PERCENT, CPS):
        values = patients.groupby(STATUS.name)[score.name]
        least, most = values.min(), values.max()
        are_apart = all(most[lower] < least[higher] for lower, higher in pairwise(statuses))
        if are_apart and least.notna().all():
            return {
                name: _in_unit(f"{least[name]:g} to {most[name]:g}", score) for name in statuses
            }
    return {}


def _halves(values: "pd.Series[Any]", score: ScoreKind) -> Groups:
    median = values.median()
    halves = (values > median).map({False: _LOWER_HALF, True: _UPPER_HALF}).where(values.notna())
    rules = {
        _LOWER_HALF: _in_unit(f"≤ {median:.5g}", score),
        _UPPER_HALF: _in_unit(f"> {median:.5g}", score),
    }
    present = {name: rule for name, rule in rules.items() if (halves == name).any()}
    return Groups(of_patient=halves, rules=present, is_median_split=True)


def _in_unit(span: str, score: ScoreKind) -> str:
    return f"{span}{score.unit}" if score.unit else f"{score.short} {span}"
