"""What a lab's reader would say of a spot, given the machine's percent positive.

It is a cross-conformal predictive distribution (Vovk, 2015). A smooth curve takes up the machine's
bias, and the errors round that curve are those of patients who were left out of its fit. All is
worked out on the angle arcsin(sqrt(share)), on which counting error is the same at any percent.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import asin, cos, pi, sin, sqrt

import numpy as np

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.tissue.score.scales import Scale

FEWEST_SPOTS = 10
FEWEST_REPEATS = 5  # spots that a reader scored twice, from which her own scatter is taken
# The chances at which the distribution of the errors' sizes is kept.
CHANCES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 1)
INTERVAL = 0.95
NORMAL_95 = 1.96
MOST_FOLDS = 40
# These were set by judgement, before any real spot was tried.
EDGES = (1.0, 0.5, 0.25)  # how large the errors may be at 0 and 100%, beside those at 50%
EVEN_COUNT = 25  # with so many cells, counting error is as large as the rest: 10 points at 50%
RIDGE = 0.25  # (an error of 10 points / a bias of 20 points) squared
LEAST_ERROR = 0.02  # the 95% error is never under 2 points at 50%
MOST_OWN_SHARE = 0.75
REACH = 0.15  # the angle by which a fit holds beyond the percents that it has seen

Basis = tuple[str, float | None, float, float]  # a marker's reading, and its three thresholds


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A reader's blind percent for a spot, beside the machine's."""

    spot: int
    patient: str
    reader: str
    percent: float
    machine: float  # by thresholds that were fitted without this patient
    cells: int
    weight: float = 1.0  # how many of the study's spots its spot stands for


@dataclass(frozen=True, kw_only=True)
class ReaderFit:
    """The machine's errors against a lab's readers.

    Attributes:
        bias: The weights of 1, cos 2a and sin 2a in the reader's angle less the machine's, a.
        edge: One of `EDGES`.
        errors: The size of the error round that curve, at each of `CHANCES`, before `_spread`.
        own_share: How much of their variance is the reader's own scatter, if that was measured.
        lowest, highest: The machine's percents on the spots of the fit.
        spots: How many it rests on.
        made_for: It holds only while its marker is read in this way.
        detector, lesson: And only while its cells are found by these networks and taught weights.
    """

    bias: tuple[float, float, float]
    edge: float
    errors: tuple[float, ...]
    own_share: float | None
    lowest: float
    highest: float
    spots: int
    made_for: Basis
    detector: str = ""
    lesson: tuple[float, ...] = field(default=(), repr=False)

    def interval(self, percent: float, cells: float) -> tuple[float, float]:
        """Return the 95% interval of a reader's percent, widened to hold the machine's."""
        angle = angle_of(percent)
        centre = self._centre(angle)
        margin = self.errors[CHANCES.index(INTERVAL)] * _spread(angle, cells, self.edge)
        low = _percent_of(centre - margin)
        high = _percent_of(centre + margin)
        return min(low, percent), max(high, percent)

    def has_seen(self, percent: float) -> bool:
        """Say whether a machine's percent lies among those that it was fitted on."""
        return angle_of(self.lowest) - REACH <= angle_of(percent) <= angle_of(self.highest) + REACH

    def chance_under(self, cut: float, percent: float, cells: float, scale: float = 1.0) -> float:
        """Return the chance that a reader says less than ``cut``, with errors times ``scale``."""
        angle = angle_of(percent)
        error = (angle_of(cut) - self._centre(angle)) / (scale * _spread(angle, cells, self.edge))
        within = float(np.interp(abs(error), self.errors, CHANCES))
        return 0.5 + within / 2 if error > 0 else 0.5 - within / 2

    def over(self, scale: Scale, percent: float, cells: float) -> dict[object, float]:
        """Return the chance that a reader gives each level of a scale of percent positive."""
        under = [self.chance_under(cut, percent, cells) for cut in scale.cuts]
        return dict(zip(scale.levels, np.diff([0, *under, 1]).tolist(), strict=True))

    def _centre(self, angle: float) -> float:
        shift, tilt, bow = self.bias
        return angle + shift + tilt * cos(2 * angle) + bow * sin(2 * angle)


