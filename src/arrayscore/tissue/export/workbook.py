"""The Excel workbook: markers side by side, every spot, and each slide in its map's shape."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xlsxwriter

from arrayscore.files.atomic import write_table
from arrayscore.tissue.export.side_by_side import PATIENT, marker_columns, with_columns
from arrayscore.tissue.export.tables import Row, spot_row
from arrayscore.tissue.export.wording import typed
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.study.folder import WORKBOOK
from arrayscore.tissue.study.log import Between

MAX_SHEET_NAME = 31  # Excel's limit
_RESERVED_NAMES = ("patients", "spots", "history")  # Excel keeps the last for itself
_BEFORE_SCORES = ("slide", "spot", "marker", "patient", "role", "tissue_class")
_AFTER_SCORES = (
    *("used", "excluded_because", "refer", "reason", "reviewed", "class_reader", "score_reader"),
    *("machine_percent_positive", "disagreement", "moved", "note"),
)


@dataclass(frozen=True)
class _Styles:
    heading: Any
    referred: Any

    def of(self, row: Row) -> Any:
        return self.referred if row["refer"] else None


def write_workbook(folder: Path, results: Results) -> None:
    """Write it. Users' text is stored as text, so it is never run as a formula."""
    rows = {spot_id: spot_row(result) for spot_id, result in results.spots.items()}
    by_slide = defaultdict(list)
    for result in results.spots.values():
        by_slide[result.spot.slide_id].append(result)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        styles = _Styles(
            heading=book.add_format({"bold": True}),
            referred=book.add_format({"bg_color": "#FFE0B2"}),
        )
        _write_patients(_new_sheet(book, "Patients"), results, styles)
        taken = set(_RESERVED_NAMES)
        for slide_id, slide_spots in by_slide.items():
            rows_by_cell = _laid_out(slide_spots, rows)
            if rows_by_cell:
                name = _sheet_name(results.slide_names[slide_id], slide_id, taken)
                taken.add(name.casefold())
                scores = _scores_of(slide_spots)
                _write_slide(_new_sheet(book, name), rows_by_cell, scores, styles)
        scores = _scores_of(list(results.spots.values()))
        _write_spots(_new_sheet(book, "Spots"), list(rows.values()), scores, styles)
    write_table(folder / WORKBOOK, buffer.getvalue())


def _scores_of(spots: Sequence[SpotResult]) -> list[ScoreKind]:
    """Return the scores that any of some spots has a column for."""
    markers = {id(result.marker): result.marker for result in spots}
    return with_columns(list(markers.values()))


def _sheet_name(slide: str, slide_id: int, taken: set[str]) -> str:
    name = re.sub(r"[][:*?/\\']", "_", slide)[-MAX_SHEET_NAME:]
    if name.casefold() not in taken:
        return name
    ending = f" ({slide_id})"
    return name[len(ending) - MAX_SHEET_NAME :] + ending


def _new_sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, lambda worksheet, *cell: worksheet.write_string(*cell))
    return sheet


def _write_headings(sheet: Any, headings: Sequence[str], styles: _Styles) -> None:
    sheet.write_row(0, 0, headings, styles.heading)
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, len(headings), 14)


def _write_patients(sheet: Any, results: Results, styles: _Styles) -> None:
    """Write a line for each patient, with a group of columns for each marker."""
    lines: dict[str, int] = {}
    for patient, _ in results.patients:
        lines.setdefault(patient, len(lines) + 1)
    for patient, line in lines.items():
        sheet.write(line, 0, patient)
    headings = [PATIENT]
    for group in marker_columns(results.patients, results.marker):
        for row in group.rows:
            values = [_as_cell(row[name]) for name in group.headings]
            sheet.write_row(lines[row["patient"]], len(headings), values, styles.of(row))
        headings += group.headings.values()
    _write_headings(sheet, headings, styles)


def _write_spots(
    sheet: Any, rows: Sequence[Row], scores: Sequence[ScoreKind], styles: _Styles
) -> None:
    columns = [*_BEFORE_SCORES, *(kind.name for kind in scores), *_AFTER_SCORES]
    _write_headings(sheet, [name.replace("_", " ").capitalize() for name in columns], styles)
    for line, row in enumerate(rows, 1):
        sheet.write_row(line, 0, [_as_cell(row[name]) for name in columns], styles.of(row))


def _laid_out(spots: Sequence[SpotResult], rows: dict[int, Row]) -> dict[MapCell, Row]:
    """Place a slide's spots as the map has them, or without a map as the slide does."""
    has_map = any(result.spot.map_cell for result in spots)
    rows_by_cell = {}
    # A moved spot comes last, since it displaces the one that was there.
    for result in sorted(spots, key=lambda result: result.place.moved_to is not None):
        cell = _cell_of(result, has_map=has_map)
        if not cell:
            continue
        row = dict(rows[result.spot.id])
        label = row["patient"] or row["core"] or row["spot"]
        row["label"] = f"{label} (moved)" if result.place.moved_by else label
        if row[kinds.PERCENT.name] is None and row["percent_low"] is not None:
            row[kinds.PERCENT.name] = typed(Between(*result.answer.scores.interval))
        rows_by_cell[cell] = row
    return rows_by_cell


def _cell_of(result: SpotResult, *, has_map: bool) -> MapCell | None:
    place = result.place
    if not has_map:
        return (place.row, place.column) if place.row and place.column else None
    if place.moved_by and not place.map_cell:  # it was given to a patient, and lies where it lay
        return result.spot.map_cell
    return place.map_cell


def _write_slide(
    sheet: Any, rows_by_cell: dict[MapCell, Row], scores: Sequence[ScoreKind], styles: _Styles
) -> None:
    """Write the patients in the map's shape, and below them each score in the same shape."""
    top = min(row for row, _ in rows_by_cell)
    left = min(column for _, column in rows_by_cell)
    height = max(row for row, _ in rows_by_cell) - top + 3  # with a title and an empty line
    sheet.set_column(0, max(column for _, column in rows_by_cell) - left, 12)
    titles = {"label": "Patient"} | {kind.name: kind.label for kind in scores}
    for number, (name, title) in enumerate(titles.items()):
        sheet.write(number * height, 0, f"{title} (orange: referred)", styles.heading)
        for (row, column), values in rows_by_cell.items():
            line = number * height + 1 + row - top
            sheet.write(line, column - left, _as_cell(values[name]), styles.of(values))


def _as_cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 2)
    return None if value == "" else value
