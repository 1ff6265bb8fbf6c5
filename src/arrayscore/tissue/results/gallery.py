"""A marker's spots side by side, and which of them can be accepted from a small picture."""

from collections import defaultdict
from dataclasses import dataclass

from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult, has_tissue
from arrayscore.tissue.score.kinds import CPS
from arrayscore.tissue.score.reasons import REMARKS, Reason, Why
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.score.statuses import cut_named_in

# Doubts about how much of a spot is stained, which the spots beside it help to judge. Any other
# needs its cells, its slide or its map.
_ANSWERED_AT_A_GLANCE = REMARKS | {
    Why.CROSSES_CUTOFF,
    Why.CPS_CROSSES_CUTOFF,
    Why.UNCERTAIN_SCORE,
    Why.PROMISED_ERRORS,
    Why.MAPPING_FAR_OFF,
}
# A patient's doubts that accepting her spots would lift, although a gallery shows them apart.
_NEED_ALL_HER_SPOTS = {
    Why.REPLICATES_DISAGREE,
    Why.HER2_CORES_DIFFER,
    Why.PATTERNS_DIFFER,
    Why.CPS_DISAGREES,
    Why.POOLED_FEW_NUCLEI,
    Why.MAY_BE_BENIGN,
    Why.ISH_DISAGREES,
    Why.ISH_UNEXPECTED,
}


@dataclass(frozen=True, order=True)
class Band:
    """The spots between two cut-offs, or of one level. Bands sort from negative to positive."""

    rank: int
    label: str


_NO_SCORE = Band(rank=1000, label="no score")


def bands(results: Results, marker_name: str | None) -> dict[Band, list[SpotResult]]:
    """Return a marker's analysed spots by band, all in the order of their scores."""
    by_band = defaultdict(list)
    for result in results.spots.values():
        is_shown = result.spot.measured and has_tissue(result.answer)
        if result.marker_name == marker_name and is_shown and not result.awaits_analysis:
            by_band[_band(result)].append(result)
    return {band: sorted(by_band[band], key=_score) for band in sorted(by_band)}


def is_read(result: SpotResult) -> bool:
    """Say whether a reader has given or accepted a spot's scores, or said that it has none."""
    return result.verdict.has_scores or hides_scores(result.verdict)


def deeper_doubts(results: Results, result: SpotResult) -> list[Reason]:
    """Return the doubts about a spot, or its patient, that a small picture cannot answer."""
    doubts = [reason for reason in result.answer.reasons if reason.why not in _ANSWERED_AT_A_GLANCE]
    if result.patient_key and not result.excluded_because and not is_read(result):
        of_patient = results.patients[result.patient_key].reasons
        doubts += [reason for reason in of_patient if reason.why in _NEED_ALL_HER_SPOTS]
    return doubts


def _band(result: SpotResult) -> Band:
    marker = result.marker
    scores = result.answer.scores
    if result.answer.status != "scored" or not marker.has_result(scores):
        return _NO_SCORE
    if marker.headline.levels:
        level = getattr(scores, marker.headline.name)
        return Band(marker.headline.values.index(level), marker.headline.worded(level))
    if marker.cutoffs and marker.headline.name == CPS.name:
        scale = marker.cutoffs.scale(marker.status_names)
        return _band_between_cuts(scale, scores.cps_as_percent.middle, CPS.unit)
    return _band_between_cuts(marker.status, scores.middle, "%")


def _band_between_cuts(scale: Scale | None, value: float, unit: str) -> Band:
    if not scale:
        return Band(0, "")
    status = scale.level(value)
    rank = scale.levels.index(status)
    if rank == 0 or cut_named_in(status):
        return Band(rank, status)
    cut = scale.cuts[rank - 1]
    shown_cut = round(cut, 4)
    word = "over" if cut > shown_cut else "from"
    return Band(rank, f"{status}, {word} {shown_cut:g}{unit}")


def _score(result: SpotResult) -> tuple[float, float]:
    """Of equal headlines, the one with more stain comes later."""
    scores = result.answer.scores
    headline = getattr(scores, result.marker.headline.name)
    return headline if isinstance(headline, int | float) else scores.middle, scores.h_score or 0
