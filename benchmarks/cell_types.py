"""Which cells are tumour, with no teaching."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score

from arrayscore.tissue import detect_nuclei
from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement, measure
from arrayscore.tissue.score.teaching.marks import UNMARKED
from benchmarks import data
from benchmarks.accuracy import detection
from benchmarks.measuring import results
from training.matching import match


class Known(NamedTuple):
    """A measured spot, and the true class of each of its cells or ``UNMARKED``."""

    name: str
    spot: Measurement
    truth: NDArray[np.int8]


@cache
def lung() -> list[Known]:
    """Judge each nucleus of ``lung_ihc`` by the mask under it."""
    found = []
    for case, mask in data.outlined():
        spot = measure(case.rgb, mpp=case.mpp)
        columns, rows = spot.nuclei.points.round().astype(int).T
        under = mask[rows, columns]
        truth = np.select([under == 1, under == 0], [CellType.TUMOUR, CellType.STROMA], UNMARKED)
        found.append(Known(case.name, spot, truth.astype(np.int8)))
    return found


@cache
def prostate() -> list[Known]:
    """Judge the nuclei of ``tmarker_prostate`` by the first pathologist's marks."""
    found = []
    for case in data.marked("tmarker_prostate"):
        spot, points = measure(case.rgb, mpp=case.mpp), case.points.query("reader == 1")
        ours, theirs = match(spot.nuclei.points, points[["x", "y"]], mpp=case.mpp)
        truth = np.full(len(spot.nuclei), UNMARKED, np.int8)
        truth[ours] = np.where(
            points.cell.to_numpy()[theirs] == "tumour", CellType.TUMOUR, CellType.STROMA
        )
        found.append(Known(case.name, spot, truth))
    return found


def rates(known: Known, spot: Measurement | None = None) -> tuple[float, float]:
    """Return the shares of tumour kept and of other cells rejected, among cells not marked."""
    nuclei = (spot or known.spot).nuclei
    called = pd.Series(nuclei.of_type(CellType.TUMOUR)[~nuclei.marked])  # whose empty mean is NaN
    truth = known.truth[~nuclei.marked]
    return called[truth == CellType.TUMOUR].mean(), 1 - called[truth == CellType.STROMA].mean()


def untaught() -> pd.DataFrame:
    """Return the built-in answer's figures."""
    kept, rejected = np.nanmean([rates(known) for known in lung()], axis=0)
    rows = {"`lung_ihc`: tumour nuclei kept; others rejected": f"{kept:.0%}; {rejected:.0%}"}
    cells = detection(detect_nuclei, data.marked("endonuke"))[1].query("cell != 'other'")
    accuracy = balanced_accuracy_score(cells.cell == "epithelial", cells.epithelial)
    rows["`endonuke`: epithelial against stromal, balanced accuracy"] = f"{accuracy:.2f}"
    cells = detection(detect_nuclei, data.marked("bcdata"))[1]
    rows["`bcdata`: tumour cells kept"] = f"{cells.epithelial.mean():.0%}"
    return results(rows)
