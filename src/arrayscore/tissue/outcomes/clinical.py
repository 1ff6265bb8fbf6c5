"""The clinical sheet: follow-up, events, and what else is known of each patient."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.numbers import decimal_mark
from arrayscore.files.records import HEADER_ROWS, MAX_TABLE_BYTES, Record, read_records
from arrayscore.files.rows import plain, read_sheets
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.grid.ids import tidy
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.outcomes.columns import read_times, read_trait
from arrayscore.tissue.outcomes.events import read_events
from arrayscore.tissue.outcomes.messages import Notice, Problem

CELLS_SHOWN = 4
MOST_VALUES = 20
_ID_HEADINGS = (*PATIENT, "pid", "id", "sample_id")  # besides "patient"
_SUMMARY_ROWS = ("mean", "average", "median", "total", "sum", "sd", "min", "max", "count")


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Where the clinical data are. `outcomes` describes each field."""

    path: Path
    time: str
    event: str
    adjust: tuple[str, ...] = ()
    patient: str | None = None
    event_values: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Clinical:
    """What a clinical sheet says. Both tables are indexed by patient."""

    path: Path
    follow_up: pd.DataFrame  # time, and event as 1 or 0; NaN where unknown
    traits: pd.DataFrame  # the other columns, under the sheet's headings
    adjusted_for: list[str]  # some of those headings
    notes: list[Message]


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of a clinical sheet, as it is shown to someone who must say what it holds."""

    heading: str
    first_cells: list[str]
    values: list[str]  # all that it holds, or none if it holds more than `MOST_VALUES`
    names_patients: bool  # by its heading, or else by its ids


def sheet_columns(path: Path, patients: Collection[str]) -> list[Column]:
    """Return the columns of the first sheet that names patients, or else of the first sheet."""
    id_names = ("patient", *_ID_HEADINGS)
    sheets = [list(rows) for _, rows in read_sheets(path, MAX_TABLE_BYTES)]
    headers = []
    for rows in sheets:
        headers += [row for row in rows[:HEADER_ROWS] if set(map(plain, row)) & set(id_names)]
    if not headers and sheets:
        headers = sheets[0][:HEADER_ROWS]
    header = max(headers, key=lambda row: sum(map(bool, row)), default=[])
    headings = {plain(cell): cell for cell in header if plain(cell)}
    records = read_records(path, dict.fromkeys(headings, ()), list(headings))
    id_name = next((name for name in id_names if name in headings), None)
    id_name = id_name or _column_of_ids(records, patients)
    columns = []
    for name, heading in headings.items():
        cells = [record[name] for record in records]
        values = sorted(set(cells) - {""})
        columns.append(
            Column(
                heading=heading,
                first_cells=cells[:CELLS_SHOWN],
                values=values if len(values) <= MOST_VALUES else [],
                names_patients=name == id_name,
            )
        )
    return columns


def _column_of_ids(records: Sequence[Record], patients: Collection[str]) -> str | None:
    """Return the only column that holds most of a study's patients.

    Ids that are plain numbers prove nothing, since a column of row numbers holds them too.
    """
    ids = {loose_id(patient) for patient in patients if not patient.isdigit()}
    names = []
    for name in records[0].cells if records else ():
        found = ids & {loose_id(record[name]) for record in records}
        if len(found) > len(patients) / 2:
            names.append(name)
    return names[0] if len(names) == 1 else None


def read_clinical(sheet: Sheet) -> Clinical:
    """Read and check the sheet. A column is known here by its heading in `plain` form."""
    time_column = plain(sheet.time)
    event_column = plain(sheet.event)
    adjust_columns = [plain(name) for name in sheet.adjust]
    required = [time_column, event_column, *adjust_columns]
    if len(set(required)) < len(required):
        raise InputError(Problem.COLUMN_TWICE)

    id_column, headings = _find_header(sheet, required)
    rows = read_records(sheet.path, dict.fromkeys(headings, ()), [id_column, *required])
    records, row_notes = _patient_rows(rows, id_column)
    patients = pd.Index([tidy(record[id_column]) for record in records], name="patient")
    read_note = Message(
        Notice.PATIENTS_READ, file=sheet.path.name, count=len(patients), heading=headings[id_column]
    )

    cells = (text for record in records for text in record.cells.values())
    mark = decimal_mark(sheet.path, cells)
    times, time_notes = read_times(records, time_column, mark)
    events, event_note = read_events(records, event_column, sheet.event_values)
    notes = [read_note, *row_notes, *time_notes, event_note]

    traits = {}
    for column, heading in headings.items():
        if column in (id_column, time_column, event_column):
            continue
        values, trait_notes = read_trait(
            records, column, mark, adjusted_for=column in adjust_columns
        )
        traits[heading] = values
        notes += trait_notes

    return Clinical(
        path=sheet.path,
        follow_up=pd.DataFrame({"time": times, "event": events}, patients, dtype=float),
        traits=pd.DataFrame(traits, patients),
        adjusted_for=[headings[column] for column in adjust_columns],
        notes=notes,
    )


def _find_header(sheet: Sheet, required: list[str]) -> tuple[str, dict[str, str]]:
    """Return the column of ids, and every column's heading as the sheet has it."""
    id_name = plain(sheet.patient or "patient")
    other_id_names = () if sheet.patient else _ID_HEADINGS
    columns = {id_name: other_id_names, **dict.fromkeys(required, ())}
    first = read_records(sheet.path, columns, [id_name, *required])[0]
    all_headings = (*first.headings.values(), *first.unread)
    headings = {plain(heading): heading for heading in all_headings if plain(heading)}
    return plain(first.headings[id_name]), headings


def _patient_rows(rows: Sequence[Record], id_column: str) -> tuple[list[Record], list[Message]]:
    """Return one row for each patient, and notes on rows such as "Mean"."""
    by_patient: dict[str, Record] = {}
    notes = []
    for record in rows:
        patient = record[id_column]
        if not patient:
            raise record.error(Problem.NO_PATIENT_ID)
        if plain(patient) in _SUMMARY_ROWS:
            notes.append(Message(Notice.SUMMARY_ROW, text=patient))
            continue
        earlier = by_patient.setdefault(tidy(patient), record)
        if earlier.cells != record.cells:
            raise record.error(Problem.PATIENT_TWICE, patient=patient, row=earlier.row)
    return list(by_patient.values()), notes
