"""Entering spot files and slides in a study, and taking them out."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import splitext
from typing import Any

import numpy as np

from arrayscore import __version__
from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.layout import Position, grounds
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.score.network import weights_fingerprint
from arrayscore.tissue.study.identity import Known, recognise
from arrayscore.tissue.study.store import Study, slide_picture

SAME_SPOT = 0.35  # how far, in diameters, a corrected position may move and stay the same spot


@dataclass(frozen=True)
class Scan:
    """An image to enter: one spot, or with ``positions`` a whole slide."""

    path: Path
    fingerprint: str = ""
    mpp: float | None = None
    marker: str | None = None
    block: str | None = None
    spot_diameter_mm: float | None = None
    array_map: ArrayMap | None = None
    map_file: MapFile | None = None
    problem: str = ""  # why it cannot be analysed
    notice: str = ""
    positions: list[Position] = field(default_factory=list)
    stamp: str = ""
    bounds: Box = (0, 0, 0, 0)
    overview: bytes = b""
    cases: dict[str, str] | None = None
    orientation: str | None = None


def enter(study: Study, scans: Sequence[Scan], trained: str | None) -> tuple[list[list[int]], int]:
    """Make the scans' spots current, under this release and the ``trained`` model's fingerprint.

    Returns each scan's spot ids, and how many earlier spots a changed image replaced.
    """
    query = "SELECT id, path, fingerprint, current FROM spots WHERE outline IS NULL"
    known = [Known(*row) for row in study.database.execute(query)]
    paths = {study.relative(scan.path): scan for scan in scans}
    files = {path: scan.fingerprint for path, scan in paths.items() if not scan.positions}
    recognised = recognise(files, known, lambda path: study.absolute(path).exists())
    query = """SELECT id, path, fingerprint, id IN (SELECT slide_id FROM spots WHERE current)
        FROM slides WHERE fingerprint IS NOT NULL"""
    known = [Known(*row) for row in study.database.execute(query)]
    wholes = {path: scan.fingerprint for path, scan in paths.items() if scan.positions}
    slide_ids = recognise(wholes, known, lambda path: study.absolute(path).exists())
    before, ids = study.spots(), []
    with study.database:
        for path, scan in paths.items():
            settings = {"mpp": scan.mpp, **({"trained": trained} if trained else {})}
            run = {"settings": json.dumps(settings), "model": weights_fingerprint()}
            run_id = _find_or_add(study, "runs", **run, version=__version__)
            if scan.positions:
                ids.append(_enter_slide(study, scan, run_id, slide_ids.get(path)))
            else:
                ids.append([_enter_file(study, scan, run_id, recognised.get(path))])
        kept, stems = {key for own in ids for key in own}, {splitext(path)[0] for path in paths}
        left = [spot for spot in before if spot["id"] not in kept]
        gone = {path for path in {s["path"] for s in left} if not study.absolute(path).exists()}
        # A spot is replaced by new bytes at its path, or by an export in another format.
        replaced = [
            spot
            for spot in left
            if spot["path"] in paths
            or (spot["path"] in gone and splitext(spot["path"])[0] in stems)
        ]
        # A failure has nothing worth keeping once its file has been taken away.
        failures = [s for s in left if s["error"] and s["path"] in gone and not s["outline"]]
        _retire(study, (spot["id"] for spot in replaced + failures))
    changed = {s["path"] for s in replaced if s["fingerprint"] not in wholes.values()}
    return ids, len(changed)


def remove(study: Study, paths: Sequence[Path]) -> int:
    """Take the spots at or under ``paths`` out of the tables. Their results stay stored."""
    spots, chosen = study.spots(), set()
    for path in paths:
        places = (path.resolve(), path.parent.resolve() / path.name)
        found = {
            s["id"] for s in spots if any(map(study.absolute(s["path"]).is_relative_to, places))
        }
        if not found:
            raise InputError(
                f"{path}: no spot of the study comes from here; give an image or folder as it was "
                "scored"
            )
        chosen |= found
    with study.database:
        _retire(study, chosen)
    return len(chosen)


def stored_positions(study: Study, slide_id: int) -> dict[int, Position]:
    """Return a slide's current positions by spot id, row by row and then those off the grid."""
    rows = study.database.execute(
        """SELECT id, position FROM spots JOIN assignments ON spot_id = id
        WHERE slide_id = ? AND current""",
        (slide_id,),
    )
    pairs = [(key, Position(**json.loads(text))) for key, text in rows]
    return dict(sorted(pairs, key=lambda pair: (pair[1].row or 10**6, pair[1].column or pair[0])))


