"""The table of what calibrations have seen, so that those spots can still test them."""

from dataclasses import dataclass

from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.database import Database, from_json, to_json


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """How a marker's thresholds, or one slide's, were fitted.

    Attributes:
        start: Its own thresholds before any calibration, if it had some.
        fitted: Those that were set. The rest holds only while they are in force.
        by_spot: By the id of a spot's original, those that were fitted without its patient.
    """

    start: Thresholds | None
    fitted: Thresholds
    by_spot: dict[int, Thresholds]


@dataclass(frozen=True)
class Calibrations:
    """Each is known by its marker, and by its slide if it is of only one."""

    _db: Database

    def get(self, marker: str | None, slide_id: int | None) -> HeldOut | None:
        """Return the last calibration that changed some thresholds."""
        query = "SELECT content FROM calibrations WHERE name = ?"
        row = self._db.sql.execute(query, (_name(marker, slide_id),)).fetchone()
        return from_json(HeldOut, row[0]) if row else None

    def save(self, marker: str | None, slide_id: int | None, held_out: HeldOut | None) -> None:
        """Store a calibration, or with None forget it."""
        name = _name(marker, slide_id)
        self._db.sql.execute("DELETE FROM calibrations WHERE name = ?", (name,))
        if held_out:
            self._db.insert("calibrations", name=name, content=to_json(held_out))


def _name(marker: str | None, slide_id: int | None) -> str:
    return f"{marker or ''} {slide_id or 0}"
