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
from arrayscore.tissue.study.records import Run, Spot, in_grid_order

_SPOTS = """
SELECT spots.*, assignments.*, error,
    measurements.spot_id IS NOT NULL AND error IS NULL AS measured
FROM spots JOIN assignments ON assignments.spot_id = spots.id
LEFT JOIN measurements ON measurements.spot_id = spots.id AND measurements.run_id = spots.run_id
WHERE NOT spots.withdrawn
"""


@dataclass(frozen=True)
class Spots:
    """A spot that is replaced or removed stays here, and is no longer current.

    One whose adding was undone is never read.
    """

    _db: Database

    def every(self) -> dict[int, Spot]:
        """Return all spots by id, current or not."""
        return {spot.id: spot for spot in self._read("TRUE")}

    def on_slide(self, slide_id: int) -> list[Spot]:
        """Return a whole slide's current spots, row by row and then those off the grid."""
        return in_grid_order(self._read(f"current AND slide_id = {slide_id:d}"))

    def run_id(self, run: Run) -> int:
        """Return a run's id, adding it if need be."""
        known_id = self._db.find("runs", **vars(run))
        return known_id or self._db.insert("runs", **vars(run), release=__version__)

    def put(
        self, spot_id: int | None, path: Path, fingerprint: str, slide_id: int, run_id: int
    ) -> int:
        """Add a spot, or make the one with that id current again. Returns its id."""
        values = {"path": self._db.relative(path), "slide_id": slide_id, "run_id": run_id}
        if spot_id:
            self._db.update("spots", spot_id, current=True, removed=False, **values)
            return spot_id
        spot_id = self._db.insert("spots", fingerprint=fingerprint, **values)
        self._db.insert("assignments", spot_id=spot_id)
        return spot_id

    def set_position(
        self, spot_id: int, position: Position, box: Box, outline: list[list[int]]
    ) -> None:
        """Store where a spot lies on its slide, in the slide's pixels."""
        x, y, width, height = box
        self._db.update(
            "spots", spot_id, x=x, y=y, width=width, height=height, outline=json.dumps(outline)
        )
        self._db.update("assignments", spot_id, position=json.dumps(vars(position)))

    def set_specimen(self, spot_id: int, is_specimen: bool) -> None:
        """Store whether a person said that a spot's file is one specimen."""
        self._db.update("spots", spot_id, specimen=is_specimen)

    def assign(self, spot_id: int, core: Core, map_cell: MapCell | None = None) -> None:
        """Give a spot its core."""
        row, column = map_cell or (None, None)
        self._db.update(
            "assignments",
            spot_id,
            map_row=row,
            map_column=column,
            core=core.core or None,
            patient=core.patient,
            role=core.role,
        )

    def set_original(self, spot_id: int, original_id: int) -> None:
        """Record that a spot shows the tissue of an earlier one, and so has its decisions."""
        self._db.update("spots", spot_id, tissue=original_id)

    def retire(self, spot_ids: Iterable[int]) -> None:
        """Take spots out of the tables because others have replaced them."""
        for spot_id in spot_ids:
            self._db.update("spots", spot_id, current=False, removed=False)

    def remove(self, spot_ids: Iterable[int]) -> None:
        """Take spots out of the tables until their image is scored again."""
        for spot_id in spot_ids:
            self._db.update("spots", spot_id, current=False, removed=True)

    def _read(self, condition: str) -> list[Spot]:
        absolute = cache(self._db.absolute)  # a slide's spots share one path
        run = cache(self._run)
        rows = self._db.sql.execute(f"{_SPOTS} AND {condition}")
        return [_spot(row, absolute(row["path"]), run(row["run_id"])) for row in rows]

    def _run(self, run_id: int) -> Run:
        query = "SELECT mpp, detector, trained, chromogen FROM runs WHERE id = ?"
        return Run(**self._db.sql.execute(query, (run_id,)).fetchone())


def _spot(row: sqlite3.Row, path: Path, run: Run) -> Spot:
    outline = row["outline"]
    position = row["position"]
    return Spot(
        id=row["id"],
        original_id=row["tissue"] or row["id"],
        slide_id=row["slide_id"],
        current=bool(row["current"]),
        removed=bool(row["removed"]),
        path=path,
        stored_path=row["path"],
        fingerprint=row["fingerprint"],
        box=(row["x"], row["y"], row["width"], row["height"]) if outline else None,
        stored_outline=outline,
        position=Position(**json.loads(position)) if position else None,
        core=Core(core=row["core"] or "", patient=row["patient"], role=row["role"]),
        map_cell=None if row["map_row"] is None else (row["map_row"], row["map_column"]),
        run_id=row["run_id"],
        run=run,
        error=row["error"],
        measured=bool(row["measured"]),
        is_specimen=bool(row["specimen"]),
    )
