"""A lab's table of what each wrong class costs."""

from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.records import Record
from arrayscore.files.rows import Row, listing, read_sheets
from arrayscore.tissue.score.classes import class_name
from arrayscore.tissue.score.classifier import Costs
from arrayscore.tissue.teach.messages import Problem

MAX_BYTES = 10**6
MAX_COST = 1e9
REFER = "refer"  # the heading of the cost of asking a pathologist


def read_costs(path: Path, classes: list[str]) -> Costs:
    """Read a matrix: true classes down its side, and calls and perhaps "refer" along its top.

    The costs come back in the order of ``classes``. The cost of a right call may be left empty.
    """
    rows = _matrix_rows(path)
    header = [class_name(cell) for cell in rows[0]] if rows else []
    records = {}
    for number, row in enumerate(rows[1:], start=2):
        records[class_name(row[0])] = Record(path, number, dict(zip(header, row, strict=False)))

    absent = [name for name in classes if name not in header[1:] or name not in records]
    if absent:
        raise InputError(Problem.COSTS_LACK_CLASSES, path=path, names=listing(absent))

    can_refer = REFER in header
    calls = [*classes, REFER] if can_refer else classes
    values = np.array([_costs_in(records[name], calls) for name in classes], float)
    is_right_call = np.eye(len(classes), len(calls), dtype=bool)
    if np.isnan(values[~is_right_call]).any():
        raise InputError(Problem.COSTS_INCOMPLETE, path=path)

    values = np.nan_to_num(values)
    class_costs = values[:, : len(classes)]
    if (class_costs.diagonal() > class_costs.min(axis=1)).any():
        raise InputError(Problem.COSTS_ARE_GAINS, path=path)
    return Costs(class_costs, values[:, -1] if can_refer else None)


def _matrix_rows(path: Path) -> list[Row]:
    """Leave out titles and empty rows."""
    rows: list[Row] = []
    for _, sheet in read_sheets(path, MAX_BYTES):
        rows += [row for row in sheet if sum(map(bool, row)) > 1]
    return rows


def _costs_in(record: Record, calls: list[str]) -> list[float | None]:
    return [record.number(call, 0, MAX_COST) for call in calls]
