"""The table of slides."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.study.database import Database, from_json, to_json
from arrayscore.tissue.study.records import FitState, Orientation, Settings, StoredSlide


@dataclass(frozen=True)
class Slides:
    """Whole slides, and groups of spot files. One whose adding was undone is never read."""

    _db: Database

    def current(self) -> dict[int, StoredSlide]:
        """Return the slides that have current spots, by id."""
        return self._read("id IN (SELECT slide_id FROM spots WHERE current AND NOT withdrawn)")

    def every(self) -> dict[int, StoredSlide]:
        """Return all slides by id, replaced and removed ones too."""
        return self._read("TRUE")

    def get(self, slide_id: int) -> StoredSlide:
        """Return one slide."""
        return self._read(f"id = {slide_id:d}")[slide_id]

    def put_group(self, folder: Path, settings: Settings) -> int:
        """Return the id of a folder's spot files with these settings, adding it if need be."""
        group = {
            "path": self._db.relative(folder),
            "fingerprint": None,
            "marker": settings.marker,
            "block": settings.block,
            "mpp": settings.mpp,
            "spot_diameter_mm": settings.spot_diameter_mm,
            "chromogen": settings.chromogen or "dab",
            "withdrawn": False,
        }
        group_id = self._db.find("slides", **group) or self._db.insert("slides", **group)
        self._db.update("slides", group_id, mpp_given=settings.mpp_given)
        return group_id

    def put_whole(
        self,
        slide_id: int | None,
        path: Path,
        settings: Settings,
        fingerprint: str,
        stamp: str,
        bounds: Box,
    ) -> int:
        """Add a whole slide, or bring the one with that id up to date. Returns its id."""
        stored_path = self._db.relative(path)
        slide_id = slide_id or self._db.insert("slides", path=stored_path)
        self._db.update(
            "slides",
            slide_id,
            path=stored_path,
            fingerprint=fingerprint,
            stamp=stamp,
            bounds=json.dumps(bounds),
            **vars(settings) | {"chromogen": settings.chromogen or "dab"},
        )
        return slide_id

    def set_array(self, slide_id: int, number: int, area: Box | None) -> None:
        """Store which of its file's arrays a slide is, and where that lies."""
        self._db.update("slides", slide_id, array=number, area=json.dumps(area) if area else None)

    def set_cases(self, slide_id: int, cases: dict[str, str]) -> None:
        """Store the patients that a grid file names."""
        self._db.update("slides", slide_id, cases=json.dumps(cases))

    def set_map(self, slide_id: int, array_map: ArrayMap | None, file: MapFile | None) -> None:
        """Store a slide's map and where it came from. Its fit is forgotten."""
        self._db.update(
            "slides",
            slide_id,
            map=_map_as_json(array_map) if array_map else None,
            map_file=self._map_file_as_json(file) if file else None,
            fitting=None,
        )

    def set_orientation(self, slide_id: int, orientation: Orientation | None) -> None:
        """Store a person's word for how the map lies, or forget it."""
        self._db.update(
            "slides",
            slide_id,
            orientation=orientation.label if orientation else None,
            settled_by=orientation.by if orientation else None,
        )

    def set_fit(self, slide_id: int, state: FitState) -> None:
        """Store how the map was fitted."""
        self._db.update("slides", slide_id, fitting=to_json(state))

    def _read(self, condition: str) -> dict[int, StoredSlide]:
        query = f"SELECT * FROM slides WHERE NOT withdrawn AND {condition} ORDER BY id"
        return {row["id"]: self._slide(row) for row in self._db.sql.execute(query)}

    def _slide(self, row: sqlite3.Row) -> StoredSlide:
        orientation = None
        if row["orientation"]:
            orientation = Orientation(label=row["orientation"], by=row["settled_by"])
        return StoredSlide(
            id=row["id"],
            path=self._db.absolute(row["path"]),
            settings=Settings(
                marker=row["marker"],
                block=row["block"],
                mpp=row["mpp"],
                spot_diameter_mm=row["spot_diameter_mm"],
                mpp_given=bool(row["mpp_given"]),
                chromogen=row["chromogen"],
            ),
            array_map=_map_from_json(row["map"]) if row["map"] else None,
            map_file=self._map_file_from_json(row["map_file"]) if row["map_file"] else None,
            fingerprint=row["fingerprint"],
            stamp=row["stamp"] or "",
            bounds=tuple(json.loads(row["bounds"])) if row["bounds"] else None,
            cases=json.loads(row["cases"] or "{}"),
            orientation=orientation,
            fit=from_json(FitState, row["fitting"] or "{}"),
            array=row["array"],
            area=tuple(json.loads(row["area"])) if row["area"] else None,
        )

    def _map_file_as_json(self, file: MapFile) -> str:
        path = self._db.relative(file.path)
        patients = self._db.relative(file.patients) if file.patients else None
        return json.dumps(
            [path, file.sheet, patients, file.controls, file.range, file.ids, *file.gaps]
        )

    def _map_file_from_json(self, text: str) -> MapFile:
        path, sheet, patients, controls, *later = json.loads(text)
        cell_range, ids, *gaps = later or (None, ())  # which older studies lack
        return MapFile(
            path=self._db.absolute(path),
            sheet=sheet,
            patients=self._db.absolute(patients) if patients else None,
            controls=tuple(controls),
            range=cell_range,
            ids=tuple(ids),
            gaps=tuple(gaps),
        )


def _map_as_json(array_map: ArrayMap) -> str:
    cells = [[*map_cell, *core] for map_cell, core in array_map.cells.items()]
    return json.dumps({**vars(array_map), "cells": cells, "notes": []})


def _map_from_json(text: str) -> ArrayMap:
    stored = json.loads(text)
    stored["cells"] = {(row, column): Core(*core) for row, column, *core in stored["cells"]}
    stored["named"] = {name: Core(*core) for name, core in stored["named"].items()}
    return ArrayMap(**stored)
