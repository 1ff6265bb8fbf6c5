"""Numbers as spreadsheets write them in different countries."""

import re
from collections.abc import Iterable
from pathlib import Path

from arrayscore.errors import InputError, Option
from arrayscore.files.messages import Problem
from arrayscore.files.rows import is_missing

Where = str | Option  # an option, or a message such as `Record.place` returns
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,' \xa0\u202f\u2019]*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+\u2212]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ".,"}
_TIDY = str.maketrans("\u2212", "-", "' \xa0\u202f\u2019")


def looks_numeric(cell: str) -> bool:
    """Say whether a cell is a number in some country's style."""
    return bool(_NUMBER.fullmatch(cell))


def could_be_thousands(cell: str, high: float) -> bool:
    """Say whether a cell such as 2,100 is at most ``high`` if its mark parts the thousands."""
    for mark, grouped in _GROUPED.items():
        if grouped.fullmatch(cell):
            return float(cell.replace(mark, "").translate(_TIDY)) <= high
    return False


def decimal_mark(path: Path, cells: Iterable[str]) -> str:
    """Work out the decimal mark of a file from its cells, refusing when it could be either."""
    votes = {".": 0, ",": 0}
    doubtful: list[str] = []
    small = large = 0
    for cell in filter(looks_numeric, cells):
        mark = cell[max(cell.rfind("."), cell.rfind(","))]
        if mark not in votes:
            large += len(cell.lstrip("+-")) > 3
            small += 1
        elif not _GROUPED[mark].fullmatch(cell):
            votes[mark] += 1
        elif cell.count(mark) > 1:
            votes["." if mark == "," else ","] += 1
        else:
            doubtful.append(cell)
        if max(votes.values()) > 1000:
            break
    if any(votes.values()) or not doubtful:
        return max(votes, key=votes.__getitem__)
    # Every mark stands before three digits. Among small whole numbers it may mark thousands.
    if not large and small > len(doubtful) / 10:
        raise InputError(Problem.DECIMALS_OR_THOUSANDS, path=path, cell=doubtful[0])
    return doubtful[0][-4]


def read_number(
    text: str, low: float, high: float, where: Where, *, whole: bool = False, mark: str = ""
) -> float | None:
    """Return a typed value within bounds, with either decimal mark, or None if it is missing.

    ``where`` says where it was typed, and begins the error if it is refused. ``mark`` is the
    decimal mark, if that is known.
    """
    bare = text.removesuffix("%").strip()
    if not mark:
        mark = "," if bare.rfind(",") > bare.rfind(".") else "."
    try:
        value = parse_number(bare, mark)
    except ValueError:
        value = float("inf")
    if value != value:
        return None
    if not low <= value <= high or (whole and not value.is_integer()):
        problem = Problem.NOT_A_WHOLE_NUMBER if whole else Problem.NOT_A_NUMBER
        raise InputError(problem, where=where, text=text[:40], low=low, high=high)
    return value


def parse_number(cell: str, mark: str = ".") -> float:
    """Return a cell's value, NaN if it is missing. Raises ValueError for anything else."""
    if is_missing(cell) or cell in ("-", "\u2013", "None"):
        return float("nan")
    other = "," if mark == "." else "."
    if other in cell and not _GROUPED[other].fullmatch(cell.partition(mark)[0]):
        raise ValueError(cell)
    return float(cell.replace(other, "").replace(mark, ".").translate(_TIDY))
