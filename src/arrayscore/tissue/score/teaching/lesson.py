"""Learning cell types from marks: a ridge logistic regression for each of the `questions`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from arrayscore.learning.offset_logistic import fit_correction
from arrayscore.tissue.measure.cell_table import CellType, Flags
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.nuclei import log_odds
from arrayscore.tissue.score.teaching.examples import Examples, examples_of
from arrayscore.tissue.score.teaching.marks import UNMARKED, Marked
from arrayscore.tissue.score.teaching.questions import (
    INTERCEPT_INPUT,
    IS_EPITHELIAL,
    NEVER_SEEN,
    QUESTIONS,
    Floats,
    Question,
    inputs_of,
    odds_of,
    tumour_odds,
    types_of,
)

RIDGE = 20.0
ANCHOR_SHARE = 0.3  # what anchors weigh for an answer that nobody marked, beside the other's marks
MAX_SHARPENING = 2.0


@dataclass(frozen=True)
class Lesson:
    """Weights, inputs by questions, for the features of one detector."""

    detector: str
    weights: list[list[float]]


def fit(examples: Examples) -> Floats:
    """Return the weights that the marks call for, as inputs by questions."""
    weights = []
    for question, odds in zip(QUESTIONS, examples.odds.T, strict=True):
        weights.append(_fit_question(examples, question, odds))
    return np.column_stack(weights)


def _fit_question(examples: Examples, question: Question, odds: Floats) -> Floats:
    is_marked = ~examples.is_anchor
    yes = np.isin(examples.cell_types, question.yes)
    no = np.isin(examples.cell_types, question.no)
    if not (is_marked & (examples.cell_types == CellType.TUMOUR)).any():
        yes &= examples.cell_types != CellType.NORMAL  # or the epithelium that they add is tumour

    start = np.zeros(examples.inputs.shape[1])
    if (odds == NEVER_SEEN).all():
        if not (yes & is_marked).any() or not (no & is_marked).any():
            return start  # normal cells alone would make every gland normal
        # The machine has no view of its own, so the fit starts from even odds.
        start[-1] = -NEVER_SEEN / INTERCEPT_INPUT
        odds = np.zeros(len(odds))
    shares = _balanced_shares(examples, yes, no)
    used = shares > 0
    return start + fit_correction(examples.inputs[used], odds[used], yes[used], shares[used], RIDGE)


def _balanced_shares(examples: Examples, yes: Flags, no: Flags) -> Floats:
    """Weigh both answers alike. A reader who corrects one kind of error marks only one of them."""
    shares = np.where((yes | no) & ~examples.is_anchor, examples.clicks, 0)
    rarer = no if shares[no].sum() <= shares[yes].sum() else yes
    commoner_clicks = max(shares[yes].sum(), shares[no].sum())
    rarer_clicks = shares[rarer].sum()
    anchors = rarer & examples.is_anchor
    if anchors.any():
        shares[anchors] = max(ANCHOR_SHARE * commoner_clicks - 2 * rarer_clicks, 0) / anchors.sum()
    if rarer_clicks:
        balance = np.sqrt(commoner_clicks / shares[rarer].sum())
        shares = shares * np.where(rarer, balance, 1 / balance)
    return shares


def taught(spot: Measurement, weights: Floats | None, marked: Marked) -> Measurement:
    """Return a spot whose cells have the types that they were taught.

    ``weights`` is the lesson from the study and its model. The spot's own marks refine it, and
    always hold. With neither, the spot stays as it is.
    """
    is_marked = marked.cells != UNMARKED
    if weights is None and not is_marked.any():
        return spot
    odds = odds_of(spot, weights)
    if is_marked.any() and spot.features is not None:
        odds += inputs_of(spot) @ fit(examples_of(spot, marked, weights))
    if len(odds) > 1:
        # Readers mark where the machine errs, which would make it doubt everything else too.
        untaught_spread = log_odds(spot.nuclei.p_epithelial).std(dtype=float)
        sharpening = untaught_spread / (odds[:, IS_EPITHELIAL].std() + 1e-9)
        odds[:, IS_EPITHELIAL] *= np.clip(sharpening, 1, MAX_SHARPENING)
    p_tumour = np.where(is_marked, marked.cells == CellType.TUMOUR, expit(tumour_odds(odds)))
    cells = replace(
        spot.nuclei,
        cell_type=np.where(is_marked, marked.cells, types_of(odds)),
        p_tumour=p_tumour.astype(np.float32),
        marked=is_marked,
        taught=True,
    )
    return replace(spot, nuclei=cells)
