"""Scores and follow-up joined by patient, with the reason why anyone is left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.follow_up import FollowUp
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.outcomes.messages import Notice, Problem
from arrayscore.tissue.outcomes.scores import NUMBERS, PatientScores
from arrayscore.tissue.outcomes.subtypes import KI67_HIGH, patients_subtypes
from arrayscore.tissue.score.kinds import STATUS
from arrayscore.tissue.score.reasons import Doubt

# Why a patient is left out of a marker's analysis, as the tables say it.
NO_SCORE = "no usable spot"
# A doubt about the score alone is no reason: those near a cut-off would go, and bias the result.
IN_DOUBT = {doubt: f"{doubt} in doubt" for doubt in Doubt if doubt != Doubt.SCORE}
NOT_IN_SHEET = "not in the clinical sheet"
NO_FOLLOW_UP = "no follow-up time or event"
EXCLUSIONS = (NO_SCORE, *IN_DOUBT.values(), NOT_IN_SHEET, NO_FOLLOW_UP)
NO_CORE = "is in the clinical sheet, but has no core"

_SCORES = [*NUMBERS, STATUS.name]


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The patients who have scores. All but ``unmatched`` is indexed by patient."""

    scores: dict[str, pd.DataFrame]  # by marker's key; ``excluded`` is empty for those analysed
    follow_up: pd.DataFrame
    traits: pd.DataFrame
    adjusted_for: list[str]  # some of the traits
    labels: Mapping[str, str]  # what a paper calls each trait
    subtypes: pd.DataFrame  # as `patients_subtypes` gives them
    ki67_high: float  # the percent from which a subtype counts it as high
    unmatched: pd.DataFrame  # those who are only in the scores or only in the sheet
    notes: list[Message]

    def analysed(self, marker_key: str) -> pd.DataFrame:
        """Return a marker's patients with their time and event."""
        return self.scores[marker_key].query("excluded == ''").join(self.follow_up)

    def table(self) -> pd.DataFrame:
        """Return ``cohort.csv``: a row for each patient, with the markers side by side."""
        markers = [_marker_columns(key, scores) for key, scores in self.scores.items()]
        subtypes = self.subtypes.drop(columns="refer")
        table = pd.concat([self.follow_up, *markers, subtypes], axis=1)
        traits = self.traits.rename(columns={name: f"clinical_{name}" for name in table})
        return table.join(traits).rename_axis("patient").reset_index()


def join_cohort(
    scores: PatientScores,
    clinical: FollowUp,
    path: Path,
    *,
    adjust: Sequence[str],
    labels: Mapping[str, str],
    include_referred: bool,
) -> Cohort:
    """Give each patient with scores their row of the clinical sheet at ``path``."""
    patients = list(dict.fromkeys(scores.table.patient))
    sheet_patients = list(clinical.outcome.index)
    matches = _match_ids(patients, sheet_patients)
    if not matches:
        raise InputError(
            Problem.NO_COMMON_PATIENT,
            path=path,
            in_sheet=listing(sheet_patients, 3),
            with_scores=listing(patients, 3),
        )
    sheet_ids = [matches.get(patient) for patient in patients]
    follow_up = clinical.outcome.reindex(sheet_ids).set_axis(patients)
    traits = clinical.covariates.reindex(sheet_ids).set_axis(patients)

    by_marker = {}
    for key in scores.markers:
        table = scores.table[scores.table.marker == key].set_index("patient")
        excluded = _exclusions(table, follow_up, matches, include_referred=include_referred)
        by_marker[key] = table.assign(excluded=excluded)

    settled = {key: table[~_is_in_doubt(table)] for key, table in by_marker.items()}
    ki67 = scores.markers.get("ki67")
    ki67_high = (ki67 and ki67.cutoffs and ki67.cutoffs.only_percent) or KI67_HIGH
    unmatched = _unmatched(patients, sheet_patients, matches)
    subtypes = patients_subtypes(settled, patients, ki67_high)
    notes = _matching_notes(unmatched, matches)
    if len(flagged := subtypes.subtype_flag.dropna()):
        notes.append(Message(Notice.ONLY_PR_POSITIVE, patients=listing(flagged.index)))
    return Cohort(
        scores=by_marker,
        follow_up=follow_up,
        traits=traits,
        adjusted_for=[heading for heading in labels if plain(heading) in map(plain, adjust)],
        labels=labels,
        subtypes=subtypes,
        ki67_high=ki67_high,
        unmatched=unmatched,
        notes=notes,
    )


