"""The columns that a model is adjusted for, or that describe the patients."""

import math
from collections import Counter

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.follow_up.messages import Problem
from arrayscore.files.follow_up.unknowns import MAX_QUOTED, Column, spelling
from arrayscore.files.numbers import looks_numeric, parse_number
from arrayscore.files.rows import listing

MAX_GROUPS = 12


def read_covariate(column: Column, decimal_mark: str, *, as_groups: bool) -> np.ndarray:
    """Return numbers with NaN for unknown, or else the names of groups with None."""
    if not any(column.cells):
        raise InputError(Problem.NO_VALUES, path=column.records[0].path, heading=column.heading)
    column.require_no_doubtful_code()
    if as_groups or not any(looks_numeric(text) for text in column.cells if text):
        return _groups(column)
    numbers = [_number(text, decimal_mark) if text else math.nan for text in column.cells]
    if None in numbers:
        pairs = zip(column.cells, numbers, strict=True)
        words = dict.fromkeys(str(text)[:MAX_QUOTED] for text, number in pairs if number is None)
        raise column.error_at(
            numbers.index(None), Problem.WORD_AMONG_NUMBERS, words=listing(map(repr, words), 4)
        )
    return np.array(numbers, float)


def _number(text: str, decimal_mark: str) -> float | None:
    try:
        number = parse_number(text, decimal_mark) if looks_numeric(text) else math.nan
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _groups(column: Column) -> np.ndarray:
    """Texts that differ only in case or spaces are one group, named by the commonest."""
    names: dict[str, str] = {}
    for text, _ in Counter(text for text in column.cells if text).most_common():
        names.setdefault(spelling(text), text)
    if len(names) > MAX_GROUPS:
        raise InputError(
            Problem.TOO_MANY_GROUPS,
            path=column.records[0].path,
            heading=column.heading,
            count=len(names),
            most=MAX_GROUPS,
        )
    return np.array([names[spelling(text)] if text else None for text in column.cells], object)
