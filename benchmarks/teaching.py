"""What marks do to the cells that were not marked: the gain, and how often there is a loss."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.metrics import balanced_accuracy_score

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.teaching.course import MarkedSpot, plan
from arrayscore.tissue.score.teaching.examples import examples_of
from arrayscore.tissue.score.teaching.lesson import taught
from arrayscore.tissue.score.teaching.marks import UNMARKED, Marked, marked_cells, patches_of
from arrayscore.tissue.score.teaching.questions import Floats
from benchmarks.cell_types import Known, lung, prostate, rates

DRAWS = 50
STROKE_DRAWS = 50
STROKE_UM = 25.0  # the radius of the patch whose cells of one class a stroke marks
LOSS = 0.01  # of accuracy, which counts as worse

Teach = Callable[[Sequence[Known], int, Generator], list[Measurement]]


def clicks(spots: Sequence[Known], count: int, rng: Generator) -> list[Marked]:
    """Mark cells of known class, drawn at random from all the spots."""
    truth = np.concatenate([known.truth for known in spots])
    marks = np.full(len(truth), UNMARKED, np.int8)
    chosen = rng.permutation(np.flatnonzero(truth != UNMARKED))[:count]
    marks[chosen] = truth[chosen]
    parts = np.split(marks, np.cumsum([len(known.truth) for known in spots])[:-1])
    return [
        Marked(cells=part, weights=np.ones(len(part)), groups=patches_of(known.spot))
        for known, part in zip(spots, parts, strict=True)
    ]


def strokes(known: Known, count: int, rng: Generator) -> Marked:
    """Mark patches rightly, each around a cell that the machine has wrong, as readers do."""
    marked = _no_marks(known)
    cells = known.spot.nuclei
    is_wrong = (cells.epithelial != (known.truth == CellType.TUMOUR)) & (known.truth != UNMARKED)
    for stroke, row in enumerate(rng.permutation(np.flatnonzero(is_wrong))[:count]):
        distances_um = np.linalg.norm(cells.points - cells.points[row], axis=1) * known.spot.mpp
        covered = (distances_um <= STROKE_UM) & (known.truth == known.truth[row])
        marked.cells[covered] = known.truth[row]
        marked.weights[covered] = covered.sum() ** -0.5
        marked.groups[covered] = stroke
    return marked


def _no_marks(known: Known) -> Marked:
    return marked_cells(known.spot, (), (0, 0))


def _lesson(spots: Sequence[Known], marks: Sequence[Marked]) -> Floats | None:
    marker = marker_of("ki67")
    marked_spots = []
    for known, marked in zip(spots, marks, strict=True):
        if (marked.cells != UNMARKED).any():
            marked_spots.append(MarkedSpot(marker, known.name, examples_of(known.spot, marked)))
    return plan(marked_spots)[marker.key].weights if marked_spots else None


def _taught_by(spots: Sequence[Known], marks: Sequence[Marked]) -> list[Measurement]:
    weights = _lesson(spots, marks)
    return [taught(known.spot, weights, marked) for known, marked in zip(spots, marks, strict=True)]


def on_each(spots: Sequence[Known], count: int, rng: Generator) -> list[Measurement]:
    """Teach with some clicks on every spot."""
    return _taught_by(spots, [clicks([known], count, rng)[0] for known in spots])


def on_others(spots: Sequence[Known], count: int, rng: Generator) -> list[Measurement]:
    """Teach each spot with clicks on the other spots only."""
    taught_spots = []
    for known in spots:
        others = [other for other in spots if other is not known]
        weights = _lesson(others, clicks(others, count, rng))
        taught_spots.append(taught(known.spot, weights, _no_marks(known)))
    return taught_spots


def accuracy(spots: Sequence[Known], after: Sequence[Measurement], *, pooled: bool) -> float:
    """Return the balanced accuracy: its mean over spots, or that of all their cells together."""
    if not pooled:
        by_spot = [rates(known, spot) for known, spot in zip(spots, after, strict=True)]
        return float(np.nanmean(by_spot, axis=0).mean())
    truth = np.concatenate([known.truth for known in spots])
    called = np.concatenate([spot.nuclei.of_type(CellType.TUMOUR) for spot in after])
    is_known = truth != UNMARKED
    return float(balanced_accuracy_score(truth[is_known] == CellType.TUMOUR, called[is_known]))


def gains(seed: int = 0) -> pd.DataFrame:
    """Return balanced accuracy on cells that were not marked, as the mean of several draws."""
    rng = np.random.default_rng(seed)
    cases: list[tuple[str, list[Known], Teach, int]] = [
        ("`lung_ihc`, 20 random clicks on each spot", lung(), on_each, 20),
        ("`lung_ihc`, 100 clicks on other spots only", lung(), on_others, 100),
        ("`tmarker_prostate`, 100 clicks on other fields", prostate(), on_others, 100),
    ]
    rows = {}
    for name, spots, teach, count in cases:
        pooled = spots is prostate()  # some fields hold only one class
        after = [accuracy(spots, teach(spots, count, rng), pooled=pooled) for _ in range(DRAWS)]
        before = accuracy(spots, [known.spot for known in spots], pooled=pooled)
        rows[name] = {"Untaught": f"{before:.2f}", "Taught": f"{np.mean(after):.2f}"}
    return pd.DataFrame(rows).T.rename_axis("Balanced accuracy")


def _changes(spots: Sequence[Known], stroke_count: int, spot_count: int, rng: Generator) -> Floats:
    """Return by how much each spot's share of right cells changes, after strokes on some spots."""
    chosen = rng.permutation(len(spots))[:spot_count]
    marks = [
        strokes(known, stroke_count if index in chosen else 0, rng)
        for index, known in enumerate(spots)
    ]
    changes = []
    for known, spot in zip(spots, _taught_by(spots, marks), strict=True):
        changes.append(_share_right(known, spot) - _share_right(known, known.spot))
    return np.array(changes)


def _share_right(known: Known, spot: Measurement) -> float:
    is_right = spot.nuclei.of_type(CellType.TUMOUR) == (known.truth == CellType.TUMOUR)
    return float(is_right[known.truth != UNMARKED].mean())


def losses(seed: int = 0) -> pd.DataFrame:
    """Return what right strokes over the machine's mistakes do to every spot of a set."""
    rng = np.random.default_rng(seed)
    cases = {"one stroke": (1, 1), "3 on one spot": (3, 1), "3 on each of 5 spots": (3, 5)}
    rows = {}
    for set_name, spots in (("lung_ihc", lung()), ("tmarker_prostate", prostate())):
        for name, counts in cases.items():
            changes = np.array([_changes(spots, *counts, rng) for _ in range(STROKE_DRAWS)])
            rows[f"`{set_name}`, {name}"] = {
                "Mean change": f"{100 * changes.mean():+.1f}",
                "Spots that lose over 1 point": f"{(changes < -LOSS).mean():.1%}",
                "Largest loss": f"{100 * max(0, -changes.min()):.1f}",
            }
    return pd.DataFrame(rows).T.rename_axis("Points of accuracy")
