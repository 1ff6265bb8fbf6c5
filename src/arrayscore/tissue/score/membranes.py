"""HER2's rules for membranes, applied to cells."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import betaincc

from arrayscore.tissue.measure.cell_table import Flags, GivenStain
from arrayscore.tissue.score import her2
from arrayscore.tissue.score.calling import CalledCells, CalledSpot
from arrayscore.tissue.score.her2 import CLUSTER, Rule
from arrayscore.tissue.score.kinds import HER2_SCORE
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.score.posterior import STEPS, Distribution, Posteriors
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

DENSITY_SPREAD = 0.2  # deviation of the log of a membrane's density
PLAUSIBLE_GAIN = 1.5  # by which a lab's stain may be paler or darker; set by judgement
NEVER = 100.0  # stands for the gain that an unstained spot would need
FEWEST_FAINT = 3  # cells, from which a 0 is 0+
CLUSTER_UM = 25.0  # from a cluster's middle cell to the others
CLUSTER_NEIGHBOURS = 8
LEVELS = 4

Densities = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Membranes:
    """The DAB density that a side of each cell's membrane reaches, and that all of it does."""

    partial: Densities
    complete: Densities

    def judged_by(self, rule: Rule) -> Densities:
        """Return the densities that a rule looks at."""
        return self.complete if rule.is_complete else self.partial

    def meet(self, rule: Rule, thresholds: Thresholds) -> Flags:
        """Say which cells are as a rule asks."""
        return np.asarray(self.judged_by(rule) >= _threshold(rule, thresholds))


@dataclass(frozen=True, eq=False)
class CountedMembranes(Membranes):
    """The membranes of the cells that a score is of, and where those cells lie."""

    points_um: Densities

    def gain_needed(self, rule: Rule, thresholds: Thresholds) -> float:
        """Return the least factor on the densities at which enough cells would meet a rule."""
        densities = self.judged_by(rule)
        needed = rule.cells_needed(len(densities))
        if not 0 < needed <= len(densities):
            return NEVER
        if rule.share is None:
            _, near = KDTree(self.points_um).query(
                self.points_um, 1 + CLUSTER_NEIGHBOURS, distance_upper_bound=CLUSTER_UM
            )
            around = np.append(densities, 0)[near]  # the last is a neighbour that is not there
            reached = np.minimum(densities, np.sort(around)[:, -CLUSTER]).max()
        else:
            reached = np.partition(densities, -needed)[-needed]
        return min(_threshold(rule, thresholds) / float(reached), NEVER) if reached else NEVER


def applies_to(marker: Marker) -> bool:
    """Say whether a marker lists the score that these rules give."""
    return marker.lists(HER2_SCORE.name)


def rules_of(marker: Marker) -> tuple[Rule, ...]:
    """Return the rules by which such a marker is scored, the highest level first."""
    return her2.RULE_SETS[marker.rules]


def membranes_of(cells: CalledCells, thresholds: Thresholds) -> Membranes:
    """Return the cells' membranes.

    A cell that a reader called negative has none, and one called positive is at least faint.
    """
    partial = cells.signal
    complete = cells.ring_signal
    if cells.corrected:
        negative = cells.given_stain == GivenStain.NEGATIVE
        least = np.where(cells.given_stain == GivenStain.POSITIVE, thresholds.positive or 0, 0)
        partial = np.where(negative, 0, np.maximum(partial, least))
        complete = np.where(negative, 0, complete)
    return Membranes(partial, complete)


def counted_membranes(spot: CalledSpot, marker: Marker) -> CountedMembranes:
    """Return the membranes of the cells that a spot's score is of."""
    cells = spot.nuclei.take(spot.nuclei.counted)
    membranes = membranes_of(cells, marker.thresholds)
    return CountedMembranes(membranes.partial, membranes.complete, cells.points * spot.mpp)


