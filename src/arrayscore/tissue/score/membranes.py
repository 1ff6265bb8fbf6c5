"""The membrane rule of the breast guideline for HER2 (ASCO/CAP 2018), applied to cells."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincc

from arrayscore.tissue.measure.cell_table import Flags, GivenStain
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

Densities = NDArray[np.floating]


@dataclass(frozen=True)
class Rule:
    """The score is at least ``level`` if over ``share`` of the cells are as ``words`` say.

    That is, if their whole membrane, or else a part of it, reaches the named ``threshold``.
    """

    level: int
    share: float
    is_complete: bool
    threshold: str
    words: str

    def met_by(self, partial: Densities, complete: Densities, thresholds: Thresholds) -> Flags:
        """Say which cells are so."""
        densities = complete if self.is_complete else partial
        return np.asarray(densities >= (getattr(thresholds, self.threshold) or 0))


RULES = (  # the highest level first
    Rule(3, ENOUGH, True, "strong", "complete, intense"),
    Rule(2, ENOUGH, True, "moderate", "complete"),
    Rule(2, FEWER, True, "strong", "complete, intense"),
    Rule(2, ENOUGH, False, "strong", "intense anywhere"),
    Rule(1, ENOUGH, False, "positive", "any stain"),
)


def applies_to(marker: Marker) -> bool:
    """Say whether a marker lists the score that this rule gives."""
    return marker.lists(HER2_SCORE.name)


def with_membrane_score(
    scores: Scores, cells: CalledCells, thresholds: Thresholds
) -> tuple[Scores, Posteriors]:
    """Add the rule's score of the counted cells, and its status. Also returns its posterior."""
    counted = cells.counted
    partial, complete = densities_of(cells, thresholds)
    score, chances = membrane_score(partial[counted], complete[counted], thresholds)
    return her2.with_status(replace(scores, her2_score=score)), {HER2_SCORE.name: chances}


def densities_of(cells: CalledCells, thresholds: Thresholds) -> tuple[Densities, Densities]:
    """Return the density that a part of each cell's membrane reaches, and that all of it does.

    A cell that a reader called negative has none, and one called positive is at least faint.
    """
    if not cells.corrected:
        return cells.signal, cells.ring_signal
    negative = cells.given_stain == GivenStain.NEGATIVE
    least = np.where(cells.given_stain == GivenStain.POSITIVE, thresholds.positive or 0, 0)
    partial = np.where(negative, 0, np.maximum(cells.signal, least))
    return partial, np.where(negative, 0, cells.ring_signal)


def cell_levels(
    partial: Densities, complete: Densities, thresholds: Thresholds
) -> NDArray[np.intp]:
    """Return the score that a spot would have if all its cells were like each one."""
    levels = [rule.level * rule.met_by(partial, complete, thresholds) for rule in RULES]
    return np.asarray(np.max(levels, axis=0))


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
    score = 0
    at_least = np.zeros((LEVELS + 1, len(STEPS)))  # the chance of each level or a higher one
    at_least[0] = 1
    for rule in RULES:
        hits = rule.met_by(partial, complete, thresholds).sum(axis=1)
        if hits[as_measured] > rule.share * count:
            score = max(score, rule.level)
        chance = np.where(hits > 0, betaincc(hits + 0.5, count - hits + 0.5, rule.share), 0)
        at_least[: rule.level + 1] = np.maximum(at_least[: rule.level + 1], chance)
    chances = -np.diff(at_least.mean(axis=1))
    return score, dict(enumerate(chances.tolist()))
