"""A grid as grid.csv and as QuPath's .qptma, both ways."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text, unguarded
from arrayscore.files.records import MAX_TABLE_BYTES, Record, find_records, read_records
from arrayscore.files.rows import Row, read_lines
from arrayscore.files.tables import write_csv
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.grid.discs import measure_fills
from arrayscore.tissue.grid.evidence import fine_evidence, rough_evidence
from arrayscore.tissue.grid.layout import BARE, Position, position_name, usual_diameter
from arrayscore.tissue.grid.maps import MAX_SIDE
from arrayscore.tissue.grid.messages import Problem
from arrayscore.tissue.images.slide import Box, Image

_PLACE_COLUMNS = ("row", "column", "x", "y", "diameter")
COLUMNS = ("spot", *_PLACE_COLUMNS, "present", "patient", "core", "role", "doubt")
MAX_COORDINATE = 1e6  # pixels
MIN_SIZE = 4  # pixels
_QPTMA_HEADINGS = ("Core name", "X", "Y", "Width", "Height", "Present", "Case ID")
_YES = ("", "true", "yes", "y", "1", "wahr", "vrai")
_NO = ("false", "no", "n", "0", "falsch", "faux")

Grid = tuple[list[Position], dict[str, str]]  # with the patients that the file names, by spot
_Entry = tuple[Position, Record]  # with the row that it was read from


def write_grid(path: Path, positions: Sequence[Position], cores: Mapping[str, Core]) -> None:
    """Write grid.csv. ``cores`` are by the names of positions."""
    rows = []
    for position in positions:
        row = vars(position) | {"spot": position.name}
        if position.name in cores:
            row |= cores[position.name]._asdict()
        rows.append(row)
    write_csv(path, COLUMNS, rows)


def write_qptma(
    path: Path, image: str, bounds: Box, positions: Sequence[Position], cases: Mapping[str, str]
) -> None:
    """Write a full grid in QuPath's coordinates. It has no place for spots off the grid.

    ``image`` is the slide's file name, and ``cases`` are the ids to show, by position.
    """
    full_grid = _full_grid(positions)
    last = full_grid[-1]
    lines = [image, image, "", f"TMA grid width: {last.column}", f"TMA grid height: {last.row}"]
    lines.append("\t".join(_QPTMA_HEADINGS))
    for position in full_grid:
        size = position.diameter
        left = position.x - size / 2 - bounds[0]
        top = position.y - size / 2 - bounds[1]
        numbers = [f"{value:.1f}" for value in (left, top, size, size)]
        case = as_text(" ".join(cases.get(position.name, "").split()), dates=False)
        lines.append("\t".join([position.name, *numbers, str(position.present).lower(), case]))
    write_atomically(path, "\n".join(lines) + "\n")


def read_grid(path: Path, bounds: Box) -> Grid:
    """Read a corrected grid.csv, or a .qptma, for a slide with these bounds."""
    entries = _read_qptma(path, bounds) if path.suffix.lower() == ".qptma" else _read_table(path)
    positions = [position for position, _ in entries]
    name_counts = Counter(position.name for position in positions)
    for position, record in entries:
        if position.present and not _is_inside(position, bounds):
            raise record.error(Problem.OUTSIDE_THE_SLIDE, spot=position.name)
        if name_counts[position.name] > 1:
            raise record.error(Problem.PLACE_TWICE, spot=position.name)
    _require_spots_apart(entries)
    if not any(position.present and position.row for position in positions):
        raise InputError(Problem.NO_SPOT_ON_THE_GRID, path=path)
    patients = {position.name: record["patient"] for position, record in entries}
    return positions, {name: patient for name, patient in patients.items() if patient}


def checked_grid(path: Path, overview: Image, bounds: Box) -> Grid:
    """Read a grid and measure its places' tissue, refusing one that is another section's."""
    positions, patients = read_grid(path, bounds)
    positions = with_fills(positions, overview, bounds)
    fills = np.array([position.fill for position in positions])
    present = np.array([position.present for position in positions])
    bare = int((present & (fills <= BARE)).sum())
    missed = int((~present & (fills > 0.6)).sum())
    has_other_losses = min(bare, missed) > 1 and bare + missed > 0.1 * len(positions)
    if bare > present.sum() / 2 or has_other_losses:
        raise InputError(Problem.ANOTHER_SLIDES_GRID, path=path, bare=bare, missed=missed)
    return positions, patients


def with_fills(positions: Sequence[Position], overview: Image, bounds: Box) -> list[Position]:
    """Measure how much tissue each position has. ``overview`` shows all within ``bounds``."""
    step = bounds[2] / overview.shape[1]
    diameter = max(usual_diameter(positions) / step, 5)
    centres = (np.array([(position.x, position.y) for position in positions]) - bounds[:2]) / step
    painted, _ = rough_evidence(overview)
    fills = measure_fills(fine_evidence(painted, diameter), centres, diameter)
    return [
        replace(position, fill=round(float(fill), 2))
        for position, fill in zip(positions, fills, strict=True)
    ]


def _full_grid(positions: Sequence[Position]) -> list[Position]:
    """Return every place, row by row. Those that the grid lacks are absent, and set in line."""
    places = {(spot.row, spot.column): spot for spot in positions if spot.row and spot.column}
    design = np.array([(row, column, 1) for row, column in places], float)
    centres = np.array([(place.x, place.y) for place in places.values()])
    grid_to_slide = np.linalg.lstsq(design, centres)[0]
    row_count, column_count = np.max(list(places), axis=0).tolist()
    diameter = positions[0].diameter
    full_grid = []
    for row, column in product(range(1, row_count + 1), range(1, column_count + 1)):
        x, y = np.array([row, column, 1]) @ grid_to_slide
        absent = Position(position_name(row, column), row, column, x, y, diameter, present=False)
        full_grid.append(places.get((row, column), absent))
    return full_grid


def _is_inside(position: Position, bounds: Box) -> bool:
    left, top, width, height = bounds
    return 0 <= position.x - left <= width and 0 <= position.y - top <= height


def _require_spots_apart(entries: Sequence[_Entry]) -> None:
    spots = [(position, record) for position, record in entries if position.present]
    if len(spots) < 2:
        return
    centres = [(position.x, position.y) for position, _ in spots]
    distances, _ = KDTree(centres).query(centres, 2)  # to itself, and to its nearest neighbour
    for (position, record), distance in zip(spots, distances[:, 1], strict=True):
        if distance < 0.3 * position.diameter:
            raise record.error(Problem.ON_ANOTHER_SPOT, spot=position.name)


def _read_table(path: Path) -> list[_Entry]:
    columns: dict[str, tuple[str, ...]] = dict.fromkeys(COLUMNS, ())
    columns["column"] = ("col",)
    entries = []
    for number, record in enumerate(read_records(path, columns, _PLACE_COLUMNS), 1):
        row = record.whole("row", 1, MAX_SIDE)
        column = record.whole("column", 1, MAX_SIDE)
        if row and column:
            name = position_name(row, column)  # so that correcting a row is enough
        elif row or column:
            raise record.error(Problem.ROW_OR_COLUMN_ONLY)
        elif record["spot"].startswith("extra-"):
            name = record["spot"]
        else:
            name = f"extra-row-{number}"
        position = Position(
            name=name,
            row=row,
            column=column,
            x=_pixels(record, "x"),
            y=_pixels(record, "y"),
            diameter=_pixels(record, "diameter", least=MIN_SIZE),
            present=_is_present(record),
            doubt=record["doubt"],
        )
        entries.append((position, record))
    return entries


def _read_qptma(path: Path, bounds: Box) -> list[_Entry]:
    rows = [_qptma_row(line) for line in read_lines(path, MAX_TABLE_BYTES)]
    required = ("x", "y", "width", "height", "present")
    columns: dict[str, tuple[str, ...]] = dict.fromkeys(required, ())
    columns["patient"] = ("case_id", "unique_id")
    records = find_records(path, rows, columns, required)
    sizes = [row[0].partition(":")[2].strip() for row in rows[:10] if row[0].startswith("TMA grid")]
    has_sizes = len(sizes) == 2 and all(size.isdecimal() and len(size) < 4 for size in sizes)
    if not records or not has_sizes:
        raise InputError(Problem.NOT_QPTMA, path=path)
    column_count, row_count = map(int, sizes)
    if len(records) != column_count * row_count:
        raise InputError(
            Problem.QPTMA_CUT_SHORT,
            path=path,
            count=len(records),
            width=column_count,
            height=row_count,
        )

    entries = []
    places = product(range(1, row_count + 1), range(1, column_count + 1))
    for (row, column), record in zip(places, records, strict=True):
        left = _pixels(record, "x")
        top = _pixels(record, "y")
        width = _pixels(record, "width", least=MIN_SIZE)
        height = _pixels(record, "height", least=MIN_SIZE)
        position = Position(
            name=position_name(row, column),
            row=row,
            column=column,
            x=left + width / 2 + bounds[0],
            y=top + height / 2 + bounds[1],
            diameter=max(width, height),
            present=_is_present(record),
        )
        entries.append((position, record))
    return entries


def _qptma_row(line: str) -> Row:
    return [unguarded(text.strip()) for text in line.split("\t")]


def _pixels(record: Record, column: str, least: float = -MAX_COORDINATE) -> float:
    value = record.number(column, least, MAX_COORDINATE)
    if value is None:
        raise record.error(Problem.NO_PIXELS, column=column)
    return value


def _is_present(record: Record) -> bool:
    text = record["present"].casefold()
    if text not in _YES and text not in _NO:
        raise record.error(Problem.NOT_TRUE_OR_FALSE, text=record["present"])
    return text in _YES
