"""A map that is a long table: a row for each core, with its position or its image."""

import re
from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.records import Record
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import ArrayMap, Core, MapCell, spot_key
from arrayscore.tissue.grid.headers import ordinal
from arrayscore.tissue.grid.ids import tidy
from arrayscore.tissue.grid.messages import Notice, Problem
from arrayscore.tissue.grid.sheet import MONTHS
from arrayscore.tissue.grid.tissues import control_word, tissue_described

_ROW_AND_COLUMN = re.compile(
    r"r(\d+)\W*c(\d+)"  # R2C3
    r"|([a-z]{1,2})\W*(\d+)"  # B3
    r"|(\d+)[-_,./ ]+(\d+)"  # 2-3
    r"|(\d+)\W*([a-z]{1,2})"  # 2C
)
_WITH_DECIMALS = re.compile(r"\d+[.,]0+|\d([.,]\d+)?[eE]\+\d\d?")


def map_from_table(path: Path, records: Sequence[Record]) -> ArrayMap:
    """Return the map that one block's cores give, taking every one for a patient's."""
    has_dates = _positions_are_dates(path, records)
    has_cells = any(cell_in(record) for record in records)
    cells: dict[MapCell, Core] = {}
    named: dict[str, Core] = {}
    for record in records:
        text = id_in(record)
        core = _core(record, text)
        cell = cell_in(record)
        name = name_in(record)
        if has_dates and not record["image"]:
            name = ""  # day and month may be either way round, which only a slide's gaps settle
        if has_cells and not cell and not record["image"] and not record["position"]:
            name = ""  # its row or its column is missing, so it is no file's name either
        if not cell and not name:
            raise record.error(Problem.NO_POSITION, id=text)

        # The images of several blocks may share a position.
        cell_is_taken = cell and cells.setdefault(cell, core) != core and not record["image"]
        name_is_taken = name and named.setdefault(name, core) != core
        if cell_is_taken or name_is_taken:
            raise record.error(Problem.LISTED_TWICE, place=record["image"] or _position(record))

    if len(cells) < len(named):  # its positions do not tell its cores apart
        cells = {}
    return ArrayMap(name=path.stem, cells=cells, named=named, notes=_notes(records))


def id_in(record: Record) -> str:
    """Return a row's patient, or else its core id."""
    return tidy(record["patient"] or record["core"])


def cell_in(record: Record) -> MapCell | None:
    """Return the place in the map that a row gives, if any."""
    position = _position(record)
    return _month_and_day(position) or _row_and_column(position)


def name_in(record: Record) -> str:
    """Return the `spot_key` of the spot file that a row would stand for."""
    return spot_key(record["image"] or _position(record))


def _position(record: Record) -> str:
    if not record["position"] and record["row"]:
        return f"{_line(record['row'])}-{_line(record['column'])}"
    return record["position"]


def _line(text: str) -> str:
    """Return a row or column as a person writes it, where a program wrote 2 as 2.0 or 2e+00."""
    if not _WITH_DECIMALS.fullmatch(text):
        return text
    return f"{float(text.replace(',', '.')):g}"


def _core(record: Record, text: str) -> Core:
    """``text`` is the record's patient, or else its core id."""
    core_id = tidy(record["core"]) or text
    label = f"{core_id} {tissue_described(record['tissue'])}".strip()
    patient_is_blank = "patient" in record.cells and not record["patient"]
    if patient_is_blank and not control_word(text):
        return Core(label, None, "patient")
    return Core(label, text, "patient")


def _notes(records: Sequence[Record]) -> list[Message]:
    descriptions = {record["tissue"] for record in records if record["tissue"]}
    unknown = sorted(text for text in descriptions if not tissue_described(text))
    if not unknown:
        return []
    return [Message(Notice.TAKEN_FOR_TUMOUR, tissues=listing(unknown))]


def _positions_are_dates(path: Path, records: Sequence[Record]) -> bool:
    """Say whether a spreadsheet made dates of the positions. Refuse if they cannot be undone."""
    dates = [_month_and_day(record["position"]) for record in records if record["position"]]
    if not any(dates):
        return False
    if not all(dates) or len(set(dates)) < len(dates):
        raise InputError(Problem.POSITIONS_BECAME_DATES, path=path)
    return True


def _row_and_column(position: str) -> MapCell | None:
    match = _ROW_AND_COLUMN.fullmatch(position.casefold())
    if not match:
        return None
    row, column = (ordinal(part) for part in match.groups() if part)
    if row is None or column is None:
        return None
    return row, column


def _month_and_day(position: str) -> MapCell | None:
    """Return the two numbers of a position that a spreadsheet made a date of."""
    for pattern in (r"\d{4}-(\d\d)-(\d\d)", r"(\d\d?)[/.](\d\d?)[/.]\d{4}"):
        match = re.fullmatch(pattern, position)
        if match:
            return int(match[1]), int(match[2])
    words = sorted(plain(position).split("_"))
    if len(words) == 2 and words[0].isdecimal() and words[1] in MONTHS:
        return MONTHS.index(words[1]) + 1, int(words[0])
    return None
