"""Use `Lessons.notes`."""

from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.teaching.notes import TeachingNote


def teaching_notes(results: Results, lessons: Lessons) -> list[TeachingNote]:
    """Use `Lessons.notes`."""
    return lessons.notes()
