"""The membrane rule of the breast guideline for HER2 (ASCO/CAP 2018), applied to cells."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc

from arrayscore.tissue.score import her2
from arrayscore.tissue.score.calling import CalledCells
from arrayscore.tissue.score.kinds import HER2_SCORE
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.posterior import STEPS, Distribution, Posteriors
from arrayscore.tissue.score.reasons import Reason
from arrayscore.tissue.score.scales import Scores

ENOUGH = 0.1  # the guideline's share of the tumour cells
FEWER = 0.02  # under this share, intense complete membranes are taken for noise
DENSITY_SPREAD = 0.2  # deviation of the log of a membrane's density
LEVELS = 4


def applies_to(marker: Marker) -> bool:
    """Say whether a marker lists the score that this rule gives."""
    return marker.lists(HER2_SCORE.name)


def with_membrane_score(
    scores: Scores, cells: CalledCells, thresholds: Thresholds
) -> tuple[Scores, Posteriors]:
    """Add the rule's score of the counted cells, and its status. Also returns its posterior."""
    counted = cells.counted
    score, chances = membrane_score(cells.signal[counted], cells.ring_signal[counted], thresholds)
    return her2.with_status(replace(scores, her2_score=score)), {HER2_SCORE.name: chances}


def doubts_about(scores: Scores, posteriors: Posteriors) -> list[Reason]:
    """Return the doubts about what `with_membrane_score` gave."""
    assert scores.her2_score is not None
    return her2.her2_reasons(scores.her2_score, posteriors[HER2_SCORE.name])


def membrane_score(
    partial: ArrayLike, complete: ArrayLike, thresholds: Thresholds
) -> tuple[int, Distribution]:
    """Return the score of some tumour cells, from 0 to 3, and its posterior.

    Parameters
    ----------
    partial, complete
        For each cell, the DAB density that a part of its membrane reaches, and that all of it does.
    thresholds
        From where a membrane is faint, weak to moderate, and intense.
    """
    gains = np.exp(DENSITY_SPREAD * STEPS)[:, None]
    as_measured = len(STEPS) // 2  # the scenario whose gain is 1
    partial = np.asarray(partial) * gains
    complete = np.asarray(complete) * gains
    count = partial.shape[1]
    rules = (
        (1, partial >= (thresholds.positive or 0), ENOUGH),
        (2, complete >= thresholds.moderate, ENOUGH),
        (2, complete >= thresholds.strong, FEWER),
        (2, partial >= thresholds.strong, ENOUGH),  # intense, but only at the sides
        (3, complete >= thresholds.strong, ENOUGH),
    )
    score = 0
    at_least = np.zeros((LEVELS + 1, len(STEPS)))  # the chance of each level or a higher one
    at_least[0] = 1
    for level, meets_rule, share in rules:
        hits = meets_rule.sum(axis=1)
        if hits[as_measured] > share * count:
            score = max(score, level)
        chance = np.where(hits > 0, betaincc(hits + 0.5, count - hits + 0.5, share), 0)
        at_least[: level + 1] = np.maximum(at_least[: level + 1], chance)
    chances = -np.diff(at_least.mean(axis=1))
    return score, dict(enumerate(chances.tolist()))
