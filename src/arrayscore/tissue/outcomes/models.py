"""Each marker's survival analysis, and that of the subtypes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.learning.survival import Cut, best_cut, cox, log_rank
from arrayscore.tissue.agreement.scores import status_rank
from arrayscore.tissue.outcomes.cohort import Cohort
from arrayscore.tissue.outcomes.messages import Notice, Problem
from arrayscore.tissue.outcomes.scores import main_score
from arrayscore.tissue.outcomes.subtypes import SUBTYPES
from arrayscore.tissue.score.kinds import DENSITY, ScoreKind
from arrayscore.tissue.score.markers import Marker

EVENTS_A_TERM = 10  # the usual rule of thumb for a Cox model
SIGNIFICANT = 0.05  # a p-value under this counts as evidence
MAX_LEVELS = 12  # of a column of words that is adjusted for
COLUMNS = [
    "marker",
    "model",
    "term",
    "hazard_ratio",
    "low",
    "high",
    "p",
    "n",
    "events",
    "p_proportional",
]
_LOWER_HALF = "up to the median"
_UPPER_HALF = "above the median"
_GROUP_ORDER = (*SUBTYPES, _LOWER_HALF, _UPPER_HALF)
_ADJUSTED = ("adjusted", "adjusted status")  # the names of a first and a second adjusted model


@dataclass(frozen=True)
class Step:
    """How much of a score one hazard ratio stands for."""

    size: int
    words: str


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """How one marker, or the subtype, goes with the outcome."""

    key: str
    label: str
    score: ScoreKind | None  # what enters the continuous model
    patients: pd.DataFrame  # with ``time``, ``event``, and the ``group`` of their curve
    groups: list[str]  # lowest first
    log_rank: float  # the p-value between them
    models: pd.DataFrame  # a row of ``COLUMNS`` for each term of each Cox model
    warnings: list[Message]
    cut: Cut | None = None  # the best cut-off, if one was sought


def step_of(score: ScoreKind) -> Step:
    """Return the step of a score's hazard ratio."""
    if score.form == "levels":
        return Step(1, "per level of the score")
    if score.unit == DENSITY.unit:
        return Step(100, "per 100 positive cells a mm²")
    return Step(10, f"per 10 points of {score.label.lower()}")


def analyse_marker(
    cohort: Cohort, key: str, marker: Marker, *, search_cutoff: bool, seed: int
) -> Analysis:
    """Fit a marker's models to the patients who are not left out for it."""
    patients = cohort.analysed(key)
    score = main_score(marker, patients)
    analysis = _analyse(cohort, key, marker.label or "The stain", patients, score)
    if not (search_cutoff and score):
        return analysis
    time, event, values = patients[["time", "event", score.name]].dropna().to_numpy(float).T
    return replace(analysis, cut=best_cut(time, event, values, seed))


def analyse_subtypes(cohort: Cohort) -> Analysis | None:
    """Fit the models with the subtype as a status, if any patient with follow-up has one."""
    patients = cohort.follow_up.assign(marker_status=cohort.subtypes).dropna()
    if patients.empty:
        return None
    return _analyse(cohort, "subtype", "Subtype", patients, score=None)


def _analyse(
    cohort: Cohort, key: str, label: str, patients: pd.DataFrame, score: ScoreKind | None
) -> Analysis:
    patients = patients.assign(group=_curve_groups(patients, score))
    grouped = patients.dropna(subset="group")
    groups = sorted(set(grouped.group), key=_group_rank)

    terms = {}
    if score:
        terms["continuous"] = patients[[score.name]] / step_of(score).size
    if patients.marker_status.nunique() > 1:
        terms["status"] = _indicators(patients.marker_status, groups, prefix="")
    if cohort.adjusted_for:
        traits = cohort.traits.loc[patients.index, cohort.adjusted_for]
        for model, marker_terms in zip(_ADJUSTED, list(terms.values()), strict=False):
            terms[model] = marker_terms.join(_covariates(traits, marker_terms))

    fits = [_fit(key, model, patients, model_terms) for model, model_terms in terms.items()]
    models = pd.concat(fits, ignore_index=True) if fits else pd.DataFrame(columns=COLUMNS)
    p = log_rank(grouped.time.to_numpy(), grouped.event.to_numpy(), grouped.group.to_numpy(str))
    return Analysis(
        key=key,
        label=label,
        score=score,
        patients=patients,
        groups=groups,
        log_rank=p,
        models=models,
        warnings=_warnings(label, models, len(patients)),
    )


