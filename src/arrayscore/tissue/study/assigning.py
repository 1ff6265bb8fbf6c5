"""Giving a study's spots their cores and patients, from the maps."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.grid.fit import Cell, Fit, Fitting, fit_map, likeness
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import ArrayMap, Core, cores_named, find_core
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
    return ArrayMap(stored["name"], cells, named, stored["restarts"])


def assign(study: Study, scans: Sequence[Scan], ids: Sequence[list[int]]) -> list[str]:
    """Store the scans' maps and apply them. Returns what the user should know."""
    slide_of = dict(study.database.execute("SELECT id, slide_id FROM spots").fetchall())
    slides, wholes, strangers = study.slides(), [], []
    texts = {id(s.array_map): s.array_map for s in scans}
    stored = {key: value and map_text(value) for key, value in texts.items()}
    with study.database:
        for scan, own in zip(scans, ids, strict=True):
            slide, text = slides[slide_of[own[0]]], stored[id(scan.array_map)]
            if scan.positions:
                wholes.append(slide["id"])
                if scan.orientation or (text and _shape(text) != _shape(slide["map"])):
                    by = scan.orientation and "--orientation"
                    study.update("slides", slide["id"], orientation=scan.orientation, settled_by=by)
            elif scan.array_map:
                core = find_core(scan.array_map, scan.path)
                strangers += [] if core else [scan.path]
                _give(study, own[0], core or NOBODY)
            if text and text != slide["map"]:
                study.update("slides", slide["id"], map=text)
        for slide_id in wholes:
            _fit(study, slide_id)
    notices = (
        [f"{len(strangers)} file(s) are not in the map and have no patient, such as {strangers[0]}"]
        if strangers
        else []
    )
    return notices + propose(study)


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
        state, array_map = json.loads(slide["fitting"] or "{}"), stored_map(slide)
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


def _shape(text: str | None) -> list[list[int]]:
    return sorted(cell[:2] for cell in json.loads(text)["cells"]) if text else []


def _fit(study: Study, slide_id: int) -> None:
    slide = study.database.execute("SELECT * FROM slides WHERE id = ?", (slide_id,)).fetchone()
    positions, array_map = stored_positions(study, slide_id), stored_map(slide)
    cores, cells = cores_named(json.loads(slide["cases"] or "{}")), {}
    if array_map:
        fitting = fit_map(list(positions.values()), array_map, slide["orientation"])
        cells = fitting.chosen.cells if fitting.chosen else {}
        cores = {name: array_map.cells[cell] for name, cell in cells.items()}
        labels = [fit.label for fit in fitting.candidates]
        chosen = fitting.chosen and fitting.chosen.label
        state = {"chosen": chosen, "problem": fitting.problem, "candidates": labels}
        study.update("slides", slide_id, fitting=json.dumps(state))
    for spot_id, position in positions.items():
        core = cores.get(position.name, NOBODY)
        # Off the grid, the map says only roughly where a core is.
        if not position.row and core.role == "patient":
            core = NOBODY
        _give(study, spot_id, core, cells.get(position.name) if position.row else None)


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
        if same and json.loads(other["fitting"] or "{}").get("chosen"):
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
