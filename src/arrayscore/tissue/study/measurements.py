"""The table of measurements."""

import io
import json
import sqlite3
import zipfile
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
_OF_SPOT = "spot_id = ? AND run_id = ? AND error IS NULL"


@dataclass(frozen=True)
class Measurements:
    """Each belongs to a spot and a run."""

    _db: Database

    def get(self, spot: Spot) -> tuple[Measurement, Findings]:
        """Return the measurement of a spot that has one, and what a trained model found."""
        query = f"SELECT * FROM measurements WHERE {_OF_SPOT}"
        row = self._db.sql.execute(query, (spot.id, spot.run_id)).fetchone()
        return _measurement(row), from_json(Findings, row["findings"])

    def digest(self, spot: Spot) -> str:
        """Return the digest of a measured spot's pixels. Format 1 has none."""
        query = f"SELECT json_extract(facts, '$.digest') FROM measurements WHERE {_OF_SPOT}"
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
            WHERE wanted.id = ? AND error IS NULL AND detector = ? AND mpp = ?
                AND chromogen = ?""",
            (spot.id, spot.run.detector, spot.run.mpp, spot.run.chromogen),
        ).fetchone()
        return _measurement(row) if row else None

    def save(self, spot: Spot, measurement: Measurement, findings: Findings) -> None:
        """Store a measurement, and drop what was worked out from an earlier one."""
        facts = {name: getattr(measurement, name) for name in _FACTS}
        facts["extent"] = vars(measurement.extent)
        columns = stored_columns(measurement.nuclei)
        cells = np.column_stack(list(columns.values())).astype("<f4")
        self._db.sql.execute(
            """REPLACE INTO measurements (spot_id, run_id, facts, findings, columns, cells, arrays)
            VALUES (:spot_id, :run_id, :facts, :findings, :columns, :cells, :arrays)""",
            {
                "spot_id": spot.id,
                "run_id": spot.run_id,
                "facts": json.dumps(facts),
                "findings": to_json(findings),
                "columns": json.dumps(list(columns)),
                "cells": cells.tobytes(),
                "arrays": _packed_arrays(measurement),
            },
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

    def last_id(self) -> int:
        """Return a number that grows with each measurement that is stored."""
        return int(self._db.sql.execute("SELECT max(rowid) FROM measurements").fetchone()[0] or 0)


def _packed_arrays(measurement: Measurement) -> bytes:
    arrays = dict(vars(measurement.masks)) if measurement.masks else {}
    if measurement.features is not None:
        arrays["features"] = measurement.features
    if measurement.dab_map is not None:
        arrays["dab_map"] = measurement.dab_map
    packed = io.BytesIO()
    # As `np.savez_compressed` would, but three times as fast and only a twentieth larger.
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return packed.getvalue()


def _measurement(row: sqlite3.Row) -> Measurement:
    facts = json.loads(row["facts"])
    facts["extent"] = Extent(**facts["extent"])
    names = json.loads(row["columns"])
    cells = np.frombuffer(row["cells"], "<f4").reshape(-1, len(names))
    arrays = dict(np.load(io.BytesIO(row["arrays"]))) if row["arrays"] else {}
    features = arrays.pop("features", None)
    dab_map = arrays.pop("dab_map", None)
    return Measurement(
        **facts,
        nuclei=cell_table(dict(zip(names, cells.T, strict=True))),
        masks=Masks(**arrays) if arrays else None,
        features=features,
        dab_map=dab_map,
    )
