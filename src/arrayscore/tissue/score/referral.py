"""When the image, the stain or the score of a spot calls for a pathologist."""

import numpy as np

from arrayscore.learning.referral import entropy
from arrayscore.tissue.measure.cell_table import CellTable
from arrayscore.tissue.measure.measurement import Extent
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.posterior import Posteriors
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

MIN_NUCLEI = 100  # counted cells, under which a score is referred
# Over 1 bit, which a spot reaches just by lying on the border between two neighbouring levels.
MAX_ENTROPY = 1.25
MAX_ENTROPY_OUTSIDE = 2.0  # four levels: the border of a cytoplasm or membrane is never sharp
MAX_BLURRED_SHARE = 0.2
MAX_FOLDED_SHARE = 0.03
MAX_BROWN_SHARE = 0.85  # of the tissue; beyond it, weak stain may be only the ground
PLAIN_DAB = 0.12  # a density that no reader would overlook
MAX_OUTSIDE_SHARE = 0.1  # of the counted cells, whose cytoplasm is browner than their nucleus
# Of a cytoplasm's or membrane's positive cells, and of all that are counted: those whose nucleus is
# stained. The first is mostly under 0.1 in real stains of those parts, and over 0.5 in Ki-67.
MAX_NUCLEAR_SHARE = 1 / 3
MAX_NUCLEAR_OF_COUNTED = 0.05
LEAST_CHANCE = 0.03  # of a level that a reason names as possible
MAX_MPP = 1.0
# The widest interval of percent positive, in points, for a marker with no Quickscore or cut-off.
# Each is about as wide as the levels that the limits of entropy allow.
MAX_INTERVAL = 40.0
MAX_INTERVAL_OUTSIDE = 75.0
# Small or crushed tumour cells pass for stroma. These limits are set by judgement.
MAY_BE_TUMOUR = 0.05  # the probability from which a cell that is not counted is in doubt
MAX_UNCOUNTED_SHARE = 0.25  # of the stained cells that are or may be tumour
MAX_UNCOUNTED_POINTS = 5.0  # by which counting them would raise percent positive
FEWEST_UNSTAINED = 50  # nuclei, from which a counterstain is judged
FEWEST_STAINED = 15  # cells, from which a stain's strength is judged
LEAST_STAINED_SHARE = 0.03  # of all cells; fewer may be only noise


def quality_reasons(extent: Extent, mpp: float) -> list[Reason]:
    """Return the faults of the image itself."""
    reasons = []
    if mpp > MAX_MPP:
        reasons.append(because(Why.COARSE, mpp))
    elif extent.blurred_share > MAX_BLURRED_SHARE:
        reasons.append(because(Why.BLUR, extent.blurred_share))
    if extent.folded_share > MAX_FOLDED_SHARE:
        reasons.append(because(Why.FOLDS, extent.folded_share))
    return reasons


def counterstain(cells: CellTable) -> float | None:
    """Return the median density of haematoxylin in unstained nuclei, if there are enough."""
    densities = cells.haematoxylin[~cells.positive & (cells.haematoxylin > 0)]
    if len(densities) < FEWEST_UNSTAINED:
        return None
    return round(float(np.median(densities)), 3)


def strength(spot: CalledSpot) -> float | None:
    """Return the upper quartile of the stained cells' densities, if there are enough.

    A pale stain loses its faintest cells, which moves that less than it does their median.
    """
    densities = spot.nuclei.signal[spot.nuclei.stained]
    if len(densities) < max(FEWEST_STAINED, LEAST_STAINED_SHARE * len(spot.nuclei)):
        return None
    return round(float(np.percentile(densities, 75)), 3)


def stain_reasons(spot: CalledSpot, scores: Scores) -> list[Reason]:
    """Return the doubts about a nuclear stain that is not, or not only, in the nuclei."""
    cells = spot.nuclei
    percent = scores.percent_positive or 0
    is_weak = percent >= 1 and scores.quickscore_strength == 1
    on_brown_ground = is_weak and spot.brown_share > MAX_BROWN_SHARE
    if cells.has_compartments:
        counted = cells.counted
        browner_outside = (cells.cytoplasm > cells.dab + PLAIN_DAB) & ~cells.stained
        outside_share = float(browner_outside[counted].mean())
        if outside_share > max(MAX_OUTSIDE_SHARE, percent / 100 / 2):
            return [because(Why.STAIN_OUTSIDE_NUCLEI, outside_share)]
        usual_stain = np.median(cells.dab[counted & cells.stained]) if percent >= 10 else 0
        if np.median(cells.ground[counted]) > max(PLAIN_DAB, usual_stain / 3):
            on_brown_ground = True
    return [because(Why.BROWN_GROUND)] if on_brown_ground else []


