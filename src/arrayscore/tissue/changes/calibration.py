"""Fitting a marker's thresholds to the scores that readers typed, as one change."""

from collections.abc import Iterator, Sequence

from arrayscore.errors import InputError
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import set_thresholds, thresholds_of
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import scores_from
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.calibration import ScoredSpot, fit_thresholds
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting


def propose_calibration(
    live: LiveStudy, sitting: Sitting, marker_name: str | None, slide_name: str | None
) -> Change:
    """Propose the thresholds that fit best, if they also do better on patients left out of the fit.

    With ``slide_name``, they are fitted to that slide and set for it alone.
    """
    with live.draft() as draft:
        results = live.results
        marker_key, slide_ids = choose_marker(results.slides, marker_name, slide_name)
        marker = results.contents.marker(marker_key, slide_ids[0] if slide_ids else 0)
        try:
            fit = fit_thresholds(list(_scored_spots(live, marker, slide_ids)), marker)
        except InputError as error:
            folder = live.study.folder.name
            raise InputError(Problem.IN_STUDY, folder=folder, problem=error.message) from error
        thresholds = fit.thresholds
        if marker.rule_sets and fit.bears_out_present:  # as the lab's own, they count as calibrated
            thresholds = marker.thresholds
        if thresholds and slide_ids:
            for slide_id in slide_ids:
                set_thresholds(draft, marker_key, slide_id, thresholds)
        elif thresholds:
            set_thresholds(draft, marker_key, None, thresholds)
        details = {"marker": marker.label, "slide": slide_name}
        event = NewEvent(sitting=sitting, kind=Kind.CALIBRATION, details=details)
        return propose(live, draft, event, fit.notices)


def _scored_spots(
    live: LiveStudy, marker: Marker, slide_ids: Sequence[int]
) -> Iterator[ScoredSpot]:
    """Yield the readers' spots on some slides, or else on all that use the marker's thresholds."""
    if not slide_ids:
        slide_ids = [
            slide_id
            for slide_id, of_slide in live.results.markers.items()
            if of_slide.key == marker.key
            and thresholds_of(live.study, marker.key, slide_id) == marker.thresholds
        ]
    for result in live.results.spots.values():
        spot = result.spot
        if spot.slide_id not in slide_ids or not spot.measured:
            continue
        if given := _typed_scores(result):
            cells = live.assessor.taught_cells(spot)
            yield ScoredSpot(
                patient=result.place.core.patient or spot.identity,
                measurement=within_regions(cells, result.verdict.regions, spot.corner),
                given=given,
            )


def _typed_scores(result: SpotResult) -> Scores | None:
    """What was accepted is the machine's own answer, so it cannot calibrate the machine."""
    entries = [entry for entry in result.entries if entry.how != "accepted"]
    verdict = settle(entries, result.marker.status)
    if hides_scores(verdict) or not verdict.scores:
        return None
    return scores_from(verdict.scores, result.marker.status, Scores())
