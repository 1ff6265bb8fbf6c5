"""The tables of spots, their runs and their assignments."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arrayscore import __version__
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.study.database import Database
from arrayscore.tissue.study.records import Run, Spot

_SPOTS = """
SELECT spots.*, assignments.*, mpp, detector, trained, error,
    measurements.spot_id IS NOT NULL AND error IS NULL AS measured
FROM spots JOIN runs ON runs.id = spots.run_id JOIN assignments ON assignments.spot_id = spots.id
LEFT JOIN measurements ON measurements.spot_id = spots.id AND measurements.run_id = spots.run_id
"""


@dataclass(frozen=True)
class Spots:
    """A spot that is replaced or removed stays here, and is no longer current."""

    _db: Database

    def every(self) -> dict[int, Spot]:
        """Return all spots by id, current or not."""
        return {spot.id: spot for spot in self._read("1")}

    def on_slide(self, key: int) -> list[Spot]:
        """Return a whole slide's current spots, row by row and then those off the grid."""

        def order(spot: Spot) -> tuple[int, int]:
            assert spot.position
            return spot.position.row or 10**6, spot.position.column or spot.id

        return sorted(self._read(f"current AND slide_id = {key:d}"), key=order)

    def run_id(self, run: Run) -> int:
        """Return a run's id, adding it if need be."""
        found = self._db.find("runs", **vars(run))
        return found or self._db.insert("runs", **vars(run), release=__version__)

    def put(self, key: int | None, path: Path, fingerprint: str, slide_id: int, run_id: int) -> int:
        """Add a spot, or make the one with that ``key`` current again."""
        values = {"path": self._db.relative(path), "slide_id": slide_id, "run_id": run_id}
        if key:
            self._db.update("spots", key, current=True, **values)
            return key
        key = self._db.insert("spots", fingerprint=fingerprint, **values)
        return self._db.insert("assignments", spot_id=key)

    def set_position(
        self, key: int, position: Position, box: Box, outline: list[list[int]]
    ) -> None:
        """Store where a spot lies on its slide."""
        region = dict(zip(("x", "y", "width", "height"), box, strict=True))
        self._db.update("spots", key, **region, outline=json.dumps(outline))
        self._db.update("assignments", key, position=json.dumps(vars(position)))

    def assign(self, key: int, core: Core, cell: MapCell | None = None) -> None:
        """Give a spot its core."""
        row, column = cell or (None, None)
        values = {"core": core.core or None, "patient": core.patient, "role": core.role}
        self._db.update("assignments", key, map_row=row, map_column=column, **values)

    def set_original(self, key: int, tissue: int) -> None:
        """Record that a spot has the pixels of an earlier one, and so its decisions."""
        self._db.update("spots", key, tissue=tissue)

    def retire(self, keys: Iterable[int]) -> None:
        """Take spots out of the tables."""
        self._db.sql.executemany("UPDATE spots SET current = 0 WHERE id = ?", zip(keys))

    def _read(self, condition: str) -> list[Spot]:
        rows, absolute = (
            self._db.sql.execute(f"{_SPOTS} WHERE {condition}"),
            cache(self._db.absolute),
        )
        return [_spot(row, absolute(row["path"])) for row in rows]


def _spot(row: sqlite3.Row, path: Path) -> Spot:
    return Spot(
        id=row["id"],
        original_id=row["tissue"] or row["id"],
        slide_id=row["slide_id"],
        current=bool(row["current"]),
        path=path,
        stored_path=row["path"],
        fingerprint=row["fingerprint"],
        box=row["outline"] and (row["x"], row["y"], row["width"], row["height"]),
        outline=row["outline"] and json.loads(row["outline"]),
        position=row["position"] and Position(**json.loads(row["position"])),
        core=Core(row["core"] or "", row["patient"], row["role"]),
        map_cell=None if row["map_row"] is None else (row["map_row"], row["map_column"]),
        run_id=row["run_id"],
        run=Run(row["mpp"], row["detector"], row["trained"]),
        error=row["error"],
        measured=bool(row["measured"]),
    )
