"""The table of measurements, and the cache of what was derived from them."""

import io
import json
import sqlite3
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.measure.cell_table import cell_table, stored_columns
from arrayscore.tissue.measure.measurement import Extent, Masks, Measurement
from arrayscore.tissue.measure.pictures import OVERLAY
from arrayscore.tissue.score.findings import Findings
from arrayscore.tissue.study.database import Database, from_json, to_json
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.records import Spot

_FACTS = ("mpp", "width", "height", "modality", "brown_share", "digest", "nuclear_width")
_OWN = "spot_id = ? AND run_id = ? AND error IS NULL"


@dataclass(frozen=True)
class Measurements:
    """Each belongs to a spot and a run."""

    _db: Database

    def get(self, spot: Spot) -> tuple[Measurement, Findings]:
        """Return the measurement of a spot that has one, and what a trained model found."""
        query = f"SELECT * FROM measurements WHERE {_OWN}"
        row = self._db.sql.execute(query, (spot.id, spot.run_id)).fetchone()
        return _measurement(row), from_json(Findings, row["findings"])

    def digest(self, spot: Spot) -> str:
        """Return the digest of a measured spot's pixels. Format 1 has none."""
        query = f"SELECT json_extract(facts, '$.digest') FROM measurements WHERE {_OWN}"
        return self._db.sql.execute(query, (spot.id, spot.run_id)).fetchone()[0] or ""

    def under_any_model(self, spot: Spot) -> Measurement | None:
        """Return what the same detector found in the same pixels, under any trained model.

        So scoring again after an undo, which makes new spots, need not run the networks again.
        """
        row = self._db.sql.execute(
            """SELECT measurements.* FROM spots AS wanted
            JOIN spots AS same ON same.fingerprint = wanted.fingerprint
                AND same.outline IS wanted.outline AND same.x IS wanted.x AND same.y IS wanted.y
            JOIN measurements ON spot_id = same.id JOIN runs ON runs.id = measurements.run_id
            WHERE wanted.id = ? AND error IS NULL AND detector = ? AND mpp = ?""",
            (spot.id, spot.run.detector, spot.run.mpp),
        ).fetchone()
        return _measurement(row) if row else None

    def save(self, spot: Spot, found: Measurement, findings: Findings) -> None:
        """Store a measurement."""
        facts = {name: getattr(found, name) for name in _FACTS} | {"extent": vars(found.extent)}
        columns = stored_columns(found.nuclei)
        cells = np.column_stack(list(columns.values())).astype("<f4")
        arrays = dict(vars(found.masks)) if found.masks else {}
        if found.features is not None:
            arrays["features"] = found.features
        np.savez_compressed(packed := io.BytesIO(), **arrays)
        self._db.sql.execute(
            """REPLACE INTO measurements (spot_id, run_id, facts, findings, columns, cells, arrays)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (
                *(spot.id, spot.run_id, json.dumps(facts), to_json(findings)),
                *(json.dumps(list(columns)), cells.tobytes(), packed.getvalue()),
            ),
        )
        self._db.sql.execute("DELETE FROM assessments WHERE spot_id = ?", (spot.id,))
        overlay = picture_stem(spot.id, spot.run_id) + OVERLAY
        self._db.sql.execute("DELETE FROM written_files WHERE name = ?", (overlay,))

    def save_failure(self, spot: Spot, error: str) -> None:
        """Store why an analysis failed, unless a good measurement is already there."""
        self._db.sql.execute(
            """INSERT INTO measurements (spot_id, run_id, error) VALUES (?, ?, ?)
            ON CONFLICT (spot_id, run_id)
            DO UPDATE SET error = excluded.error WHERE error IS NOT NULL""",
            (spot.id, spot.run_id, error),
        )

    def forget(self, spot_id: int) -> None:
        """Drop the measurements of a spot whose ground has changed."""
        self._db.sql.execute("DELETE FROM measurements WHERE spot_id = ?", (spot_id,))

    def last_id(self) -> int:
        """Return a number that grows with each measurement that is stored."""
        return int(self._db.sql.execute("SELECT max(rowid) FROM measurements").fetchone()[0] or 0)


def _measurement(row: sqlite3.Row) -> Measurement:
    facts, columns = json.loads(row["facts"]), json.loads(row["columns"])
    cells = np.frombuffer(row["cells"], "<f4").reshape(-1, len(columns))
    arrays = dict(np.load(io.BytesIO(row["arrays"]))) if row["arrays"] else {}
    features = arrays.pop("features", None)
    return Measurement(
        **facts | {"extent": Extent(**facts["extent"])},
        nuclei=cell_table(dict(zip(columns, cells.T, strict=True))),
        masks=Masks(**arrays) if arrays else None,
        features=features,
    )
