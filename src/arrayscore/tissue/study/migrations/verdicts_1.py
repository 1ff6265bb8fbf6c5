"""The decisions of format 1, in which each row restated all of a sitting's verdict on a spot."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from arrayscore.tissue.study.log import UPGRADE

_SCORES = ("percent_positive", "quickscore_proportion", "quickscore_strength", "marker_status")
_SCORED = (*_SCORES, "accepted")
_JUDGED = ("tissue_class", *_SCORED)
_EPITHELIAL = ("tumour", "epithelial", "normal", "dcis", "lcis")

Row = dict[str, Any]


def convert_decisions(sql: sqlite3.Connection) -> None:
    """Write each row as an action with the same id, whose entries are what the row changed."""
    query = "SELECT * FROM decisions_of_format_1 ORDER BY id"
    rows = [{"accepted": None, **json.loads(row["details"]), **row} for row in sql.execute(query)]
    undos = [row for row in rows if row["kind"] == "undo"]
    undone_ids = set()
    for undo in undos:
        undone_ids.update(undo["ids"])
    standing_by_spot: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        if row["kind"] == "undo":
            continue
        standing = standing_by_spot[row["spot_id"]]
        previous = _last_verdict(standing, _sitting(row))
        _write(sql, row, row["id"], _changed_fields(row, previous))
        if row["id"] not in undone_ids:
            row["judges"] = not previous or any(row.get(name) != previous[name] for name in _JUDGED)
            standing.append(row)
    for undo in undos:
        for undone_id in undo["ids"]:
            _write(sql, undo, None, {}, undoes=undone_id)
    for standing in standing_by_spot.values():
        _restate(sql, standing)


def _sitting(row: Row) -> tuple[str, str, int]:
    return row["reader"], row["sitting"], row["blind"]


def _last_verdict(rows: list[Row], sitting: tuple[str, str, int]) -> Row:
    for row in reversed(rows):
        if row["kind"] == "verdict" and _sitting(row) == sitting:
            return row
    return {}


def _has_any(row: Row, names: Iterable[str]) -> bool:
    return any(row[name] is not None for name in names)


def _changed_fields(row: Row, previous: Row) -> Row:
    if row["kind"] == "regions":
        return {"regions": {"regions": row["regions"], "replaces": "all"}}
    if row["kind"] == "move":
        return {"place": {name: row[name] for name in ("to", "patient", "role") if name in row}}
    changed = {name: row[name] for name in (*_JUDGED, "note") if row[name] != previous.get(name)}
    if row.get("follows"):
        changed["accepted"] = row["accepted"]
    if _has_any(row, changed.keys() & _SCORES):  # scores that stood in one row stay together
        changed |= {name: row[name] for name in _SCORES if row[name] is not None}
    return changed


def _restate(sql: sqlite3.Connection, standing: list[Row]) -> None:
    """Keep the scores that the tables showed where several sittings have judged a spot.

    In format 1 the last sitting's verdict replaced the others whole, even if it was blind.
    """
    judging = [row for row in standing if row["kind"] == "verdict" and row["judges"]]
    latest_by_sitting = {_sitting(row): row for row in judging}
    verdicts = [row for row in latest_by_sitting.values() if _has_any(row, _JUDGED)]
    verdicts.sort(key=lambda row: row["id"])
    if len(verdicts) < 2:
        return
    shown = dict(verdicts[-1])
    with_scores = [row for row in verdicts if _has_any(row, _SCORED)]
    if with_scores and shown["tissue_class"] in _EPITHELIAL:
        shown = with_scores[-1] | {"tissue_class": shown["tissue_class"]}
    values = {name: shown[name] for name in _JUDGED}
    if values["tissue_class"] is None:
        del values["tissue_class"]  # another reader's class stands
    if any(row["kind"] == "regions" and row["id"] > shown["id"] for row in standing):
        values["accepted"] = None
    _write(sql, shown | {"sitting": UPGRADE, "blind": False}, None, values)


def _write(
    sql: sqlite3.Connection, row: Row, action_id: int | None, values: Row, undoes: int | None = None
) -> None:
    because = row["shown_because"] or ""
    action_id = sql.execute(
        "INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?)",
        (action_id, *_sitting(row), row["time"], because, undoes),
    ).lastrowid
    for field, value in values.items():
        how = "imported" if because.startswith("imported from") else "typed"
        if field == "accepted":
            field = "answer"
            value = _answer(value) if value else value
            how = "accepted"
        sql.execute(
            "INSERT INTO decisions (action_id, spot_id, field, value, how) VALUES (?, ?, ?, ?, ?)",
            (action_id, row["spot_id"], field, json.dumps(value), how),
        )


def _answer(accepted: Row) -> Row:
    scores = {name: value for name, value in accepted.items() if value is not None}
    status = scores.pop("status", None)
    tissue_class = scores.pop("tissue_class", None)
    return {"status": status, "tissue_class": tissue_class, "scores": scores}
