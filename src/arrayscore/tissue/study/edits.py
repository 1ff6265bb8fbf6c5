"""What a change does to the tables of settings and places, row by row, and how that is reversed.

Readers' decisions are not here: they are only ever added to. Nor are measurements, which are facts
about pixels and stay true whatever is taken back.
"""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
Snapshot = dict[str, dict[int | str, Row]]  # by table, and then by the row's key

# The tables that a change may edit, each with its key. A table stands after those it refers to.
KEY_COLUMNS = {
    "properties": "name",
    "markers": "name",
    "calibrations": "name",
    "samples": "name",
    "runs": "id",
    "slides": "id",
    "spots": "id",
    "assignments": "spot_id",
}
LAYOUT = "layout"
_OF_THE_LAYOUT = ("runs", "slides", "spots", "assignments")
# Decisions and measurements refer to these rows, so an undo hides them and does not delete them.
_WITHDRAWN_ON_UNDO = ("slides", "spots")
# These rows are seen only through a spot, so an undo can leave them where they are.
_LEFT_ON_UNDO = ("runs", "assignments")


@dataclass(frozen=True)
class Edit:
    """The columns of one row that a change alters. None stands for a row that is not there."""

    table: str
    key: int | str
    before: Row | None
    after: Row | None


def take_snapshot(sql: sqlite3.Connection) -> Snapshot:
    """Read every row that a change may edit."""
    snapshot: Snapshot = {}
    for table, key_column in KEY_COLUMNS.items():
        rows = sql.execute(f"SELECT * FROM {table}")
        snapshot[table] = {row[key_column]: dict(row) for row in rows}
    return snapshot


def edits_between(before: Snapshot, after: Snapshot) -> list[Edit]:
    """Return the edits that turn one snapshot into another."""
    edits = []
    for table in KEY_COLUMNS:
        for key in before[table] | after[table]:
            old_row = before[table].get(key)
            new_row = after[table].get(key)
            if old_row == new_row:
                continue
            if old_row and new_row:
                changed = [name for name in new_row if old_row[name] != new_row[name]]
                old_row = {name: old_row[name] for name in changed}
                new_row = {name: new_row[name] for name in changed}
            edits.append(Edit(table=table, key=key, before=old_row, after=new_row))
    return edits


def make_edits(sql: sqlite3.Connection, action_id: int, edits: Iterable[Edit]) -> None:
    """Carry out an action's edits, and record what they overwrite."""
    for edit in edits:
        _set_row(sql, edit.table, edit.key, edit.after)
        if edit.before is None and edit.table in _LEFT_ON_UNDO:
            continue
        before = None if edit.before is None else json.dumps(edit.before)
        sql.execute(
            "INSERT INTO edits VALUES (?, ?, ?, ?)", (action_id, edit.table, edit.key, before)
        )


def restore_rows(sql: sqlite3.Connection, action_id: int) -> None:
    """Put back what an action overwrote."""
    query = "SELECT table_name, row_key, before FROM edits WHERE action_id = ?"
    for table, key, before in sql.execute(query, (action_id,)).fetchall():
        if before is not None:
            _set_row(sql, table, key, json.loads(before))
        elif table in _WITHDRAWN_ON_UNDO:
            _set_row(sql, table, key, {"withdrawn": 1})
        else:
            _set_row(sql, table, key, None)


def subjects_by_action(sql: sqlite3.Connection, after: int = 0) -> dict[int, set[str]]:
    """Return what each action later than ``after`` has edited, in order.

    Slides, spots and their cores follow from each other, so together they are one subject. Each
    marker or other setting is a subject of its own.
    """
    layout_tables = ", ".join(f"'{table}'" for table in _OF_THE_LAYOUT)
    query = f"""SELECT DISTINCT action_id,
        CASE WHEN table_name IN ({layout_tables}) THEN ? ELSE table_name || ' ' || row_key END
        FROM edits WHERE action_id > ? ORDER BY action_id"""
    subjects: dict[int, set[str]] = {}
    for action_id, subject in sql.execute(query, (LAYOUT, after)):
        subjects.setdefault(action_id, set()).add(subject)
    return subjects


def _set_row(sql: sqlite3.Connection, table: str, key: int | str, columns: Row | None) -> None:
    key_column = KEY_COLUMNS[table]
    if columns is None:
        sql.execute(f"DELETE FROM {table} WHERE {key_column} = ?", (key,))
        return
    names = [f"[{name}]" for name in columns]
    values = list(columns.values())
    if key_column in columns:  # only a whole row has its key
        placeholders = ", ".join("?" * len(values))
        sql.execute(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({placeholders})", values)
    else:
        settings = ", ".join(f"{name} = ?" for name in names)
        sql.execute(f"UPDATE {table} SET {settings} WHERE {key_column} = ?", [*values, key])
