"""A lab's spreadsheet of scores, long or in the shape of the map, as a reader's entries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.records import HEADER_ROWS, MAX_TABLE_BYTES, Columns, Record, find_records
from arrayscore.files.rows import Row, listing, plain, read_sheets
from arrayscore.tissue.grid.maps import PATIENT, choose_sheet
from arrayscore.tissue.inputs.score_cells import (
    SCORE_COLUMNS,
    SOME_PROPORTION,
    Scored,
    read_table_scores,
    unread_note,
    without_codes,
)
from arrayscore.tissue.inputs.score_messages import Notice, Problem
from arrayscore.tissue.inputs.score_rows import KEY_COLUMNS, Reading, Subject, SubjectFinder
from arrayscore.tissue.inputs.score_shapes import read_shaped
from arrayscore.tissue.results.actions import check_values, for_patient, importing, of_sitting
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import PATIENT_SCORES, SCORES, go_together
from arrayscore.tissue.results.verdicts import JUDGED
from arrayscore.tissue.score.kinds import KINDS, PROPORTION
from arrayscore.tissue.study.log import CLASS, NOTE, CoreName, Entry, NewEntry, PatientName, Sitting

_SUBJECTS = ("spot", "core", "patient")
_BESIDE_SCORES = {
    **KEY_COLUMNS,
    "core": ("core_id",),
    "patient": PATIENT,
    NOTE: ("notes", "comment", "comments"),
}
_COLUMNS = {**_BESIDE_SCORES, **SCORE_COLUMNS}
_FIELDS = ", ".join("class" if name == CLASS else name for name in SCORE_COLUMNS)


@dataclass(frozen=True)
class ScoreSheet:
    """A file of scores, with the options of an import."""

    path: Path
    sheet: str | None = None
    slide: str | None = None
    score: str | None = None  # what a sheet in the map's shape holds, or a table's one column
    unknown: str = ""  # the lab's codes for no score, with commas


def read_sheet(results: Results, given: ScoreSheet) -> tuple[list[Reading], list[Message]]:
    """Return what a sheet says of each spot or core, and notices of how it was read."""
    path = given.path
    rows = _chosen_rows(given)
    slide_ids = _chosen_slides(results, given.slide)
    codes = {word.strip().casefold() for word in given.unknown.split(",")}
    records = _long_records(given, rows)
    if records == []:
        raise InputError(Problem.NO_ROWS, path=path)
    if records and set(_SUBJECTS) & set(records[0].cells):
        readings = _read_long(records, SubjectFinder(results, slide_ids), codes)
        notices = unread_note(records[0])
    else:
        readings = read_shaped(path, rows, results, slide_ids, _named_field(given), codes)
        notices = []
    if plain(given.score or "") == SOME_PROPORTION:
        notices.append(Message(Notice.TAKEN_AS_QUICKSCORE))
    fields: Scored = {}
    for _, values in readings:
        fields |= values
    if not fields:
        heading = None if given.score else _lone_heading(rows)
        if heading and not _column_named(heading, SCORE_COLUMNS):
            raise InputError(Problem.UNKNOWN_HEADING, path=path, heading=heading)
        raise InputError(Problem.NO_SCORES, path=path, known=_FIELDS)
    summary = Message(Notice.READ, name=path.name, fields=", ".join(fields), count=len(readings))
    return readings, [summary, *notices, *_contradictions(results, path, readings)]


def _contradictions(results: Results, path: Path, readings: Sequence[Reading]) -> list[Message]:
    """Name the spots whose row has scores that no one spot could have."""
    names = []
    for subject, values in readings:
        scores = {name: value for name, value in values.items() if name in SCORES}
        if subject.spot_id and not go_together(scores, results.markers[subject.slide_id].status):
            result = results.spots[subject.spot_id]
            names.append(f"{result.slide}/{result.spot.name}")
    if not names:
        return []
    return [Message(Notice.SCORES_CONTRADICT, name=path.name, spots=listing(names))]


def new_changes(
    results: Results,
    path: Path,
    readings: Sequence[Reading],
    sitting: Sitting,
    *,
    validation: bool = False,
) -> list[list[NewEntry]]:
    """Return, for each spot or core, what a sheet adds to the same sitting's earlier entries.

    A patient's own result, such as ISH, is given once, with the first of her cores. With
    ``validation``, classes and scores are stored to be compared, and reach no table.
    """
    by_core: dict[tuple[int | None, CoreName | None], list[Entry]] = defaultdict(list)
    by_patient: dict[PatientName, list[Entry]] = defaultdict(list)
    for entry in of_sitting(results.log, sitting):
        if entry.undone or not entry.core:
            continue
        if entry.core.patient:
            by_patient[entry.core.patient].append(entry)
        else:
            by_core[entry.slide_id, entry.core].append(entry)
    for subject, values in readings:
        _check(results, path, subject, values)

    of_patients = _patients_results(readings)
    changes = []
    for subject, values in readings:
        status = results.markers[subject.slide_id].status
        if subject.spot_id:
            earlier = of_sitting(results.spots[subject.spot_id].entries, sitting)
        else:
            earlier = by_core[subject.slide_id, subject.core]
        if not validation:
            earlier = [entry for entry in earlier if entry.how != "compared"]
        hers_alone = PATIENT_SCORES if subject.patient else ()
        of_spot = {name: value for name, value in values.items() if name not in hers_alone}
        entries = [
            _placed(entry, subject, results) for entry in importing(earlier, of_spot, status)
        ]
        if validation:
            entries = [
                replace(entry, how="compared") if entry.field in JUDGED else entry
                for entry in entries
            ]
        if subject.patient:
            hers = of_patients.pop(subject.patient, {})
            for new_entry in importing(by_patient[subject.patient], hers, status):
                entries.append(for_patient(_placed(new_entry, subject, results), subject.patient))
        if entries:
            changes.append(entries)
    return changes


def _chosen_rows(given: ScoreSheet) -> list[Row]:
    sheets = {name: list(rows) for name, rows in read_sheets(given.path, MAX_TABLE_BYTES)}
    offered = list(sheets)
    if not given.sheet and len(sheets) > 1:  # a lab's workbook often holds the map too
        offered = [name for name in sheets if "map" not in plain(name)]
    return sheets[choose_sheet(given.path, offered, given.sheet, None)]


def _chosen_slides(results: Results, slide: str | None) -> list[int]:
    names = results.slide_names
    slide_ids = [
        slide_id for slide_id, name in names.items() if not slide or plain(name) == plain(slide)
    ]
    if not slide_ids:
        known = listing(dict.fromkeys(names.values()))
        raise InputError(Problem.UNKNOWN_SLIDE, slide=slide, known=known)
    return slide_ids


def _long_records(given: ScoreSheet, rows: Sequence[Row]) -> list[Record] | None:
    """Return a table's rows. A lone column of scores may have any heading, such as "Ki67 %"."""
    if not given.score:
        return find_records(given.path, rows, _COLUMNS, ())
    heading = _lone_heading(rows)
    if not heading:
        return None  # so it is in the map's shape
    field = _named_field(given)
    if _column_named(heading, SCORE_COLUMNS) not in (None, SOME_PROPORTION, field):
        raise InputError(Problem.HEADING_CONTRADICTS, path=given.path, heading=heading)
    return find_records(given.path, rows, {**_BESIDE_SCORES, field: (plain(heading),)}, ())


