"""The connection to a store, with what all its tables need."""

import os
import sqlite3
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

Record = TypeVar("Record")
WAIT_SECONDS = 60  # for another program's transaction, though each is short

_adapter = cache(TypeAdapter)


def to_json(value: object) -> str:
    """Return a record as it is stored: its fields by name."""
    return _adapter(Any).dump_json(value).decode()


def from_json(record_type: type[Record], text: str) -> Record:
    """Read a stored record."""
    record: Record = _adapter(cast(Hashable, record_type)).validate_json(text)
    return record


def connect(path: Path) -> sqlite3.Connection:
    """Open a store. Nothing is a transaction unless it is begun as one."""
    sql = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    sql.row_factory = sqlite3.Row
    return sql


@contextmanager
def transaction(sql: sqlite3.Connection, *, writes: bool) -> Iterator[None]:
    """See one state of the store, and keep all that is written or nothing. It may be nested."""
    if sql.in_transaction:
        yield
        return
    with sql:
        sql.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        yield


@dataclass
class Database:
    """A connection, and the folder to which stored paths are relative."""

    folder: Path
    sql: sqlite3.Connection

    def relative(self, path: Path) -> str:
        """Return a path as it is stored."""
        if path.drive != self.folder.drive:
            return path.as_posix()
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def absolute(self, stored: str) -> Path:
        """Return where a stored path points now."""
        return Path(os.path.normpath(self.folder / stored))

    def update(self, table: str, row_id: int, /, **values: object) -> None:
        """Set columns of one row."""
        settings = ", ".join(f"{name} = :{name}" for name in values)
        self.sql.execute(f"UPDATE {table} SET {settings} WHERE rowid = {row_id:d}", values)

    def insert(self, table: str, /, **values: object) -> int:
        """Add one row, and return its id."""
        placeholders = ", ".join(f":{name}" for name in values)
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({placeholders})"
        return self.sql.execute(query, values).lastrowid or 0

    def find(self, table: str, /, **values: object) -> int | None:
        """Return the id of a row with these values."""
        matches = " AND ".join(f"{name} IS :{name}" for name in values)
        row = self.sql.execute(f"SELECT id FROM {table} WHERE {matches}", values).fetchone()
        return int(row[0]) if row else None
