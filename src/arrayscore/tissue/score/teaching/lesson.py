"""Learning cell types from marks, as a correction to the built-in answer.

Three logistic regressions ask: is it epithelial; if so, is it normal; if not, is it immune? Each
adds to the log-odds that it starts from, so with no marks nothing changes, and corrections add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from arrayscore.learning.offset_logistic import fit_correction
from arrayscore.tissue.measure.cells import FEATURE_STEPS
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.nuclei import log_odds, with_calls
from arrayscore.tissue.score.teaching.marks import IMMUNE, NORMAL, STROMA, TUMOUR, UNMARKED, Marked

Floats = NDArray[np.float64]
QUESTIONS = (((TUMOUR, NORMAL), (STROMA, IMMUNE)), ((NORMAL,), (TUMOUR,)), ((IMMUNE,), (STROMA,)))
NOT_NORMAL = -8.0  # the log-odds of normal epithelium, until some is marked
RIDGE, OWN_RIDGE = 20.0, 20.0  # across spots, and within one
CONSTANT = 4.0  # the input for the intercept; a larger one is held back less
MAX_MARKED, ANCHORS = 300, 15  # cells of a spot: of each class, and on each side of a question
ANCHOR_SHARE = 0.3


@dataclass(frozen=True)
class Lesson:
    """Weights, inputs by questions, for the features of one detector."""

    detector: str
    weights: list[list[float]]


@dataclass(frozen=True)
class Examples:
    """Cells to learn from. Anchors are unmarked cells of whose class the machine is surest."""

    inputs: Floats
    odds: Floats  # before the lesson
    cells: NDArray[np.int8]
    weights: Floats
    anchor: NDArray[np.bool_]

    def after(self, weights: Floats) -> "Examples":
        """Return them as they stand once a lesson is applied."""
        return replace(self, odds=self.odds + self.inputs @ weights)


def joined(parts: Sequence[Examples]) -> Examples:
    """Put several spots' examples together."""
    return Examples(
        *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Examples))
    )


def examples_of(spot: Measurement, marked: Marked, start: Floats | None = None) -> Examples:
    """Return a spot's examples. ``start`` is an earlier lesson, which they are to build on."""
    inputs, odds = _inputs(spot), _odds(spot, start)
    rows = np.flatnonzero(marked.cells != UNMARKED)
    chosen, weights = [], []
    for cell in np.unique(marked.cells[rows]):
        own = rows[marked.cells[rows] == cell]
        step = -(-len(own) // MAX_MARKED)
        chosen += own[::step].tolist()
        weights += (marked.weights[own[::step]] * step).tolist()
    free, called = np.flatnonzero(marked.cells == UNMARKED), cell_types(odds)
    free = free[np.argsort(-np.abs(odds[free, 0]), kind="stable")]
    anchors = []
    for cell in (TUMOUR, STROMA, IMMUNE):
        own = free[called[free] == cell]
        surer = own[: len(own) // 2]
        anchors += surer[:: len(surer) // ANCHORS + 1].tolist()
    rows = np.array(chosen + anchors, int)
    anchor = np.arange(len(rows)) >= len(chosen)
    cells = np.where(anchor, called[rows], marked.cells[rows])
    return Examples(
        inputs[rows], odds[rows], cells, np.append(weights, [1.0] * len(anchors)), anchor
    )


def fit(examples: Examples, ridge: float = RIDGE) -> Floats:
    """Return the weights that the marks call for."""
    weights = np.zeros((examples.inputs.shape[1], len(QUESTIONS)))
    for k, question in enumerate(QUESTIONS):
        yes, no = (np.isin(examples.cells, side) for side in question)
        if not (~examples.anchor & (examples.cells == TUMOUR)).any():
            yes &= examples.cells != NORMAL  # or the epithelium that they add would be tumour
        shares = _balanced(examples, yes, no)
        marked = [(side & ~examples.anchor).any() for side in (yes, no)]
        used, odds = shares > 0, examples.odds[:, k]
        if (odds == NOT_NORMAL).all():
            if not all(marked):  # normal cells alone would make every gland normal
                continue
            weights[-1, k], odds = -NOT_NORMAL / CONSTANT, 0 * odds
        weights[:, k] += fit_correction(
            examples.inputs[used], odds[used], yes[used], shares[used], ridge
        )
    return weights


def _balanced(examples: Examples, yes: NDArray[np.bool_], no: NDArray[np.bool_]) -> Floats:
    """Weigh both answers alike. A reader who corrects one kind of error marks only one of them."""
    shares = examples.weights * ~examples.anchor * (yes | no)
    more, fewer = sorted((yes, no), key=lambda side: -shares[side].sum())
    total, marked, anchors = shares[more].sum(), shares[fewer].sum(), fewer & examples.anchor
    if anchors.any():
        shares[anchors] = max(ANCHOR_SHARE * total - 2 * marked, 0) / anchors.sum()
    if marked:
        balance = np.sqrt(total / shares[fewer].sum())
        shares = shares * np.where(fewer, balance, 1 / balance)
    return np.asarray(shares)


def taught(spot: Measurement, weights: Floats | None, marked: Marked) -> Measurement:
    """Add the columns ``cell``, ``marked`` and ``untaught``, and leave only tumour epithelial.

    ``weights`` is the study's lesson. The spot's own marks refine it, and always hold.
    """
    given, odds = marked.cells != UNMARKED, _odds(spot, weights)
    if given.any() and spot.features is not None:
        odds += _inputs(spot) @ fit(examples_of(spot, marked, weights), OWN_RIDGE)
    if len(odds) > 1:
        # Readers mark where the machine errs, which would make it doubt everything else too.
        odds[:, 0] *= np.clip(_odds(spot, None)[:, 0].std() / (odds[:, 0].std() + 1e-9), 1, 2)
    cells = np.where(given, marked.cells, cell_types(odds))
    tumour = np.where(given, cells == TUMOUR, expit(np.minimum(odds[:, 0], -odds[:, 1])))
    columns = {"cell": cells, "marked": given, "untaught": spot.nuclei.epithelial}
    nuclei = spot.nuclei.assign(p_epithelial=tumour.astype(np.float32), **columns)
    return replace(spot, nuclei=with_calls(nuclei).assign(epithelial=cells == TUMOUR))


def cell_types(odds: Floats) -> NDArray[np.int8]:
    """Return each cell's index in ``CELLS``, given its log-odds for the three questions."""
    epithelial, normal, immune = (odds > 0).T
    kinds = np.select([epithelial & normal, epithelial, immune], [NORMAL, TUMOUR, IMMUNE], STROMA)
    return kinds.astype(np.int8)


def _odds(spot: Measurement, weights: Floats | None) -> Floats:
    nuclei = spot.nuclei
    odds = np.full((len(nuclei), len(QUESTIONS)), NOT_NORMAL)
    odds[:, 0] = log_odds(nuclei.p_epithelial.to_numpy())
    if "p_immune" in nuclei:
        odds[:, 2] = log_odds(nuclei.p_immune.to_numpy())
    return odds if weights is None or spot.features is None else odds + _inputs(spot) @ weights


def _inputs(spot: Measurement) -> Floats:
    assert spot.features is not None
    built_in = log_odds(spot.nuclei.p_epithelial.to_numpy())
    return np.column_stack(
        [spot.features / FEATURE_STEPS, built_in, np.full(len(built_in), CONSTANT)]
    )
