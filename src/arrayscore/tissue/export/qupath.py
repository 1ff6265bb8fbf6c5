"""Handing a study's grids, scores and nuclei to QuPath."""

import json
import re
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.tissue.export.cells import TaughtCells
from arrayscore.tissue.export.looks import LOOKS, looks_of
from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.grid.exchange import write_grid, write_qptma
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.pictures import COLOURS, channels_of
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.regions import kept_cells, points_on_image
from arrayscore.tissue.score.scales import SHOWN
from arrayscore.tissue.study.records import StoredSlide, grid_of

NUCLEUS_UM = 3.5  # the radius of the octagon that stands for a nucleus
OUTSIDE = "outside"  # the class of cells that the regions leave out
GREY = [150, 150, 150]
# The machine's classes are derived from this one, as in "arrayscore: Other". A reader's class
# replaces it whole, so a cell that comes back with it is no mark.
MACHINE_CLASS = "arrayscore"
_SPOT_COLUMNS = ("status", "tissue_class", "epithelial_nuclei", *SHOWN)


def export(results: Results, taught_cells: TaughtCells, folder: Path) -> list[Path]:
    """Write each slide's grid, scores and nuclei, and each spot file's nuclei."""
    written = []
    for slide in results.slides.values():
        spots = [result for result in results.spots.values() if result.spot.slide_id == slide.id]
        stem = folder / re.sub(r"[/:]", "_", results.slide_names[slide.id])
        if slide.bounds:
            written += _write_slide(stem, slide, spots, taught_cells)
            continue
        for result in spots:
            path = stem / f"{result.spot.name}.geojson"
            _write_nuclei(path, taught_cells, [result], scanned_corner(result.spot.path))
            written.append(path)
    return written


def _write_slide(
    stem: Path, slide: StoredSlide, spots: Sequence[SpotResult], taught_cells: TaughtCells
) -> list[Path]:
    assert slide.bounds
    qptma = Path(f"{stem}.qptma")
    scores = Path(f"{stem}-scores.txt")
    nuclei = Path(f"{stem}-nuclei.geojson")
    grid = Path(f"{stem}-grid.csv")
    positions = grid_of(result.spot for result in spots)
    cores = {result.spot.name: result.place.core for result in spots}
    patients = {name: core.patient or "" for name, core in cores.items()}
    write_qptma(qptma, slide.path.name, slide.bounds, positions, patients)
    _write_scores(scores, spots)
    _write_nuclei(nuclei, taught_cells, spots, slide.bounds[:2])
    write_grid(grid, positions, cores)
    return [qptma, scores, nuclei, grid]


def _write_scores(path: Path, spots: Sequence[SpotResult]) -> None:
    """It has no Case ID column, with which QuPath would give a row to every core of the patient."""
    main_scores = [result.marker.main_score.name for result in spots]
    columns = list(dict.fromkeys([*_SPOT_COLUMNS, *main_scores, "refer", "reason"]))
    lines = [["core", *columns]]
    for result in spots:
        if result.place.row:
            row = spot_row(result)
            lines.append([row["spot"], *(_text(row[column]) for column in columns)])
    write_atomically(path, "".join("\t".join(line) + "\n" for line in lines))


def _text(value: Any) -> str:
    """Return a value on one line, without the tabs and quotes that would break the table."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(" ".join(str(value).replace('"', "'").split()))


def _write_nuclei(
    path: Path, taught_cells: TaughtCells, spots: Sequence[SpotResult], origin: tuple[int, int]
) -> None:
    """``origin`` is where QuPath's pixel (0, 0) lies in the file."""
    features = []
    for result in spots:
        if result.spot.measured:
            features += _features(result, taught_cells(result.spot), origin)
    listed = ",\n".join(features)
    write_atomically(path, '{"type":"FeatureCollection","features":[' + listed + "]}\n")


def _features(result: SpotResult, measurement: Measurement, origin: tuple[int, int]) -> list[str]:
    """Return each of a spot's cells as GeoJSON."""
    corner = result.spot.corner
    cells = called(measurement, result.marker).nuclei
    in_regions = kept_cells(measurement, result.verdict.regions, corner)
    names = np.where(in_regions, np.array(LOOKS)[looks_of(cells, result.marker).indices], OUTSIDE)
    angles = np.linspace(0, 2 * np.pi, 9)
    octagon = np.column_stack([np.cos(angles), np.sin(angles)]).round(6)
    centres = points_on_image(measurement, corner) - origin
    outlines = (centres[:, None] + octagon * NUCLEUS_UM / measurement.mpp).round(1)
    signals = np.where(cells.added, np.nan, cells.signal)
    return list(map(_feature, outlines.tolist(), names.tolist(), signals.tolist()))


def _feature(outline: list[list[float]], name: str, signal: float) -> str:
    classification = {
        "names": [MACHINE_CLASS, name.title()],
        "color": channels_of(name) if name in COLOURS else GREY,
    }
    properties = {
        "objectType": "detection",
        "classification": classification,
        "measurements": {} if isnan(signal) else {"DAB OD": round(signal, 3)},
    }
    geometry = {"type": "Polygon", "coordinates": [outline]}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps(feature, separators=(",", ":"))
