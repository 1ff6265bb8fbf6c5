"""`outcomes`: files in, files out."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.files.atomic import write_atomically
from arrayscore.files.report import Report, require_own_folder, write_report
from arrayscore.files.rows import names_in
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.tissue.outcomes.clinical import Sheet, read_clinical
from arrayscore.tissue.outcomes.cohort import join_cohort
from arrayscore.tissue.outcomes.methods import methods_text
from arrayscore.tissue.outcomes.models import analyse_marker, analyse_subtypes
from arrayscore.tissue.outcomes.report import report_chapters
from arrayscore.tissue.outcomes.scores import read_scores
from arrayscore.tissue.outcomes.summary import opening
from arrayscore.tissue.outcomes.tables import TABLE_FILES, outcome_tables

File = str | Path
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
    adjust: str = "",
    patient: str | None = None,
    event_value: str = "",
    marker: str | None = None,
    cutoff: float | None = None,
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
        Its column of the time to the event or to the last follow-up, in any unit.
    event
        Its column of events: 1 and 0, yes and no, or words such as dead and alive.
    adjust
        Its columns to adjust the Cox models for, such as "age,grade".
    patient
        Its column of ids, if that has no usual name.
    event_value
        The values that mean an event, such as "1,2". All others then mean none.
    marker
        Analyse only this marker.
    cutoff
        The percent positive at which to cut the status, for a table of one marker's scores.
    search_cutoff
        Also look for the cut-off that separates the outcomes best.
    include_referred
        Keep the patients who still await a pathologist.
    seed
        Fixes the permutations that correct a searched cut-off's p-value.
    """
    folder = Path(output)
    require_own_folder(folder, KIND, "survival.csv")
    require_apart([folder / name for name in TABLE_FILES], [scores, clinical])

    patient_scores = read_scores(Path(scores)).only(marker)
    if cutoff is not None:
        patient_scores = patient_scores.cut_at(cutoff)
    sheet = Sheet(
        path=Path(clinical),
        time=time,
        event=event,
        adjust=names_in(adjust),
        patient=patient,
        event_values=names_in(event_value),
    )
    clinical_data = read_clinical(sheet)
    cohort = join_cohort(patient_scores, clinical_data, include_referred=include_referred)
    notes: list[str] = [*patient_scores.notes, *clinical_data.notes, *cohort.notes]

    analyses = [
        analyse_marker(cohort, key, scored_marker, search_cutoff=search_cutoff, seed=seed)
        for key, scored_marker in patient_scores.markers.items()
    ]
    by_subtype = analyse_subtypes(cohort)
    if by_subtype:
        analyses.append(by_subtype)

    tables = outcome_tables(patient_scores, cohort, analyses)
    write_frames(folder, vars(tables))
    write_atomically(folder / "methods.md", methods_text(patient_scores, cohort, analyses))
    title = f"Outcomes: {patient_scores.title}"
    about = f"{event} over {time}, from {sheet.path.name}"
    answer = opening(analyses, cohort, patient_scores.results)
    chapters = report_chapters(patient_scores, analyses, tables, time_heading=time, notes=notes)
    write_report(folder, Report(KIND, title, about, answer, {}, chapters))

    for analysis in analyses:
        notes += analysis.warnings
    return Outcomes(cohort=tables.cohort, survival=tables.survival, answer=answer, notes=notes)
