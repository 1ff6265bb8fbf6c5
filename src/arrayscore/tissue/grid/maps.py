"""Reading a block's map, and its table from core id to patient."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.records import MAX_TABLE_BYTES, Record, find_records, read_records
from arrayscore.files.rows import Row, listing, plain, read_sheets
from arrayscore.files.workbooks import failed_formulas
from arrayscore.tissue.grid.addresses import Range, address, cell_at, read_range
from arrayscore.tissue.grid.cores import ArrayMap, Core, loose_id
from arrayscore.tissue.grid.headers import Texts
from arrayscore.tissue.grid.ids import is_nothing, tidy
from arrayscore.tissue.grid.long_tables import id_in, map_from_table
from arrayscore.tissue.grid.messages import Notice, Problem
from arrayscore.tissue.grid.roles import with_roles
from arrayscore.tissue.grid.sheet import grid_texts, require_no_errors

MAX_SIDE = 200  # rows or columns

# The other names of each column: of a patient's id, of a long table, and of a table of patients.
PATIENT = (
    "patient_id",
    "patientid",
    "patient_no",
    "patient_number",
    "case",
    "case_id",
    "subject",
    "subject_id",
    "donor",
    "donor_id",
    "accession",
    "accession_id",
    "unique_id",
    "study_id",
)
_CORE = ("core_id", "coreid", "core_no", "core_number")
_LONG_COLUMNS = {
    "position": ("pos", "spot", "core_name", "location", "coordinate", "well", "core_position"),
    "image": ("file", "filename", "file_name", "image_name", "path"),
    "row": (),
    "column": ("col",),
    "core": (*_CORE, "id", "sample", "sample_id"),
    "patient": PATIENT,
    "block": ("tma", "tma_block", "block_id"),
    "tissue": ("tissue_type", "type", "core_type"),
}
_LINK_COLUMNS = {"core": (*_CORE, "id"), "patient": PATIENT, "block": _LONG_COLUMNS["block"]}
_POSITION = re.compile(r"[A-Za-z]-?\d\d?|\d\d?-\d\d?")


@dataclass(frozen=True)
class MapFile:
    """Where a map comes from. The fields are the arguments of `read_map`."""

    path: Path
    sheet: str | None = None
    patients: Path | None = None
    controls: tuple[str, ...] = ()
    range: str | None = None
    ids: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()

    def exists(self) -> bool:
        """Say whether it can still be read."""
        return self.path.exists() and (not self.patients or self.patients.exists())

    def read(self, block: str | None) -> ArrayMap:
        """Read one block's map."""
        return read_from_sheets(self, filled_sheets(self.path), block).array_map

    def with_roles(
        self, *, controls: Sequence[str] = (), ids: Sequence[str] = (), gaps: Sequence[str] = ()
    ) -> "MapFile":
        """Return it with each list that is given in place of the old. A text has only one role."""
        given = {*controls, *ids, *gaps}

        def latest(new: Sequence[str], old: Sequence[str]) -> tuple[str, ...]:
            return tuple(new or (text for text in old if text not in given))

        return replace(
            self,
            controls=latest(controls, self.controls),
            ids=latest(ids, self.ids),
            gaps=latest(gaps, self.gaps),
        )


@dataclass(frozen=True, kw_only=True)
class MapReading:
    """A map, and what it was read from: a grid's ``texts``, or a long table's ``records``."""

    array_map: ArrayMap
    sheet: str
    texts: Texts
    records: list[Record]


def read_map(
    path: Path,
    *,
    sheet: str | None = None,
    patients: Path | None = None,
    block: str | None = None,
    controls: Sequence[str] = (),
    range: str | None = None,
    ids: Sequence[str] = (),
    gaps: Sequence[str] = (),
) -> ArrayMap:
    """Read a grid of ids or a long table.

    Parameters
    ----------
    path
        A workbook or a text table.
    sheet
        The map's sheet, if `choose_sheet` cannot tell.
    patients
        A table from core id to patient. Without one, such a sheet of the workbook serves.
    block
        Chooses among sheets, and among the rows of a table that lists several blocks.
    controls
        Names of controls, besides the usual tissues and cell lines.
    range
        The part of the sheet that is the map, such as ``"B2:M9"``.
    ids
        Texts that are patients, however they look.
    gaps
        Texts that mark a place without a core, besides "x", "empty" and the like.
    """
    file = MapFile(
        path=path,
        sheet=sheet,
        patients=patients,
        controls=tuple(controls),
        range=range,
        ids=tuple(ids),
        gaps=tuple(gaps),
    )
    return file.read(block)


