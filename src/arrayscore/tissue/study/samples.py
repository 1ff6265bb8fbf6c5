"""The table of samples that were drawn for blind reading."""

from dataclasses import dataclass

from arrayscore.tissue.study.database import Database, from_json, to_json
from arrayscore.tissue.study.records import Sample


def validation_name(marker: str | None) -> str:
    """Return the name of a marker's validation sample."""
    return f"validation {marker or ''}"


@dataclass(frozen=True)
class Samples:
    """A marker's validation sample is drawn by a change. Others are drawn when first read."""

    _db: Database

    def get(self, name: str) -> Sample:
        """Return a sample, which is empty if it was never drawn."""
        row = self._db.sql.execute("SELECT content FROM samples WHERE name = ?", (name,)).fetchone()
        return from_json(Sample, row[0]) if row else Sample()

    def of_marker(self, marker: str | None) -> Sample:
        """Return a marker's validation sample, in which no spot is taken for being referred."""
        return self.get(validation_name(marker))

    def every(self) -> list[Sample]:
        """Return all that are stored."""
        rows = self._db.sql.execute("SELECT content FROM samples ORDER BY name")
        return [from_json(Sample, row[0]) for row in rows]

    def save(self, name: str, sample: Sample) -> None:
        """Store a sample."""
        self._db.sql.execute("REPLACE INTO samples VALUES (?, ?)", (name, to_json(sample)))
