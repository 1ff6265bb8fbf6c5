"""Whether a marker's fitted intervals still speak of the machine's answers.

Other thresholds are seen by `marker_of`. Here are the networks and what they were taught.
"""

from dataclasses import replace

import numpy as np

from arrayscore.errors import Message
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.changes.messages import Notice
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.reader_fit import ReaderFit
from arrayscore.tissue.study.records import Contents, Spot

SAME_WEIGHT = 1e-3  # another computer works out a lesson a little differently


def tied_to(fit: ReaderFit, spot: Spot, lessons: Lessons) -> ReaderFit:
    """Return a fit that names the networks and the lesson by which a spot's cells are found."""
    return replace(fit, detector=spot.run.detector, lesson=_lesson(spot, lessons))


def lapsed_fits(contents: Contents, lessons: Lessons) -> set[str | None]:
    """Return the markers whose cells are no longer found as when their intervals were fitted."""
    holds: dict[str | None, bool] = {}
    for spot in contents.spots.values():
        if not spot.current or not spot.measured:
            continue
        key = lessons.marker(spot).key
        settings = contents.marker_settings.get(key)
        if settings and settings.reader_fit and not holds.get(key):
            holds[key] = _holds_for(settings.reader_fit, spot, lessons)
    return {key for key, does_hold in holds.items() if not does_hold}


def without_fits(contents: Contents, keys: set[str | None]) -> Contents:
    """Return a study's contents as if some markers had no fitted intervals."""
    settings = dict(contents.marker_settings)
    for key in keys:
        settings[key] = replace(settings[key], reader_fit=None)
    return replace(contents, marker_settings=settings)


def about_lost_fits(before: Results, after: Results) -> list[Message]:
    """Name the markers that a change takes back to the built-in intervals, on any slide."""
    labels = [
        marker.label or "The stain"
        for slide_id, marker in after.markers.items()
        if slide_id in before.markers
        and before.markers[slide_id].reader_fit
        and not marker.reader_fit
    ]
    return [Message(Notice.INTERVALS_LAPSE, marker=label) for label in dict.fromkeys(labels)]


def _holds_for(fit: ReaderFit, spot: Spot, lessons: Lessons) -> bool:
    if fit.detector != spot.run.detector:
        return False
    lesson = _lesson(spot, lessons)
    return len(lesson) == len(fit.lesson) and np.allclose(lesson, fit.lesson, atol=SAME_WEIGHT)


def _lesson(spot: Spot, lessons: Lessons) -> tuple[float, ...]:
    weights = lessons.weights(spot)
    return () if weights is None else tuple(weights.ravel().tolist())
