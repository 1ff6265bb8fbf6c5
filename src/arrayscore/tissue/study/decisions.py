"""The table of readers' entries, which is only ever added to."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from arrayscore.tissue.study.database import Database, from_json, to_json
from arrayscore.tissue.study.log import (
    VALUE_TYPES,
    Action,
    Between,
    CoreName,
    Entry,
    NewEntry,
    Sitting,
    Value,
)

_ENTRIES_AFTER = """
SELECT decisions.* FROM decisions
LEFT JOIN spots ON spots.id = decisions.spot_id
LEFT JOIN slides ON slides.id = decisions.slide_id
WHERE action_id > ? AND spots.withdrawn IS NOT 1 AND slides.withdrawn IS NOT 1
ORDER BY action_id, decisions.id
"""


@dataclass(frozen=True)
class Decisions:
    """Reads the log. Entries are added by the history, as part of an event."""

    _db: Database

    def log(self) -> list[Entry]:
        """Return every entry, oldest first."""
        return self.log_after([], 0)

    def log_after(self, log: Sequence[Entry], last_action_id: int) -> list[Entry]:
        """Bring up to date a log that was read when ``last_action_id`` was the latest action."""
        sql = self._db.sql
        undone = undone_actions(sql)
        entries = []
        for entry in log:
            is_undone = entry.action.id in undone
            entries.append(entry if entry.undone == is_undone else replace(entry, undone=is_undone))
        new_rows = sql.execute("SELECT * FROM actions WHERE id > ?", (last_action_id,))
        actions = {row["id"]: action_of(row) for row in new_rows}
        for row in sql.execute(_ENTRIES_AFTER, (last_action_id,)):
            action = actions[row["action_id"]]
            entries.append(_entry(row, action, undone=action.id in undone))
        return entries


def add_entries(database: Database, action_id: int, entries: Iterable[NewEntry]) -> None:
    """Store the entries of one action."""
    for entry in entries:
        database.insert(
            "decisions",
            action_id=action_id,
            spot_id=entry.spot_id,
            slide_id=entry.slide_id,
            core=to_json(entry.core) if entry.core else None,
            field=entry.field,
            value=to_json(entry.value),
            how=entry.how,
        )


def undone_actions(sql: sqlite3.Connection) -> set[int]:
    """Return the ids of the actions that are taken back. An undo that is taken back is void."""
    undone: set[int] = set()
    query = "SELECT id, undoes FROM actions WHERE undoes IS NOT NULL ORDER BY id DESC"
    for undo_id, target_id in sql.execute(query):
        if undo_id not in undone:
            undone.add(target_id)
    return undone


def action_of(row: sqlite3.Row) -> Action:
    """Read a row of the table of actions."""
    sitting = Sitting(row["reader"], row["sitting"], bool(row["blind"]))
    return Action(row["id"], sitting, row["time"], row["shown_because"])


def _entry(row: sqlite3.Row, action: Action, *, undone: bool) -> Entry:
    return Entry(
        field=row["field"],
        value=_value(row["field"], row["value"]),
        how=row["how"],
        spot_id=row["spot_id"],
        slide_id=row["slide_id"],
        core=from_json(CoreName, row["core"]) if row["core"] else None,
        action=action,
        undone=undone,
    )


def _value(field: str, text: str) -> Value:
    value: Value
    if field in VALUE_TYPES and text != "null":
        value = from_json(VALUE_TYPES[field], text)
    elif text.startswith("{"):
        value = from_json(Between, text)
    else:
        value = json.loads(text)
    return value
