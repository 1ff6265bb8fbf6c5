"""Tables of what is known about samples, joined to a matrix by id."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression.readers.ids import matcher
from arrayscore.expression.readers.messages import Notice, Problem
from arrayscore.expression.readers.table import LABEL_NAMES, PATIENT_NAMES, SAMPLE_NAMES
from arrayscore.files.rows import Row, is_missing, listing, plain, read_sheets

MAX_TABLE_BYTES = 256 * 1024**2
_UNKNOWN = ("unknown", "not_available", "not_applicable", "not_evaluated", "missing")
Sheets = list[list[Row]]


class _Column(NamedTuple):
    rows: list[Row]
    place: int
    found: list[str | None]  # the sample in each row
    matched: int
    standing: int


def read_cells(path: Path) -> Sheets:
    """Return the rows of each sheet that are not empty."""
    return [[row for row in rows if any(row)] for _, rows in read_sheets(path, MAX_TABLE_BYTES)]


def of_one_marker(path: Path, sheets: Sheets, marker: str | None) -> Sheets:
    """Keep one marker's rows of a table such as patients.csv, which has a row for each."""
    if not marker:
        return sheets
    for header, *rows in filter(None, sheets):
        if "marker" in (headings := [plain(cell) for cell in header]):
            place = headings.index("marker")
            rows = [row for row in rows if len(row) > place]
            if kept := [row for row in rows if row[place].casefold() == marker.casefold()]:
                return [[header, *kept]]
            markers = listing(sorted({row[place] for row in rows}))
            raise InputError(Problem.NO_SUCH_MARKER, path=path, marker=marker, markers=markers)
    raise InputError(Problem.NO_MARKERS, path=path)


def join(path: Path, sheets: Sheets, samples: Sequence[str]) -> tuple[pd.DataFrame, list[Message]]:
    """Return the table's other columns for each sample, and notes on how they were joined."""
    match = cache(matcher(samples))
    rows, key = _id_column(path, sheets, samples, match)
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    first = next(index for index, row in enumerate(padded) if match(row[key]))
    header, start = _header(rows[:first], len(rows[first]), padded[first], key)
    names = [name or f"column {k + 1}" for k, name in enumerate(header + [""] * width)][:width]
    found: dict[str, Row] = {}
    strangers = []
    for row in padded[start:]:
        if (sample := match(row[key])) is None:
            strangers += [row[key]] if row[key] and sum(map(bool, row)) > 1 else []
            continue
        earlier = found.setdefault(sample, row)
        for k, (old, new) in enumerate(zip(earlier, row, strict=True)):
            if k != key and old and new and old.casefold() != new.casefold():
                if plain(names[k]) == "marker":
                    raise InputError(Problem.WHICH_MARKER, path=path, first=old, second=new)
                raise InputError(
                    Problem.SAMPLE_LISTED_TWICE, path=path, sample=sample, first=old, second=new
                )
            earlier[k] = old or new
    table = pd.DataFrame([found.get(name, [""] * width) for name in samples], [*samples], names)
    kept = [k for k in range(width) if k != key and table.iloc[:, k].any()]
    joined = Message(Notice.JOINED, name=path.name, count=len(found), column=names[key])
    if respelled := [(row[key], name) for name, row in found.items() if row[key] != name]:
        written, sample = respelled[0]
        joined = Message(Notice.JOINED_LOOSELY, joined=joined, written=written, sample=sample)
    notes = [joined]
    if strangers:
        notes.append(Message(Notice.UNMATCHED_IDS, count=len(strangers), ids=listing(strangers)))
    return table.iloc[:, kept], notes


