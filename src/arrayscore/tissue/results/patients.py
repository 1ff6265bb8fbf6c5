"""A patient's scores for one marker, from her replicate spots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from arrayscore.tissue.results.answers import disputes
from arrayscore.tissue.results.pooling import patterns_of, pool, pool_cps
from arrayscore.tissue.results.verdicts import UNDECIDED, Verdict
from arrayscore.tissue.score.areas import StainedAreas, pooled_areas
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import COUNTS_FOR_PATIENT, TUMOUR
from arrayscore.tissue.score.cps import crossed_cutoffs
from arrayscore.tissue.score.guidelines import CoreScores, Guideline
from arrayscore.tissue.score.kinds import CPS, ScoreKind
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import (
    FAULTS,
    LIFTED_BY_POOLING,
    MISPLACED,
    REMARKS,
    Doubt,
    Reason,
    Why,
    because,
    gravest_doubt,
    has_any,
    refers,
)
from arrayscore.tissue.score.referral import MIN_NUCLEI
from arrayscore.tissue.score.scales import Scale, Scores

COMBINATIONS = ("pool", "mean", "median", "max")
MAX_SPREAD = 30.0  # points of percent positive between replicates
BENIGN_PERCENTS = (1, 10)  # a few stained ducts in a negative tumour can give this much
_LEFT_OUT = FAULTS | MISPLACED
_NOT_PASSED_ON = REMARKS | LIFTED_BY_POOLING  # from a spot to its patient


@dataclass(frozen=True)
class Replicate:
    """One of a patient's spots. Its answer has every score, whether the marker lists it or not."""

    name: str
    answer: Answer
    read: bool = False  # a reader gave or accepted its scores
    decided: bool = False  # a reader did that, or gave its class, or drew a region
    needs_tumour: bool = True  # as all markers do that are scored in tumour cells
    has_result: bool = True  # its scores hold its marker's main one
    read_since_her_result: bool = False
    weight: int | None = None  # in cells, if not its own count; 0 is as much as the other spots
    areas: StainedAreas | None = None

    @cached_property
    def excluded_because(self) -> Why | None:
        """Why it cannot count in its patient's score."""
        answer = self.answer
        if answer.status == "missing":
            return Why.NO_TISSUE
        if answer.status == "failed":
            return Why.FAILED
        for reason in answer.reasons:
            if reason.why in _LEFT_OUT:
                return reason.why
        if has_any(answer.reasons, Why.NOT_ASSESSABLE):
            return Why.NOT_ASSESSABLE
        if answer.status != "scored":
            return answer.reasons[0].why if answer.refer else Why.NOT_TUMOUR
        counts_as_stroma = answer.tissue_class == "stroma" and not self.needs_tumour
        if answer.tissue_class not in COUNTS_FOR_PATIENT and not counts_as_stroma:
            return Why.NOT_TUMOUR
        if not self.has_result:
            return Why.STATUS_OPEN
        return None

    @cached_property
    def awaits_analysis(self) -> bool:
        """Whether the machine has yet to look at it."""
        return has_any(self.answer.reasons, Why.NOT_ANALYSED)

    @property
    def confirmed_tumour(self) -> bool:
        """Whether it is tumour, and its class is confirmed."""
        return self.answer.tissue_class == TUMOUR and self.answer.class_confirmed

    @property
    def cells(self) -> int:
        """How many cells it stands for when spots are pooled, or 0 if that is not known."""
        if self.weight is not None:
            return self.weight
        return self.answer.scores.epithelial_nuclei or 0


@dataclass(frozen=True)
class PatientResult:
    """The scores and referral of one patient for one marker."""

    spots_total: int
    spots_used: int
    source: str  # machine, reader or mixed
    reasons: tuple[Reason, ...]
    scores: Scores = field(default_factory=Scores)
    tumour_confirmed: bool = False
    needs_tumour: bool = False  # benign ducts could explain the score
    status_in_doubt: bool = True
    blocks: tuple[str, ...] = ()
    areas: StainedAreas | None = None

    @property
    def awaits_analysis(self) -> bool:
        """Whether she has no score only because the machine has yet to look at her spots."""
        return has_any(self.reasons, Why.NOT_ANALYSED)

    @property
    def refer(self) -> bool:
        """Whether a pathologist should look."""
        return refers(reason for reason in self.reasons if reason.why != Why.NOT_ANALYSED)

    @property
    def doubt(self) -> Doubt | None:
        """What she is referred for."""
        return gravest_doubt(self.reasons) if self.refer else None


