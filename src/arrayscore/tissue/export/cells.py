"""``cells.csv.gz``: every cell of a study, as the tables count it."""

import gzip
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.tissue.measure.cell_table import CellTable, CellType, Flags
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.nests import nest_map
from arrayscore.tissue.score.regions import kept_cells, within_regions
from arrayscore.tissue.study.records import Spot

NAME = "cells.csv.gz"
COLUMNS = (
    "slide",
    "spot",
    "x",
    "y",
    "cell",
    "counted",
    "positive",
    "dab",
    "marked",
    "corrected",
    "area",
    "elongation",
    "x_um",
    "y_um",
    "compartment",
    "edge_um",
)


TaughtCells = Callable[[Spot], Measurement]  # loads a measured spot's cells, as they now count


def write_cells(folder: Path, taught_cells: TaughtCells, spots: Iterable[SpotResult]) -> Path:
    """Write the table, spot by spot in the order of ``spots.csv``."""
    parts = [gzip.compress(f"{','.join(COLUMNS)}\n".encode(), mtime=0)]
    for result in spots:
        if result.spot.measured:
            table = _table(result, taught_cells(result.spot))
            text = table.to_csv(header=False, index=False, lineterminator="\n")
            parts.append(gzip.compress(text.encode(), 4, mtime=0))
    write_atomically(folder / NAME, b"".join(parts))
    return folder / NAME


def _table(result: SpotResult, measurement: Measurement) -> pd.DataFrame:
    spot = called(measurement, result.marker)
    cells = spot.nuclei
    corner = result.spot.corner
    x, y = (cells.points.astype(float) + corner).round(1).T
    in_regions = kept_cells(measurement, result.verdict.regions, corner)
    x_um, y_um = ((cells.points.astype(float) + corner) * spot.mpp).round(1).T
    compartments = np.full(len(cells), "", object)
    edge_um = np.full(len(cells), np.nan)
    scored = within_regions(spot, result.verdict.regions, corner)
    compartments[in_regions], edge_um[in_regions] = _places(scored)
    is_scored = result.measured.answer.status == result.answer.status == "scored"
    columns = {
        "slide": as_text(result.slide),
        "spot": as_text(result.spot.name),
        "x": x,
        "y": y,
        "cell": _type_names(cells),
        "counted": _true_or_false(cells.counted & in_regions & is_scored),
        "positive": _true_or_false(cells.stained),
        "dab": np.where(cells.added, np.nan, cells.signal.astype(float).round(3)),
        "marked": _true_or_false(cells.marked),
        "corrected": np.select([cells.added, cells.stain_is_given], ["added", "stain"], ""),
        "area": cells.area.astype(float).round(1),
        "elongation": cells.elongation.astype(float).round(2),
        "x_um": x_um,
        "y_um": y_um,
        "compartment": compartments,
        "edge_um": edge_um,
    }
    return pd.DataFrame(columns, columns=COLUMNS)


def _places(spot: Measurement) -> tuple[NDArray[np.str_], NDArray[np.float64]]:
    """Return each cell's compartment, and its distance from the tumour's edge if there is one."""
    nests = nest_map(spot)
    under = nests.under(spot.nuclei.points)
    edge_um = nests.edge_um[under].astype(float).round(1)
    is_known = np.isfinite(edge_um) & (spot.masks is not None)
    return np.where(nests.tumour[under], "tumour", "stroma"), np.where(is_known, edge_um, np.nan)


def _type_names(cells: CellTable) -> NDArray[np.str_]:
    if not cells.taught:  # the networks tell only epithelium from the rest
        return np.where(cells.of_type(CellType.TUMOUR), "epithelial", "other")
    return np.array([cell_type.word for cell_type in CellType])[cells.cell_type]


def _true_or_false(flags: Flags) -> NDArray[np.str_]:
    return np.where(flags, "true", "false")
