"""What a study keeps only to save time, or to recognise the files that it wrote."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from arrayscore.tissue.score.assessment import Assessment
from arrayscore.tissue.study.database import Database, from_json, to_json

KEPT_PER_SPOT = 4  # with and without regions, before and after a change
READ_AHEAD = 50  # spots; each query has to lock the file


@dataclass(frozen=True)
class Assessments:
    """Each is known by its spot, and by a key that stands for all that it was made from."""

    _db: Database

    def from_spot(self, spot_id: int, key: str) -> dict[int, Assessment]:
        """Return those kept under a key for a spot and the next ones, which mostly share it.

        There are none unless the spot itself has one.
        """
        query = "SELECT spot_id, content FROM assessments WHERE spot_id BETWEEN ? AND ? AND key = ?"
        rows = self._db.sql.execute(query, (spot_id, spot_id + READ_AHEAD, key)).fetchall()
        if all(row["spot_id"] != spot_id for row in rows):
            return {}
        return {row["spot_id"]: from_json(Assessment, row["content"]) for row in rows}

    def keep(self, spot_id: int, key: str, assessment: Assessment) -> None:
        """Keep an assessment, and drop the spot's oldest."""
        sql = self._db.sql
        sql.execute(
            "REPLACE INTO assessments VALUES (?, ?, ?)", (spot_id, key, to_json(assessment))
        )
        sql.execute(
            """DELETE FROM assessments WHERE rowid IN (
                SELECT rowid FROM assessments WHERE spot_id = ?
                ORDER BY rowid DESC LIMIT -1 OFFSET ?
            )""",
            (spot_id, KEPT_PER_SPOT),
        )


@dataclass(frozen=True)
class WrittenFiles:
    """Digests of what the study wrote into its folder, by file name."""

    _db: Database

    def digests(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Return what some files may hold. A table may hold its last content, or the one before."""
        query = """SELECT name, digests FROM written_files
            WHERE name IN (SELECT value FROM json_each(?))"""
        rows = self._db.sql.execute(query, (json.dumps(list(names)),))
        return {name: digests.split() for name, digests in rows}

    def record(self, digests: Mapping[str, Collection[str]]) -> None:
        """Store what some files may hold."""
        rows = [(name, " ".join(of_file)) for name, of_file in digests.items()]
        self._db.sql.executemany("REPLACE INTO written_files VALUES (?, ?)", rows)
