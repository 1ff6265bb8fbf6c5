"""Reading and writing a study's store."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.pipeline import Measurement
from arrayscore.tissue.score.nuclei import MEASURED, with_calls
from arrayscore.tissue.study import schema

STORE, PICTURES = "study.sqlite", "pictures"
TABLE, PATIENTS, WORKBOOK, REPORT = "spots.csv", "patients.csv", "scores.xlsx", "report.html"


def picture_stem(spot_id: int, run_id: int) -> str:
    """Return the path of a result's pictures within the study, less their endings."""
    return f"{PICTURES}/{spot_id}-{run_id}"


def slide_picture(slide_id: int, fit: str = "") -> str:
    """Return the path of a slide's overview within the study, or of one fit of its map."""
    return f"{PICTURES}/slide-{slide_id}{fit and '-'}{fit.replace(':', '-')}.jpg"


def box_corner(spot: sqlite3.Row) -> tuple[int, int]:
    """Return where a spot's box starts on its slide: (0, 0) for a spot with a file of its own."""
    return spot["x"] or 0, spot["y"] or 0


def require_own_folder(folder: Path) -> None:
    """Refuse a folder for another command's report if it is a file or a study."""
    if folder.is_file() or (folder / STORE).exists():
        raise InputError(f"{folder}: is a file or a study; give a folder of its own with -o")


def is_pictures_folder(folder: Path) -> bool:
    """Say whether a folder holds some study's own pictures, which are not spots."""
    return folder.name == PICTURES and (folder.parent / STORE).exists()


@contextmanager
def open_study(folder: Path, *, create: bool = False, write: bool = True) -> Iterator["Study"]:
    """Open a study as its only writer, or else just to read it."""
    path = folder / STORE
    if not path.exists():
        if not create:
            raise InputError(
                f"{folder}: holds no {STORE}; give the folder that 'tissue score -o' wrote, "
                "not a file in it"
            )
        for taken in (folder / name for name in (TABLE, PATIENTS, WORKBOOK, REPORT, PICTURES)):
            if taken.exists():
                raise InputError(
                    f"{taken}: not part of a study, and would be overwritten; choose another "
                    "folder with -o"
                )
        if folder.is_file():
            raise InputError(f"{folder}: is a file; give a folder with -o")
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with (
            filelock.FileLock(folder / ".lock", timeout=0) if write else nullcontext(),
            closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as database,
        ):
            schema.prepare(database, path, create=create and not (folder / TABLE).exists())
            for partial in _partial_files(folder) if write else ():
                partial.unlink()  # left by a run that was killed
            database.row_factory = sqlite3.Row
            yield Study(folder.resolve(), database, write)
    except filelock.Timeout as error:
        raise InputError(
            f"{folder}: another run or the review desk is using this study; let it end first"
        ) from error
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{path}: {error}; check free space and permissions, then run again"
        ) from error
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise InputError(
            f"{path}: is damaged or foreign ({error}); restore it from a backup, "
            "or choose another folder"
        ) from error


def _partial_files(folder: Path) -> list[Path]:
    ours = (f".{name}.*.partial" for name in (TABLE, PATIENTS, WORKBOOK, REPORT))
    return [path for pattern in (*ours, f"{PICTURES}/.*.partial") for path in folder.glob(pattern)]


