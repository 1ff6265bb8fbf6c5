"""The table of samples that were drawn for blind reading."""

from dataclasses import dataclass

from arrayscore.tissue.study.database import Database, from_json, to_json


@dataclass(frozen=True)
class Sample:
    """All the spots that a draw was made from, each by the id of its original."""

    referred: tuple[int, ...] = ()  # by the machine, at the time; all of these are read
    drawn: tuple[int, ...] = ()  # at random, from the rest
    passed_over: tuple[int, ...] = ()


@dataclass(frozen=True)
class Samples:
    """A sample changes no result, so it is no part of the history."""

    _db: Database

    def get(self, name: str) -> Sample:
        """Return a sample, which is empty if it was never drawn."""
        row = self._db.sql.execute("SELECT content FROM samples WHERE name = ?", (name,)).fetchone()
        return from_json(Sample, row[0]) if row else Sample()

    def save(self, name: str, sample: Sample) -> None:
        """Store a sample."""
        self._db.sql.execute("REPLACE INTO samples VALUES (?, ?)", (name, to_json(sample)))