def _curve_groups(patients: pd.DataFrame, score: ScoreKind | None) -> "pd.Series[Any]":
    """Return each patient's status, or for a marker without any, their side of the median."""
    if score is None or patients.marker_status.notna().any():
        return patients["marker_status"]
    values = patients[score.name]
    halves = (values > values.median()).map({False: _LOWER_HALF, True: _UPPER_HALF})
    known_halves: pd.Series[Any] = halves.where(values.notna())
    return known_halves


def _group_rank(group: str) -> tuple[int, float, str]:
    place = _GROUP_ORDER.index(group) if group in _GROUP_ORDER else -1
    return place, status_rank(group), group


def _indicators(values: "pd.Series[Any]", levels: list[Any], prefix: str) -> pd.DataFrame:
    """Return a column of 0 and 1 for each level but the first. An unknown value stays unknown."""
    columns = {f"{prefix}{level} against {levels[0]}": values == level for level in levels[1:]}
    return pd.DataFrame(columns, values.index, dtype=float).where(values.notna(), axis=0)


def _covariates(traits: pd.DataFrame, marker_terms: pd.DataFrame) -> pd.DataFrame:
    """Numbers enter as they are, and words as groups against the commonest in the model."""
    in_model = traits[marker_terms.notna().all(axis=1)].dropna()
    parts = []
    for heading, values in traits.items():
        if values.dtype.kind == "f":
            parts.append(values.to_frame(heading))
            continue
        levels = list(in_model[heading].value_counts().index)
        if len(levels) > MAX_LEVELS:
            raise InputError(
                Problem.TOO_MANY_GROUPS,
                heading=heading,
                count=len(levels),
                values=listing(levels, 4),
            )
        parts.append(_indicators(values, levels, prefix=f"{heading}: "))
    return pd.concat(parts, axis=1)


def _fit(key: str, model: str, patients: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Fit one Cox model to those who have every term. A term that never varies has an empty row."""
    complete = terms.dropna()
    time, event = patients.loc[complete.index, ["time", "event"]].to_numpy(float).T
    varying = complete.loc[:, complete.nunique() > 1]
    table = pd.DataFrame({"term": terms.columns})
    if len(varying.columns):
        table = table.merge(cox(time, event, varying), how="left")
    table = table.assign(marker=key, model=model, n=len(complete), events=int(event.sum()))
    return table.reindex(columns=COLUMNS)


def _warnings(label: str, models: pd.DataFrame, patient_count: int) -> list[Message]:
    warnings = []
    for model, rows in models.groupby("model", sort=False):
        about = {"marker": label, "model": model}
        events = int(rows.events.iloc[0])
        if events < EVENTS_A_TERM * len(rows):
            warnings.append(Message(Notice.FEW_EVENTS, **about, events=events, terms=len(rows)))

        incomplete = patient_count - int(rows.n.iloc[0])
        if incomplete:
            warnings.append(Message(Notice.INCOMPLETE_PATIENTS, **about, count=incomplete))

        not_estimated = rows.term[np.isnan(rows.hazard_ratio.to_numpy(float))]
        if len(not_estimated):
            warnings.append(Message(Notice.NOT_ESTIMABLE, **about, terms=listing(not_estimated)))

        changing = rows.term[rows.p_proportional < SIGNIFICANT]
        if len(changing):
            warnings.append(Message(Notice.NOT_PROPORTIONAL, **about, terms=listing(changing)))
    return warnings
