"""An open study. Any number of programs may have one open at once."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from json import JSONDecodeError
from pathlib import Path

from pydantic import ValidationError

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.score.markers import MarkerSettings
from arrayscore.tissue.score.protocol import Protocol
from arrayscore.tissue.score.teaching.lesson import Lesson
from arrayscore.tissue.study import migrations, schema
from arrayscore.tissue.study.caches import Assessments, WrittenFiles
from arrayscore.tissue.study.calibrations import Calibrations
from arrayscore.tissue.study.database import Database, connect, from_json, to_json, transaction
from arrayscore.tissue.study.decisions import Decisions
from arrayscore.tissue.study.folder import STORE, TABLE, require_free
from arrayscore.tissue.study.history import History
from arrayscore.tissue.study.measurements import Measurements
from arrayscore.tissue.study.messages import Problem
from arrayscore.tissue.study.records import Contents
from arrayscore.tissue.study.samples import Samples
from arrayscore.tissue.study.slides import Slides
from arrayscore.tissue.study.spots import Spots
from arrayscore.tissue.study.upgrade import bring_up_to_date


class Study:
    """A study's tables. Settings, places and decisions are written only by ``changes``.

    A study that is new, or of an older format, is read from a temporary store until the first
    `transaction`. So a command that only reads, or is refused, leaves its folder as it was.
    ``old_format`` is the format that its folder still has, if that is an older one.
    """

    def __init__(self, database: Database, store_path: Path, old_format: int | None = None) -> None:
        self._db = database
        self.folder = database.folder
        self.store_path = store_path
        self.old_format = old_format
        self.relative = database.relative
        self.slides = Slides(database)
        self.spots = Spots(database)
        self.measurements = Measurements(database)
        self.decisions = Decisions(database)
        self.history = History(database)
        self.calibrations = Calibrations(database)
        self.samples = Samples(database)
        self.assessments = Assessments(database)
        self.written_files = WrittenFiles(database)

    def transaction(self) -> AbstractContextManager[None]:
        """Store all that is written within it, or nothing. Others wait meanwhile, so be quick."""
        self.make_writable()
        return transaction(self._db.sql, writes=True)

    def reading(self) -> AbstractContextManager[None]:
        """See one state of the store. Writers wait meanwhile, so be quick."""
        return transaction(self._db.sql, writes=False)

    def make_writable(self) -> None:
        """Create or upgrade the store in the study's folder, if that has yet to be done."""
        path = self.folder / STORE
        if self.store_path == path:
            return
        bring_up_to_date(self.folder)
        self._db.sql.close()
        self._db.sql = _connect_with_references(path)
        self.store_path = path
        self.old_format = None

    def close(self) -> None:
        """Close the store."""
        self._db.sql.close()

    def write_file(self, name: str, content: bytes) -> None:
        """Put a file into the study's folder."""
        write_atomically(self.folder / name, content)

    def read_file(self, name: str) -> bytes | None:
        """Return a file of the study's folder, if it is there."""
        path = self.folder / name
        return path.read_bytes() if path.exists() else None

    def contents(self) -> Contents:
        """Read all but the measurements."""
        with self.reading():
            return Contents(
                title=self.setting("title", self.folder.name),
                combine=self.setting("combine", "pool"),
                marker_settings=self.marker_settings(),
                slides=self.slides.current(),
                spots=self.spots.every(),
                log=self.decisions.log(),
                protocols=self.protocols(),
            )

    def marker_settings(self) -> dict[str | None, MarkerSettings]:
        """Return what the study was told about each marker."""
        rows = self._db.sql.execute("SELECT name, settings FROM markers")
        return {name or None: from_json(MarkerSettings, text) for name, text in rows}

    def set_marker(self, marker_key: str | None, settings: MarkerSettings) -> None:
        """Store a marker's settings. One that is told nothing of a known marker adds no row."""
        query = "REPLACE INTO markers VALUES (?, ?)"
        if settings != self.marker_settings().get(marker_key, MarkerSettings()):
            self._db.sql.execute(query, (marker_key or "", to_json(settings)))

    def trained_lessons(self) -> dict[str, dict[str, Lesson]]:
        """Return the cell classifiers of trained models, by the model's fingerprint and marker."""
        return from_json(dict[str, dict[str, Lesson]], self.setting("lessons", "{}"))

    def protocols(self) -> dict[str, Protocol]:
        """Return the protocols of trained models, by the model's fingerprint."""
        return from_json(dict[str, Protocol], self.setting("protocols", "{}"))

    def keep_model(self, model: str, lessons: dict[str, Lesson], protocol: Protocol) -> None:
        """Store those of one model, so that results can be worked out without loading it."""
        self.set_setting("lessons", to_json(self.trained_lessons() | {model: lessons}))
        self.set_setting("protocols", to_json(self.protocols() | {model: protocol}))

    def setting(self, name: str, default: str = "") -> str:
        """Return a property of the whole study, such as the report's title."""
        query = "SELECT value FROM properties WHERE name = ?"
        row = self._db.sql.execute(query, (name,)).fetchone()
        return row[0] if row else default

    def set_setting(self, name: str, value: str) -> None:
        """Set such a property."""
        self._db.sql.execute("REPLACE INTO properties VALUES (?, ?)", (name, value))


@contextmanager
def open_study(folder: Path, *, create: bool = False) -> Iterator[Study]:
    """Open the study in a folder. With ``create``, a folder that has none gives an empty one."""
    path = folder / STORE
    with _explained(path), tempfile.TemporaryDirectory() as temporary:
        stored_format = _stored_format(folder, create=create)
        store_path = folder.resolve() / STORE
        old_format = None
        if stored_format != schema.FORMAT_VERSION:
            store_path = Path(temporary) / STORE
            old_format = stored_format
            _make_stand_in(path, stored_format, store_path)
        database = Database(folder.resolve(), _connect_with_references(store_path))
        with closing(Study(database, store_path, old_format)) as study:
            yield study


def _stored_format(folder: Path, *, create: bool) -> int | None:
    """Return the format of a folder's store, or None if a new one may be made there."""
    path = folder / STORE
    if not path.exists():
        if not create:
            raise InputError(Problem.NO_STUDY, folder=folder, store=STORE)
        require_free(folder)
        return None
    with closing(connect(path)) as sql:
        version = schema.checked_format(sql, path)
    was_in_use = (folder / TABLE).exists()
    if version is None and (was_in_use or not create):
        raise InputError(Problem.EMPTY, path=path)
    return version


def _make_stand_in(path: Path, version: int | None, stand_in: Path) -> None:
    """Write a store of today's format that holds what the one at ``path`` does."""
    with closing(connect(stand_in)) as sql:
        sql.execute("PRAGMA synchronous = OFF")
        if version is None:
            schema.create_tables(sql)
            return
        with closing(connect(path)) as original:
            original.backup(sql)
        migrations.upgrade(sql, version)


def _connect_with_references(path: Path) -> sqlite3.Connection:
    sql = connect(path)
    sql.execute("PRAGMA foreign_keys = ON")
    return sql


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(Problem.CANNOT_WRITE, path=path, cause=str(error)) from error
    except (sqlite3.DatabaseError, JSONDecodeError, ValidationError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(Problem.UNREADABLE, path=path, cause=cause) from error
