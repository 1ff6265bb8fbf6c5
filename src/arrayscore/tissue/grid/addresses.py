"""Cells and ranges as a spreadsheet names them."""

import re
from dataclasses import dataclass

from arrayscore.errors import InputError
from arrayscore.tissue.grid.layout import as_letters, from_letters
from arrayscore.tissue.grid.messages import Problem

_CORNER = r"([A-Za-z]{1,3}[1-9]\d{0,6})"


@dataclass(frozen=True)
class Range:
    """Rows and columns of a sheet, from 0."""

    rows: range
    columns: range

    def __contains__(self, cell: tuple[int, int]) -> bool:
        return cell[0] in self.rows and cell[1] in self.columns


def address(cell: tuple[int, int]) -> str:
    """Name a row and column, counted from 0, as in B2."""
    row, column = cell
    return f"{as_letters(column + 1)}{row + 1}"


def cell_at(name: str) -> tuple[int, int]:
    """Undo `address`."""
    letters = name.rstrip("0123456789")
    digits = name.removeprefix(letters)
    return int(digits) - 1, from_letters(letters) - 1


def read_range(text: str) -> Range:
    """Read a range such as B2:M9."""
    match = re.fullmatch(f"{_CORNER}:{_CORNER}", re.sub(r"[$ ]", "", text))
    if not match:
        raise InputError(Problem.NOT_A_RANGE, text=text)
    rows, columns = zip(cell_at(match[1]), cell_at(match[2]), strict=True)
    return Range(
        rows=range(min(rows), max(rows) + 1), columns=range(min(columns), max(columns) + 1)
    )
