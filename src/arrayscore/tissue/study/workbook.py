"""The Excel workbook: markers side by side, and each slide in its map's shape."""

import io
import re
from collections import defaultdict
from typing import Any

import xlsxwriter

from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.score.scales import MARKERS
from arrayscore.tissue.study.store import WORKBOOK
from arrayscore.tissue.study.tables import Tables
from arrayscore.tissue.study.verdicts import Row

SHOWN = {
    "marker_status": "status",
    "percent_positive": "%",
    "allred": "Allred",
    "h_score": "H-score",
    "spots_used": "spots",
    "refer": "refer",
    "reason": "reason",
}
BLOCKS = {
    "patient": "Patient",
    "percent_positive": "Percent positive",
    "allred": "Allred",
    "marker_status": "Status",
}


def write_workbook(tables: Tables) -> None:
    """Write it. Users' text is stored as text, so it is never run as a formula."""
    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        styles = {
            "bold": book.add_format({"bold": True}),
            "refer": book.add_format({"bg_color": "#FFE0B2"}),
        }
        _patients(book.add_worksheet("Patients"), tables, styles)
        by_slide = defaultdict(list)
        for row in tables.spots.values():
            by_slide[row["slide_id"]].append(row)
        taken = {"patients", "history"}
        for key, rows in by_slide.items():
            if cells := _cells(rows):
                name = re.sub(r"[][:*?/\\']", "_", tables.slide_names[key])[-31:]
                name = f"{name[-24:]} ({key})" if name.casefold() in taken else name
                taken.add(name.casefold())
                _slide(book.add_worksheet(name), cells, styles)
    write_atomically(tables.study.folder / WORKBOOK, buffer.getvalue())


def _patients(sheet: Any, tables: Tables, styles: dict[str, Any]) -> None:
    present = {marker for _, marker in tables.patients}
    markers = [marker for marker in (*MARKERS, None) if marker in present]
    headings = [
        f"{MARKERS.get(m or '', '')} {word}".strip() for m in markers for word in SHOWN.values()
    ]
    sheet.write_row(0, 0, ["Patient", *headings], styles["bold"])
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, len(headings), 14)
    lines: dict[str, int] = {}
    for (patient, marker), row in tables.patients.items():
        line = lines.setdefault(patient, len(lines) + 1)
        sheet.write_string(line, 0, patient)
        values = [_rounded(row.get(name)) for name in SHOWN]
        sheet.write_row(
            line,
            1 + len(SHOWN) * markers.index(marker),
            values,
            styles["refer"] if row["refer"] else None,
        )


def _cells(rows: list[Row]) -> dict[tuple[int, int], Row]:
    """Place spots as the map has them, or without a map as the slide does."""
    mapped = {
        (row["map_row"], row["map_column"]): row for row in rows if row["map_row"] is not None
    }
    return mapped or {(row["row"] - 1, row["column"] - 1): row for row in rows if row["row"]}


def _slide(sheet: Any, cells: dict[tuple[int, int], Row], styles: dict[str, Any]) -> None:
    top, left = (min(cell[axis] for cell in cells) for axis in (0, 1))
    height = max(row for row, _ in cells) - top + 3
    sheet.set_column(0, max(column for _, column in cells) - left, 12)
    for block, (name, title) in enumerate(BLOCKS.items()):
        sheet.write_string(block * height, 0, f"{title} (orange: referred)", styles["bold"])
        for (row, column), spot in cells.items():
            value = spot.get(name)
            if name == "patient":
                value = value or spot["core"] or spot["spot"]
            style = styles["refer"] if spot["refer"] else None
            sheet.write(block * height + 1 + row - top, column - left, _rounded(value), style)


def _rounded(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(
        "{="
    ):  # which write() takes for an array formula
        return f"'{value}"
    return round(value, 2) if isinstance(value, float) else value