@dataclass(frozen=True)
class _Combined:
    """What comes of the spots that are used."""

    scores: Scores
    reasons: list[Reason]
    status_in_doubt: bool
    needs_tumour: bool = False


def combine(
    spots: Sequence[Replicate], marker: Marker, how: str, given: Verdict = UNDECIDED
) -> PatientResult:
    """Combine a patient's spots in one of the `COMBINATIONS`, unless the marker has its own way.

    ``given`` holds results of her own, such as ISH. They count if no spot has them.
    """
    used = [
        spot
        for spot in spots
        if not spot.excluded_because and marker.has_result(spot.answer.scores)
    ]
    waiting = sum(spot.answer.refer for spot in spots) - sum(spot.answer.refer for spot in used)
    her_results = given.patient_scores
    for kind in marker.scores:
        if kind.belongs_to == "patient":
            her_results |= _highest_level(spots, kind)

    if not used:
        combined = _without_spots(marker, her_results, _why_unscored(spots, waiting))
    elif marker.headline.guideline and marker.main_score.combined == "highest":
        combined = _by_highest_core(used, marker.headline.guideline, her_results)
    else:
        combined = _pooled(used, marker, how)
    contradictions = disputes(given)
    reasons = [*contradictions, *combined.reasons]
    if used and waiting:
        reasons = [*reasons, because(Why.SPOTS_LEFT_OUT, waiting)]
    return PatientResult(
        spots_total=len(spots),
        spots_used=len(used),
        source=_source(used or [spot for spot in spots if spot.answer.status != "missing"]),
        reasons=tuple(reasons),
        scores=combined.scores,
        tumour_confirmed=bool(used) and all(spot.confirmed_tumour for spot in used),
        needs_tumour=combined.needs_tumour,
        status_in_doubt=combined.status_in_doubt or bool(contradictions),
        areas=pooled_areas([spot.areas for spot in used or filter(_lacks_only_cells, spots)]),
    )


def _lacks_only_cells(spot: Replicate) -> bool:
    """Say whether a spot has no score, though nobody has ruled it out and its image is sound."""
    if spot.answer.status != "not_scored" or spot.answer.tissue_class == "normal":
        return False
    return not spot.answer.class_confirmed and spot.excluded_because not in _LEFT_OUT


def _highest_level(spots: Sequence[Replicate], kind: ScoreKind) -> dict[str, Any]:
    """Spots can differ in a patient's result only if it was given before they had a patient."""
    values = {getattr(spot.answer.scores, kind.name) for spot in spots}
    for value in reversed(kind.values):
        if value in values:
            return {kind.name: value}
    return {}


def _source(spots: Sequence[Replicate]) -> str:
    decided = [spot.decided for spot in spots]
    if not any(decided):
        return "machine"
    return "reader" if all(decided) else "mixed"


def _why_unscored(spots: Sequence[Replicate], waiting: int) -> Reason:
    if any(spot.awaits_analysis for spot in spots):
        return because(Why.NOT_ANALYSED)
    return because(Why.ALL_AWAIT_REVIEW, waiting) if waiting else because(Why.NO_USABLE_SPOT)


def _without_spots(marker: Marker, her_results: Mapping[str, Any], reason: Reason) -> _Combined:
    guideline = marker.headline.guideline
    if her_results and guideline:
        scores = guideline.with_status(Scores().having(her_results))
        return _Combined(scores=scores, reasons=[], status_in_doubt=True)
    return _Combined(scores=Scores(), reasons=[reason], status_in_doubt=True)


def _by_highest_core(
    used: Sequence[Replicate], guideline: Guideline, her_results: Mapping[str, Any]
) -> _Combined:
    """Of equal cores, one that is not referred stands for her."""
    ranked = sorted(
        used, key=lambda spot: (guideline.rank(spot.answer.scores), not spot.answer.refer)
    )
    highest = ranked[-1]
    count = sum(spot.answer.scores.epithelial_nuclei or 0 for spot in used)
    scores = highest.answer.scores.having({**her_results, "epithelial_nuclei": count or None})
    scores = guideline.with_status(scores)
    cores = [
        CoreScores(
            scores=spot.answer.scores,
            doubts=tuple(_passed_on(spot)),
            stands_for_her=spot is highest,
            is_read=spot.read,
            is_read_since_her_result=spot.read_since_her_result,
        )
        for spot in used
    ]
    reasons = guideline.doubts_about_patient(scores, cores)
    rests_on_counts = not her_results and not all(spot.read for spot in used)
    if rests_on_counts and count < MIN_NUCLEI:
        reasons.append(because(Why.POOLED_FEW_NUCLEI, count))
    return _Combined(scores=scores, reasons=reasons, status_in_doubt=bool(reasons))


