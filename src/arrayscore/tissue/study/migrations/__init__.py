"""Bringing a store of an earlier format up to date."""

import sqlite3

from arrayscore.tissue.study.database import transaction
from arrayscore.tissue.study.migrations import from_1, from_2

_STEPS = {1: from_1.migrate, 2: from_2.migrate}


def upgrade(sql: sqlite3.Connection, version: int) -> None:
    """Run every step from format ``version`` onwards, as one transaction."""
    with transaction(sql, writes=True):
        while version in _STEPS:
            _STEPS[version](sql)
            version += 1
        sql.execute(f"PRAGMA user_version = {version}")
