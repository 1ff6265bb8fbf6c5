"""Opening a study."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from json import JSONDecodeError
from pathlib import Path

import filelock
from pydantic import ValidationError

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.score.teaching.lesson import Lesson
from arrayscore.tissue.study import migrations, schema
from arrayscore.tissue.study.database import Database, from_json, to_json
from arrayscore.tissue.study.decisions import Decisions
from arrayscore.tissue.study.folder import STORE, TABLE, remove_partial_files, require_free
from arrayscore.tissue.study.measurements import Measurements
from arrayscore.tissue.study.records import Contents
from arrayscore.tissue.study.slides import Slides
from arrayscore.tissue.study.spots import Spots


class Study:
    """An open study. Whatever writes to it does so within `transaction`."""

    def __init__(self, database: Database, *, writable: bool) -> None:
        self._sql, self.folder, self.writable = database.sql, database.folder, writable
        self.relative = database.relative
        self.slides, self.spots = Slides(database), Spots(database)
        self.measurements, self.decisions = Measurements(database), Decisions(database)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all that is written within it, or nothing."""
        with self._sql:
            yield

    def write_file(self, name: str, content: bytes) -> None:
        """Put a file into the study's folder."""
        write_atomically(self.folder / name, content)

    def read_file(self, name: str) -> bytes | None:
        """Return a file of the study's folder, if it is there."""
        path = self.folder / name
        return path.read_bytes() if path.exists() else None

    def contents(self) -> Contents:
        """Read all but the measurements."""
        return Contents(
            self.setting("title", self.folder.name),
            self.setting("combine", "pool"),
            self.marker_settings(),
            self.slides.current(),
            self.spots.every(),
            self.decisions.log(),
        )

    def marker_settings(self) -> dict[str | None, MarkerSettings]:
        """Return what the study was told about each marker."""
        rows = self._sql.execute("SELECT name, settings FROM markers")
        return {name or None: from_json(MarkerSettings, text) for name, text in rows}

    def set_marker(self, key: str | None, settings: MarkerSettings) -> None:
        """Store a marker's settings."""
        self._sql.execute("REPLACE INTO markers VALUES (?, ?)", (key or "", to_json(settings)))

    def trained_lessons(self) -> dict[str, dict[str, Lesson]]:
        """Return the cell classifiers of trained models, by the model's fingerprint and marker."""
        return from_json(dict[str, dict[str, Lesson]], self.setting("lessons", "{}"))

    def keep_lessons(self, model: str, lessons: dict[str, Lesson]) -> None:
        """Store those of one model, so that results can be derived without loading it."""
        self.set_setting("lessons", to_json(self.trained_lessons() | {model: lessons}))

    def setting(self, name: str, default: str = "") -> str:
        """Return a property of the whole study, such as the report's title."""
        row = self._sql.execute("SELECT value FROM properties WHERE name = ?", (name,)).fetchone()
        return row[0] if row else default

    def set_setting(self, name: str, value: str) -> None:
        """Set such a property."""
        self._sql.execute("REPLACE INTO properties VALUES (?, ?)", (name, value))


@contextmanager
def open_study(folder: Path, *, create: bool = False, write: bool = True) -> Iterator[Study]:
    """Open a study as its only writer, which upgrades an older format, or else just to read it."""
    path = folder / STORE
    if not path.exists():
        if not create:
            raise InputError(
                f"{folder}: holds no {STORE}; give the folder that 'tissue score -o' wrote, "
                "not a file in it"
            )
        require_free(folder)
        folder.mkdir(parents=True, exist_ok=True)
    with _explained(folder), ExitStack() as stack:
        if write:
            stack.enter_context(filelock.FileLock(folder / ".lock", timeout=0))
        sql = stack.enter_context(_connected(path))
        version = schema.prepare(sql, path, create=create and not (folder / TABLE).exists())
        if version < schema.FORMAT_VERSION and not write:
            original, sql = sql, stack.enter_context(_connected(""))  # a temporary copy
            original.backup(sql)
        migrations.upgrade(sql, version)
        sql.execute("PRAGMA foreign_keys = ON")
        if write:
            remove_partial_files(folder)
        yield Study(Database(folder.resolve(), sql), writable=write)


def _connected(path: Path | str) -> closing[sqlite3.Connection]:
    sql = sqlite3.connect(path, timeout=60, check_same_thread=False)
    sql.row_factory = sqlite3.Row
    return closing(sql)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout as error:
        raise InputError(
            f"{folder}: another run or the review desk is using this study; let it end first"
        ) from error
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{folder / STORE}: {error}; check free space and permissions, then run again"
        ) from error
    except (sqlite3.DatabaseError, JSONDecodeError, ValidationError) as error:
        raise InputError(
            f"{folder / STORE}: is damaged or foreign ({str(error).splitlines()[0]}); restore it "
            "from a backup, or choose another folder"
        ) from error
