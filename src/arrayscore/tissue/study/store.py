"""Reading and writing a study's store."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from posixpath import splitext
from typing import Any

import filelock
import numpy as np
import pandas as pd

from arrayscore import __version__
from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.pipeline import Measurement
from arrayscore.tissue.score.network import weights_fingerprint
from arrayscore.tissue.score.nuclei import MEASURED, with_calls
from arrayscore.tissue.study import schema
from arrayscore.tissue.study.identity import Known, recognise

STORE, TABLE, REPORT, PICTURES = "study.sqlite", "spots.csv", "report.html", "pictures"


@dataclass(frozen=True)
class SpotFile:
    """An image to enter in a study, with what is known of its slide."""

    path: Path
    fingerprint: str
    mpp: float | None
    marker: str | None = None
    block: str | None = None
    spot_diameter_mm: float | None = None


def picture_stem(spot_id: int, run_id: int) -> str:
    """Return the path of a result's pictures within the study, less their endings."""
    return f"{PICTURES}/{spot_id}-{run_id}"


def is_pictures_folder(folder: Path) -> bool:
    """Say whether a folder holds some study's own pictures, which are not spots."""
    return folder.name == PICTURES and (folder.parent / STORE).exists()


@contextmanager
def open_study(folder: Path, *, create: bool = False) -> Iterator["Study"]:
    """Open a study as its only writer."""
    path = folder / STORE
    if not path.exists():
        if not create:
            raise InputError(
                f"{folder}: holds no {STORE}; give the folder that 'tissue score -o' wrote"
            )
        for taken in (folder / TABLE, folder / REPORT, folder / PICTURES):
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
            filelock.FileLock(folder / ".lock", timeout=0),
            closing(sqlite3.connect(path)) as database,
        ):
            schema.prepare(database, path)
            database.row_factory = sqlite3.Row
            yield Study(folder.resolve(), database)
    except filelock.Timeout as error:
        raise InputError(
            f"{folder}: another run is using this study; wait for it to end"
        ) from error
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{path}: {error}; check free space and permissions, then run again"
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path}: {error}; restore it from a backup, or choose another folder"
        ) from error


