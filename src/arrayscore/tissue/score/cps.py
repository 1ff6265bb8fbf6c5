"""PD-L1's combined positive score: stained tumour and immune cells for each 100 tumour cells."""

from dataclasses import replace
from math import sqrt

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaincinv

from arrayscore.tissue.score.calling import CalledSpot
from arrayscore.tissue.score.kinds import CPS
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

NEAR_TUMOUR_UM = 500.0  # an immune cell counts if it shares a 20x field with the tumour
# By judgement: the stained immune cells may be this many times as many as were found, or as few.
MISCOUNT = sqrt(2)


def with_cps(scores: Scores, spot: CalledSpot) -> Scores:
    """Add the score to those of the tumour cells. Its interval is that of the immune cells."""
    immune = _stained_immune_near_tumour(spot)
    per_cell = 100 / int(spot.nuclei.counted.sum())
    # The exact 95% interval of a Poisson count. Finding none leaves the tumour's own doubt.
    fewest = float(gammaincinv(immune, 0.025)) / MISCOUNT if immune else 0
    most = float(gammaincinv(immune + 1, 0.975)) * MISCOUNT if immune else 0
    return replace(
        scores,
        cps=min(scores.middle + immune * per_cell, CPS.highest),
        cps_low=min(scores.middle + fewest * per_cell, CPS.highest),
        cps_high=min(scores.middle + most * per_cell, CPS.highest),
    )


def widened(scores: Scores) -> Scores:
    """Add the doubt about the tumour cells to the interval that `with_cps` gave, if it gave one."""
    if scores.cps is None:
        return scores
    percent_low, percent_high = scores.interval
    low, high = scores.cps_interval
    return replace(
        scores,
        cps_low=max(low - (scores.middle - percent_low), 0.0),
        cps_high=min(high + (percent_high - scores.middle), CPS.highest),
    )


def crossed_cutoffs(scores: Scores, marker: Marker) -> list[Reason]:
    """Return the doubt about a score whose interval holds one of the lab's cut-offs."""
    if not marker.cutoffs or marker.cutoffs.score != CPS.name:
        return []
    low, high = scores.cps_interval
    crossed = [cut for cut in marker.cutoffs.cuts if low < cut <= high]
    return [because(Why.CPS_CROSSES_CUTOFF, low, high, *crossed)] if crossed else []


def _stained_immune_near_tumour(spot: CalledSpot) -> int:
    cells = spot.nuclei
    points = cells.points * spot.mpp
    distances, _ = KDTree(points[cells.counted]).query(
        points[cells.stained_immune], distance_upper_bound=NEAR_TUMOUR_UM
    )
    return int(np.isfinite(distances).sum())
