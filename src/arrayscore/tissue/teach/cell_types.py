"""A study's taught cell types, for a model file."""

from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.changes.assessor import derive_taught
from arrayscore.tissue.changes.teaching_notes import teaching_notes
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.teaching.lesson import Lesson
from arrayscore.tissue.study.store import open_study


def study_lessons(folder: Path, marker: str | None) -> tuple[dict[str, Lesson], list[str]]:
    """Return each marker's lesson, or only that of ``marker``, and how well they do."""
    with open_study(folder, write=False) as study:
        results, lessons = derive_taught(study)
    found = {
        own.marker.key or "": Lesson(detector(), weights.tolist())
        for own in results.spots.values()
        if own.spot.run.detector == detector() and marker in (None, own.marker.key)
        if (weights := lessons.weights(own.spot)) is not None
    }
    if lessons.marks and all(own.spot.run.detector != detector() for own in results.spots.values()):
        raise InputError(
            f"{folder}: an earlier release measured its marked cells; run 'arrayscore tissue "
            "score' on its images again, and then train"
        )
    return found, [text for text, _ in teaching_notes(results, lessons)] if found else []
