"""The patients' scores, from a study or from a table in the shape of ``patients.csv``."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import plain
from arrayscore.tissue.agreement.values import STATUSES
from arrayscore.tissue.changes.assessor import derive_taught
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.export.tables import patient_row
from arrayscore.tissue.grid.ids import tidy
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.inputs.score_cells import SCORE_COLUMNS, read_score, require_percents
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.her2 import with_status
from arrayscore.tissue.score.markers import Marker, in_usual_order, marker_key, marker_of
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.store import open_study

NUMBERS = ("percent_positive", "her2_score", "positive_per_mm2", "h_score", "allred")
COLUMNS = ["patient", "marker", *NUMBERS, "marker_status", "refer"]
_READ = {
    "patient": PATIENT,
    **{name: SCORE_COLUMNS.get(name, ()) for name in (*COLUMNS[1:], "ish")},
    "marker_status": ("status",),
}


@dataclass(frozen=True)
class Scored:
    """A row of ``COLUMNS`` for each patient and marker. A marker without a name is ""."""

    table: pd.DataFrame
    markers: dict[str, Marker]
    results: Results | None = None
    lessons: Lessons | None = None
    notes: list[str] = field(default_factory=list)


def read_scores(path: Path) -> Scored:
    """Read a study's folder, or a table."""
    if path.is_file() or path.suffix.lower() in (".csv", ".xlsx"):
        return _from_table(path)
    with open_study(path, write=False) as study:
        results, lessons = derive_taught(study)
    if not results.patients:
        raise InputError(
            f"{path}: has no patients; score it with --map, and confirm how the map lies"
        )
    rows = [patient_row(*pair) | {"marker": pair[0][1] or ""} for pair in results.patients.items()]
    markers = {
        key or "": results.marker(key) for key in in_usual_order({k for _, k in results.patients})
    }
    return Scored(_frame(rows), markers, results, lessons)


def _frame(rows: list[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(NUMBERS, float))


def _from_table(path: Path) -> Scored:
    records = read_records(path, _READ, ["patient"])
    if not records[0].cells.keys() & {*NUMBERS[:3], "marker_status"}:
        raise InputError(f"{path}: has no scores; name a column percent_positive or her2_score")
    rows = [_row(record) for record in records]
    require_percents(
        path, [{"percent_positive": r.number("percent_positive", 0, 100)} for r in records]
    )
    counts = Counter((row["patient"], row["marker"]) for row in rows)
    for record, row in zip(records, rows, strict=True):
        if counts[row["patient"], row["marker"]] > 1 or not row["patient"]:
            raise record.error("each patient must have one row for each marker; give patients.csv")
    keys = in_usual_order({str(row["marker"]) for row in rows})
    notes = (
        []
        if "marker_status" in records[0].cells
        else [f"{path.name} gives no status, so the guidelines' cut-offs were used."]
    )
    return Scored(_frame(rows), {key or "": marker_of(key or None) for key in keys}, notes=notes)


def _row(record: Record) -> dict[str, object]:
    name = record["marker"]
    key = name if name.startswith("unnamed (") else marker_key(name, record.place("marker"))
    level, ish, status = (
        read_score(n, record[n], record.place(n)) for n in ("her2_score", "ish", "marker_status")
    )
    if status not in (None, *STATUSES):
        raise record.error(f"the status is {status!r}; give one of {', '.join(STATUSES)}, or none")
    numbers = {
        n: record.number(n, 0, top)
        for n, top in zip(NUMBERS, (100, 0, 1e6, 300, 8), strict=True)
        if top
    }
    scale, percent = marker_of(key).status, numbers["percent_positive"]
    if "marker_status" not in record.cells:
        her2 = Scores(
            her2_score=level if isinstance(level, int) else None, ish=str(ish) if ish else None
        )
        status = (
            scale.level(percent)
            if scale and percent is not None
            else with_status(her2).marker_status
        )
    refer = plain(record["refer"]) not in ("", "false", "no", "0", "falsch", "faux")
    about = {"patient": tidy(record["patient"]), "marker": key or "", "refer": refer}
    return {**about, **numbers, "her2_score": level, "marker_status": status}
