"""Handing a study's grids, scores and nuclei to QuPath."""

import json
import re
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.tissue.export.cells import TaughtCells
from arrayscore.tissue.export.looks import LOOKS, looks_of
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.grid.exchange import write_grid, write_qptma
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.outlines import nucleus_outlines, territory_outlines
from arrayscore.tissue.measure.pictures import COLOURS, channels_of
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.regions import kept_cells, points_on_image
from arrayscore.tissue.score.scales import SHOWN
from arrayscore.tissue.study.records import StoredSlide, grid_of

OUTSIDE = "outside"  # the class of cells that the regions leave out
GREY = [150, 150, 150]
# The machine's classes are derived from this one, as in "arrayscore: Other". A reader's class
# replaces it whole, so a cell that comes back with it is no mark.
MACHINE_CLASS = "arrayscore"
_MEASUREMENTS = ("DAB OD", "Nucleus: Area µm^2", "Nucleus: Elongation")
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
    """Return each of a spot's cells as one of QuPath's cell objects, in GeoJSON."""
    corner = result.spot.corner
    cells = called(measurement, result.marker).nuclei
    in_regions = kept_cells(measurement, result.verdict.regions, corner)
    names = np.where(in_regions, np.array(LOOKS)[looks_of(cells, result.marker).indices], OUTSIDE)
    # Outlines are made around the spot's own points, since a slide's are too large for float32.
    territories = territory_outlines(cells.points, cells.radii, mpp=measurement.mpp)
    nuclei = nucleus_outlines(cells.points, cells.radii, mpp=measurement.mpp)
    shifts = (points_on_image(measurement, corner) - origin - cells.points)[:, None]
    signals = np.where(cells.added, np.nan, cells.signal)
    numbers = np.column_stack([signals, cells.area, cells.elongation]).tolist()
    polygons = _polygons(territories + shifts), _polygons(nuclei + shifts)
    return list(map(_feature, *polygons, names.tolist(), numbers))


def _polygons(outlines: NDArray[np.floating]) -> list[Json]:
    closed = np.concatenate([outlines, outlines[:, :1]], axis=1).astype(float).round(1)
    return [{"type": "Polygon", "coordinates": [ring]} for ring in closed.tolist()]


def _feature(territory: Json, nucleus: Json, name: str, numbers: Sequence[float]) -> str:
    classification = {
        "names": [MACHINE_CLASS, name.title()],
        "color": channels_of(name) if name in COLOURS else GREY,
    }
    measurements = {
        heading: round(number, 3)
        for heading, number in zip(_MEASUREMENTS, numbers, strict=True)
        if not isnan(number)
    }
    feature = {
        "type": "Feature",
        "geometry": territory,
        "nucleusGeometry": nucleus,
        "properties": {
            "objectType": "cell",
            "classification": classification,
            "measurements": measurements,
        },
    }
    return json.dumps(feature, separators=(",", ":"))