def fit_readers(readings: Sequence[Reading], made_for: Basis) -> ReaderFit | None:
    """Fit the errors of some readings, or return None if they are of too few spots.

    A spot's readings share its weight.
    """
    _, spots, repeats = np.unique(
        [reading.spot for reading in readings], return_inverse=True, return_counts=True
    )
    _, patients = np.unique([reading.patient for reading in readings], return_inverse=True)
    if len(repeats) < FEWEST_SPOTS or not patients.any():
        return None
    angles = np.array([angle_of(reading.machine) for reading in readings])
    differences = np.array([angle_of(reading.percent) for reading in readings]) - angles
    weights = np.array([reading.weight for reading in readings]) / repeats[spots]
    weights *= len(repeats) / weights.sum()
    spreads = {
        edge: np.array([_spread(angle_of(each.machine), each.cells, edge) for each in readings])
        for edge in EDGES
    }
    terms = np.column_stack([np.ones(len(angles)), np.cos(2 * angles), np.sin(2 * angles)])

    errors = np.empty(len(readings))
    folds = patients % MOST_FOLDS
    for fold in np.unique(folds):
        held_out = folds == fold
        bias, edge = _best_curve(terms, differences, weights * ~held_out, spreads)
        errors[held_out] = (np.abs(differences - terms @ bias) / spreads[edge])[held_out]
    bias, edge = _best_curve(terms, differences, weights, spreads)

    sizes = _sizes_at_chances(errors, weights, spots)
    own_variance = _own_variance(readings, spreads[edge])
    own_share = None
    least = LEAST_ERROR
    if own_variance is not None:  # no machine can be nearer to a reader than she is to herself
        least = max(least, NORMAL_95 * sqrt(own_variance))
        variance = max(float(np.average(errors**2, weights=weights)), 1e-12)
        own_share = round(min(own_variance / variance, MOST_OWN_SHARE), 3)
    shortfall = max(least - sizes[CHANCES.index(INTERVAL)], 0)
    sizes += shortfall * np.array(CHANCES) / INTERVAL
    shift, tilt, bow = bias.round(5).tolist()
    return ReaderFit(
        bias=(shift, tilt, bow),
        edge=edge,
        errors=tuple(sizes.round(5).tolist()),
        own_share=own_share,
        lowest=round(min(reading.machine for reading in readings), 3),
        highest=round(max(reading.machine for reading in readings), 3),
        spots=len(repeats),
        made_for=made_for,
    )


def angle_of(percent: float) -> float:
    """Return the angle of a percent, from 0 to a right angle."""
    return asin(sqrt(min(max(percent / 100, 0), 1)))


def _percent_of(angle: float) -> float:
    return 100 * sin(min(max(angle, 0), pi / 2)) ** 2


def _spread(angle: float, cells: float, edge: float) -> float:
    """Return how large a spot's error is, beside that of a spot with many cells at 50%."""
    by_level = edge + (1 - edge) * sin(2 * angle)
    return sqrt(by_level**2 + EVEN_COUNT / max(cells, 1))


def _best_curve(
    terms: Floats, differences: Floats, weights: Floats, spreads: dict[float, Floats]
) -> tuple[Floats, float]:
    """Return the bias by ridge regression, and the edge under which its errors are likeliest."""
    fits = []
    for edge, spread in spreads.items():
        weighted = terms.T * weights / spread**2
        bias = np.linalg.solve(weighted @ terms + RIDGE * np.eye(3), weighted @ differences)
        variance = np.average(((differences - terms @ bias) / spread) ** 2, weights=weights)
        cost = np.log(variance + 1e-12) / 2 + np.average(np.log(spread), weights=weights)
        fits.append((cost, bias, edge))
    _, bias, edge = min(fits, key=lambda fit: fit[0])
    return bias, edge


def _sizes_at_chances(errors: Floats, weights: Floats, spots: Integers) -> Floats:
    """Of n errors, the k-th smallest is not exceeded by a new one with the chance k / (n + 1).

    Beyond the largest, about which they say nothing, the tail is taken to be exponential.
    """
    of_spots = np.bincount(spots, weights)
    count = of_spots.sum() ** 2 / (of_spots @ of_spots)  # Kish's effective number
    order = np.argsort(errors)
    reached = np.cumsum(weights[order]) / weights.sum() * count / (count + 1)
    sizes = np.interp(CHANCES, [0, *reached], [0, *errors[order]])
    beyond = np.maximum(1 - np.array(CHANCES), 0.001) * (count + 1)
    tail = np.average(errors, weights=weights) * np.maximum(-np.log(beyond), 0)
    return np.asarray(sizes + tail)


def _own_variance(readings: Sequence[Reading], spreads: Floats) -> float | None:
    """Return the variance of one reader's scores of one spot, if enough were scored twice."""
    angles = defaultdict(list)
    for reading, spread in zip(readings, spreads, strict=True):
        angles[reading.spot, reading.reader].append(angle_of(reading.percent) / spread)
    variances = [np.var(repeated, ddof=1) for repeated in angles.values() if len(repeated) > 1]
    return float(np.mean(variances)) if len(variances) >= FEWEST_REPEATS else None