def uncounted_stain(spot: CalledSpot) -> list[Reason]:
    """Return the doubt about a percent that leaves out many stained cells that may be tumour."""
    cells = spot.nuclei
    counted = int(cells.counted.sum())
    positive = int((cells.counted & cells.stained).sum())
    in_doubt = int((cells.stained & ~cells.counted & (cells.p_counted > MAY_BE_TUMOUR)).sum())
    if counted < MIN_NUCLEI or in_doubt <= MAX_UNCOUNTED_SHARE * (positive + in_doubt):
        return []
    percent = 100 * positive / counted
    percent_with_them = 100 * (positive + in_doubt) / (counted + in_doubt)
    if percent_with_them - percent <= MAX_UNCOUNTED_POINTS:
        return []
    return [because(Why.UNCOUNTED_STAIN, in_doubt, percent_with_them)]


def stain_in_nuclei(spot: CalledSpot) -> list[Reason]:
    """Return the doubt about a stain of cytoplasm or membranes that lies in the nuclei."""
    cells = spot.nuclei
    positive = cells.counted & cells.stained
    in_nucleus = int((positive & cells.positive).sum())
    if in_nucleus <= MAX_NUCLEAR_OF_COUNTED * cells.counted.sum():
        return []
    share = in_nucleus / int(positive.sum())
    return [because(Why.STAIN_IN_NUCLEI, share)] if share > MAX_NUCLEAR_SHARE else []


def score_reasons(scores: Scores, posteriors: Posteriors, marker: Marker) -> list[Reason]:
    """Return the doubts that come from counting."""
    reasons = []
    count = scores.epithelial_nuclei or 0
    if count < MIN_NUCLEI:
        reasons.append(because(Why.FEW_NUCLEI, count, MIN_NUCLEI))
    if marker.status and marker.takes_cutoff:
        low, high = scores.interval
        if crossed := [cut for cut in marker.status.cuts if low < cut <= high]:
            reasons.append(because(Why.CROSSES_CUTOFF, low, high, *crossed))
    if count >= MIN_NUCLEI:  # with fewer, the entropy would only say so again
        reasons += _uncertain_quickscore(scores, posteriors, marker)
        reasons += _wide_interval(scores, marker)
    return reasons


def _wide_interval(scores: Scores, marker: Marker) -> list[Reason]:
    """Return the doubt about a percent that neither a Quickscore nor a cut-off would question."""
    if marker.statuses or marker.lists(kinds.PROPORTION.name):
        return []
    low, high = scores.interval
    limit = MAX_INTERVAL if marker.stain == "nuclear" else MAX_INTERVAL_OUTSIDE
    return [because(Why.WIDE_INTERVAL, low, high)] if high - low > limit else []


def _uncertain_quickscore(scores: Scores, posteriors: Posteriors, marker: Marker) -> list[Reason]:
    """Return the paper's doubts, where a Quickscore was asked for or a lab's model gave one."""
    parts = [kinds.PROPORTION]
    # Under 1% the spot is negative, and the strength of a few stray nuclei decides nothing.
    if scores.interval[1] >= 1:
        parts.append(kinds.STRENGTH)
    if not marker.lists(kinds.PROPORTION.name):
        parts = [part for part in parts if part.name in scores.mapped]
    limit = MAX_ENTROPY if marker.stain == "nuclear" else MAX_ENTROPY_OUTSIDE
    reasons = []
    for part in parts:
        chances = posteriors[part.name]
        if entropy(list(chances.values())) > limit:
            possible = [level for level, chance in chances.items() if chance > LEAST_CHANCE]
            reasons.append(because(Why.UNCERTAIN_SCORE, part.short, possible[0], possible[-1]))
    return reasons
