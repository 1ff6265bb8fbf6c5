"""The tables of actions and their entries, which are only ever added to."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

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


@dataclass(frozen=True)
class Decisions:
    """Undoing is an action too."""

    _db: Database

    def log(self) -> list[Entry]:
        """Return every entry, oldest first."""
        rows = self._db.sql.execute("SELECT * FROM actions").fetchall()
        undone = {row["undoes"] for row in rows}
        actions = {
            row["id"]: Action(
                row["id"],
                Sitting(row["reader"], row["sitting"], bool(row["blind"])),
                row["time"],
                row["shown_because"],
            )
            for row in rows
        }
        return [
            _entry(row, actions[row["action_id"]], undone=row["action_id"] in undone)
            for row in self._db.sql.execute("SELECT * FROM decisions ORDER BY action_id, id")
        ]

    def add(self, sitting: Sitting, changes: Sequence[NewEntry], because: str = "") -> list[Entry]:
        """Store changes as one action. With no changes there is no action."""
        if not changes:
            return []
        action = self._action(sitting, because)
        for change in changes:
            packed = {"value": to_json(change.value), "core": change.core and to_json(change.core)}
            self._db.insert("decisions", action_id=action.id, **vars(change) | packed)
        return [Entry(**vars(change), action=action) for change in changes]

    def undo(self, sitting: Sitting, action: Action) -> None:
        """Take back an action, which stays in the log."""
        self._action(sitting, undoes=action.id)

    def _action(self, sitting: Sitting, because: str = "", undoes: int | None = None) -> Action:
        known = (row[0] for row in self._db.sql.execute("SELECT DISTINCT reader FROM actions"))
        spelt = next((name for name in known if Sitting(name).person == sitting.person), None)
        sitting = replace(sitting, reader=spelt or sitting.reader)  # one person, one spelling
        who = {"reader": sitting.reader, "sitting": sitting.name, "blind": sitting.blind}
        time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        key = self._db.insert("actions", **who, time=time, shown_because=because, undoes=undoes)
        return Action(key, sitting, time, because)


def _entry(row: sqlite3.Row, action: Action, *, undone: bool) -> Entry:
    kind, text = VALUE_TYPES.get(row["field"]), row["value"]
    value: Value = from_json(kind, text) if kind and text != "null" else json.loads(text)
    return Entry(
        row["field"],
        Between(**value) if isinstance(value, dict) else value,
        row["how"],
        row["spot_id"],
        row["slide_id"],
        row["core"] and from_json(CoreName, row["core"]),
        action=action,
        undone=undone,
    )
