"""Giving a spot's cells the types that a lesson and the spot's own marks call for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.nuclei import log_odds
from arrayscore.tissue.score.teaching.examples import examples_of
from arrayscore.tissue.score.teaching.marks import UNMARKED, Marked
from arrayscore.tissue.score.teaching.questions import (
    IS_EPITHELIAL,
    Floats,
    inputs_of,
    odds_of,
    tumour_odds,
    types_of,
)
from arrayscore.tissue.score.teaching.trials import WITHIN_SPOT, trial_of

MAX_SHARPENING = 2.0


@dataclass(frozen=True)
class Lesson:
    """Weights, inputs by questions, for the features of one detector."""

    detector: str
    weights: list[list[float]]


def taught(spot: Measurement, weights: Floats | None, marked: Marked) -> Measurement:
    """Return a spot whose cells have the types that they were taught.

    ``weights`` is the lesson from the study and its model. The spot's own marks always hold, and
    reach its other cells as far as they predict each other. So one stroke changes only the cells
    under it. With neither lesson nor marks, the spot stays as it is.
    """
    is_marked = marked.cells != UNMARKED
    if weights is None and not is_marked.any():
        return spot
    odds = odds_of(spot, weights)
    if is_marked.any() and spot.features is not None:
        examples = examples_of(spot, marked, weights)
        odds += inputs_of(spot) @ trial_of(examples, examples, WITHIN_SPOT).weights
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
