"""Users' tables as rows of text: CSV and its kin, gzipped or not, and workbooks."""

import csv
import datetime
import gzip
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import bs4
import python_calamine

from arrayscore.errors import InputError
from arrayscore.files.guarding import unguarded
from arrayscore.files.messages import Problem
from arrayscore.files.workbooks import Merge, ods_merges

MAX_BYTES = 2 * 1024**3  # unpacked
MAX_MERGED = 10_000  # rows
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
Row = list[str]


def is_workbook(path: Path) -> bool:
    """Say whether a file's name is that of a spreadsheet program's own format."""
    return path.suffix.lower() in WORKBOOKS


def read_lines(path: Path, limit: int = MAX_BYTES) -> list[str]:
    """Return the lines of a text file, which may be gzipped."""
    require_file(path, limit)
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = _unpacked(path, limit)
    text = bs4.UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(Problem.NOT_TEXT, path=path)
    if not text or text.isspace():
        raise InputError(Problem.EMPTY, path=path)
    return re.split("\r\n|\r|\n", text) if "\r" in text else text.split("\n")


def require_file(path: Path, limit: int = MAX_BYTES) -> None:
    """Refuse a path that is no file, or is past the limit."""
    if path.is_dir():
        raise InputError(Problem.IS_A_FOLDER, path=path)
    if not path.is_file():
        raise InputError(Problem.NO_SUCH_FILE, path=path)
    if path.stat().st_size > limit:
        raise _too_large(path, limit)


def split_lines(path: Path, lines: list[str], separator: str | None = None) -> Iterator[Row]:
    """Split lines into trimmed cells, working out the separator unless it is given."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE):
        separator, lines = declared[1], lines[1:]
    separator = separator or _separator(lines)
    source = (f"{line.strip() if separator == ' ' else line}\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield [unguarded(cell.strip()) for cell in row]
    except csv.Error as error:
        raise InputError(
            Problem.NOT_SPLIT, path=path, line=reader.line_num, cause=str(error)
        ) from None


def read_sheets(path: Path, limit: int = MAX_BYTES) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield each visible sheet's name and rows, from cell A1. A text file is one unnamed sheet."""
    if not is_workbook(path):
        yield "", split_lines(path, read_lines(path, limit))
        return
    require_file(path, limit)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > limit:
                    raise _too_large(path, limit)
        with python_calamine.CalamineWorkbook.from_path(path) as book:
            for about in book.sheets_metadata:
                visible = about.visible == python_calamine.SheetVisibleEnum.Visible
                if visible and about.typ == python_calamine.SheetTypeEnum.WorkSheet:
                    cells = _unmerged(*_cells_and_merges(path, book, about.name))
                    yield about.name, ([_text(cell) for cell in row] for row in cells)
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(Problem.NOT_A_WORKBOOK, path=path, cause=str(error)) from None


def plain(name: str) -> str:
    """Reduce a heading to lower-case words, so that "Patient ID" and "patient_id" are equal."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", name).casefold()).strip("_")


def is_missing(cell: str) -> bool:
    """Say whether a cell is one of the ways to write that there is no value."""
    return cell.casefold() in _MISSING


def names_in(text: str) -> tuple[str, ...]:
    """Split an option's value at its commas."""
    return tuple(filter(None, (name.strip() for name in text.split(","))))


def listing(names: Iterable[Any], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    names = [" ".join(str(name).splitlines())[:60] for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "null", "?", ".", "--", "---", "\\n"}
    | {"#n/a", "#nv", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!"}
)


def _separator(lines: list[str]) -> str:
    """Choose the mark that gives most lines one width. Commas may be decimal, so they come last."""
    head = list(islice((line for line in lines if line.strip() and line[0] != "#"), 100))
    bare = [re.sub(r'"[^"]*"', "x", line) for line in head]
    agreeing = {}
    for mark in "\t;,|":
        widths = Counter(line.count(mark) for line in bare if mark in line)
        agreeing[mark] = max(widths.values(), default=0)
    if max(agreeing.values()) <= len(bare) / 4:
        spaced = Counter(len(line.split()) for line in bare).most_common(1)
        if spaced and spaced[0][0] > 1 and spaced[0][1] >= max(2, 0.8 * len(bare)):
            return " "
    enough = max(1, 0.6 * max(agreeing.values()))
    return next((mark for mark, count in agreeing.items() if count >= enough), ",")


def _cells_and_merges(path: Path, book: Any, name: str) -> tuple[list[list[Any]], list[Merge]]:
    is_ods = path.suffix.lower() == ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    merges = ods_merges(path, name) if is_ods else sheet.merged_cell_ranges or []
    return sheet.to_python(skip_empty_area=False), merges


def _unmerged(cells: list[list[Any]], merges: list[Merge]) -> list[list[Any]]:
    """Repeat a merged cell's value over its range, unless it is as wide as a title."""
    for (top, left), (bottom, right) in merges:
        if top < len(cells) and left < len(cells[top]):
            value = cells[top][left]
            is_title = right - left > (0 if " " in str(value) else 3)
            if not is_title and value != "" and bottom - top < MAX_MERGED:
                cells += [[] for _ in range(bottom + 1 - len(cells))]
                for row in cells[top : bottom + 1]:
                    row += [""] * (left - len(row))
                    row[left : right + 1] = [value] * (right + 1 - left)
    return cells


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return unguarded(str(cell).strip())


def _unpacked(path: Path, limit: int) -> bytes:
    parts, size = [], 0
    try:
        with gzip.open(path) as file:
            while part := file.read(1 << 24):
                parts.append(part)
                if (size := size + len(part)) > limit:
                    raise _too_large(path, limit)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(Problem.CUT_SHORT, path=path) from None
    return b"".join(parts)


def _too_large(path: Path, limit: int) -> InputError:
    return InputError(Problem.TOO_LARGE, path=path, megabytes=limit // 1024**2)