def _match_ids(patients: list[str], sheet_patients: list[str]) -> dict[str, str]:
    """Match ids as they are, or else without case and leading zeros where that is unique."""
    in_sheet = set(sheet_patients)
    sheet_by_loose_id = {loose_id(patient): patient for patient in sheet_patients}
    scored_counts = Counter(map(loose_id, patients))
    sheet_counts = Counter(map(loose_id, sheet_patients))
    matches = {}
    for patient in patients:
        loose = loose_id(patient)
        if patient in in_sheet:
            matches[patient] = patient
        elif scored_counts[loose] == 1 and sheet_counts[loose] == 1:
            matches[patient] = sheet_by_loose_id[loose]
    return matches


def _exclusions(
    scores: pd.DataFrame,
    follow_up: pd.DataFrame,
    matches: dict[str, str],
    *,
    include_referred: bool,
) -> np.ndarray:
    """Return the first reason that holds for each patient, or "" where none does."""
    holds = {NO_SCORE: scores[_SCORES].isna().all(axis=1).to_numpy()}
    if not include_referred:
        for doubt, why in IN_DOUBT.items():
            holds[why] = (scores.refer & (scores.doubt == doubt)).to_numpy()
    holds[NOT_IN_SHEET] = ~scores.index.isin(list(matches))
    holds[NO_FOLLOW_UP] = follow_up.loc[scores.index].isna().any(axis=1).to_numpy()
    return np.select(list(holds.values()), list(holds), default="")


def _is_in_doubt(scores: pd.DataFrame) -> np.ndarray:
    return scores.excluded.isin(IN_DOUBT.values()).to_numpy()


def _unmatched(
    patients: list[str], sheet_patients: list[str], matches: dict[str, str]
) -> pd.DataFrame:
    rows = []
    for patient in patients:
        if patient not in matches:
            rows.append((patient, "has scores, but is not in the clinical sheet"))
    matched_in_sheet = set(matches.values())
    for patient in sheet_patients:
        if patient not in matched_in_sheet:
            rows.append((patient, NO_CORE))
    return pd.DataFrame(rows, columns=["patient", "unmatched"])


def _matching_notes(unmatched: pd.DataFrame, matches: dict[str, str]) -> list[Message]:
    notes = []
    for why, rows in unmatched.groupby("unmatched", sort=False):
        patients = listing(rows.patient)
        notes.append(Message(Notice.UNMATCHED, count=len(rows), why=why, patients=patients))
    loose = [f"{ours} as {theirs}" for ours, theirs in matches.items() if ours != theirs]
    if loose:
        notes.append(Message(Notice.LOOSELY_MATCHED, count=len(loose), matches=listing(loose, 4)))
    return notes


def _marker_columns(marker_key: str, scores: pd.DataFrame) -> pd.DataFrame:
    """A score that is still referred is shown only if it is analysed."""
    names = [name for name in _SCORES if scores[name].notna().any()]
    columns = scores.loc[~_is_in_doubt(scores), names].reindex(scores.index)
    columns = columns.join(scores[["excluded", "refer"]])
    columns = columns.rename(columns={STATUS.name: "status"})
    if not marker_key:
        return columns
    prefix = f"{marker_key}_"
    return columns.rename(columns=lambda name: prefix + name.removeprefix(prefix))
