"""`outcomes`: files in, files out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.errors import Message
from arrayscore.files.atomic import write_atomically
from arrayscore.files.follow_up import FollowUpColumns
from arrayscore.files.follow_up.unknowns import Codes
from arrayscore.files.report import Report, require_own_folder, write_report
from arrayscore.files.rows import names_in
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.tissue.outcomes.clinical import column_labels, read_clinical
from arrayscore.tissue.outcomes.cohort import join_cohort
from arrayscore.tissue.outcomes.endpoint import Endpoint
from arrayscore.tissue.outcomes.messages import Notice
from arrayscore.tissue.outcomes.methods import methods_text
from arrayscore.tissue.outcomes.models import analyse_marker, analyse_subtypes
from arrayscore.tissue.outcomes.report import report_chapters
from arrayscore.tissue.outcomes.scores import read_scores
from arrayscore.tissue.outcomes.summary import opening
from arrayscore.tissue.outcomes.tables import TABLE_FILES, outcome_tables

File = str | Path
Names = str | Sequence[str]  # "age,grade", or a list
KIND = "tissue outcomes"


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """``cohort.csv`` and ``survival.csv``, the report's opening, and what the user should know."""

    cohort: pd.DataFrame
    survival: pd.DataFrame
    answer: list[str]
    notes: list[str]


def outcomes(
    scores: File,
    output: File,
    *,
    clinical: File,
    time: str,
    event: str,
    start: str | None = None,
    endpoint: str | None = None,
    time_unit: str | None = None,
    adjust: Names = "",
    describe: Names = "",
    groups: Names = "",
    label: str | Mapping[str, str] = "",
    patient: str | None = None,
    sheet: str | None = None,
    event_value: Names = "",
    censored_value: Names = "",
    unknown: Codes = "",
    marker: str | None = None,
    cutoff: float | str | None = None,
    search_cutoff: bool = False,
    include_referred: bool = False,
    seed: int = 0,
) -> Outcomes:
    """Relate the patients' scores to survival, and write tables, figures and methods for a paper.

    Parameters
    ----------
    scores
        A study's folder, which is only read, or a table in the shape of ``patients.csv``.
    output
        The folder for ``report.html``, ``methods.md`` and the tables.
    clinical
        A table with a row for each patient.
    time
        Its column of the time to the event or to the last follow-up.
    event
        Its column of events. A coding that is not plain needs ``event_value``.
    start
        Its column of the dates on which follow-up began. ``time`` then holds dates too.
    endpoint
        What the figures call the outcome, such as "Overall survival".
    time_unit
        "days", "weeks", "months" or "years", if the heading of ``time`` does not say.
    adjust
        Its columns to adjust the Cox models for, such as "age,grade".
    describe
        Further columns for the table of patients and ``cohort.csv``. No other is read.
    groups
        Those of these columns whose numbers name groups.
    label
        What figures and methods call them, such as "AGE_DX=Age (years)", or a dict.
    patient
        Its column of ids, if that has no usual name.
    sheet
        The workbook's sheet, if several have these columns.
    event_value
        The values that mean an event, such as "1,2". All others then mean none.
    censored_value
        The values that mean none. "blank" stands for an empty cell.
    unknown
        Codes for unknown, such as "ND,grade=9" or ``{"grade": ["9"]}``. The code "none" says that
        a column's other values are all true ones.
    marker
        Analyse only this marker.
    cutoff
        Where to cut the status of a table's one marker, such as 20, "1,50" or "CPS 10".
    search_cutoff
        Also look for the cut-off that separates the outcomes best.
    include_referred
        Keep even the patients whose tissue, place or stain is in doubt.
    seed
        Fixes the permutations that correct a searched cut-off's p-value.
    """
    folder = Path(output)
    require_own_folder(folder, KIND, "survival.csv")
    require_apart([folder / name for name in TABLE_FILES], [scores, clinical])

    patient_scores = read_scores(Path(scores)).only(marker)
    if cutoff is not None:
        patient_scores = patient_scores.cut_at(cutoff)
    asked = FollowUpColumns(
        time=time,
        event=event,
        start=start,
        covariates=tuple(dict.fromkeys(_names(adjust) + _names(describe))),
        groups=_names(groups),
        event_values=_names(event_value),
        censored_values=_names(censored_value),
        unknown=unknown,
        time_unit=time_unit,
    )
    path = Path(clinical)
    follow_up = read_clinical(path, asked, patient=patient, sheet=sheet)
    cohort = join_cohort(
        patient_scores,
        follow_up,
        path,
        adjust=_names(adjust),
        labels=column_labels(label, follow_up),
        include_referred=include_referred,
    )
    outcome = Endpoint(
        name=(endpoint or "").strip() or None, unit=follow_up.time_unit, event_heading=event
    )
    notes: list[str] = [*patient_scores.notes, *follow_up.notes, *cohort.notes]
    if not outcome.name:
        notes.append(Message(Notice.NAME_THE_ENDPOINT))
    if not outcome.unit:
        notes.append(Message(Notice.NAME_THE_UNIT))

    analyses = [
        analyse_marker(cohort, patient_scores, key, search_cutoff=search_cutoff, seed=seed)
        for key in patient_scores.markers
    ]
    by_subtype = analyse_subtypes(cohort)
    if by_subtype:
        analyses.append(by_subtype)

    tables = outcome_tables(patient_scores, cohort, analyses)
    write_frames(folder, vars(tables))
    methods = methods_text(patient_scores, cohort, analyses, tables.flow, outcome)
    write_atomically(folder / "methods.md", methods)
    title = f"Outcomes: {patient_scores.title}"
    about = f"{outcome.name or event}, from {path.name}"
    answer = opening(analyses, cohort, patient_scores.results)
    chapters = report_chapters(patient_scores, analyses, tables, endpoint=outcome, notes=notes)
    write_report(folder, Report(KIND, title, about, answer, {}, chapters))

    for analysis in analyses:
        notes += analysis.warnings
    return Outcomes(cohort=tables.cohort, survival=tables.survival, answer=answer, notes=notes)


def _names(given: Names) -> tuple[str, ...]:
    return names_in(given) if isinstance(given, str) else tuple(map(str, given))
