"""Each marker's survival analysis, and that of the subtypes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.learning.survival import (
    Cut,
    best_cut,
    covariate_terms,
    cox,
    indicators,
    log_rank,
    median_follow_up,
)
from arrayscore.tissue.outcomes.cohort import Cohort
from arrayscore.tissue.outcomes.groups import Groups, marker_groups
from arrayscore.tissue.outcomes.messages import Notice
from arrayscore.tissue.outcomes.scores import PatientScores, main_score
from arrayscore.tissue.outcomes.subtypes import SUBTYPES
from arrayscore.tissue.score.kinds import CPS, DENSITY, PERCENT, ScoreKind

EVENTS_A_TERM = 10  # the usual rule of thumb for a Cox model
SIGNIFICANT = 0.05  # a p-value under this counts as evidence
WITHOUT = "_without_referred"  # ends the name of a column that repeats another without them
_ESTIMATE = ["hazard_ratio", "low", "high", "p", "n", "events"]
COLUMNS = ["marker", "model", "term", *_ESTIMATE, "p_proportional"]
COLUMNS += [name + WITHOUT for name in _ESTIMATE]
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
    patients: pd.DataFrame  # with ``time``, ``event``, and whether they are still to ``refer``
    groups: Groups
    log_rank: float  # the p-value between them
    log_rank_without_referred: float
    models: pd.DataFrame  # a row of ``COLUMNS`` for each term of each Cox model
    term_words: dict[str, str]  # each term as a table or a figure names it
    warnings: list[Message]
    cut: Cut | None = None  # the best cut-off, if one was sought
    cut_without_referred: Cut | None = None

    @property
    def referred(self) -> int:
        """How many of its patients still await a pathologist."""
        return int(self.patients.refer.sum())

    @property
    def median_follow_up(self) -> float:
        """By the reverse Kaplan-Meier method; NaN if that gives none."""
        if self.patients.empty:
            return np.nan
        time, event = self.patients[["time", "event"]].to_numpy(float).T
        return median_follow_up(time, event)


def step_of(score: ScoreKind) -> Step:
    """Return the step of a score's hazard ratio."""
    if score.form == "levels":
        return Step(1, "per level of the score")
    if score.unit == DENSITY.unit:
        return Step(100, "per 100 positive cells a mm²")
    if score.name == PERCENT.name:
        return Step(10, "per 10 percentage points")
    return Step(10, f"per 10 points of {CPS.short if score.name == CPS.name else score.label}")


def analyse_marker(
    cohort: Cohort, scores: PatientScores, key: str, *, search_cutoff: bool, seed: int
) -> Analysis:
    """Fit a marker's models to the patients who are not left out for it."""
    marker = scores.markers[key]
    patients = cohort.analysed(key)
    score = main_score(marker, patients)
    groups = marker_groups(marker, patients, score, statuses_given=scores.statuses_given)
    analysis = _analyse(cohort, key, marker.label or "The stain", patients, score, groups)
    if not (search_cutoff and score):
        return analysis
    cut = _search(patients, score, seed)
    without = _search(patients[~patients.refer], score, seed) if analysis.referred else cut
    return replace(analysis, cut=cut, cut_without_referred=without)


def analyse_subtypes(cohort: Cohort) -> Analysis | None:
    """Fit the models with the subtype as a status, if any patient with follow-up has one."""
    patients = cohort.follow_up.join(cohort.subtypes[["subtype", "refer"]]).dropna()
    if patients.empty:
        return None
    present = [name for name in SUBTYPES if (patients.subtype == name).any()]
    groups = Groups(of_patient=patients.subtype, rules=dict.fromkeys(present, ""))
    return _analyse(cohort, "subtype", "Subtype", patients, None, groups)


def _analyse(
    cohort: Cohort,
    key: str,
    label: str,
    patients: pd.DataFrame,
    score: ScoreKind | None,
    groups: Groups,
) -> Analysis:
    terms = {}
    if score:
        terms["continuous"] = patients[[score.name]] / step_of(score).size
    if len(groups.rules) > 1 and not groups.is_median_split:
        terms["status"] = indicators(groups.of_patient, list(groups.rules))
    if cohort.adjusted_for:
        for model, marker_terms in zip(_ADJUSTED, list(terms.values()), strict=False):
            traits = cohort.traits.loc[marker_terms.dropna().index, cohort.adjusted_for]
            others = covariate_terms(traits.rename(columns=cohort.labels))
            same_names = {name: f"{name} (sheet)" for name in marker_terms}
            terms[model] = marker_terms.join(others.rename(columns=same_names), how="inner")

    fits = []
    unreferred = patients[~patients.refer]
    for model, model_terms in terms.items():
        fit = _fit(patients, model_terms)
        without = _fit(unreferred, model_terms)[_ESTIMATE].add_suffix(WITHOUT)
        fits.append(fit.join(without).assign(marker=key, model=model)[COLUMNS])
    models = pd.concat(fits, ignore_index=True) if fits else pd.DataFrame(columns=COLUMNS)
    return Analysis(
        key=key,
        label=label,
        score=score,
        patients=patients,
        groups=groups,
        log_rank=_log_rank(patients, groups),
        log_rank_without_referred=_log_rank(unreferred, groups),
        models=models,
        term_words=_term_words(terms.values(), score, groups),
        warnings=_warnings(label, models, len(patients)),
    )


def _term_words(
    models: Iterable[pd.DataFrame], score: ScoreKind | None, groups: Groups
) -> dict[str, str]:
    words = {}
    for terms in models:
        for term in terms.columns:
            is_yes_or_no = terms[term].dropna().isin([0, 1]).all()
            words[term] = term.replace(" against ", " vs ") if is_yes_or_no else f"{term}, per unit"
    if score:
        words[score.name] = step_of(score).words
    for group in groups.rules:
        lowest = next(iter(groups.rules))
        words[f"{group} against {lowest}"] = f"{groups.label(group)} vs {lowest}"
    return {term: text[0].upper() + text[1:] for term, text in words.items()}


def _fit(patients: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Fit one Cox model to those of the patients who have every term."""
    complete = terms[terms.index.isin(patients.index)].dropna()
    time, event = patients.loc[complete.index, ["time", "event"]].to_numpy(float).T
    return cox(time, event, complete).assign(n=len(complete), events=int(event.sum()))


def _log_rank(patients: pd.DataFrame, groups: Groups) -> float:
    names = groups.of_patient.loc[patients.index].dropna()
    time, event = patients.loc[names.index, ["time", "event"]].to_numpy(float).T
    return log_rank(time, event, names.to_numpy(str))


def _search(patients: pd.DataFrame, score: ScoreKind, seed: int) -> Cut | None:
    time, event, values = patients[["time", "event", score.name]].dropna().to_numpy(float).T
    return best_cut(time, event, values, seed)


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
