"""Whose results an upgrade changes, found by comparing with the table that was written before."""

import csv
import io
from typing import Any

from arrayscore.files.guarding import unguarded
from arrayscore.tissue.changes.effects import REFER, Effects, PatientChange, Values, compared_values
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.outputs import was_edited, written_by_this_release
from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.results.spots import PatientKey
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.study.folder import PATIENTS, TABLE

TOLERANCE = 0.002  # the tables have three decimals
COUNTED = "epithelial_nuclei"


def effects_since_written(live: LiveStudy) -> Effects | None:
    """Return how the results differ from ``patients.csv``, or None if that cannot be said.

    They can differ where another release wrote the table, by other rules. Spots are named where
    their referral differs from ``spots.csv``, since they may have no patient.
    """
    if written_by_this_release(live.study):
        return Effects()
    old_rows = _written_rows(live)
    if old_rows is None:
        return None
    results = live.results
    changes = []
    for key in results.patients | old_rows:
        marker = results.marker(key[1])
        new_values = None
        if key in results.patients:
            new_values = compared_values(key, marker, results.patients[key])
        old_values = None
        if key in old_rows:
            old_values = _comparable(old_rows[key], new_values or {}, marker)
        if old_values != new_values:
            changes.append(
                PatientChange(patient=key[0], marker=marker, before=old_values, after=new_values)
            )
    return Effects(patients=tuple(changes), spots=tuple(spots_with_other(live, REFER)))


def spots_with_other(live: LiveStudy, column: str) -> list[str]:
    """Name the spots whose value in a column is another than ``spots.csv`` says."""
    rows = _written_table(live, TABLE, {"slide", "spot", column}) or []
    old_values = {
        (unguarded(row["slide"]), unguarded(row["spot"])): _value(row[column]) for row in rows
    }
    names = []
    for result in live.results.spots.values():
        row = spot_row(result)
        if old_values.get((row["slide"], row["spot"]), row[column]) != row[column]:
            names.append(f"{row['slide']}/{row['spot']}")
    return names


def _written_rows(live: LiveStudy) -> dict[PatientKey, dict[str, str]] | None:
    rows = _written_table(live, PATIENTS, {"patient", "marker"})
    if rows is None:
        return None
    return {(unguarded(row["patient"]), unguarded(row["marker"]) or None): row for row in rows}


def _written_table(live: LiveStudy, name: str, columns: set[str]) -> list[dict[str, str]] | None:
    """Return a table's rows, or None if it is gone, was edited or lacks one of the columns."""
    study = live.study
    content = study.read_file(name)
    if content is None or was_edited(study, name, study.written_files.digests([name])):
        return None
    table = csv.DictReader(io.StringIO(content.decode("utf-8-sig", errors="replace")), restval="")
    if not columns <= set(table.fieldnames or ()):
        return None
    return list(table)


def _comparable(old_row: dict[str, str], new_values: Values, marker: Marker) -> Values:
    """Read an old row. A column that it lacks, or a scale that was dropped, is no difference."""
    old_values = dict(new_values)
    for name, new_value in new_values.items():
        is_dropped = name in kinds.KINDS and not marker.lists(name)
        if name not in old_row or is_dropped:
            continue
        old_value = _value(old_row[name])
        are_numbers = isinstance(old_value, float) and isinstance(new_value, int | float)
        if not are_numbers or abs(old_value - new_value) > TOLERANCE:
            old_values[name] = old_value
    return old_values


def _value(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return {"": None, "true": True, "false": False}.get(text.lower(), text)
