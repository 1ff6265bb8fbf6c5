"""Which cells are tumour, with no teaching and after some clicks."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score

from arrayscore.tissue import detect_nuclei
from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement, measure
from arrayscore.tissue.score.teaching.examples import examples_of, joined
from arrayscore.tissue.score.teaching.lesson import fit, taught
from arrayscore.tissue.score.teaching.marks import UNMARKED, Marked
from benchmarks import data
from benchmarks.accuracy import detection
from benchmarks.measuring import results
from training.matching import match

DRAWS = 10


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


def clicks(spots: Sequence[Known], count: int, rng: np.random.Generator) -> list[Marked]:
    """Mark cells of known class, drawn at random from all the spots."""
    truth = np.concatenate([known.truth for known in spots])
    marks = np.full(len(truth), UNMARKED, np.int8)
    chosen = rng.permutation(np.flatnonzero(truth != UNMARKED))[:count]
    marks[chosen] = truth[chosen]
    parts = np.split(marks, np.cumsum([len(known.truth) for known in spots])[:-1])
    return [Marked(part, np.ones(len(part))) for part in parts]


def _lesson(spots: Sequence[Known], marks: Sequence[Marked]) -> NDArray[np.float64]:
    examples = []
    for known, marked in zip(spots, marks, strict=True):
        if (marked.cells != UNMARKED).any():
            examples.append(examples_of(known.spot, marked))
    return fit(joined(examples))


def on_each(spots: Sequence[Known], count: int, rng: np.random.Generator) -> list[Measurement]:
    """Teach with some clicks on every spot."""
    marks = [clicks([known], count, rng)[0] for known in spots]
    weights = _lesson(spots, marks)
    return [taught(known.spot, weights, marked) for known, marked in zip(spots, marks, strict=True)]


def on_others(spots: Sequence[Known], count: int, rng: np.random.Generator) -> list[Measurement]:
    """Teach each spot with clicks on the other spots only."""
    found = []
    for known in spots:
        others = [other for other in spots if other is not known]
        weights = _lesson(others, clicks(others, count, rng))
        found.append(taught(known.spot, weights, clicks([known], 0, rng)[0]))
    return found


def accuracy(spots: Sequence[Known], taught: Sequence[Measurement], *, pooled: bool) -> float:
    """Return the balanced accuracy: its mean over spots, or that of all their cells together."""
    if not pooled:
        return float(
            np.nanmean([rates(*pair) for pair in zip(spots, taught, strict=True)], 0).mean()
        )
    truth = np.concatenate([known.truth for known in spots])
    called = np.concatenate([spot.nuclei.of_type(CellType.TUMOUR) for spot in taught])
    called = called[truth != UNMARKED]
    return float(balanced_accuracy_score(truth[truth != UNMARKED] == CellType.TUMOUR, called))


def teaching(seed: int = 0) -> pd.DataFrame:
    """Return balanced accuracy on cells that were not marked, as the mean of several draws."""
    rng, rows = np.random.default_rng(seed), {}
    for name, spots, teach, count in (
        ("`lung_ihc`, 20 random clicks on each spot", lung(), on_each, 20),
        ("`lung_ihc`, 100 clicks on other spots only", lung(), on_others, 100),
        ("`tmarker_prostate`, 100 clicks on other fields", prostate(), on_others, 100),
    ):
        pooled = spots is prostate()  # some fields hold only one class
        after = [accuracy(spots, teach(spots, count, rng), pooled=pooled) for _ in range(DRAWS)]
        before = accuracy(spots, [known.spot for known in spots], pooled=pooled)
        rows[name] = {"Untaught": f"{before:.2f}", "Taught": f"{np.mean(after):.2f}"}
    return pd.DataFrame(rows).T.rename_axis("Balanced accuracy")
