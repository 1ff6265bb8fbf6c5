"""Handing a study's grids, scores and nuclei to QuPath."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.tissue.export.cells import TaughtCells
from arrayscore.tissue.export.overlay import shown_as
from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.grid.exchange import write_grid, write_qptma
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.scales import SHOWN
from arrayscore.tissue.study.records import grid_of

NUCLEUS_UM = 3.5
# The machine's classes are derived from this one, as in "arrayscore: Other". A reader's class
# replaces it whole, so a cell that comes back with it is no mark.
MACHINE_CLASS = "arrayscore"
_EXPORTED = ("status", "tissue_class", "epithelial_nuclei", *SHOWN, "her2_score", "refer", "reason")
_ENDINGS = (".qptma", "-scores.txt", "-nuclei.geojson", "-grid.csv")


def export(results: Results, taught_cells: TaughtCells, folder: Path) -> list[Path]:
    """Write each slide's grid, scores and nuclei, and each spot file's nuclei."""
    written = []
    for key, slide in results.slides.items():
        spots = [own for own in results.spots.values() if own.spot.slide_id == key]
        name = re.sub(r"[/:]", "_", results.slide_names[key])
        if not slide.bounds:
            for own in spots:
                written.append(folder / name / f"{own.spot.name}.geojson")
                _write_nuclei(written[-1], taught_cells, [own], scanned_corner(own.spot.path))
            continue
        positions = grid_of(own.spot for own in spots)
        paths = [folder / f"{name}{ending}" for ending in _ENDINGS]
        cores = {own.spot.name: own.place.core for own in spots}
        cases = {name: core.patient or "" for name, core in cores.items()}
        write_qptma(paths[0], slide.path.name, slide.bounds, positions, cases)
        # With a Case ID column, QuPath would give each row to every core of that patient.
        rows = (spot_row(own) for own in spots if own.place.row)
        lines = [
            ["core", *_EXPORTED],
            *([r["spot"], *(_text(r[n]) for n in _EXPORTED)] for r in rows),
        ]
        write_atomically(paths[1], "".join("\t".join(line) + "\n" for line in lines))
        _write_nuclei(paths[2], taught_cells, spots, slide.bounds[:2])
        write_grid(paths[3], positions, cores)
        written += paths
    return written


def _text(value: Any) -> str:
    value = str(value).lower() if isinstance(value, bool) else value
    return "" if value is None else as_text(" ".join(str(value).replace('"', "'").split()))


def _write_nuclei(
    path: Path, taught_cells: TaughtCells, spots: Sequence[SpotResult], origin: tuple[int, int]
) -> None:
    turn = np.linspace(0, 2 * np.pi, 9)
    ring, features = np.column_stack([np.cos(turn), np.sin(turn)]).round(6), list[str]()
    for own in (own for own in spots if own.spot.measured):
        spot, measured = own.spot, called(taught_cells(own.spot), own.marker)
        corner, nuclei = np.array(spot.corner) - origin + 0.5, measured.nuclei
        centres = nuclei[["x", "y"]].to_numpy(float)[:, None] + corner
        outlines = (centres + ring * NUCLEUS_UM / measured.mpp).round(1).tolist()
        features += map(_feature, outlines, shown_as(nuclei, own.marker), nuclei.dab.tolist())
    listed = ",\n".join(features)
    write_atomically(path, '{"type":"FeatureCollection","features":[' + listed + "]}\n")


def _feature(outline: list[list[float]], kind: str, dab: float) -> str:
    properties = {
        "objectType": "detection",
        "classification": {
            "names": [MACHINE_CLASS, kind.title()],
            "color": list(bytes.fromhex(COLOURS[kind][1:])),
        },
        "measurements": {"DAB OD": round(dab, 3)},
    }
    geometry = {"type": "Polygon", "coordinates": [outline]}
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps(feature, separators=(",", ":"))
