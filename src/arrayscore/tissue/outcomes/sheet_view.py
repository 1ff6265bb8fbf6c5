"""A clinical sheet as it is shown to someone who must say what its columns and values mean."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.follow_up.events import plain_meanings
from arrayscore.files.follow_up.sheets import named_sheets
from arrayscore.files.follow_up.times import looks_like_date, unit_named_in
from arrayscore.files.follow_up.unknowns import (
    BLANK,
    as_written,
    possible_codes,
    says_unknown,
    spelling,
)
from arrayscore.files.messages import Problem
from arrayscore.files.numbers import looks_numeric
from arrayscore.files.records import HEADER_ROWS, Record, find_records
from arrayscore.files.rows import Row, plain
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.outcomes.clinical import ID_HEADINGS, is_summary_row

CELLS_SHOWN = 4
MOST_VALUES = 16  # of a column with more, only the ends and what is in doubt are shown
_SHOWN_AT_EACH_END = 2


@dataclass(frozen=True, kw_only=True)
class Value:
    """One of a column's values, with what is plain about it."""

    text: str  # `BLANK` for empty cells
    count: int
    is_unknown: bool  # it says so
    is_in_doubt: bool  # it may be a code, or is a word among numbers
    is_event: bool | None  # if this were the column of events


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column under its heading."""

    heading: str
    first_cells: list[str]
    values: list[Value]
    values_not_shown: int
    has_numbers: bool
    has_dates: bool
    time_unit: str | None  # that its heading names
    names_patients: bool  # by its heading, or else by its ids


def sheet_views(path: Path, patients: Collection[str]) -> dict[str, list[Column]]:
    """Return the columns of each sheet that has rows, by the sheet's name."""
    views = {}
    for name, rows in named_sheets(path, None).items():
        headings = {plain(cell): cell for cell in _header(rows) if plain(cell)}
        records = find_records(path, rows, dict.fromkeys(headings, ()), headings)
        if records:
            views[name] = _columns(records, patients)
    if not views:
        raise InputError(Problem.NO_ROWS, path=path)
    return views


def _header(rows: Sequence[Row]) -> Row:
    first_rows = rows[:HEADER_ROWS]
    with_ids = [row for row in first_rows if set(map(plain, row)) & set(ID_HEADINGS)]
    return max(with_ids or first_rows, key=lambda row: sum(map(bool, row)), default=[])


def _columns(records: Sequence[Record], patients: Collection[str]) -> list[Column]:
    headings = records[0].headings
    id_name = next((name for name in ID_HEADINGS if name in headings), None)
    id_name = id_name or _column_of_ids(records, patients)
    records = [record for record in records if not is_summary_row(record[id_name or ""])]
    columns = []
    for name, heading in headings.items():
        cells = [as_written(record, name) for record in records]
        values = _values(heading, cells)
        shown = values if len(values) <= MOST_VALUES else _ends_and_doubts(values)
        columns.append(
            Column(
                heading=heading,
                first_cells=cells[:CELLS_SHOWN],
                values=shown,
                values_not_shown=len(values) - len(shown),
                has_numbers=any(map(looks_numeric, cells)),
                has_dates=any(map(looks_like_date, cells)),
                time_unit=unit_named_in(heading),
                names_patients=name == id_name,
            )
        )
    return columns


def _values(heading: str, cells: Sequence[str]) -> list[Value]:
    counts = Counter(spelling(text) or BLANK for text in cells)
    written: Mapping[str, str] = {spelling(text): text for text in reversed(cells)}
    codes = possible_codes(cells)
    known = [word for word in counts if word != BLANK and not says_unknown(word)]
    words = [word for word in known if not (looks_numeric(word) or looks_like_date(word))]
    stray_words = words if len(words) < len(known) else []
    meanings = plain_meanings(heading, known)
    return [
        Value(
            text=written.get(word, word),
            count=counts[word],
            is_unknown=says_unknown(word),
            is_in_doubt=word in codes or word in stray_words,
            is_event=meanings.get(word),
        )
        for word in sorted(counts, key=_numbers_first)
    ]


def _numbers_first(word: str) -> tuple[bool, float, str]:
    try:
        number = float(word.replace(",", ".")) if looks_numeric(word) else None
    except ValueError:
        number = None
    return number is None, number or 0, word


def _ends_and_doubts(values: Sequence[Value]) -> list[Value]:
    in_doubt = [value for value in values if value.is_in_doubt]
    unknown = [value for value in values if value.is_unknown or value.text == BLANK]
    usual = [value for value in values if not value.is_in_doubt and value not in unknown]
    shown = {*usual[:_SHOWN_AT_EACH_END], *usual[-_SHOWN_AT_EACH_END:], *unknown}
    shown.update(in_doubt[:MOST_VALUES])
    return [value for value in values if value in shown]


def _column_of_ids(records: Sequence[Record], patients: Collection[str]) -> str | None:
    """Return the only column that holds most of a study's patients.

    Ids that are plain numbers prove nothing, since a column of row numbers holds them too.
    """
    ids = {loose_id(patient) for patient in patients if not patient.isdigit()}
    names = []
    for name in records[0].cells:
        found = ids & {loose_id(record[name]) for record in records}
        if len(found) > len(patients) / 2:
            names.append(name)
    return names[0] if len(names) == 1 else None