def _lone_heading(rows: Sequence[Row]) -> str | None:
    """Return the heading of a table's only column besides its subjects and notes."""
    widest = max((sum(map(bool, row)) for row in rows), default=0)
    for row in rows[:HEADER_ROWS]:
        headings = [cell for cell in row if cell]
        names = [_column_named(heading, _BESIDE_SCORES) for heading in headings]
        is_header = len(headings) == widest and any(name in _SUBJECTS for name in names)
        if is_header and names.count(None) == 1:
            return headings[names.index(None)]
    return None


def _column_named(heading: str, columns: Columns) -> str | None:
    for name, other_headings in columns.items():
        if plain(heading) in (name, *other_headings):
            return name
    return None


def _read_long(records: Sequence[Record], finder: SubjectFinder, codes: set[str]) -> list[Reading]:
    rows = read_table_scores([without_codes(record, codes) for record in records])
    readings = []
    for record, values in zip(records, rows, strict=True):
        if record[NOTE]:
            values[NOTE] = record[NOTE]
        if values:
            readings += [(subject, values) for subject in finder.find(record, values)]
    return readings


def _named_field(given: ScoreSheet) -> str:
    if not given.score:
        raise InputError(Problem.NO_KEY_COLUMN, path=given.path, known=_FIELDS)
    name = _column_named(given.score, SCORE_COLUMNS)
    if not name:
        raise InputError(Problem.UNKNOWN_SCORE, score=given.score, known=_FIELDS)
    return PROPORTION.name if name == SOME_PROPORTION else name


def _check(results: Results, path: Path, subject: Subject, values: Scored) -> None:
    marker = results.markers[subject.slide_id]
    slide = results.slide_names[subject.slide_id]
    for name in values:
        kind = KINDS.get(name)
        if kind and not kind.suits_any_marker and not marker.lists(name):
            raise InputError(Problem.OF_ANOTHER_MARKER, path=path, score=kind.short, slide=slide)
    if subject.spot_id:
        marker = results.spots[subject.spot_id].marker
    try:
        check_values(marker, values)
    except InputError as error:
        problem = error.message
        raise InputError(Problem.NOT_FOR_SLIDE, path=path, slide=slide, problem=problem) from error


def _patients_results(readings: Sequence[Reading]) -> dict[PatientName, Scored]:
    """Where a sheet gives a patient's result for several cores, the highest is hers."""
    by_patient: dict[PatientName, Scored] = defaultdict(dict)
    for subject, values in readings:
        for name in PATIENT_SCORES:
            if not subject.patient or name not in values:
                continue
            hers = by_patient[subject.patient]
            given = (hers.get(name), values[name])
            hers[name] = [level for level in KINDS[name].values if level in given][-1]
    return by_patient


def _placed(entry: NewEntry, subject: Subject, results: Results) -> NewEntry:
    """A core of a whole slide is known by that slide, and all else by its spot."""
    if subject.core and results.slides[subject.slide_id].fingerprint:
        return replace(entry, slide_id=subject.slide_id, core=subject.core)
    return replace(entry, spot_id=subject.spot_id, core=subject.core)
