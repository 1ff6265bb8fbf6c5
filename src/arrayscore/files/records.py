"""Users' tables with named columns, as records that know their row."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arrayscore.errors import Code, InputError, Message
from arrayscore.files.messages import Place, Problem
from arrayscore.files.numbers import could_be_thousands, decimal_mark, read_number
from arrayscore.files.rows import Row, is_missing, listing, plain, read_sheets

MAX_TABLE_BYTES = 64 * 1024**2
HEADER_ROWS = 30
Columns = Mapping[str, Sequence[str]]  # each column's other names, the likeliest first


class _DecimalMarks:
    """The decimal mark of each of a table's columns, worked out when a cell leaves it in doubt."""

    def __init__(self) -> None:
        self.rows: list[dict[str, str]] = []
        self._known: dict[str, str] = {}

    def of(self, path: Path, name: str) -> str:
        if name not in self._known:
            self._known[name] = decimal_mark(path, (row[name] for row in self.rows))
        return self._known[name]


@dataclass(frozen=True)
class Record:
    """One row. It has a key for each column of its table; a missing value is empty."""

    path: Path
    row: int
    cells: dict[str, str]
    headings: Mapping[str, str] = field(default_factory=dict)  # as the table has them
    unread: tuple[str, ...] = ()  # the headings of its other columns
    emptied: Mapping[str, str] = field(default_factory=dict)  # the words that were taken as missing
    decimal_marks: _DecimalMarks | None = field(
        default=None, compare=False, repr=False, kw_only=True
    )

    def __getitem__(self, name: str) -> str:
        return self.cells.get(name, "")

    def place(self, name: str) -> Message:
        """Say where a cell stands, to begin a message."""
        return Message(Place.CELL, path=self.path, row=self.row, column=name)

    def error(self, problem: Code | Message, /, **values: Any) -> InputError:
        """Return an error that names the file and the row, and then the problem."""
        if isinstance(problem, Code):
            problem = Message(problem, **values)
        return InputError(Problem.IN_ROW, path=self.path, row=self.row, problem=problem)

    def number(self, name: str, low: float, high: float) -> float | None:
        """Return a value within bounds, with either decimal mark, or None if it is missing."""
        mark = ""
        if self.decimal_marks and could_be_thousands(self[name], high):
            mark = self.decimal_marks.of(self.path, name)
        return read_number(self[name], low, high, self.place(name), mark=mark)

    def whole(self, name: str, low: int, high: int) -> int | None:
        """Return a whole number within bounds, or None if it is missing."""
        value = read_number(self[name], low, high, self.place(name), whole=True)
        return None if value is None else int(value)

    def file(self, name: str) -> Path | None:
        """Return a path, which is relative to the table and may come from Windows or a Mac."""
        if not self[name]:
            return None
        text = self[name].replace("\\", "/")
        # A Mac keeps a letter and its accent apart, and other systems keep them as one.
        spellings = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
        paths = [self.path.parent / spelling for spelling in spellings]
        return next(filter(os.path.exists, paths), paths[0])


def read_records(path: Path, columns: Columns, required: Sequence[str]) -> list[Record]:
    """Read the first sheet that has the required columns."""
    seen: Row = []
    for _, cells in read_sheets(path, MAX_TABLE_BYTES):
        rows = list(cells)
        if (records := find_records(path, rows, columns, required)) is not None:
            if not records:
                raise InputError(Problem.NO_ROWS, path=path)
            return records
        seen = seen or max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row)), default=[])
    raise InputError(
        Problem.NO_HEADER,
        path=path,
        required=" and ".join(required),
        headings=listing(filter(None, seen)) or "nothing",
    )


def find_records(
    path: Path, rows: Sequence[Row], columns: Columns, required: Iterable[str]
) -> list[Record] | None:
    """Return the rows under the fullest header that has the required columns, if one has."""
    headers = [(k, _places(row, columns)) for k, row in enumerate(rows[:HEADER_ROWS])]
    fitting = [pair for pair in headers if set(required) <= set(pair[1]) and pair[1]]
    if not fitting:
        return None
    start, places = max(fitting, key=lambda pair: len(pair[1]))
    header, records = rows[start], []
    for name, place in places.items():
        if [plain(cell) for cell in header].count(plain(header[place])) > 1:
            raise InputError(Problem.COLUMN_TWICE, path=path, column=name)
    headings = {name: header[place] for name, place in places.items()}
    unread = tuple(text for k, text in enumerate(header) if text and k not in places.values())
    marks = _DecimalMarks()
    for number, row in enumerate(rows[start + 1 :], start + 2):
        cells = {name: row[k] if k < len(row) else "" for name, k in places.items()}
        note = not any(row[1:]) and (len(row) < len(header) or row[0].startswith("#"))
        if any(row[len(header) :]):
            raise InputError(Problem.ROW_TOO_LONG, path=path, row=number)
        if (
            any(cells.values())
            and row != header
            and plain(row[0]) != "total"
            and not (note and _is_prose(row[0]))
        ):
            emptied = {name: text for name, text in cells.items() if text and is_missing(text)}
            cells |= dict.fromkeys(emptied, "")
            marks.rows.append(cells)
            record = Record(path, number, cells, headings, unread, emptied, decimal_marks=marks)
            records.append(record)
    return records


def _is_prose(cell: str) -> bool:
    return cell.startswith(("#", "`")) or len(cell.split()) > 2


def _places(header: Row, columns: Columns) -> dict[str, int]:
    names, places = [plain(cell) for cell in header], {}
    for column, others in columns.items():
        if found := [names.index(name) for name in (column, *others) if name in names]:
            places[column] = found[0]
    return places
