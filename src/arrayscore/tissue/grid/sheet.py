"""A grid of ids in a spreadsheet, freed of its titles, notes and headers."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.rows import Row, listing, plain
from arrayscore.tissue.grid.addresses import Range, address
from arrayscore.tissue.grid.headers import Texts, without_headers
from arrayscore.tissue.grid.ids import has_digit, is_nothing, tidy
from arrayscore.tissue.grid.messages import Problem
from arrayscore.tissue.grid.tissues import control_word

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_DITTO = {'"', "''", "”", "“", "〃", "ditto", "same", "idem", "do."}
_BLOCK = re.compile(r"(?i)(block\W*\w{1,6}|(tma|array|recipient)( ?block)?\W*(\d{1,3}|\b[a-z]))\W*")
_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
_MONTH = f"({'|'.join(MONTHS)})"
_DATE = re.compile(
    rf"(?i)(19|20)\d\d-(0\d|1[0-2])-[0-3]\d|\d\d?[./]\d\d?[./]\d{{4}}"
    rf"|\d\d?[-. ]+{_MONTH}|{_MONTH}[-. ]\d\d"
)
_TITLE = re.compile(
    r"(tma|map|block|slide|sector|quadrant|layout|array|date|notes?|legend|key)\b\D*\d{0,3}\W*",
    re.IGNORECASE,
)


def grid_texts(path: Path, rows: Sequence[Row], within: Range | None = None) -> Texts:
    """Return the texts of the grid itself, those that mark an empty place included.

    All that lies ``within`` a given range is taken for the grid.
    """
    texts = _texts(rows, within)
    _require_unspoilt(path, texts)
    if not within:
        _require_one_block(path, texts)
        texts = _without_notes(texts)
        texts = _without_legend(texts)
        texts = _without_short_titles(texts)
        if texts:
            texts = without_headers(path, texts)
    return _with_dittos_filled(path, texts)


def require_no_errors(path: Path, addresses: Sequence[str]) -> None:
    """Refuse a map in which these cells' formulas have failed."""
    if addresses:
        raise InputError(Problem.FAILED_FORMULAS, path=path, addresses=listing(addresses))


def _texts(rows: Sequence[Row], within: Range | None) -> Texts:
    texts = {}
    for row, row_texts in enumerate(rows):
        for column, text in enumerate(map(tidy, row_texts)):
            if text and (not within or (row, column) in within):
                texts[row, column] = text
    return texts


def _without(texts: Texts, cells: set[tuple[int, int]]) -> Texts:
    return {cell: text for cell, text in texts.items() if cell not in cells}


def _require_unspoilt(path: Path, texts: Texts) -> None:
    """Refuse ids that a spreadsheet has spoilt. A date that stands by itself is only a note."""
    widths = Counter(row for row, _ in texts)
    full_width = max(3, 0.6 * max(widths.values(), default=0))
    dates = [
        address((row, column))
        for (row, column), text in texts.items()
        if _DATE.fullmatch(text) and widths[row] >= full_width
    ]
    if dates:
        raise InputError(Problem.IDS_BECAME_DATES, path=path, addresses=listing(dates))
    require_no_errors(path, [address(cell) for cell in texts if _ERROR.fullmatch(texts[cell])])


def _require_one_block(path: Path, texts: Texts) -> None:
    titles = {plain(text): address(cell) for cell, text in texts.items() if _BLOCK.fullmatch(text)}
    if 1 < len(titles) < len(texts) / 4:
        raise InputError(Problem.SEVERAL_MAPS, path=path, addresses=listing(titles.values()))


def _without_notes(texts: Texts) -> Texts:
    """Drop prose that stands outside the grid. A lone id may be a marker core, and stays."""
    prose = {cell for cell, text in texts.items() if _is_prose(text)}
    if len(prose) > len(texts) / 2:
        return texts
    ids_in_row = Counter(row for row, _ in texts.keys() - prose)
    ids_in_column = Counter(column for _, column in texts.keys() - prose)
    notes = set()
    for row, column in prose:
        if ids_in_row[row] >= 2 and ids_in_column[column] >= 2:
            continue
        notes.add((row, column))
        if ids_in_row[row] < max(ids_in_row.values()) / 2:
            notes.add((row, column + 1))  # "Block:" takes the value beside it along
    return _without(texts, notes)


def _is_prose(text: str) -> bool:
    if len(text.split()) > 2 or text.endswith(":") or " = " in text or text[0] in "#`":
        return True
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}", text)
    is_title = _TITLE.fullmatch(text) or re.search(r"(?i)\b(map|layout)\b", text)
    return bool(is_date or is_title)


def _without_legend(texts: Texts) -> Texts:
    """Drop words that blank columns part from the ids, unless they are all controls."""
    numbered_columns = [column for (_, column), text in texts.items() if has_digit(text)]
    if len(numbered_columns) < len(texts) / 2:
        return texts
    columns = sorted({column for _, column in texts})
    run_of = {column: column - rank for rank, column in enumerate(columns)}  # equal for neighbours
    runs_with_ids = {run_of[column] for column in numbered_columns}
    apart = {(row, column) for row, column in texts if run_of[column] not in runs_with_ids}
    words = {texts[cell] for cell in apart if not _is_control_or_nothing(texts[cell])}
    if len(words) < 2:
        return texts
    return _without(texts, apart)


def _without_short_titles(texts: Texts) -> Texts:
    """Drop a short title or signature: above or below the grid, and shaped like no id in it."""
    widths = Counter(row for row, _ in texts)
    narrow = max(1, max(widths.values(), default=0) / 3)
    body_rows = [row for row, width in widths.items() if width > narrow]
    shapes = {cell: re.sub(r"\d+", "#", text.casefold()) for cell, text in texts.items()}
    if not body_rows or max(Counter(shapes.values()).values()) < max(3, len(texts) / 4):
        return texts
    body = range(min(body_rows), max(body_rows) + 1)
    body_shapes = {shape for (row, _), shape in shapes.items() if row in body}
    return {
        cell: text
        for cell, text in texts.items()
        if shapes[cell] in body_shapes or _is_control_or_nothing(text)
    }


def _is_control_or_nothing(text: str) -> bool:
    return control_word(text) is not None or is_nothing(text)


def _with_dittos_filled(path: Path, texts: Texts) -> Texts:
    """Fill ditto marks from the left or from above, whichever all of them allow."""
    dittos = sorted(cell for cell, text in texts.items() if text.casefold() in _DITTO)
    readings = []
    for up, left in ((0, 1), (1, 0)):
        filled = dict(texts)
        for row, column in dittos:
            filled[row, column] = filled.get((row - up, column - left), "")
        is_possible = not any(is_nothing(filled[cell]) for cell in dittos)
        if is_possible and filled not in readings:
            readings.append(filled)
    if len(readings) != 1:
        raise InputError(Problem.UNCLEAR_DITTOS, path=path, addresses=listing(map(address, dittos)))
    return readings[0]