def with_membrane_score(
    scores: Scores, spot: CalledSpot, marker: Marker
) -> tuple[Scores, Posteriors]:
    """Add the rules' score of the counted cells, and its status. Also returns its posterior."""
    membranes = counted_membranes(spot, marker)
    score, chances = membrane_score(membranes, marker)
    is_faint = membranes.meet(rules_of(marker)[-1], marker.thresholds)
    has_some = is_faint.sum() >= max(FEWEST_FAINT, her2.TRACE * len(is_faint))
    scores = replace(scores, her2_score=score, her2_ultralow=her2.YES if has_some else her2.NO)
    return her2.with_status(scores), {HER2_SCORE.name: chances}


def cell_levels(membranes: Membranes, marker: Marker) -> NDArray[np.intp]:
    """Return the score that a spot would have if all its cells were like each one."""
    levels = [rule.level * membranes.meet(rule, marker.thresholds) for rule in rules_of(marker)]
    return np.asarray(np.max(levels, axis=0))


def level_gains(membranes: CountedMembranes, marker: Marker) -> tuple[float, ...]:
    """Return the least factors on the densities at which the score would reach 1+, 2+ and 3+."""
    gains = {rule: membranes.gain_needed(rule, marker.thresholds) for rule in rules_of(marker)}
    return tuple(
        min(gain for rule, gain in gains.items() if rule.level >= level)
        for level in range(1, LEVELS)
    )


def membrane_score(membranes: CountedMembranes, marker: Marker) -> tuple[int, Distribution]:
    """Return the score of some tumour cells, from 0 to 3, and its posterior."""
    thresholds = marker.thresholds
    gains = np.exp(DENSITY_SPREAD * STEPS)
    count = len(membranes.partial)
    score = 0
    at_least = np.zeros((LEVELS + 1, len(STEPS)))  # the chance of each level or a higher one
    at_least[0] = 1
    for rule in rules_of(marker):
        gain_needed = membranes.gain_needed(rule, thresholds)
        if gain_needed <= 1:
            score = max(score, rule.level)
        if rule.share is None:
            chance = (gains >= gain_needed).astype(float)
        else:
            densities = membranes.judged_by(rule) * gains[:, None]
            hits = (densities >= _threshold(rule, thresholds)).sum(axis=1)
            chance = np.where(hits > 0, betaincc(hits + 0.5, count - hits + 0.5, rule.share), 0)
        at_least[: rule.level + 1] = np.maximum(at_least[: rule.level + 1], chance)
    chances = -np.diff(at_least.mean(axis=1))
    return score, dict(enumerate(chances.tolist()))


def doubts_about(
    spot: CalledSpot, marker: Marker, scores: Scores, posteriors: Posteriors
) -> list[Reason]:
    """Return the doubts about what `with_membrane_score` gave, and any word on the controls."""
    score = scores.her2_score
    assert score is not None
    reasons = her2.her2_reasons(score, posteriors[HER2_SCORE.name])
    if not marker.is_calibrated:
        least, most = marker.controls.leeway
        needed = level_gains(counted_membranes(spot, marker), marker)
        if_paler = sum(gain <= max(least, 1 / PLAUSIBLE_GAIN) for gain in needed)
        if_darker = sum(gain < min(most, PLAUSIBLE_GAIN) for gain in needed)
        reasons += her2.rests_on_stain(score, if_paler, if_darker)
    cytoplasm = spot.nuclei.cytoplasm[spot.nuclei.counted]
    obscured_share = float(np.mean(cytoplasm >= marker.thresholds.strong))
    if score < her2.EQUIVOCAL and obscured_share > her2.ENOUGH:
        reasons.append(because(Why.MEMBRANES_OBSCURED, obscured_share))
    if marker.controls.gain != 1:
        reasons.append(because(Why.SET_BY_CONTROLS, round(1 / marker.controls.gain, 2)))
    return reasons


def _threshold(rule: Rule, thresholds: Thresholds) -> float:
    return getattr(thresholds, rule.threshold) or 0.0
