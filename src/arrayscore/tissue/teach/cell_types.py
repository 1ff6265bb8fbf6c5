"""A study's taught cell types, for a model file."""

from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.teaching.lesson import Lesson
from arrayscore.tissue.teach.messages import Problem


def study_lessons(folder: Path, marker: str | None) -> tuple[dict[str, Lesson], list[str]]:
    """Return the lessons by their marker's key, and notes on how well they do.

    With a ``marker``, only its lesson is returned.
    """
    with open_live(folder) as live:
        results = live.results
        lessons = live.lessons
    current = [
        result for result in results.spots.values() if result.spot.run.detector == detector()
    ]
    if lessons.marks and not current:
        raise InputError(Problem.OLD_MEASUREMENTS, path=folder)

    by_marker = {}
    for result in current:
        if marker not in (None, result.marker.key):
            continue
        weights = lessons.weights(result.spot)
        if weights is not None:
            by_marker[result.marker.key or ""] = Lesson(detector(), weights.tolist())
    return by_marker, [note.message for note in lessons.notes()]
