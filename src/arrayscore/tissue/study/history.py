"""The one history of a study: every change, every reader's decision, and every undo."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Any

from arrayscore.tissue.study.database import Database
from arrayscore.tissue.study.decisions import action_of, add_entries, undone_actions
from arrayscore.tissue.study.edits import Edit, make_edits, subjects_by_action
from arrayscore.tissue.study.log import Action, NewEntry, Sitting


class Kind(StrEnum):
    """The kinds of change. Studies store these names, so none may change."""

    DECISION = auto()  # a reader's key, region, stroke or move on one spot
    SCORING = auto()
    REMOVAL = auto()
    SETTINGS = auto()
    ORIENTATION = auto()
    MAP = auto()
    IMPORT = auto()
    MARKS = auto()
    SPREAD = auto()  # of the desk's marks to other spots
    SAMPLE = auto()
    CALIBRATION = auto()
    CORRECTION = auto()  # of slides' densities
    CARRYING = auto()
    UPGRADE = auto()
    UNDO = auto()
    REDO = auto()


@dataclass(frozen=True)
class NewEvent:
    """A change as it is to be stored: who makes it, how it is described, and what it does."""

    sitting: Sitting
    kind: Kind
    details: Mapping[str, Any] = field(default_factory=dict)
    entries: Sequence[NewEntry] = ()
    edits: Sequence[Edit] = ()
    undoes: int | None = None
    shown_because: str = ""  # why the reader was shown the spot


@dataclass(frozen=True)
class Event:
    """A line of the history. It is in force unless an undo that is in force took it back."""

    action: Action
    kind: Kind
    details: Mapping[str, Any]
    undoes: int | None
    in_force: bool
    can_undo: bool

    @property
    def id(self) -> int:
        """Its number in the history."""
        return self.action.id


@dataclass(frozen=True)
class History:
    """It is only ever added to."""

    _db: Database

    def events(self) -> list[Event]:
        """Return every event, oldest first."""
        rows = self._db.sql.execute("SELECT * FROM actions ORDER BY id").fetchall()
        undone = undone_actions(self._db.sql)
        return [_event(row, in_force=row["id"] not in undone) for row in rows]

    def last_id(self) -> int:
        """Return the number of the latest event, or 0."""
        return int(self._db.sql.execute("SELECT max(id) FROM actions").fetchone()[0] or 0)

    def subjects(self, after: int = 0) -> dict[int, set[str]]:
        """Return which settings and places each event later than ``after`` has edited."""
        return subjects_by_action(self._db.sql, after)

    def add(self, event: NewEvent) -> Action:
        """Store an event with its entries, and carry out its edits."""
        action = self.add_without_edits(event)
        make_edits(self._db.sql, action.id, event.edits)
        return action

    def add_without_edits(self, event: NewEvent) -> Action:
        """Store an event with its entries, in a draft that has had its edits already."""
        sitting = self._as_first_spelt(event.sitting)
        time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        action_id = self._db.insert(
            "actions",
            reader=sitting.reader,
            sitting=sitting.name,
            blind=sitting.blind,
            time=time,
            shown_because=event.shown_because,
            undoes=event.undoes,
            kind=event.kind,
            details=json.dumps(event.details),
            can_undo=event.kind != Kind.UPGRADE,
        )
        add_entries(self._db, action_id, event.entries)
        return Action(action_id, sitting, time, event.shown_because)

    def _as_first_spelt(self, sitting: Sitting) -> Sitting:
        """One person has one spelling, whatever the case in which the name is typed."""
        for (reader,) in self._db.sql.execute("SELECT DISTINCT reader FROM actions").fetchall():
            if Sitting(reader).person == sitting.person:
                return replace(sitting, reader=reader)
        return sitting


def _event(row: sqlite3.Row, *, in_force: bool) -> Event:
    return Event(
        action=action_of(row),
        kind=Kind(row["kind"]),
        details=json.loads(row["details"]),
        undoes=row["undoes"],
        in_force=in_force,
        can_undo=bool(row["can_undo"]),
    )
