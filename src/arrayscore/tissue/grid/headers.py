"""Telling a sheet's headers of rows and columns from its first line of ids."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.rows import plain
from arrayscore.tissue.grid.ids import has_digit, is_nothing
from arrayscore.tissue.grid.layout import from_letters
from arrayscore.tissue.grid.messages import Problem

Texts = dict[tuple[int, int], str]  # by row and column of the sheet, from 0
_Line = dict[int, str]  # the texts of one row, by column

MOST_LOST = 2  # empty lines at a map's start that may have lost their labels too
_LABEL = re.compile(r"(?:(?:row|col|column|r|c)_?)?(\d{1,3})|(?:(?:row|col|column)_)?([a-z]{1,2})")


def ordinal(text: str) -> int | None:
    """Return the number of a row or column named as 3, C or "Row 3"."""
    match = _LABEL.fullmatch(plain(text))
    if not match:
        return None
    digits, letters = match.groups()
    return int(digits) if digits else from_letters(letters)


def without_headers(path: Path, texts: Texts) -> Texts:
    """Drop the top row and the left column, each if it only labels the others."""
    top = min(row for row, _ in texts)
    left = min(column for _, column in texts)
    top_line = _line(texts, top)
    left_line = _line(_transposed(texts), left)
    across = {column: text for column, text in top_line.items() if column != left}
    down = {row: text for row, text in left_line.items() if row != top}

    corner = texts.get((top, left), "")
    both_count = (
        ordinal(corner) is None and _counts(across, texts) and _counts(down, _transposed(texts))
    )
    has_both = both_count or (not has_digit(corner) and _are_distances(across, down))
    if has_both or _is_lone_header(path, top_line, texts):
        texts = _without_row(texts, across)
        left_line = down
    transposed = _transposed(texts)
    if has_both or _is_lone_header(path, left_line, transposed):
        texts = _transposed(_without_row(transposed, _line(transposed, left)))
    return texts


def _transposed(texts: Texts) -> Texts:
    return {(column, row): text for (row, column), text in texts.items()}


def _line(texts: Texts, wanted_row: int) -> _Line:
    return {column: text for (row, column), text in sorted(texts.items()) if row == wanted_row}


def _without_row(texts: Texts, header: _Line) -> Texts:
    """Drop a header row, also where it is repeated before or after a sector."""
    rows = {row for row, _ in texts}
    header_rows = set()
    for row in rows:
        is_inside_sector = row - 1 in rows and row + 1 in rows
        if not is_inside_sector and header.items() <= _line(texts, row).items():
            header_rows.add(row)
    return {cell: text for cell, text in texts.items() if cell[0] not in header_rows}


def _counts(line: _Line, texts: Texts) -> bool:
    """Say whether texts run 1, 2, 3 or A, B, C, either way, perhaps afresh in each sector."""
    numbers = [number for number in map(ordinal, line.values()) if number is not None]
    if len(line) < 2 or len(numbers) < len(line):
        return False
    offsets = {number - column for number, column in zip(numbers, line, strict=True)}
    if numbers[0] in (0, 1) and len(line) > 2 and len(offsets) == 1:
        return True  # even with holes, where an empty line has lost its header too
    if len(offsets) == 1 and _starts_on_empty_lines(numbers[0], min(line), texts):
        return True
    are_letters = all(text.isalpha() for text in line.values())
    return _rises(numbers, are_letters=are_letters) or _rises(
        numbers[::-1], are_letters=are_letters
    )


def _starts_on_empty_lines(number: int, column: int, texts: Texts) -> bool:
    """Say whether the labels before this first one would stand over columns that have no core."""
    lost_columns = range(column - number + 1, column)
    if not 0 < len(lost_columns) <= MOST_LOST or lost_columns[0] < 0:
        return False
    return all(is_nothing(text) for cell, text in texts.items() if cell[1] in lost_columns)


def _rises(numbers: Sequence[int], *, are_letters: bool) -> bool:
    """Say whether numbers count upwards, perhaps starting again at 1. Labs skip some letters."""
    restarts = False
    for index, (number, following) in enumerate(pairwise(numbers)):
        if following == number + 1 or (are_letters and following > number):
            continue
        if index == 0 or following != 1:
            return False
        restarts = True
    if numbers[0] in (0, 1):
        return True
    return are_letters and len(numbers) > 2 and not restarts


def _are_distances(across: _Line, down: _Line) -> bool:
    """Say whether both lines are an arrayer's coordinates: numbers at one and the same step."""
    steps = set()
    for line in (across, down):
        are_numbers = all(re.fullmatch(r"-?\d+([.,]\d+)?", text) for text in line.values())
        if len(line) < 2 or not are_numbers:
            return False
        values = {column: float(text.replace(",", ".")) for column, text in line.items()}
        for column, value in values.items():
            if column + 1 in values:
                steps.add(round(abs(values[column + 1] - value), 3))
    return len(steps) == 1 and 0 not in steps


def _is_lone_header(path: Path, line: _Line, texts: Texts) -> bool:
    """Tell a lone header from a first line of cores that are numbered from 1, or else refuse."""
    if not _counts(line, texts):
        return False
    labels = list(line.values())
    rest = Counter(texts.values()) - Counter(labels)
    other_ids = [text for text in rest.elements() if not is_nothing(text)]
    lookalikes = [text for text in other_ids if _is_shaped_like(text, labels[0])]
    if len(lookalikes) < len(other_ids) / 2:
        return True
    numbers = set(filter(None, map(ordinal, lookalikes)))
    if not numbers:
        return bool(lookalikes)

    # Cores go on counting from the first line, or repeat it as replicates.
    all_recur = all(ordinal(label) in numbers for label in labels)
    go_on_counting = min(numbers) <= 3 * len(labels) and not all_recur
    if go_on_counting or _all_lines(texts).count(labels) > 1:
        return False
    raise InputError(Problem.HEADERS_OR_IDS, path=path, texts=", ".join(labels[:3]))


def _is_shaped_like(text: str, label: str) -> bool:
    if label.isalpha():
        return text.isalpha() and len(text) < 3
    return re.sub(r"\d+", "#", text) == re.sub(r"\d+", "#", label)


def _all_lines(texts: Texts) -> list[list[str]]:
    """Return the texts of every row and of every column."""
    lines = []
    for view in (texts, _transposed(texts)):
        for row in {row for row, _ in view}:
            lines.append(list(_line(view, row).values()))
    return lines
