"""Writing a study's table and report."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arrayscore.files.page import write_page
from arrayscore.files.tables import write_csv
from arrayscore.tissue.score.scales import MARKERS, Scale, status_scale
from arrayscore.tissue.study.pictures import COLOURS, OVERLAY, THUMBNAIL, VIEW
from arrayscore.tissue.study.rows import COLUMNS, Row, spot_rows
from arrayscore.tissue.study.store import REPORT, TABLE, Study

TEMPLATE = Path(__file__).with_name("templates") / "report.html"

PERCENT_BINS = Scale(("<1", "1", "5", *map(str, range(10, 100, 10))), (1, 5, *range(10, 100, 10)))
SHOWN = (
    *("slide", "spot", "block", "marker", "status", "tissue_class", "refer", "reasons", "size_um"),
    *("nuclei", "epithelial_nuclei", "positive_nuclei", "percent_positive", "percent_low"),
    *("percent_high", "quickscore_proportion", "quickscore_strength", "allred", "h_score", "irs"),
    *("marker_status", "percent_positive_all_nuclei"),
)


def write_outputs(study: Study) -> list[Row]:
    """Write ``spots.csv`` and ``report.html`` from the store, and return the rows."""
    rows = spot_rows(study)
    write_csv(study.folder / TABLE, COLUMNS, rows)
    write_page(
        study.folder / REPORT,
        TEMPLATE,
        title=study.title(),
        counts=tally(rows),
        slides=len({row["slide"] for row in rows}),
        markers=[
            _distributions(marker, scored)
            for marker in (*MARKERS, None)
            if (
                scored := [
                    row for row in rows if row["marker"] == marker and row["status"] == "scored"
                ]
            )
        ],
        colours=COLOURS,
        data={
            "spots": [_card(study, row) for row in rows],
            "markers": MARKERS,
            "endings": {"view": VIEW, "thumbnail": THUMBNAIL, "overlay": OVERLAY},
        },
    )
    return rows


def tally(rows: Sequence[Row]) -> Counter[str]:
    """Count rows by status, and under ``all`` and ``referred``."""
    referred = sum(row["refer"] for row in rows)
    return Counter(
        {**Counter(row["status"] for row in rows), "all": len(rows), "referred": referred}
    )


def _card(study: Study, row: Row) -> dict[str, Any]:
    card = {name: row[name] for name in SHOWN if row.get(name) is not None}
    if (study.folder / (row["picture"] + VIEW)).exists():
        card["picture"] = row["picture"]
    card["posteriors"] = {
        name: [[level, round(p, 2)] for level, p in distribution.items() if p >= 0.005]
        for name, distribution in row["posteriors"].items()
    }
    return card


def _distributions(marker: str | None, rows: Sequence[Row]) -> dict[str, Any]:
    def bars(levels: Sequence[Any], values: Sequence[Any]) -> list[dict[str, Any]]:
        total, referred = (
            Counter(values),
            Counter(v for v, row in zip(values, rows, strict=True) if row["refer"]),
        )
        return [
            {"label": level, "total": total[level], "referred": referred[level]} for level in levels
        ]

    charts = {
        "Percent positive, from": bars(
            PERCENT_BINS.levels, [PERCENT_BINS.level(row["percent_positive"]) for row in rows]
        ),
        "Allred": bars((0, *range(2, 9)), [row["allred"] for row in rows]),
        "Strength": bars(range(4), [row["quickscore_strength"] for row in rows]),
    }
    if status := status_scale(marker, rows[0]["cutoff"]):
        cuts = " and ".join(f"{cut:.6g}%" for cut in status.cuts)
        charts[f"Status, cut at {cuts}"] = bars(
            status.levels, [row["marker_status"] for row in rows]
        )
    return {
        "name": MARKERS.get(marker or "", "No marker given"),
        "count": len(rows),
        "charts": charts,
    }
