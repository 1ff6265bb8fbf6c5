"""The chance that a reader would give a patient another status, and how many that makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from weakref import WeakKeyDictionary

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.pooling import pooling_weights
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reader_fit import NORMAL_95, ReaderFit, angle_of
from arrayscore.tissue.score.scales import Scale, Scores

# The share of the variance of a spot's error that its patient's other spots have too. A sample
# seldom holds two spots of one patient, so this is the middle between none and all.
SHARED = 0.5
_NORMAL = NormalDist()
# The desk asks for every patient's chance after each key, which gives only one a new result.
_known = WeakKeyDictionary[Results, dict[PatientKey, tuple[PatientResult, float]]]()


@dataclass(frozen=True, kw_only=True)
class Part:
    """One of the spots that make a patient's percent."""

    scores: Scores
    weight: float
    is_read: bool
    fit: ReaderFit | None


def expected_wrong(results: Results) -> dict[str | None, float]:
    """Return how many patients are expected to have a wrong status, by marker.

    Only markers whose status is cut from percent positive are counted.
    """
    markers = {results.marker_names[slide]: marker for slide, marker in results.markers.items()}
    totals = {name: 0.0 for name, marker in markers.items() if is_cut_from_percent(marker)}
    for key in results.patients:
        if key[1] in totals:
            totals[key[1]] += chance_of_other_status(results, key)
    return totals


def is_cut_from_percent(marker: Marker) -> bool:
    """Say whether a marker's status is a level of percent positive."""
    return marker.status is not None and marker.headline.guideline is None


def chance_of_other_status(results: Results, key: PatientKey) -> float:
    """Return the chance that a patient's status would change if all her used spots were read."""
    known = _known.setdefault(results, {})
    patient = results.patients[key]
    if key not in known or known[key][0] is not patient:
        known[key] = patient, _chance_of_other_status(results, key)
    return known[key][1]


def _chance_of_other_status(results: Results, key: PatientKey) -> float:
    status = results.patients[key].scores.marker_status
    spots = [results.spots[spot_id] for spot_id in results.members.get(key, ())]
    used = [result for result in spots if not result.excluded_because]
    if not status or all(result.replicate.read for result in used):
        return 0.0
    marker = used[0].marker
    if not marker.status or not is_cut_from_percent(marker):
        return max(_chance_of_other_level(result) for result in used)
    scores = [result.replicate.answer.scores for result in used]
    cells = [result.replicate.cells for result in used]
    weights = pooling_weights(scores, cells, results.contents.combine)
    parts = [
        Part(scores=own, weight=weight, is_read=result.replicate.read, fit=result.marker.reader_fit)
        for result, own, weight in zip(used, scores, weights, strict=True)
    ]
    return chance_outside(parts, marker.status, status)


def chance_outside(parts: Sequence[Part], scale: Scale, status: str) -> float:
    """Return the chance that some spots, once all are read, pool to another level than ``status``.

    Where the reader's own scatter was measured, it is her usual answer that counts.
    """
    unread = [part for part in parts if part.weight and not part.is_read]
    if not unread:
        return 0.0
    total = sum(part.weight for part in parts)
    settled = sum(part.weight * part.scores.middle for part in parts if part.is_read)
    open_weight = sum(part.weight for part in unread)

    def chance_under(cut: float) -> float:
        return _chance_under((cut * total - settled) / open_weight, unread)

    level = scale.levels.index(status)
    chance = 0.0
    if level > 0:
        chance += chance_under(scale.cuts[level - 1])
    if level < len(scale.cuts):
        chance += 1 - chance_under(scale.cuts[level])
    return chance


def _chance_under(cut: float, unread: Sequence[Part]) -> float:
    """Take some spots as one, whose error is smaller as far as theirs are independent."""
    if not 0 < cut <= 100:
        return float(cut > 0)
    total = sum(part.weight for part in unread)
    percent = low = high = cells = independent = 0.0
    for part in unread:
        share = part.weight / total
        percent += share * part.scores.middle
        low += share * part.scores.interval[0]
        high += share * part.scores.interval[1]
        cells += share * (part.scores.epithelial_nuclei or 0)
        independent += share**2
    scale = sqrt(SHARED + (1 - SHARED) * independent)

    fit = unread[0].fit
    if fit and fit.has_seen(percent) and all(part.fit for part in unread):
        return fit.chance_under(cut, percent, cells, scale * sqrt(1 - (fit.own_share or 0)))
    # A normal curve to each side, which has 2.5% beyond that end of the interval.
    end = high if cut > percent else low
    deviation = scale * abs(angle_of(end) - angle_of(percent)) / NORMAL_95
    if not deviation:
        return float(cut > percent)
    return _NORMAL.cdf((angle_of(cut) - angle_of(percent)) / deviation)


def _chance_of_other_level(result: SpotResult) -> float:
    """For a marker such as HER2, whose headline has levels with a posterior."""
    name = result.marker.headline.name
    chances = dict(result.measured.posteriors.get(name, ()))
    if result.replicate.read or not chances:
        return 0.0
    return 1 - chances.get(getattr(result.answer.scores, name), 0.0)
