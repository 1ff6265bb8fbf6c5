"""The Excel workbook: markers side by side, every spot, and each slide in its map's shape."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from arrayscore.files.atomic import write_table
from arrayscore.tissue.export.tables import Row, patient_row, spot_row
from arrayscore.tissue.export.wording import typed
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.markers import Marker, in_usual_order
from arrayscore.tissue.study.folder import WORKBOOK
from arrayscore.tissue.study.log import Between

_OF_SPOTS = (
    *("slide", "spot", "marker", "patient", "role", "tissue_class", "percent_positive", "allred"),
    *(
        "h_score",
        "her2_score",
        "marker_status",
        "used",
        "excluded_because",
        "refer",
        "reason",
        "reviewed",
    ),
    *("class_reader", "score_reader", "machine_percent_positive", "disagreement", "moved", "note"),
)
_BLOCKS = {
    "label": "Patient",
    "percent_positive": "Percent positive",
    "allred": "Allred",
    "marker_status": "Status",
}


def write_workbook(folder: Path, results: Results) -> None:
    """Write it. Users' text is stored as text, so it is never run as a formula."""
    buffer, by_slide = io.BytesIO(), defaultdict(list)
    rows = {key: spot_row(own) for key, own in results.spots.items()}
    for own in results.spots.values():
        by_slide[own.spot.slide_id].append(own)
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold, orange = book.add_format({"bold": True}), book.add_format({"bg_color": "#FFE0B2"})
        _patients(_sheet(book, "Patients"), results, bold, orange)
        taken = {"patients", "spots", "history"}
        for key, spots in by_slide.items():
            if cells := _cells(spots, rows):
                name = re.sub(r"[][:*?/\\']", "_", results.slide_names[key])[-31:]
                name = f"{name[-24:]} ({key})" if name.casefold() in taken else name
                taken.add(name.casefold())
                _slide(_sheet(book, name), cells, bold, orange)
        sheet = _sheet(book, "Spots")
        _heading(sheet, [name.replace("_", " ").capitalize() for name in _OF_SPOTS], bold)
        for line, row in enumerate(rows.values(), 1):
            values = [_rounded(row[name]) for name in _OF_SPOTS]
            sheet.write_row(line, 0, values, orange if row["refer"] else None)
    write_table(folder / WORKBOOK, buffer.getvalue())


def _sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
    return sheet


def _heading(sheet: Any, names: Sequence[str], bold: Any) -> None:
    sheet.write_row(0, 0, names, bold)
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, len(names), 14)


def _patients(sheet: Any, results: Results, bold: Any, orange: Any) -> None:
    keys = in_usual_order({marker for _, marker in results.patients})
    labels = [results.marker(key).label for key in keys]
    columns = {key: _columns(results.marker(key)) for key in keys}
    headings = [
        (key, f"{label} {word}".strip())
        for key, label in zip(keys, labels, strict=True)
        for word in columns[key].values()
    ]
    _heading(sheet, ["Patient", *(text for _, text in headings)], bold)
    lines: dict[str, int] = {}
    for key, result in results.patients.items():
        line, row = lines.setdefault(key[0], len(lines) + 1), patient_row(key, result)
        values = [_rounded(row[name]) for name in columns[key[1]]]
        sheet.write(line, 0, key[0])
        first = 1 + [marker for marker, _ in headings].index(key[1])
        sheet.write_row(line, first, values, orange if result.refer else None)


def _columns(marker: Marker) -> dict[str, str]:
    scores = {"percent_positive": "%", "allred": "Allred", "h_score": "H-score"}
    if marker.is_her2:
        scores = {"her2_score": "score", "ish": "ISH"}
    elif marker.cells != "tumour":
        scores = {"percent_positive": "%"} | {
            f"{n}_per_mm2": f"per mm² of {n}" for n in ("tumour", "stroma")
        }
    return {
        "marker_status": "status",
        **scores,
        "spots_used": "spots",
        "refer": "refer",
        "reason": "reason",
    }


def _cells(spots: Sequence[SpotResult], rows: dict[int, Row]) -> dict[MapCell, Row]:
    """Place spots as the map has them, or without a map as the slide does."""
    mapped, cells = any(own.spot.map_cell for own in spots), {}
    for own in sorted(spots, key=lambda own: bool(own.place.moved_to)):  # these displace others
        place, row = own.place, rows[own.spot.id]
        on_slide = (place.row, place.column) if place.row and place.column else None
        reassigned = own.spot.map_cell if place.moved_by else None
        if cell := (place.map_cell or reassigned) if mapped else on_slide:
            label = row["patient"] or row["core"] or row["spot"]
            if row["percent_positive"] is None and row["percent_low"] is not None:
                row = row | {"percent_positive": typed(Between(*own.answer.scores.interval))}
            cells[cell] = row | {"label": f"{label} (moved)" if place.moved_by else label}
    return cells


def _slide(sheet: Any, cells: dict[MapCell, Row], bold: Any, orange: Any) -> None:
    top, left = (min(cell[axis] for cell in cells) for axis in (0, 1))
    height = max(row for row, _ in cells) - top + 3
    sheet.set_column(0, max(column for _, column in cells) - left, 12)
    is_her2 = any(spot["her2_score"] is not None for spot in cells.values())
    for block, (name, title) in enumerate(_BLOCKS.items()):
        name, title = (
            ("her2_score", "HER2 score") if is_her2 and name == "allred" else (name, title)
        )
        sheet.write(block * height, 0, f"{title} (orange: referred)", bold)
        for (row, column), spot in cells.items():
            style = orange if spot["refer"] else None
            sheet.write(block * height + 1 + row - top, column - left, _rounded(spot[name]), style)


def _rounded(value: Any) -> Any:
    return round(value, 2) if isinstance(value, float) else None if value == "" else value
