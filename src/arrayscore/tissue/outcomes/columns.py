"""The clinical sheet's columns of times and of traits, with their ways of saying "unknown"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from arrayscore.errors import Message
from arrayscore.files.numbers import looks_numeric, parse_number
from arrayscore.files.records import Record
from arrayscore.files.rows import plain
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.outcomes.messages import Notice, Problem

UNKNOWN_WORDS = (
    *("unknown", "not_available", "not_known", "missing", "nk"),
    *("x", "gx", "nx", "tx", "mx"),  # a grade or a stage that could not be assessed
)
MAX_QUOTED = 40  # characters of a cell, in a message
# Numbers that may stand for unknown. A follow-up of 9 or 99 is too usual to be taken for one.
_TIME_CODES = (-1, -9, -99, -999, 9999, 999)
_TRAIT_CODES = (*_TIME_CODES, 99, 9)
_MAX_CODED = 0.2  # the share of patients from which a number is taken at its word
_STRAY_WORDS = 0.25  # of a column's distinct values; fewer words than that are mistakes


def read_times(
    records: Sequence[Record], column: str, decimal_mark: str
) -> tuple[Floats, list[Message]]:
    """Return each length of follow-up, in the sheet's unit or NaN, and notes."""
    times = np.array([_time(record, column, decimal_mark) for record in records])
    return _without_codes(times, records[0].headings[column], _TIME_CODES)


def read_trait(
    records: Sequence[Record], column: str, decimal_mark: str, *, adjusted_for: bool
) -> tuple[np.ndarray, list[Message]]:
    """Return numbers if the column holds nothing else, and otherwise text; and notes."""
    cells = [_unless_unknown(record[column]) for record in records]
    if adjusted_for:
        _refuse_stray_words(records, column, cells)
    try:
        values = np.array([parse_number(text, decimal_mark) for text in cells])
    except ValueError:
        return _in_one_spelling(cells), []
    return _without_codes(values, records[0].headings[column], _TRAIT_CODES)


def _unless_unknown(text: str) -> str:
    return "" if plain(text) in UNKNOWN_WORDS else text


def _time(record: Record, column: str, decimal_mark: str) -> float:
    text = _unless_unknown(record[column])
    try:
        time = parse_number(text, decimal_mark)
    except ValueError:
        time = None
    if time is None or time < 0 or np.isinf(time):
        heading = record.headings[column]
        raise record.error(Problem.BAD_TIME, heading=heading, text=text[:MAX_QUOTED])
    return time


def _refuse_stray_words(records: Sequence[Record], column: str, cells: list[str]) -> None:
    """One word would turn a column of numbers into as many groups."""
    worded = [row for row, text in enumerate(cells) if text and not looks_numeric(text)]
    if worded and len(worded) < _STRAY_WORDS * len(set(cells)):
        record = records[worded[0]]
        text = record[column][:MAX_QUOTED]
        raise record.error(Problem.WORD_AMONG_NUMBERS, heading=record.headings[column], text=text)


def _in_one_spelling(cells: list[str]) -> np.ndarray:
    """Give texts that differ only in case their commonest spelling. An empty one becomes None."""
    spellings: dict[str, str] = {}
    for text, _ in Counter(cells).most_common():
        spellings.setdefault(text.casefold(), text)
    return np.array([spellings[text.casefold()] or None for text in cells], object)


def _without_codes(
    values: Floats, heading: str, codes: Sequence[int]
) -> tuple[Floats, list[Message]]:
    """Empty numbers such as -1 or 999, where they lie far outside all the others."""
    notes = []
    for code in codes:
        is_coded = values == code
        others = values[~is_coded & ~np.isnan(values)]
        lies_apart = (others >= 0).all() if code < 0 else (others < code / 2).all()
        if lies_apart and 0 < is_coded.mean() < _MAX_CODED:
            count = int(is_coded.sum())
            notes.append(
                Message(Notice.CODE_FOR_UNKNOWN, heading=heading, number=code, count=count)
            )
            values = np.where(is_coded, np.nan, values)
    return values, notes