def filled_sheets(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each sheet that is not empty, by its name."""
    sheets = {name: list(rows) for name, rows in read_sheets(path, MAX_TABLE_BYTES)}
    return {name: rows for name, rows in sheets.items() if any(map(any, rows))}


def read_from_sheets(
    file: MapFile, sheets: Mapping[str, list[Row]], block: str | None
) -> MapReading:
    """Read one block's map, given its file's `filled_sheets`."""
    link_sheets = _link_sheets(file.path, sheets)
    name = _chosen_sheet(file, sheets, link_sheets, block)
    reading = _read_sheet(file, name, sheets[name], block)

    if file.patients:
        link_records = read_records(file.patients, _LINK_COLUMNS, ("core", "patient"))
    else:
        link_records = next(iter(link_sheets.values()), [])
    return replace(reading, array_map=_with_patients(reading.array_map, file, link_records, block))


def _with_patients(
    array_map: ArrayMap, file: MapFile, link_records: list[Record], block: str | None
) -> ArrayMap:
    sure_ids = [tidy(text) for text in file.ids]
    if not link_records:
        return with_roles(array_map, None, file.controls, sure_ids)

    links = _links(_of_block(link_records, block))
    array_map = with_roles(array_map, links, file.controls, sure_ids)
    if links and not any(core.patient for core in array_map.cores):
        raise InputError(Problem.NO_CORE_IS_LINKED, path=file.path)
    first = link_records[0]
    return replace(
        array_map, table=first.path.name, restarts=array_map.restarts and not first["block"]
    )


def choose_sheet(path: Path, names: Sequence[str], sheet: str | None, block: str | None) -> str:
    """Return the sheet asked for; else the only one, the block's, or the one called a map."""
    if not names:
        raise InputError(Problem.NO_MAP, path=path)
    if sheet and sheet in names:
        return sheet
    if sheet:
        asked = [name for name in names if plain(name) == plain(sheet)]
        if len(asked) != 1:
            raise InputError(Problem.NO_SUCH_SHEET, path=path, sheet=sheet, sheets=listing(names))
        return asked[0]
    of_block = [name for name in names if block and plain(name) == plain(block)]
    called_map = [name for name in names if "map" in plain(name).split("_")]
    for candidates in (names, of_block, called_map):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(Problem.SEVERAL_SHEETS, path=path, sheets=listing(names))


def sheet_to_show(file: MapFile, sheets: Mapping[str, list[Row]], block: str | None) -> str:
    """Return the sheet that a refusal is about, or else the first."""
    if file.sheet is not None and file.sheet in sheets:
        return file.sheet
    try:
        return _chosen_sheet(file, sheets, _link_sheets(file.path, sheets), block)
    except InputError:
        return next(iter(sheets))


def _chosen_sheet(
    file: MapFile, sheets: Collection[str], link_sheets: Collection[str], block: str | None
) -> str:
    offered = [name for name in sheets if name not in link_sheets]
    return choose_sheet(file.path, offered, file.sheet, block)


def _link_sheets(path: Path, sheets: Mapping[str, list[Row]]) -> dict[str, list[Record]]:
    """Return the sheets that give each core's patient, but no place."""
    link_sheets = {}
    for name, rows in sheets.items():
        if _long_records(path, rows):
            continue
        records = find_records(path, rows, _LINK_COLUMNS, ("core", "patient"))
        if records:
            link_sheets[name] = records
    return link_sheets


def _read_sheet(file: MapFile, name: str, rows: list[Row], block: str | None) -> MapReading:
    """Read either form of map, taking every core for a patient's."""
    path = file.path
    within = read_range(file.range) if file.range else None
    records = _long_records(path, _blank_outside(rows, within) if within else rows)
    if records == []:
        raise InputError(Problem.NO_IDS, path=path)
    texts: Texts = {}
    if records:
        records = _of_block(records, block)
        gaps = _gaps(file, {id_in(record) for record in records})
        array_map = map_from_table(path, [row for row in records if id_in(row) not in gaps])
    else:
        texts = _grid_texts(path, name, rows, within)
        array_map = _map_from_grid(file, texts)
    if not array_map.cores:
        raise InputError(Problem.NO_IDS, path=path)
    row_count = len({row for row, _ in array_map.cells})
    column_count = len({column for _, column in array_map.cells})
    if max(row_count, column_count) > MAX_SIDE:
        raise InputError(Problem.MAP_TOO_LARGE, path=path, limit=MAX_SIDE)
    return MapReading(array_map=array_map, sheet=name, texts=texts, records=records or [])


def _blank_outside(rows: list[Row], within: Range) -> list[Row]:
    kept = []
    for row, texts in enumerate(rows):
        kept.append([text if (row, column) in within else "" for column, text in enumerate(texts)])
    return kept


def _grid_texts(path: Path, sheet: str, rows: list[Row], within: Range | None) -> Texts:
    failed = failed_formulas(path, sheet)
    require_no_errors(path, [name for name in failed if not within or cell_at(name) in within])
    texts = grid_texts(path, rows, within)
    if not texts:
        raise InputError(Problem.NO_IDS, path=path)
    return texts


def _map_from_grid(file: MapFile, texts: Texts) -> ArrayMap:
    filled_rows, filled_columns = zip(*texts, strict=True)
    first = address((min(filled_rows), min(filled_columns)))
    last = address((max(filled_rows), max(filled_columns)))

    gaps = _gaps(file, texts.values())
    counts = Counter(text for text in texts.values() if text not in gaps)
    if _zero_marks_gaps(counts) and "0" not in (*file.ids, *file.controls):
        gaps.add("0")
    ids = {cell: text for cell, text in texts.items() if text not in gaps}
    return ArrayMap(
        name=file.path.stem,
        cells={cell: Core(text, text, "patient") for cell, text in ids.items()},
        named={},
        notes=[Message(Notice.GRID_READ_FROM, first=first, last=last)],
    )


def _gaps(file: MapFile, texts: Collection[str]) -> set[str]:
    """Return the texts that mark a place without a core, as usual or as a person has said."""
    cores = {tidy(text) for text in (*file.ids, *file.controls)}
    said = {tidy(text).casefold() for text in file.gaps}
    usual = {text for text in texts if is_nothing(text) and text not in cores}
    return usual | {text for text in texts if not text or text.casefold() in said}


def _zero_marks_gaps(counts: Counter[str]) -> bool:
    other_counts = [count for text, count in counts.items() if text != "0"]
    return bool(other_counts) and counts["0"] > max(other_counts)


def _long_records(path: Path, rows: list[Row]) -> list[Record] | None:
    """Return a sheet's records, if it is a long table: a row for each place."""
    for place_columns in (("position",), ("image",), ("row", "column")):
        for id_column in ("patient", "core"):
            records = find_records(path, rows, _LONG_COLUMNS, (*place_columns, id_column))
            if records:
                return records
            if records == [] and sum(map(any, rows)) == 1:
                return []  # its headings are not the ids of a grid

    # QuPath calls the position "core". Without a header, two columns of which one has positions.
    filled = [row for row in rows if any(row)]
    body = [row for row in filled if len(row) > 1 and _POSITION.fullmatch(row[0])]
    if len(body) < max(4, len(filled) - 2):
        return None
    columns = {"position": ("core",), "patient": PATIENT}
    has_core_header = any(plain(row[0]) == "core" for row in filled[:3])
    has_several_rows = len({row[0][0] for row in body}) > 1
    if has_core_header and has_several_rows:
        return find_records(path, rows, columns, list(columns))
    has_two_columns = not any(any(row[2:]) for row in filled)
    if has_two_columns and len(body) == len(filled):
        return find_records(path, [["core", "patient"], *rows], columns, list(columns))
    return None


def _of_block(records: list[Record], block: str | None) -> list[Record]:
    """Return one block's records, from a table that may list several."""
    blocks = list(dict.fromkeys(record["block"] for record in records if record["block"]))
    without_block = [record for record in records if not record["block"]]
    if len(blocks) > 1 and without_block:
        raise without_block[0].error(Problem.ROW_WITHOUT_BLOCK)
    if block:
        wanted = loose_id(plain(block))
        block_records = [record for record in records if loose_id(plain(record["block"])) == wanted]
        if block_records:
            return block_records
    if not blocks or (len(blocks) == 1 and not block) or "image" in records[0].cells:
        return records
    path = records[0].path
    if block:
        raise InputError(Problem.NO_SUCH_BLOCK, path=path, block=block, blocks=listing(blocks))
    raise InputError(Problem.SEVERAL_BLOCKS, path=path, blocks=listing(blocks))


def _links(records: list[Record]) -> dict[str, str]:
    """Return each core's patient, by the core's `loose_id`."""
    links: dict[str, str] = {}
    for record in records:
        core_id = loose_id(tidy(record["core"]))
        patient = tidy(record["patient"])
        if not patient:
            continue
        if links.get(core_id, patient) != patient:
            raise record.error(Problem.TWO_PATIENTS, core=record["core"])
        links[core_id] = patient
    return links
