"""``cells.csv.gz``: every cell of a study, as the tables count it."""

import gzip
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.regions import kept_cells
from arrayscore.tissue.score.teaching.marks import CELLS
from arrayscore.tissue.study.records import Spot

NAME = "cells.csv.gz"
COLUMNS = ("slide", "spot", "x", "y", "cell", "counted", "positive", "dab", "marked")


TaughtCells = Callable[[Spot], Measurement]  # loads a measured spot's cells, as they were taught


def write_cells(folder: Path, taught_cells: TaughtCells, spots: Iterable[SpotResult]) -> Path:
    """Write the table, spot by spot in the order of ``spots.csv``."""
    parts = [gzip.compress(f"{','.join(COLUMNS)}\n".encode(), mtime=0)]
    for own in (own for own in spots if own.spot.measured):
        text = _table(own, called(taught_cells(own.spot), own.marker)).to_csv(
            header=False, index=False, lineterminator="\n"
        )
        parts.append(gzip.compress(text.encode(), 4, mtime=0))
    write_atomically(folder / NAME, b"".join(parts))
    return folder / NAME


def _table(result: SpotResult, found: Measurement) -> pd.DataFrame:
    nuclei, corner = found.nuclei, result.spot.corner
    x, y = (nuclei[["x", "y"]].to_numpy(float) + corner).round(1).T
    untaught = np.where(nuclei.get("p_tumour", nuclei.p_epithelial) > 0.5, "epithelial", "other")
    scored = result.measured.answer.status == result.answer.status == "scored"
    flags = {
        "counted": nuclei.epithelial & kept_cells(found, result.verdict.regions, corner) & scored,
        "positive": nuclei.positive,
        "marked": nuclei.get("marked", False),
    }
    columns = {
        "slide": as_text(result.slide),
        "spot": as_text(result.spot.name),
        "x": x,
        "y": y,
        "cell": np.array(CELLS)[nuclei.cell] if "cell" in nuclei else untaught,
        "dab": nuclei.dab.to_numpy(float).round(3),
        **{name: np.where(flag, "true", "false") for name, flag in flags.items()},
    }
    return pd.DataFrame(columns)[list(COLUMNS)]