@dataclass(frozen=True)
class Study:
    """An open study. Every method that writes is one transaction."""

    folder: Path
    database: sqlite3.Connection

    def relative(self, path: Path) -> str:
        """Return a path as it is stored."""
        same_drive = path.drive == self.folder.drive
        return Path(os.path.relpath(path, self.folder) if same_drive else path).as_posix()

    def absolute(self, stored: str) -> Path:
        """Return where a stored path points now."""
        return Path(os.path.normpath(self.folder / stored))

    def enter(self, files: Sequence[SpotFile]) -> tuple[list[tuple[int, int]], int]:
        """Make ``files`` current spots under this release and their own settings.

        Returns each file's spot and run ids, and how many earlier spots a changed image replaced.
        """
        known = [
            Known(*row)
            for row in self.database.execute("SELECT id, path, fingerprint, current FROM spots")
        ]
        fingerprints = {self.relative(file.path): file.fingerprint for file in files}
        recognised = recognise(fingerprints, known, lambda path: self.absolute(path).exists())
        kept = set(recognised.values())
        left = [spot for spot in self.spots() if spot["id"] not in kept]
        gone = {spot["id"] for spot in left if not self.absolute(spot["path"]).exists()}
        stems = {splitext(path)[0] for path in fingerprints}
        # A spot is replaced by new bytes at its path, or by an export in another format.
        replaced = [
            spot["id"]
            for spot in left
            if spot["path"] in fingerprints
            or (spot["id"] in gone and splitext(spot["path"])[0] in stems)
        ]
        # A failure has nothing worth keeping once its file has been taken away.
        failures = [spot["id"] for spot in left if spot["error"] and spot["id"] in gone]
        with self.database:
            self._retire(replaced + failures)
            ids = [self._enter(file, recognised.get(self.relative(file.path))) for file in files]
        return ids, len(replaced)

    def remove(self, paths: Sequence[Path]) -> int:
        """Take the spots at or under ``paths`` out of the tables. Their results stay stored."""
        spots, chosen = self.spots(), set()
        for path in paths:
            places = (path.resolve(), path.parent.resolve() / path.name)
            found = {
                spot["id"]
                for spot in spots
                if any(map(self.absolute(spot["path"]).is_relative_to, places))
            }
            if not found:
                raise InputError(
                    f"{path}: no spot of the study comes from here; give an image or folder as "
                    "it was scored"
                )
            chosen |= found
        with self.database:
            self._retire(chosen)
        return len(chosen)

    def _retire(self, ids: Iterable[int]) -> None:
        self.database.executemany("UPDATE spots SET current = 0 WHERE id = ?", zip(ids))

    def _enter(self, file: SpotFile, spot_id: int | None) -> tuple[int, int]:
        slide_id = self._find_or_add(
            "slides",
            path=self.relative(file.path.parent),
            marker=file.marker,
            block=file.block,
            mpp=file.mpp,
            spot_diameter_mm=file.spot_diameter_mm,
        )
        run_id = self._find_or_add(
            "runs",
            settings=json.dumps({"mpp": file.mpp}),
            model=weights_fingerprint(),
            version=__version__,
        )
        [(entered,)] = self.database.execute(
            """INSERT INTO spots (id, fingerprint, path, slide_id, run_id) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET path = excluded.path, slide_id = excluded.slide_id,
                run_id = excluded.run_id, current = 1
            RETURNING id""",
            (spot_id, file.fingerprint, self.relative(file.path), slide_id, run_id),
        )
        self.database.execute("INSERT OR IGNORE INTO assignments (spot_id) VALUES (?)", (entered,))
        return entered, run_id

    def _find_or_add(self, table: str, **values: Any) -> int:
        matches = " AND ".join(f"{name} IS :{name}" for name in values)
        rows = self.database.execute(f"SELECT id FROM {table} WHERE {matches}", values).fetchall()
        names = ", ".join(f":{name}" for name in values)
        insert = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({names}) RETURNING id"
        return int((rows or self.database.execute(insert, values).fetchall())[0][0])

    def earlier_mpp(self, folder: Path, spot_diameter_mm: float) -> float | None:
        """Return the pixel size last worked out for a folder from this spot diameter."""
        row = self.database.execute(
            "SELECT mpp FROM slides WHERE path = ? AND spot_diameter_mm = ? ORDER BY id DESC",
            (self.relative(folder), spot_diameter_mm),
        ).fetchone()
        return row[0] if row else None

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

    def save_failure(self, spot_id: int, run_id: int, error: str) -> None:
        """Store why an analysis failed, unless a good result is already there."""
        with self.database:
            self.database.execute(
                """INSERT INTO results (spot_id, run_id, error) VALUES (?, ?, ?)
                ON CONFLICT (spot_id, run_id)
                DO UPDATE SET error = excluded.error WHERE error IS NOT NULL""",
                (spot_id, run_id, error),
            )

    def spots(self) -> list[sqlite3.Row]:
        """Return the current spots with their slide, assignment, run and any error."""
        return self.database.execute(
            """SELECT spots.id, spots.run_id, spots.path, fingerprint, marker, block, mpp,
                patient, role, model, version, error
            FROM spots JOIN slides ON slides.id = slide_id JOIN runs ON runs.id = spots.run_id
            JOIN assignments ON assignments.spot_id = spots.id
            LEFT JOIN results ON results.spot_id = spots.id AND results.run_id = spots.run_id
            WHERE current"""
        ).fetchall()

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

    def title(self) -> str:
        """Return the report's heading."""
        row = self.database.execute("SELECT value FROM properties WHERE name = 'title'").fetchone()
        return row[0] if row else self.folder.name

    def set_title(self, title: str) -> None:
        """Head the report with something other than the folder's name."""
        with self.database:
            self.database.execute("REPLACE INTO properties VALUES ('title', ?)", (title,))
