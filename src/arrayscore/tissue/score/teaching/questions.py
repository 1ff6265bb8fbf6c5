"""A cell's type as the answers to three questions, each given as log-odds.

Is it epithelial? If so, is it normal? If not, is it immune? A lesson adds to the log-odds that the
networks give, so with no marks nothing changes, and lessons add up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.cells import FEATURE_STEPS
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.nuclei import log_odds

Floats = NDArray[np.float64]
NEVER_SEEN = -8.0  # the log-odds of normal epithelium, until some is marked
INTERCEPT_INPUT = 4.0  # a larger one is held back less by the ridge


@dataclass(frozen=True)
class Question:
    """The types for which the answer is yes, and those for which it is no."""

    yes: tuple[CellType, ...]
    no: tuple[CellType, ...]


QUESTIONS = (
    Question(yes=(CellType.TUMOUR, CellType.NORMAL), no=(CellType.STROMA, CellType.IMMUNE)),
    Question(yes=(CellType.NORMAL,), no=(CellType.TUMOUR,)),
    Question(yes=(CellType.IMMUNE,), no=(CellType.STROMA,)),
)
IS_EPITHELIAL, IS_NORMAL, IS_IMMUNE = range(len(QUESTIONS))


def inputs_of(spot: Measurement) -> Floats:
    """Return cells by inputs: their features, the networks' own answer, and a constant."""
    assert spot.features is not None
    count, width = spot.features.shape
    inputs = np.empty((count, width + 2))
    np.divide(spot.features, FEATURE_STEPS, out=inputs[:, :width])
    inputs[:, -2] = log_odds(spot.nuclei.p_epithelial)
    inputs[:, -1] = INTERCEPT_INPUT
    return inputs


def odds_of(spot: Measurement, weights: Floats | None = None) -> Floats:
    """Return cells by questions, after a lesson with these inputs-by-questions ``weights``."""
    odds = np.full((len(spot.nuclei), len(QUESTIONS)), NEVER_SEEN)
    odds[:, IS_EPITHELIAL] = log_odds(spot.nuclei.p_epithelial)
    odds[:, IS_IMMUNE] = log_odds(spot.nuclei.p_immune)
    if weights is not None and spot.features is not None:
        odds += inputs_of(spot) @ weights
    return odds


def types_of(odds: Floats) -> NDArray[np.int8]:
    """Return each cell's `CellType`."""
    epithelial, normal, immune = (odds > 0).T
    if_epithelial = np.where(normal, np.int8(CellType.NORMAL), np.int8(CellType.TUMOUR))
    if_not = np.where(immune, np.int8(CellType.IMMUNE), np.int8(CellType.STROMA))
    return np.where(epithelial, if_epithelial, if_not)


def tumour_odds(odds: Floats) -> Floats:
    """Return the log-odds of tumour: of being epithelial or of not being normal, the weaker."""
    return np.asarray(np.minimum(odds[:, IS_EPITHELIAL], -odds[:, IS_NORMAL]))
