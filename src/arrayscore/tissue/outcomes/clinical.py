"""The clinical sheet: each patient's follow-up, and the columns that were asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.follow_up import FollowUp, FollowUpColumns, follow_up_records, read_follow_up
from arrayscore.files.records import Record
from arrayscore.files.rows import listing, names_in, plain
from arrayscore.tissue.grid.ids import tidy
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.outcomes.messages import Notice, Problem

ID_HEADINGS = ("patient", *PATIENT, "pid", "id", "sample_id")  # the likeliest first
_SUMMARY_ROWS = ("mean", "average", "median", "total", "sum", "sd", "min", "max", "count")


def read_clinical(
    path: Path, asked: FollowUpColumns, *, patient: str | None, sheet: str | None
) -> FollowUp:
    """Read and check a sheet, and index it by patient. ``patient`` names its column of ids."""
    id_name = plain(patient or "patient")
    if id_name in asked.names:
        raise InputError(Problem.IDS_AS_DATA, heading=patient or id_name)
    columns = {id_name: () if patient else ID_HEADINGS, **dict.fromkeys(asked.names, ())}
    records, row_notes = _patient_rows(follow_up_records(path, columns, sheet), id_name)
    follow_up = read_follow_up(records, [tidy(record[id_name]) for record in records], asked)
    heading = records[0].headings[id_name]
    source = f"{path.name}, sheet {sheet}" if sheet else path.name
    read_note = Message(Notice.PATIENTS_READ, file=source, count=len(records), heading=heading)
    return replace(follow_up, notes=[read_note, *row_notes, *follow_up.notes])


def column_labels(given: str | Mapping[str, str], follow_up: FollowUp) -> dict[str, str]:
    """Return the name in a paper of each column that was read, by its heading."""
    if isinstance(given, str):
        given = {item.partition("=")[0]: item.partition("=")[2] for item in names_in(given)}
    headings = {plain(heading): heading for heading in follow_up.covariates.columns}
    labels = {heading: heading for heading in headings.values()}
    for heading, label in given.items():
        if plain(heading) not in headings or not label.strip():
            raise InputError(Problem.BAD_LABEL, given=heading, known=listing(labels) or "none")
        labels[headings[plain(heading)]] = label.strip()
    if len(set(labels.values())) < len(labels):
        raise InputError(Problem.LABEL_TWICE)
    return labels


def is_summary_row(patient: str) -> bool:
    """Say whether a row's id is a word such as "Mean"."""
    return plain(patient) in _SUMMARY_ROWS


def _patient_rows(rows: Sequence[Record], id_name: str) -> tuple[list[Record], list[Message]]:
    """Return one row for each patient. She may have several that say the same, as in Xena's."""
    by_patient: dict[str, Record] = {}
    notes = []
    for record in rows:
        patient = record[id_name]
        if not patient:
            raise record.error(Problem.NO_PATIENT_ID)
        if is_summary_row(patient):
            notes.append(Message(Notice.SUMMARY_ROW, text=patient))
            continue
        earlier = by_patient.setdefault(tidy(patient), record)
        if earlier.cells != record.cells:
            raise record.error(Problem.PATIENT_TWICE, patient=patient, row=earlier.row)
    if not by_patient:
        raise rows[0].error(Problem.NO_PATIENT_ID)
    return list(by_patient.values()), notes
