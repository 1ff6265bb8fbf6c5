"""Giving a study's spots their cores and patients, from the maps."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arrayscore.files.atomic import write_atomically
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.cores import ArrayMap, Core, cores_named, find_core
from arrayscore.tissue.grid.fit import Cell, Fit, Fitting, fit_map, likeness
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.grid.picture import draw_grid
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.study.entering import Scan, stored_positions
from arrayscore.tissue.study.store import Study, slide_picture

NOBODY = Core("", None, "unassigned")
MIN_LIKENESS, LIKENESS_MARGIN = 0.3, 0.15


def map_text(array_map: ArrayMap) -> str:
    """Return a map as it is stored."""
    cells = [[*cell, *core] for cell, core in array_map.cells.items()]
    return json.dumps({**vars(array_map), "cells": cells})


def stored_map(slide: sqlite3.Row) -> ArrayMap | None:
    """Return a slide's map, if it has one."""
    if not slide["map"]:
        return None
    stored = json.loads(slide["map"])
    cells = {(row, column): Core(*core) for row, column, *core in stored["cells"]}
    named = {name: Core(*core) for name, core in stored["named"].items()}
    return ArrayMap(**stored | {"cells": cells, "named": named})


def stored_fitting(slide: sqlite3.Row) -> dict[str, Any]:
    """Return how a slide's map was fitted, or nothing if it was not."""
    state: dict[str, Any] = json.loads(slide["fitting"] or "{}")
    return state


def stored_map_file(study: Study, slide: sqlite3.Row) -> MapFile | None:
    """Return where a slide's map came from."""
    if not slide["map_file"]:
        return None
    path, sheet, patients, controls = json.loads(slide["map_file"])
    return MapFile(study.absolute(path), sheet, patients and study.absolute(patients), (*controls,))


def assign(study: Study, scans: Sequence[Scan], ids: Sequence[list[int]]) -> list[str]:
    """Store the scans' maps and apply them. Returns what the user should know."""
    slide_of = dict(study.database.execute("SELECT id, slide_id FROM spots").fetchall())
    notices, strangers, done = [], [], set()
    with study.database:
        for scan, own in zip(scans, ids, strict=True):
            if (key := slide_of[own[0]]) not in done:
                done.add(key)
                notices += _set_map(study, key, scan, scan.orientation)
            if not scan.positions:
                core = scan.array_map and find_core(scan.array_map, scan.path)
                strangers += [scan.path] if scan.array_map and not core else []
                _give(study, own[0], core or NOBODY)
        mapped = {
            scan.block: scan for scan in scans if scan.block and scan.positions and scan.array_map
        }
        for key, slide in study.slides().items():
            if key not in done and slide["fingerprint"] and slide["block"] in mapped:
                notices += _follow(study, slide, mapped[slide["block"]])
    if strangers:
        notices.append(f"{len(strangers)} file(s) are not in the map, such as {strangers[0]}")
    return notices + propose(study)


def _set_map(study: Study, key: int, scan: Scan, orientation: str | None) -> list[str]:
    slide = study.database.execute("SELECT * FROM slides WHERE id = ?", (key,)).fetchone()
    if orientation or not _alike(stored_map(slide), scan.array_map):
        by = orientation and "--orientation"
        study.update("slides", key, orientation=orientation, settled_by=by)
    origin = None
    if file := scan.map_file:
        patients = file.patients and study.relative(file.patients)
        origin = json.dumps([study.relative(file.path), file.sheet, patients, file.controls])
    text = scan.array_map and map_text(scan.array_map)
    study.update("slides", key, map=text, map_file=origin, fitting=None)
    cores = scan.array_map.cores if scan.array_map else []
    absent = sorted({core.core for core in cores if core.role == "unassigned"})
    notices = [f"cores {listing(absent, 5)} are not in the table of patients"] if absent else []
    notices += _fit(study, key) if slide["fingerprint"] else []
    return [f"{Path(slide['path']).name}: {notice}" for notice in notices]


def _follow(study: Study, slide: sqlite3.Row, scan: Scan) -> list[str]:
    """Pass a block's map on to a section that has none, or has what the map corrects."""
    own, name = stored_map(slide), Path(slide["path"]).name
    if own == scan.array_map:
        return []
    if own and not _alike(own, scan.array_map) and stored_map_file(study, slide) != scan.map_file:
        return [f"{name}: is of block {scan.block} too, but keeps another map; score it with --map"]
    return [
        f"{name}: now has block {scan.block}'s new map",
        *_set_map(study, slide["id"], scan, None),
    ]


def _alike(old: ArrayMap | None, new: ArrayMap | None) -> bool:
    """Say whether an orientation that was settled for one map holds for another."""
    if not old or not new or old.cells.keys() != new.cells.keys():
        return False
    return (
        sum(old.cells[cell].core == core.core for cell, core in new.cells.items())
        > len(new.cells) / 2
    )