def _id_column(
    path: Path, sheets: Sheets, samples: Sequence[str], match: Callable[[str], str | None]
) -> tuple[list[Row], int]:
    """Take the column that holds most samples. Of several, take the one named as ids, or refuse."""
    columns = []
    for rows in sheets:
        for k in range(max(map(len, rows), default=0)):
            cells = [row[k] if k < len(row) else "" for row in rows]
            found = [match(cell) for cell in cells]
            if count := len(set(found) - {None}):
                above = cells[: next(n for n, name in enumerate(found) if name)]
                columns.append(_Column(rows, k, found, count, _standing(above, cells)))
    if not columns:
        theirs = [row[0] for rows in sheets[:1] for row in rows[-3:]]
        raise InputError(
            Problem.NO_ID_MATCHES, path=path, ids=listing(theirs), samples=listing(samples, 3)
        )
    most = max(own.matched for own in columns)
    serious = [own for own in columns if own.matched > (0.1 if own.standing > 1 else 0.5) * most]
    best = max(serious, key=lambda own: (own.standing, own.matched))
    for own in serious:
        if own.rows is best.rows and own.standing == best.standing:
            pairs = zip(own.found, best.found, strict=True)
            if any(a and b and a != b for a, b in pairs):
                raise InputError(
                    Problem.TWO_ID_COLUMNS, path=path, first=best.place + 1, second=own.place + 1
                )
    return best.rows, best.place


def _standing(above: Row, cells: Row) -> int:
    """Row numbers match numbered samples by accident, so they come last."""
    headings = {plain(cell) for cell in above}
    if headings & set(SAMPLE_NAMES):
        return 3
    if headings & {*PATIENT_NAMES, "id"}:
        return 2
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    counts = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return int(not (counts and headings <= {"", "index", "unnamed_0", "no", "nr", "row", "n"}))


def find_column(table: pd.DataFrame, *names: str) -> "pd.Series[str] | None":
    """Return the first of the named columns that exists, whatever its case and punctuation."""
    for name in names:
        for same in (str, plain):
            for k, column in enumerate(table.columns):
                if same(column) == same(name):
                    return table.iloc[:, k]
    return None


def label_column(path: Path, table: pd.DataFrame, name: str | None) -> "pd.Series[str]":
    """Return the column named, or the one that plainly holds the labels."""
    column = find_column(table, name) if name else find_column(table, *LABEL_NAMES[:4])
    if column is not None:
        return column
    others = [
        k
        for k, heading in enumerate(table.columns)
        if plain(heading) not in (*PATIENT_NAMES, "batch", "notes", "note", "comment", "comments")
        and (table.shape[1] == 1 or not table.iloc[:, k].is_unique)
    ]
    if not name and len(others) == 1:
        return table.iloc[:, others[0]]
    if table.empty:
        raise InputError(Problem.NO_LABELS, path=path)
    columns = listing(table.columns, 30)
    if name:
        raise InputError(Problem.NO_SUCH_COLUMN, path=path, column=name, columns=columns)
    raise InputError(Problem.LABEL_COLUMN_UNCLEAR, path=path, columns=columns)


def tidy(cells: Sequence[str]) -> list[str]:
    """Empty the missing, and give words that differ only in case or spacing one spelling."""
    cells = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(cell.split())) for cell in cells]
    keys = [normalize("NFKC", cell).casefold() for cell in cells]
    usual: dict[str, str] = {}
    for (key, cell), _ in Counter(zip(keys, cells, strict=True)).most_common():
        usual.setdefault(key, normalize("NFC", cell))
    return ["" if is_missing(key) or plain(key) in _UNKNOWN else usual[key] for key in keys]


def _header(above: list[Row], length: int, first: Row, key: int) -> tuple[Row, int]:
    """Return the header and the index of the row after it. A table may have none."""
    wanted = (*SAMPLE_NAMES, *LABEL_NAMES, *PATIENT_NAMES, "id")
    full = [k for k, row in enumerate(above) if sum(map(bool, row)) >= sum(map(bool, first)) - 1]
    named = [k for k in full if any(plain(cell) in wanted for cell in above[k])]
    plausible = [k for k in full if any(above[k][1:]) or len(above[k]) == length - 1]
    # cBioPortal describes its columns in lines that start with #, above the header.
    for index in sorted(named or plausible, key=lambda k: above[k][0][:1] == "#")[:1]:
        row = above[index]
        return ["", *row] if len(row) == length - 1 and key == 0 else row, index + 1
    return [], 0
