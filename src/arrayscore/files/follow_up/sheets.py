"""Finding the one sheet of a file that holds the follow-up."""

from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.follow_up.messages import Problem
from arrayscore.files.messages import Problem as FileProblem
from arrayscore.files.records import HEADER_ROWS, MAX_TABLE_BYTES, Columns, Record, find_records
from arrayscore.files.rows import Row, listing, read_sheets


def named_sheets(path: Path, sheet: str | None) -> dict[str, list[Row]]:
    """Return the rows of the sheet that is named, or with None those of every sheet."""
    sheets = {name: list(rows) for name, rows in read_sheets(path, MAX_TABLE_BYTES)}
    if not sheet or "" in sheets:
        return sheets
    if sheet not in sheets:
        raise InputError(Problem.NO_SUCH_SHEET, path=path, sheet=sheet, sheets=listing(sheets))
    return {sheet: sheets[sheet]}


def follow_up_records(path: Path, columns: Columns, sheet: str | None = None) -> list[Record]:
    """Return these columns of the only sheet that has them all, or of the one that is named.

    No other column is read, so that names and remarks can reach no output.
    """
    sheets = named_sheets(path, sheet)
    fitting = {}
    for name, rows in sheets.items():
        records = find_records(path, rows, columns, list(columns))
        if records is not None:
            fitting[name] = records
    if not fitting:
        raise InputError(
            FileProblem.NO_HEADER,
            path=path,
            required=" and ".join(columns),
            headings=listing(filter(None, _fullest_row(next(iter(sheets.values()), [])))),
        )
    filled = {name: records for name, records in fitting.items() if records}
    if not filled:
        raise InputError(FileProblem.NO_ROWS, path=path)
    if len(filled) > 1:
        raise InputError(Problem.WHICH_SHEET, path=path, sheets=listing(filled))
    return next(iter(filled.values()))


def _fullest_row(rows: Sequence[Row]) -> Row:
    return max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row)), default=["nothing"])