def settle(study: Study, slide_id: int, orientation: str, reader: str) -> None:
    """Take a person's word for how a slide's map lies."""
    with study.database:
        study.update("slides", slide_id, orientation=orientation, settled_by=reader)
        _fit(study, slide_id)
    propose(study)


def propose(study: Study) -> list[str]:
    """Draw the candidates of each unsettled slide, and say which matches another section."""
    notices, slides = [], study.slides()
    for slide in slides.values():
        state, array_map = stored_fitting(slide), stored_map(slide)
        if not state.get("problem") or not array_map:
            continue
        positions = list(stored_positions(study, slide["id"]).values())
        fitting = fit_map(positions, array_map, slide["orientation"])
        state["proposed"] = _likest(fitting, positions, _settled_tissue(study, slide, slides))
        with study.database:
            study.update("slides", slide["id"], fitting=json.dumps(state))
        path = study.folder / slide_picture(slide["id"])
        overview = read_rgb(path) if path.exists() else None
        for fit in fitting.candidates if overview is not None else ():
            picture = draw_fit(overview, json.loads(slide["bounds"]), positions, array_map, fit)
            write_atomically(study.folder / slide_picture(slide["id"], fit.label), picture)
        notices.append(f"{Path(slide['path']).name}: {advice(fitting, state['proposed'])}")
    return notices


def advice(fitting: Fitting, proposed: str | None = None) -> str:
    """Say why a slide has no patients, and how to settle it."""
    text = f"no patients were assigned: {fitting.problem}"
    if not fitting.candidates:
        return text
    text += f". See the pictures of the fits, then give --orientation {proposed or 'NAME'}"
    labels = ", ".join(fit.label for fit in fitting.candidates)
    return text + (
        " if that is right: it matches another section" if proposed else f", one of {labels}"
    )


def draw_fit(
    overview: Any, bounds: Any, positions: Sequence[Position], array_map: ArrayMap, fit: Fit
) -> bytes:
    """Return a picture of the map's ids on the slide."""
    labels = {name: array_map.cells[cell].core for name, cell in fit.cells.items()}
    return draw_grid(overview, bounds, positions, labels, f"--orientation {fit.label}")


def _fit(study: Study, slide_id: int) -> list[str]:
    slide = study.database.execute("SELECT * FROM slides WHERE id = ?", (slide_id,)).fetchone()
    positions, array_map = stored_positions(study, slide_id), stored_map(slide)
    cores, cells = cores_named(json.loads(slide["cases"] or "{}")), {}
    if array_map:
        fitting = fit_map(list(positions.values()), array_map, slide["orientation"])
        cells = fitting.chosen.cells if fitting.chosen else {}
        cores = {name: array_map.cells[cell] for name, cell in cells.items()}
        labels = [fit.label for fit in fitting.candidates]
        chosen = fitting.chosen and fitting.chosen.label
        state = {
            "chosen": chosen,
            "problem": fitting.problem,
            "candidates": labels,
            "caution": fitting.caution,
        }
        study.update("slides", slide_id, fitting=json.dumps(state))
    for spot_id, position in positions.items():
        core = cores.get(position.name, NOBODY)
        # Off the grid, the map says only roughly where a core is.
        if not position.row and core.role == "patient":
            core = NOBODY
        _give(study, spot_id, core, cells.get(position.name) if position.row else None)
    return [fitting.caution] if array_map and fitting.caution else []


def _give(study: Study, spot_id: int, core: Core, cell: Cell | None = None) -> None:
    row, column = cell or (None, None)
    values = {"core": core.core or None, "patient": core.patient, "role": core.role}
    study.update("assignments", spot_id, map_row=row, map_column=column, **values)


def _settled_tissue(
    study: Study, slide: sqlite3.Row, slides: Mapping[int, sqlite3.Row]
) -> dict[Cell, float]:
    """Return how much tissue each core has on a settled section of the same block."""
    for other in slides.values():
        same = (other["block"], other["map"]) == (slide["block"], slide["map"])
        if same and stored_fitting(other).get("chosen"):
            rows = study.database.execute(
                """SELECT map_row, map_column, position FROM spots JOIN assignments ON spot_id = id
                WHERE slide_id = ? AND current AND map_row IS NOT NULL""",
                (other["id"],),
            )
            return {(row, column): json.loads(text)["fill"] for row, column, text in rows}
    return {}


def _likest(
    fitting: Fitting, positions: Sequence[Position], other: dict[Cell, float]
) -> str | None:
    scores = sorted((likeness(fit, positions, other), fit.label) for fit in fitting.candidates)
    clear = len(scores) > 1 and scores[-1][0] > max(MIN_LIKENESS, scores[-2][0] + LIKENESS_MARGIN)
    return scores[-1][1] if clear else None
