"""One row per spot, derived from the store."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from arrayscore import __version__
from arrayscore.tissue.assessment import Assessment, Region, assess, within_regions
from arrayscore.tissue.score.network import weights_fingerprint
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.study.decisions import History
from arrayscore.tissue.study.store import Study, box_corner, picture_stem
from arrayscore.tissue.study.verdicts import SCORES, Row, reviewed

MACHINE = (
    "tissue_class",
    "percent_positive",
    "quickscore_proportion",
    "quickscore_strength",
    "allred",
    "h_score",
    "marker_status",
    "refer",
)
COLUMNS = (
    *("slide", "spot", "block", "marker", "patient", "role", "status", "tissue_class"),
    *("epithelial_nuclei", *SCORES, "refer", "reason", "source"),
    *("core", "row", "column", "x", "y", "reader", "reviewed", "note", "regions"),
    *(f"machine_{name}" for name in MACHINE),
    *("positive_nuclei", "nuclei", "percent_positive_all_nuclei", "tissue_mm2"),
    *("pixel_proportion", "pixel_strength", "tissue_class_entropy"),
    *("quickscore_proportion_entropy", "quickscore_strength_entropy", "allred_entropy"),
    *("irs_entropy", "marker_status_entropy", "cutoff", "mpp", "duplicate_of", "image"),
)


def spot_row(
    study: Study, spot: sqlite3.Row, history: History, status: Scale | None, faults: Sequence[str]
) -> Row:
    """Return a spot's result as the machine and any reader left it.

    ``faults`` are reasons for referral that only the whole study shows, such as duplicates.
    """
    place = json.loads(spot["position"] or "{}")
    regions = history.regions
    shown = machine = _assessed(study, spot, status, regions, present=place.get("present", True))
    if (imported := [region for region in regions if region.get("imported")]) != regions:
        machine = _assessed(study, spot, status, imported, keep=False)
    faults = list(faults) if shown["status"] in ("scored", "not_scored") else []
    old = spot["measured"] and (spot["model"], spot["version"]) != (
        weights_fingerprint(),
        __version__,
    )
    stale = (
        [f"Measured by another model or release ({spot['version']}): score it again"] if old else []
    )
    row: Row = {
        **{name: spot[name] for name in ("id", "slide_id", "block", "marker", "mpp")},
        **{name: spot[name] for name in ("core", "patient", "role", "map_row", "map_column")},
        **{name: place.get(name) for name in ("row", "column", "x", "y", "diameter")},
        **shown,
        **{f"machine_{name}": machine.get(name) for name in MACHINE},
        "machine_faulty": machine["faulty"],
        "image": spot["path"],
        "refer": shown["refer"] or bool(faults or stale),
        "reasons": [*shown["reasons"], *faults, *stale],
        "doubts": [*shown["doubts"], *stale],
        "faulty": shown["faulty"] or bool(faults),
        "misplaced": place.get("doubt", ""),
        "source": "machine",
        "regions": len(regions) or None,
        "picture": picture_stem(spot["id"], spot["run_id"]) if spot["measured"] else None,
        "note": _notes(history),
    }
    return reviewed(row, history.verdict, status) if history.verdict else row


def _notes(history: History) -> str:
    """Join each reader's latest note, naming any author but the reader whose verdict counts."""
    notes = {e["reader"]: e["note"] for e in history.entries if e["kind"] == "verdict"}
    own = history.verdict and history.verdict["reader"]
    return "; ".join(
        text if who == own else f"{who}: {text}" for who, text in notes.items() if text
    )


def _assessed(
    study: Study,
    spot: sqlite3.Row,
    status: Scale | None,
    regions: Sequence[Region],
    *,
    present: bool = True,
    keep: bool = True,
) -> Row:
    if not present:
        return _flat(Assessment("missing", "invalid", False, ["No tissue at this position"]))
    if spot["error"]:
        return _flat(Assessment("failed", None, True, [spot["error"]]))
    if not spot["measured"]:
        return _flat(Assessment("not_scored", None, True, ["Not analysed yet: score it again"]))
    key = json.dumps([__version__, spot["run_id"], status and vars(status), regions])
    query = "SELECT content FROM assessments WHERE spot_id = ? AND key = ?"
    if stored := study.database.execute(query, (spot["id"], key)).fetchone():
        return dict(json.loads(stored[0]))
    measurement = study.measurement(spot["id"], spot["run_id"])
    assert measurement
    corner = box_corner(spot)
    row = _flat(assess(within_regions(measurement, regions, corner), status))
    row["size_um"] = [
        round(side * measurement.mpp, 1) for side in (measurement.width, measurement.height)
    ]
    learned = measurement.learned
    row["class_confirmed"] = "tissue_class" in learned and not learned["class_doubts"]
    row["has_pixels"] = "pixels" in learned
    if keep and study.writable:
        study.database.execute(
            "REPLACE INTO assessments VALUES (?, ?, ?)", (spot["id"], key, json.dumps(row))
        )
    return row


def _flat(result: Assessment) -> Row:
    row: dict[str, Any] = {**vars(result), **result.values, "class_confirmed": False}
    del row["values"]
    row["posteriors"] = {
        name: [[level, round(p, 2)] for level, p in distribution.items() if p >= 0.005]
        for name, distribution in result.posteriors.items()
    }
    return {name: round(v, 3) if isinstance(v, float) else v for name, v in row.items()}