def _retire(study: Study, ids: Iterable[int]) -> None:
    study.database.executemany("UPDATE spots SET current = 0 WHERE id = ?", zip(ids))


def _about(scan: Scan) -> dict[str, Any]:
    return {name: getattr(scan, name) for name in ("marker", "block", "mpp", "spot_diameter_mm")}


def _enter_file(study: Study, scan: Scan, run_id: int, spot_id: int | None) -> int:
    folder = study.relative(scan.path.parent)
    slide_id = _find_or_add(study, "slides", path=folder, fingerprint=None, **_about(scan))
    return _put_spot(study, scan, spot_id, slide_id=slide_id, run_id=run_id)


def _enter_slide(study: Study, scan: Scan, run_id: int, slide_id: int | None) -> list[int]:
    values = _about(scan) | {"path": study.relative(scan.path), "fingerprint": scan.fingerprint}
    values |= {"stamp": scan.stamp, "bounds": json.dumps(scan.bounds)}
    slide_id = slide_id or study.insert("slides", **values)
    if scan.cases is not None:
        values["cases"] = json.dumps(scan.cases)
    if _pattern(stored_positions(study, slide_id).values()) != _pattern(scan.positions):
        values |= {"orientation": None, "settled_by": None}  # it was settled for another grid
    study.update("slides", slide_id, **values)
    if scan.overview:
        write_atomically(study.folder / slide_picture(slide_id), scan.overview)
    query = "SELECT * FROM spots WHERE slide_id = ? ORDER BY current DESC"
    earlier = study.database.execute(query, (slide_id,)).fetchall()
    places, ids = grounds(scan.positions), []
    for position, (box, outline), old in zip(
        scan.positions, places, _same_spots(earlier, scan.positions), strict=True
    ):
        region = dict(
            zip(("x", "y", "width", "height"), box, strict=True), outline=json.dumps(outline)
        )
        if old and any(old[name] != value for name, value in region.items()):
            study.database.execute("DELETE FROM results WHERE spot_id = ?", (old["id"],))
        ids.append(
            _put_spot(
                study, scan, old["id"] if old else None, slide_id=slide_id, run_id=run_id, **region
            )
        )
        study.update("assignments", ids[-1], position=json.dumps(vars(position)))
    _retire(study, {spot["id"] for spot in earlier} - set(ids))
    return ids


def _pattern(positions: Iterable[Position]) -> set[tuple[str, bool]]:
    return {(p.name, p.present) for p in positions if p.row}


def _same_spots(
    earlier: list[sqlite3.Row], positions: Sequence[Position]
) -> list[sqlite3.Row | None]:
    """Recognise spots by their place on the glass, whatever their rows and columns are now."""
    centres = np.array([(s["x"] + s["width"] / 2, s["y"] + s["height"] / 2) for s in earlier])
    found: dict[int, sqlite3.Row] = {}
    for k in (
        sorted(range(len(positions)), key=lambda k: not positions[k].present) if earlier else ()
    ):
        p = positions[k]
        (near,) = np.nonzero(np.linalg.norm(centres - (p.x, p.y), axis=1) < SAME_SPOT * p.diameter)
        if len(near):
            found[k], centres[near[0]] = earlier[near[0]], np.inf
    return [found.get(k) for k in range(len(positions))]


def _put_spot(study: Study, scan: Scan, spot_id: int | None, **values: Any) -> int:
    values |= {"path": study.relative(scan.path), "current": 1}
    if spot_id:
        study.update("spots", spot_id, **values)
        return spot_id
    spot_id = study.insert("spots", fingerprint=scan.fingerprint, **values)
    return study.insert("assignments", spot_id=spot_id)


def _find_or_add(study: Study, table: str, **values: Any) -> int:
    matches = " AND ".join(f"{name} IS :{name}" for name in values)
    row = study.database.execute(f"SELECT id FROM {table} WHERE {matches}", values).fetchone()
    return int(row[0]) if row else study.insert(table, **values)
