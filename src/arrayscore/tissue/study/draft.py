"""A private copy of a study's settings, places and history, on which a change is tried out."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from arrayscore.tissue.study.database import Database, connect, transaction
from arrayscore.tissue.study.edits import (
    KEY_COLUMNS,
    Edit,
    edits_between,
    restore_rows,
    take_snapshot,
)
from arrayscore.tissue.study.store import Study

_COPIED = (*KEY_COLUMNS, "actions", "decisions")


class Draft(Study):
    """Reads and writes as a study does, but nothing reaches the store or the folder.

    ``based_on`` is the last event that it has seen, and ``files`` holds what was written to it.
    """

    def __init__(self, database: Database, study: Study) -> None:
        super().__init__(database, study.store_path)
        self.based_on = self.history.last_id()
        self.files: dict[str, bytes] = {}
        self._start = take_snapshot(database.sql)

    def edits(self) -> list[Edit]:
        """Return all that was done to the draft, row by row."""
        return edits_between(self._start, take_snapshot(self._db.sql))

    def restore(self, event_id: int) -> None:
        """Put back the rows that an event overwrote."""
        restore_rows(self._db.sql, event_id)

    def write_file(self, name: str, content: bytes) -> None:
        """Hold a file until the change is applied."""
        self.files[name] = content

    def read_file(self, name: str) -> bytes | None:
        """Return a file of the draft, or else of the study's folder."""
        return self.files.get(name) or super().read_file(name)


@contextmanager
def draft_of(study: Study, last_measurement: int) -> Iterator[Draft]:
    """Copy a study into a draft, which sees no measurement later than ``last_measurement``.

    SQLite looks for a table among the temporary ones first, so the copies stand in for the
    store's tables in every query. No lock is held while the draft is edited.
    """
    with closing(connect(study.store_path)) as sql:
        sql.execute("PRAGMA temp_store = MEMORY")
        with transaction(sql, writes=False):
            for table in _COPIED:
                query = "SELECT sql FROM main.sqlite_master WHERE type = 'table' AND name = ?"
                (definition,) = sql.execute(query, (table,)).fetchone()
                sql.execute(definition.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
                sql.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
        sql.execute(
            f"""CREATE TEMP VIEW measurements AS
            SELECT * FROM main.measurements WHERE rowid <= {last_measurement:d}"""
        )
        yield Draft(Database(study.folder, sql), study)
