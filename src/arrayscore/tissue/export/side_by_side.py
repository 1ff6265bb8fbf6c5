"""The table with a line for each patient, and a group of columns for each marker."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from arrayscore.files.tables import csv_bytes
from arrayscore.tissue.export.tables import Row, patient_row
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.score.markers import Marker, in_usual_order

PATIENT = "Patient"


@dataclass(frozen=True)
class MarkerColumns:
    """One marker's ``headings`` by column of patients.csv, and its ``rows`` of that table."""

    headings: dict[str, str]
    rows: list[Row]


def marker_columns(
    patients: Mapping[PatientKey, PatientResult], marker_of: Callable[[str | None], Marker]
) -> list[MarkerColumns]:
    """Return each marker's group of columns, in the usual order of markers."""
    rows_by_marker = defaultdict(list)
    for key, result in patients.items():
        rows_by_marker[key[1]].append(patient_row(key, result))
    groups = []
    for marker_name in in_usual_order(rows_by_marker):
        marker = marker_of(marker_name)
        rows = rows_by_marker[marker_name]
        words = _column_words(marker, rows)
        headings = {name: f"{marker.label} {word}".strip() for name, word in words.items()}
        groups.append(MarkerColumns(headings=headings, rows=rows))
    return groups


def side_by_side_csv(groups: Sequence[MarkerColumns], patient_ids: Sequence[str]) -> bytes:
    """Return the table of some patients, in the order given."""
    lines: dict[str, Row] = {patient: {PATIENT: patient} for patient in patient_ids}
    columns = [PATIENT]
    for group in groups:
        columns += group.headings.values()
        for row in group.rows:
            if row["patient"] in lines:
                values = {heading: row[name] for name, heading in group.headings.items()}
                lines[row["patient"]] |= values
    return csv_bytes(columns, lines.values())


def with_columns(markers: Sequence[Marker]) -> list[ScoreKind]:
    """Return the scores that any of some markers has a column for."""
    by_name: dict[str, ScoreKind] = {}
    for marker in markers:
        for kind in marker.scores:
            if kind.has_column:
                by_name.setdefault(kind.name, kind)
    return list(by_name.values())


def _column_words(marker: Marker, rows: Sequence[Row]) -> dict[str, str]:
    """Return a marker's columns, each with the word that follows the marker's name."""
    filled = [name for name in kinds.KINDS if any(row.get(name) is not None for row in rows)]
    columns = {kinds.STATUS.name: kinds.STATUS.short}
    for kind in with_columns([marker.also_taking(filled)]):
        if kind.short == marker.label:
            columns[kind.name] = "score"
        elif kind.name == kinds.PERCENT.name:
            columns[kind.name] = kind.unit
        else:
            columns[kind.name] = kind.short
    return columns | {"spots_used": "spots", "refer": "refer", "reason": "reason"}