@dataclass(frozen=True)
class Study:
    """An open study. Every method that writes is one transaction."""

    folder: Path
    database: sqlite3.Connection
    writable: bool = True

    def relative(self, path: Path) -> str:
        """Return a path as it is stored."""
        same_drive = path.drive == self.folder.drive
        return Path(os.path.relpath(path, self.folder) if same_drive else path).as_posix()

    def absolute(self, stored: str) -> Path:
        """Return where a stored path points now."""
        return Path(os.path.normpath(self.folder / stored))

    def measurement(self, spot_id: int, run_id: int) -> Measurement | None:
        """Return a stored measurement, or None if there is none or the analysis failed."""
        row = self.database.execute(
            """SELECT measurement, nuclei FROM results
            WHERE spot_id = ? AND run_id = ? AND error IS NULL""",
            (spot_id, run_id),
        ).fetchone()
        if row is None:
            return None
        nuclei = pd.DataFrame(
            np.frombuffer(row["nuclei"], "<f4").reshape(-1, len(MEASURED)), columns=MEASURED
        )
        return Measurement(**json.loads(row["measurement"]), nuclei=with_calls(nuclei))

    def save(
        self, spot_id: int, run_id: int, measurement: Measurement, pictures: Mapping[str, bytes]
    ) -> None:
        """Store a result, after its pictures (file ending to content)."""
        for ending, content in pictures.items():
            write_atomically(self.folder / (picture_stem(spot_id, run_id) + ending), content)
        scalars = {name: value for name, value in vars(measurement).items() if name != "nuclei"}
        nuclei = measurement.nuclei[list(MEASURED)].to_numpy("<f4").tobytes()
        with self.database:
            self.database.execute(
                "REPLACE INTO results VALUES (?, ?, NULL, ?, ?)",
                (spot_id, run_id, json.dumps(scalars), nuclei),
            )
            self.database.execute("DELETE FROM assessments WHERE spot_id = ?", (spot_id,))

    def save_failure(self, spot_id: int, run_id: int, error: str) -> None:
        """Store why an analysis failed, unless a good result is already there."""
        with self.database:
            self.database.execute(
                """INSERT INTO results (spot_id, run_id, error) VALUES (?, ?, ?)
                ON CONFLICT (spot_id, run_id)
                DO UPDATE SET error = excluded.error WHERE error IS NOT NULL""",
                (spot_id, run_id, error),
            )

    def spots(self, only: int | None = None) -> list[sqlite3.Row]:
        """Return the current spots with their slide, assignment, run and any error."""
        return self.database.execute(
            f"""SELECT spots.*, assignments.*, marker, block, mpp, settings, model, version, error,
                results.spot_id IS NOT NULL AND error IS NULL AS measured
            FROM spots JOIN slides ON slides.id = slide_id JOIN runs ON runs.id = spots.run_id
            JOIN assignments ON assignments.spot_id = spots.id
            LEFT JOIN results ON results.spot_id = spots.id AND results.run_id = spots.run_id
            WHERE current AND {"spots.id = ?" if only else "? IS NULL"}""",
            (only,),
        ).fetchall()

    def slides(self) -> dict[int, sqlite3.Row]:
        """Return the slides that have current spots, by id."""
        query = "SELECT * FROM slides WHERE id IN (SELECT slide_id FROM spots WHERE current)"
        return {slide["id"]: slide for slide in self.database.execute(query)}

    def source(self, spot: sqlite3.Row) -> Source:
        """Return where the pixels of one of `spots` are."""
        if spot["outline"] is None:
            return Source(self.absolute(spot["path"]), spot["mpp"])
        box = spot["x"], spot["y"], spot["width"], spot["height"]
        return Source(self.absolute(spot["path"]), spot["mpp"], box, json.loads(spot["outline"]))

    def update(self, table: str, key: int, /, **values: Any) -> None:
        """Set columns of one row, within the caller's transaction."""
        changes = ", ".join(f"{name} = :{name}" for name in values)
        self.database.execute(f"UPDATE {table} SET {changes} WHERE rowid = {key:d}", values)

    def insert(self, table: str, /, **values: Any) -> int:
        """Add one row, within the caller's transaction, and return its id."""
        names = ", ".join(f":{name}" for name in values)
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({names})"
        return self.database.execute(query, values).lastrowid or 0

    def cutoffs(self) -> dict[str | None, float]:
        """Return the lab's own cut-off for each marker that has one."""
        return {
            marker or None: percent
            for marker, percent in self.database.execute("SELECT * FROM cutoffs")
        }

    def set_cutoff(self, marker: str | None, percent: float | None) -> None:
        """Set a marker's cut-off for the whole study; None returns to the guideline."""
        with self.database:
            self.database.execute("DELETE FROM cutoffs WHERE marker = ?", (marker or "",))
            if percent is not None:
                self.database.execute("INSERT INTO cutoffs VALUES (?, ?)", (marker or "", percent))

    def setting(self, name: str, default: str = "") -> str:
        """Return a property of the whole study, such as the report's title."""
        row = self.database.execute(
            "SELECT value FROM properties WHERE name = ?", (name,)
        ).fetchone()
        return row[0] if row else default

    def set_setting(self, name: str, value: str) -> None:
        """Set such a property."""
        with self.database:
            self.database.execute("REPLACE INTO properties VALUES (?, ?)", (name, value))
