"""Writing a study's tables and report."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arrayscore.files.page import write_page
from arrayscore.files.tables import write_csv
from arrayscore.tissue.score.scales import MARKERS, Scale, status_scale
from arrayscore.tissue.study import patients, rows
from arrayscore.tissue.study.assigning import stored_fitting
from arrayscore.tissue.study.pictures import COLOURS, OVERLAY, PIXELS, THUMBNAIL, VIEW
from arrayscore.tissue.study.store import PATIENTS, PICTURES, REPORT, TABLE, slide_picture
from arrayscore.tissue.study.tables import Tables, tally
from arrayscore.tissue.study.verdicts import Row
from arrayscore.tissue.study.workbook import write_workbook

TEMPLATE = Path(__file__).with_name("templates") / "report.html"

PERCENT_BINS = Scale(("<1", "1", "5", *map(str, range(10, 100, 10))), (1, 5, *range(10, 100, 10)))
SHOWN = (
    *("slide", "spot", "block", "marker", "status", "tissue_class", "refer", "reasons", "size_um"),
    *("nuclei", "epithelial_nuclei", "positive_nuclei", "percent_positive", "percent_low"),
    *("percent_high", "quickscore_proportion", "quickscore_strength", "allred", "h_score", "irs"),
    *("marker_status", "percent_positive_all_nuclei", "posteriors", "patient", "core", "role"),
    *("id", "slide_id", "x", "y", "diameter", "reader", "reviewed", "note", "has_pixels"),
    *("pixel_proportion", "pixel_strength", "machine_percent_positive"),
)
PATIENT_SHOWN = (
    "patient",
    "marker",
    "spots_used",
    "spots_total",
    "percent_positive",
    "allred",
    "marker_status",
    "refer",
    "reason",
    "source",
)
ENDINGS = {"view": VIEW, "thumbnail": THUMBNAIL, "overlay": OVERLAY, "pixels": PIXELS}


def write_tables(folder: Path, spots: Sequence[Row], people: Sequence[Row]) -> None:
    """Write ``spots.csv`` and ``patients.csv``."""
    write_csv(folder / TABLE, rows.COLUMNS, spots)
    write_csv(folder / PATIENTS, patients.COLUMNS, people)


def write_outputs(tables: Tables) -> None:
    """Write the tables, the report and the workbook."""
    study, spots = tables.study, list(tables.spots.values())
    write_tables(study.folder, spots, list(tables.patients.values()))
    drawn = {f"{PICTURES}/{path.name}" for path in (study.folder / PICTURES).glob(f"*{VIEW}")}
    scored = [
        row for row in spots if row.get("percent_positive") is not None and row["role"] != "control"
    ]
    by_marker = {key: [row for row in scored if row["marker"] == key] for key in (*MARKERS, None)}
    write_page(
        study.folder / REPORT,
        TEMPLATE,
        title=study.setting("title", study.folder.name),
        counts=tally(spots),
        slides=len({row["slide"] for row in spots}),
        markers=[_distributions(key, own) for key, own in by_marker.items() if own],
        colours=COLOURS,
        data={
            "spots": _columns(
                [card(row, drawn=f"{row['picture']}{VIEW}" in drawn) for row in spots]
            ),
            "patients": [
                [row.get(name) for name in PATIENT_SHOWN] for row in tables.patients.values()
            ],
            "slides": slide_cards(tables),
            "markers": MARKERS,
            "endings": ENDINGS,
        },
    )
    write_workbook(tables)


def card(row: Row, *, drawn: bool = True) -> dict[str, Any]:
    """Return what a page shows of a spot."""
    names = (*SHOWN, "picture") if drawn else SHOWN
    return {name: row[name] for name in names if row.get(name) is not None and row[name] != ""}


def _columns(cards: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Lay cards out by column, with posteriors as text: a large report then opens far sooner."""
    columns = {name: [own.get(name) for own in cards] for name in (*SHOWN, "picture")}
    texts = [json.dumps(own, separators=(",", ":")) for own in columns.pop("posteriors")]
    return columns | {"posteriors": texts}


def slide_cards(tables: Tables) -> list[dict[str, Any]]:
    """Return what a page shows of each whole slide, and of any folder that has a warning."""
    cards = []
    for key, slide in tables.slides.items():
        state = stored_fitting(slide)
        fits = [[label, slide_picture(key, label)] for label in state.get("candidates", ())]
        if slide["fingerprint"] or (key in tables.warnings and key in tables.maps):
            own = {"id": key, "name": tables.slide_names[key], "warning": tables.warnings.get(key)}
            own |= {name: slide[name] for name in ("marker", "block", "settled_by")}
            own |= {"bounds": json.loads(slide["bounds"] or "null"), "picture": slide_picture(key)}
            cards.append(
                own
                | state
                | {
                    "candidates": fits if state.get("problem") else [],
                    "drawn": [fit for fit in fits if (tables.study.folder / fit[1]).exists()],
                }
            )
    return cards


def _distributions(marker: str | None, spots: Sequence[Row]) -> dict[str, Any]:
    def bars(levels: Sequence[Any], values: Sequence[Any]) -> list[dict[str, Any]]:
        total, referred = (
            Counter(values),
            Counter(v for v, row in zip(values, spots, strict=True) if row["refer"]),
        )
        return [
            {"label": level, "total": total[level], "referred": referred[level]} for level in levels
        ]

    charts = {
        "Percent positive, from": bars(
            PERCENT_BINS.levels, [PERCENT_BINS.level(row["percent_positive"]) for row in spots]
        ),
        "Allred": bars((0, *range(2, 9)), [row["allred"] for row in spots]),
        "Strength": bars(range(4), [row["quickscore_strength"] for row in spots]),
    }
    if status := status_scale(marker, spots[0]["cutoff"]):
        cuts = " and ".join(f"{cut:.6g}%" for cut in status.cuts)
        charts[f"Status, cut at {cuts}"] = bars(
            status.levels, [row["marker_status"] for row in spots]
        )
    return {
        "name": MARKERS.get(marker or "", "No marker given"),
        "count": len(spots),
        "charts": charts,
    }
