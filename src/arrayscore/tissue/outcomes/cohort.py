"""Scores and follow-up joined by patient, with the reason why anyone is left out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.outcomes.clinical import Clinical
from arrayscore.tissue.outcomes.messages import Notice, Problem
from arrayscore.tissue.outcomes.scores import NUMBERS, PatientScores
from arrayscore.tissue.outcomes.subtypes import KI67_HIGH, patients_subtypes
from arrayscore.tissue.score.kinds import STATUS

# Why a patient is left out of a marker's analysis, as the tables say it.
NO_SCORE = "no usable spot"
REFERRED = "still referred to a pathologist"
NOT_IN_SHEET = "not in the clinical sheet"
NO_FOLLOW_UP = "no follow-up time or event"
EXCLUSIONS = (NO_SCORE, REFERRED, NOT_IN_SHEET, NO_FOLLOW_UP)

_SCORES = [*NUMBERS, STATUS.name]


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The patients who have scores. All but ``unmatched`` is indexed by patient."""

    scores: dict[str, pd.DataFrame]  # by marker's key; ``excluded`` is empty for those analysed
    follow_up: pd.DataFrame
    traits: pd.DataFrame
    adjusted_for: list[str]  # some of the traits
    subtypes: "pd.Series[Any]"
    unmatched: pd.DataFrame  # those who are only in the scores or only in the sheet
    notes: list[Message]

    def analysed(self, marker_key: str) -> pd.DataFrame:
        """Return a marker's patients with their time and event."""
        return self.scores[marker_key].query("excluded == ''").join(self.follow_up)

    def table(self) -> pd.DataFrame:
        """Return ``cohort.csv``: a row for each patient, with the markers side by side."""
        markers = [_marker_columns(key, scores) for key, scores in self.scores.items()]
        table = pd.concat([self.follow_up, *markers, self.subtypes], axis=1)
        traits = self.traits.rename(columns={name: f"clinical_{name}" for name in table})
        return table.join(traits).rename_axis("patient").reset_index()


def join_cohort(scores: PatientScores, clinical: Clinical, *, include_referred: bool) -> Cohort:
    """Give each patient with scores their row of the clinical sheet."""
    patients = list(dict.fromkeys(scores.table.patient))
    sheet_patients = list(clinical.follow_up.index)
    matches = _match_ids(patients, sheet_patients)
    if not matches:
        raise InputError(
            Problem.NO_COMMON_PATIENT,
            path=clinical.path,
            in_sheet=listing(sheet_patients, 3),
            with_scores=listing(patients, 3),
        )
    sheet_ids = [matches.get(patient) for patient in patients]
    follow_up = clinical.follow_up.reindex(sheet_ids).set_axis(patients)
    traits = clinical.traits.reindex(sheet_ids).set_axis(patients)

    by_marker = {}
    for key in scores.markers:
        table = scores.table[scores.table.marker == key].set_index("patient")
        excluded = _exclusions(table, follow_up, matches, include_referred=include_referred)
        by_marker[key] = table.assign(excluded=excluded)

    settled = {key: table[table.excluded != REFERRED] for key, table in by_marker.items()}
    ki67 = scores.markers.get("ki67")
    ki67_high = (ki67 and ki67.cutoffs and ki67.cutoffs.only_percent) or KI67_HIGH
    unmatched = _unmatched(patients, sheet_patients, matches)
    return Cohort(
        scores=by_marker,
        follow_up=follow_up,
        traits=traits,
        adjusted_for=clinical.adjusted_for,
        subtypes=patients_subtypes(settled, patients, ki67_high),
        unmatched=unmatched,
        notes=_matching_notes(unmatched, matches),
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
    holds = {
        NO_SCORE: scores[_SCORES].isna().all(axis=1).to_numpy(),
        REFERRED: scores.refer.to_numpy(bool) & (not include_referred),
        NOT_IN_SHEET: ~scores.index.isin(list(matches)),
        NO_FOLLOW_UP: follow_up.loc[scores.index].isna().any(axis=1).to_numpy(),
    }
    return np.select(list(holds.values()), list(holds), default="")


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
            rows.append((patient, "is in the clinical sheet, but has no core"))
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
    columns = scores[names].where(scores.excluded != REFERRED).join(scores.excluded)
    columns = columns.rename(columns={STATUS.name: "status"})
    if not marker_key:
        return columns
    prefix = f"{marker_key}_"
    return columns.rename(columns=lambda name: prefix + name.removeprefix(prefix))
