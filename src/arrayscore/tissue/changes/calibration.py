"""Fitting a marker's thresholds and intervals to the scores that readers typed, as one change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.intervals import tied_to
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import set_thresholds, settings_of, thresholds_of
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.results.readings import (
    blind_percents,
    blind_verdicts,
    rival_scores,
    typed_scores,
)
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.weights import weigh
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.calibration import ScoredSpot, calibrate_marker, fit_thresholds
from arrayscore.tissue.score.messages import Notice as FitNotice
from arrayscore.tissue.score.reasons import FAULTS, has_any
from arrayscore.tissue.score.regions import within_regions
from arrayscore.tissue.study.calibrations import HeldOut
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import Study


def propose_calibration(
    live: LiveStudy, sitting: Sitting, marker_name: str | None, slide_name: str | None
) -> Change:
    """Propose thresholds that do better on patients left out of their fit, and intervals.

    With ``slide_name``, only thresholds are fitted, to that slide and for it alone.
    """
    with live.draft() as draft:
        results = live.results
        key, slide_ids = choose_marker(results.slides, marker_name, slide_name)
        spots = _scored_spots(live, slide_ids or _slides_with_its_thresholds(live, key))
        scopes: Sequence[int | None] = slide_ids or [None]
        was_fitted = _go_back_to_start(draft, key, scopes)
        contents = replace(results.contents, marker_settings=draft.marker_settings())
        marker = contents.marker(key, scopes[0] or 0)
        try:
            fitting = fit_thresholds if slide_ids else calibrate_marker
            fit = fitting(list(spots.values()), marker)
        except InputError as error:
            folder = live.study.folder.name
            raise InputError(Problem.IN_STUDY, folder=folder, problem=error.message) from error

        by_spot = {
            original_id: fit.held_out[spot.patient]
            for original_id, spot in spots.items()
            if spot.patient in fit.held_out
        }
        for slide_id in scopes:
            if fit.thresholds:
                settings = settings_of(draft, key)
                start = settings.by_slide.get(slide_id) if slide_id else settings.thresholds
                held_out = HeldOut(start=start, fitted=fit.thresholds, by_spot=by_spot)
                draft.calibrations.save(key, slide_id, held_out)
                set_thresholds(draft, key, slide_id, fit.thresholds)
            elif marker.rule_sets and fit.bears_out_present:  # as the lab's own, they count
                set_thresholds(draft, key, slide_id, marker.thresholds)
        if fit.reader_fit:
            read = next(each for each in results.spots.values() if each.spot.original_id in spots)
            reader_fit = tied_to(fit.reader_fit, read.spot, live.lessons)
            draft.set_marker(key, replace(settings_of(draft, key), reader_fit=reader_fit))

        notices = list(fit.notices)
        if was_fitted:
            notices = [notice for notice in notices if notice.code is not FitNotice.NO_GAIN]
            notices.insert(0, Message(Notice.FITTED_AFRESH))
        if was_fitted and not fit.thresholds:
            notices.append(Message(Notice.FIT_GIVEN_UP))
        details = {"marker": marker.label, "slide": slide_name}
        event = NewEvent(sitting=sitting, kind=Kind.CALIBRATION, details=details)
        return propose(live, draft, event, notices)


@dataclass(frozen=True, kw_only=True)
class HeldOutAnswer:
    """The machine's answer for a spot, with nothing that it had learned from the spot's patient."""

    answer: Answer
    was_calibrated_on: bool
    was_taught_on: bool


def held_out_answers(live: LiveStudy) -> dict[int, HeldOutAnswer]:
    """Return fair answers for the spots that the thresholds or the teaching in force have seen."""
    fits = {
        slide_id: _in_force(live.study, marker.key, slide_id)
        or _in_force(live.study, marker.key, None, on_slide=slide_id)
        for slide_id, marker in live.results.markers.items()
    }
    untaught = live.lessons.held_out()
    answers = {}
    for spot_id, result in live.results.spots.items():
        spot = result.spot
        if not spot.measured:
            continue
        fit = fits[spot.slide_id]
        thresholds = fit.by_spot.get(spot.original_id) if fit else None
        lessons = untaught.get(spot_id)
        was_taught_on = lessons is not None and lessons.digest(spot) != live.lessons.digest(spot)
        if thresholds or was_taught_on:
            assessor = live.assessor.taught_by(lessons or live.lessons)
            answers[spot_id] = HeldOutAnswer(
                answer=assessor.machine_under(spot, thresholds or result.marker.thresholds),
                was_calibrated_on=thresholds is not None,
                was_taught_on=was_taught_on,
            )
    return answers


def _in_force(
    study: Study, marker: str | None, slide_id: int | None, on_slide: int | None = None
) -> HeldOut | None:
    """Return a marker's or a slide's calibration, unless other thresholds were set since."""
    held_out = study.calibrations.get(marker, slide_id)
    if held_out and held_out.fitted == thresholds_of(study, marker, on_slide or slide_id):
        return held_out
    return None


def _go_back_to_start(draft: Study, marker: str | None, scopes: Sequence[int | None]) -> bool:
    """Set earlier fits aside, since they have seen the spots that are to be held out.

    Returns whether there was one.
    """
    was_fitted = False
    for slide_id in scopes:
        if earlier := _in_force(draft, marker, slide_id):
            set_thresholds(draft, marker, slide_id, earlier.start)
            draft.calibrations.save(marker, slide_id, None)
            was_fitted = True
    return was_fitted


def _slides_with_its_thresholds(live: LiveStudy, key: str | None) -> list[int]:
    usual = thresholds_of(live.study, key, None)
    return [
        slide_id
        for slide_id, marker in live.results.markers.items()
        if marker.key == key and thresholds_of(live.study, key, slide_id) == usual
    ]


def _scored_spots(live: LiveStudy, slide_ids: Sequence[int]) -> dict[int, ScoredSpot]:
    """Return the readers' spots on some slides, by the ids of their originals."""
    on_slides = [
        result
        for result in live.results.spots.values()
        if result.spot.slide_id in slide_ids and result.spot.measured and result.entries
    ]
    read_ids = [result.spot.id for result in on_slides if blind_verdicts(result)]
    weights: dict[int, float] = {}
    for weighing in weigh(live.results, live.study.samples.every(), read_ids).values():
        weights |= weighing.weights
    spots = {}
    for result in on_slides:
        spot = result.spot
        if given := typed_scores(result):
            cells = live.assessor.taught_cells(spot)
            spots[spot.original_id] = ScoredSpot(
                patient=result.place.core.patient or spot.identity,
                measurement=within_regions(cells, result.verdict.regions, spot.corner),
                given=given,
                rivals=rival_scores(result),
                blind=blind_percents(result) if _tests_intervals(live, result) else (),
                weight=weights.get(spot.id, 1.0),
            )
    return spots


def _tests_intervals(live: LiveStudy, result: SpotResult) -> bool:
    """Say whether the machine's score could count for a patient, and had no reader's help."""
    answer = result.machine.answer
    if result.verdict.recounts or live.lessons.marks.get(result.spot.id):
        return False
    return answer.status == "scored" and not has_any(answer.reasons, *FAULTS)