def _passed_on(spot: Replicate) -> list[Reason]:
    """Return those of a spot's doubts that are its patient's too."""
    doubts = [reason for reason in spot.answer.reasons if reason.why not in _NOT_PASSED_ON]
    return [replace(reason, spot=spot.name) for reason in doubts]


def _pooled(used: Sequence[Replicate], marker: Marker, how: str) -> _Combined:
    parts = [spot.answer.scores for spot in used]
    cells = [spot.cells for spot in used]
    scores = pool(parts, cells, marker.status, how).having(pool_cps(parts, cells, how))
    for kind in marker.patterns:
        scores = scores.having({kind.name: next(iter(patterns_of(parts, kind)), None)})
    scores = marker.with_status(scores)
    reasons = _doubts_about_pool(scores, used, marker)
    percent = scores.percent_positive
    is_low = percent is not None and BENIGN_PERCENTS[0] <= percent <= BENIGN_PERCENTS[1]
    could_be_ducts = marker.stains_benign_ducts and is_low
    needs_tumour = could_be_ducts and not all(spot.confirmed_tumour for spot in used)
    if needs_tumour:
        reasons.append(because(Why.MAY_BE_BENIGN))
    rests_on_percent = marker.headline.guideline is None
    is_agreed = len(used) > 1 and rests_on_percent and not _straddle(parts, marker.status)
    in_doubt = bool(reasons) and (could_be_ducts or not is_agreed)
    return _Combined(
        scores=scores, reasons=reasons, status_in_doubt=in_doubt, needs_tumour=needs_tumour
    )


def _straddle(parts: Sequence[Scores], status: Scale | None) -> bool:
    """Say whether the spots' intervals reach to both sides of a cut-off."""
    low = min(part.interval[0] for part in parts)
    high = max(part.interval[1] for part in parts)
    return status is not None and status.level(low) != status.level(high)


def _doubts_about_pool(scores: Scores, used: Sequence[Replicate], marker: Marker) -> list[Reason]:
    reasons = [reason for spot in used for reason in _passed_on(spot)]
    unread = not all(spot.read for spot in used)  # if a reader saw them all, the tumour is uneven
    if unread:
        reasons += _differences([spot.answer.scores for spot in used], marker)
    if unread or scores.cps is None:
        reasons += crossed_cutoffs(scores, marker)
    if _straddle([scores], marker.status) and (unread or scores.percent_positive is None):
        reasons.append(because(Why.POOLED_CROSSES_CUTOFF, *scores.interval))
    count = scores.epithelial_nuclei or 0
    if unread and count < MIN_NUCLEI:
        reasons.append(because(Why.POOLED_FEW_NUCLEI, count))
    return reasons


def _differences(parts: Sequence[Scores], marker: Marker) -> list[Reason]:
    """Compare replicates in the score that makes their status, and in any pattern."""
    reasons = []
    for kind in marker.patterns:
        if len(patterns := patterns_of(parts, kind)) > 1:
            reasons.append(because(Why.PATTERNS_DIFFER, *patterns))
    if marker.headline.name == CPS.name:
        reasons += _disagreement([part.cps_as_percent for part in parts], Why.CPS_DISAGREES)
    elif marker.headline.form != "words":
        reasons += _disagreement(parts, Why.REPLICATES_DISAGREE)
    return reasons


def _disagreement(parts: Sequence[Scores], why: Why) -> list[Reason]:
    ranked = sorted(parts, key=lambda part: part.middle)
    lowest = ranked[0]
    highest = ranked[-1]
    statuses = {part.marker_status for part in parts} - {None}
    # Either side of a cut-off, spots disagree only if neither could be the other's percent.
    apart = lowest.interval[1] < highest.middle and highest.interval[0] > lowest.middle
    if (len(statuses) > 1 and apart) or highest.middle - lowest.middle > MAX_SPREAD:
        return [because(why, lowest.middle, highest.middle)]
    return []
