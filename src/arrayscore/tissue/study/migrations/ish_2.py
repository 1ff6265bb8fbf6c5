"""Format 2 kept an ISH result with a spot or a core. It becomes its patient's.

This uses none of the package's records, since those may change.
"""

import json
import re
import sqlite3
from collections import defaultdict
from typing import Any
from unicodedata import normalize

from arrayscore.tissue.study.log import UPGRADE

Row = dict[str, Any]
Patient = tuple[str, str]  # her id, and her block if the ids count from 1 in each block

_ENTRIES = """
SELECT decisions.*, reader, time, action_id IN (
    SELECT undoes FROM actions WHERE undoes IS NOT NULL
) AS undone
FROM decisions JOIN actions ON actions.id = action_id
WHERE field = ? ORDER BY action_id, decisions.id
"""
_SPOTS = """
SELECT id, slide_id, current, coalesce(tissue, id) AS original, patient
FROM spots LEFT JOIN assignments ON spot_id = id
"""


def give_ish_to_patients(sql: sqlite3.Connection) -> None:
    """Name in each ISH entry the patient for whom it counts now. One with none stays as it is.

    The triggers that keep the decisions from changing must be off.
    """
    entries = _rows(sql, _ENTRIES, "ish")
    if not entries:
        return
    owners = _Owners(sql)
    in_force: dict[Patient, list[Row]] = defaultdict(list)
    for entry in entries:
        patient = owners.of_entry(entry)
        if patient is None:
            continue
        sql.execute("UPDATE decisions SET core = ? WHERE id = ?", (_named(patient), entry["id"]))
        if not entry["undone"]:
            in_force[patient].append(entry)
    for patient, her_entries in in_force.items():
        _restate(sql, patient, her_entries, owners)


class _Owners:
    """Whose each spot and core is, as the maps and the moves have it."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self._spots = {spot["id"]: spot for spot in _rows(sql, _SPOTS)}
        self._heirs = {spot["original"]: spot for spot in self._spots.values() if spot["current"]}
        self._maps = {}
        self._blocks = {}
        for slide in _rows(sql, "SELECT id, block, map FROM slides"):
            array_map = json.loads(slide["map"] or "null") or {}
            self._maps[slide["id"]] = array_map
            if array_map.get("restarts") and not array_map.get("table"):
                self._blocks[slide["id"]] = slide["block"] or array_map["name"]
        self._moves = {}
        for entry in _rows(sql, _ENTRIES, "place"):
            if not entry["undone"]:
                self._moves[self._spots[entry["spot_id"]]["original"]] = json.loads(entry["value"])

    def of_entry(self, entry: Row) -> Patient | None:
        if not entry["core"]:
            return self._of_spot(entry["spot_id"])
        core = json.loads(entry["core"])
        slide_id = entry["slide_id"] or self._spots[entry["spot_id"]]["slide_id"]
        return self._of_core(slide_id, core)

    def given_for(self, entry: Row) -> object:
        """Return what is equal for the entries of one spot or core."""
        if entry["core"]:
            core = json.loads(entry["core"])
            return entry["slide_id"], core["core"], core.get("replicate", 0)
        return self._spots[entry["spot_id"]]["original"]

    def _of_spot(self, spot_id: int) -> Patient | None:
        move = self._moves.get(self._spots[spot_id]["original"])
        if move and move.get("to") is None:
            return self._patient(move.get("patient"), move.get("named_by"))
        spot = self._spots[move["to"] if move else spot_id]
        spot = self._heirs.get(spot["original"], spot)
        return self._patient(spot["patient"], spot["slide_id"])

    def _of_core(self, slide_id: int, core: Row) -> Patient | None:
        array_map = self._maps[slide_id]
        cells = {(row, column): rest for row, column, *rest in array_map.get("cells", ())}
        for core_id, patient, _ in (*cells.values(), *array_map.get("named", {}).values()):
            if _loose((patient or "") if core.get("by_patient") else core_id) == core["core"]:
                return self._patient(patient, slide_id)
        if core.get("by_patient"):
            return self._patient(core["core"], slide_id)
        if not core.get("cell") or not cells:
            return None
        # Its id has been mended since. The cell is counted from the map's own corner.
        row = core["cell"][0] + min(row for row, _ in cells)
        column = core["cell"][1] + min(column for _, column in cells)
        return self._patient(cells[row, column][1], slide_id) if (row, column) in cells else None

    def _patient(self, patient: str | None, slide_id: int | None) -> Patient | None:
        return (patient, self._blocks.get(slide_id, "")) if patient else None


def _restate(
    sql: sqlite3.Connection, patient: Patient, entries: list[Row], owners: _Owners
) -> None:
    """Keep a patient's result where her cores had different ones.

    In format 2 she was amplified if any core was. Now her latest result counts.
    """
    by_core = {owners.given_for(entry): entry for entry in entries}
    by_result = {json.loads(entry["value"]): entry for entry in by_core.values()}
    shown = by_result.get("amplified") or by_result.get("not amplified")
    if not shown or shown["value"] == entries[-1]["value"]:
        return
    action_id = sql.execute(
        """INSERT INTO actions (reader, sitting, blind, time, shown_because, can_undo)
        VALUES (?, ?, 0, ?, '', 0)""",
        (shown["reader"], UPGRADE, shown["time"]),
    ).lastrowid
    sql.execute(
        """INSERT INTO decisions (action_id, spot_id, slide_id, core, field, value, how)
        VALUES (:action_id, :spot_id, :slide_id, :core, :field, :value, :how)""",
        shown | {"action_id": action_id, "core": _named(patient)},
    )


def _named(patient: Patient) -> str:
    return json.dumps({"core": "", "patient": {"id": patient[0], "block": patient[1]}})


def _loose(text: str) -> str:
    """Return an id as format 2 stored it in an entry."""
    return re.sub(r"^0+(?=\d)|(?<=\d)[.,]0$", "", normalize("NFKC", text).casefold())


def _rows(sql: sqlite3.Connection, query: str, *values: str) -> list[Row]:
    cursor = sql.execute(query, values)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]
