"""How far the validation of each marker has come."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.samples import can_be_sampled
from arrayscore.tissue.results.chances import expected_wrong
from arrayscore.tissue.results.readings import blind_verdicts
from arrayscore.tissue.score.markers import Marker, in_usual_order
from arrayscore.tissue.study.history import Event, Kind

_MOVE_THE_SCORES = (Kind.SPREAD, Kind.MARKS, Kind.CORRECTION)


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One marker's validation.

    Attributes:
        marker: Its key, or "" if it has no name.
        spots: How many of its spots could be in a sample.
        sample, sampled_from: How many of those are in its stored sample, and were there to draw.
        scored_blind: By reader, how many spots of the sample, or without one of all.
        calibrated: Whether a calibration of it is in the history, and in force.
        taught_since: Whether marks have taught the study after that, or slides were corrected.
        intervals_from: How many spots its intervals are fitted to; 0 if they are built in.
        interval_width: The mean width of the machine's intervals, in points of percent positive.
        referred: How many of its spots need a pathologist.
        statuses: How many patients have a status for it.
        expected_wrong: How many of those a reader is expected to change, if that can be told.
    """

    marker: str
    label: str
    spots: int
    sample: int
    sampled_from: int
    scored_blind: dict[str, int]
    calibrated: bool
    taught_since: bool
    intervals_from: int
    interval_width: float | None
    referred: int
    statuses: int
    expected_wrong: float | None


def standings(live: LiveStudy) -> list[Standing]:
    """Return how each marker stands, in the usual order."""
    keys = in_usual_order({marker.key for marker in live.results.markers.values()})
    wrong = expected_wrong(live.results)
    events = [event for event in live.study.history.events() if event.in_force]
    contents = live.results.contents
    return [_standing(live, contents.marker(key), wrong.get(key), events) for key in keys]


def _standing(
    live: LiveStudy, marker: Marker, wrong: float | None, events: list[Event]
) -> Standing:
    results = live.results
    spots = [result for result in results.spots.values() if result.marker.key == marker.key]
    readable = {result.spot.original_id: result for result in spots if can_be_sampled(result)}
    sample = live.study.samples.of_marker(marker.key)
    drawn = readable.keys() & sample.drawn
    scored_blind = Counter[str]()
    for original_id in drawn or readable:
        scored_blind.update({reader for reader, _ in blind_verdicts(readable[original_id])})

    answers = [result.machine.answer for result in readable.values()]
    intervals = [answer.scores.interval for answer in answers if answer.status == "scored"]
    calibrations = [
        event.id
        for event in events
        if event.kind == Kind.CALIBRATION and event.details.get("marker") == marker.label
    ]
    lessons = [event.id for event in events if event.kind in _MOVE_THE_SCORES]
    patients = {result.patient_key for result in spots if result.patient_key}
    return Standing(
        marker=marker.key or "",
        label=marker.label or "The stain",
        spots=len(readable),
        sample=len(drawn),
        sampled_from=len(readable.keys() & {*sample.drawn, *sample.passed_over}),
        scored_blind=dict(scored_blind.most_common()),
        calibrated=bool(calibrations),
        taught_since=bool(calibrations and lessons) and max(lessons) > max(calibrations),
        intervals_from=marker.reader_fit.spots if marker.reader_fit else 0,
        interval_width=round(float(np.diff(intervals).mean()), 1) if intervals else None,
        referred=sum(result.refer for result in spots),
        statuses=sum(bool(results.patients[key].scores.marker_status) for key in patients),
        expected_wrong=None if wrong is None or not patients else round(wrong, 1),
    )
