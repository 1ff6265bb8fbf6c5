"""How teaching stands, for the reader."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.course import Course
from arrayscore.tissue.score.teaching.messages import Notice


class TeachingNote(NamedTuple):
    """A sentence or two, and whether they are a warning."""

    message: Message
    warns: bool = False


def teaching_notes(
    marked_counts: Collection[int],
    courses: Mapping[tuple[str, str | None], Course],
    measured: Collection[tuple[str, Marker]],
) -> list[TeachingNote]:
    """Return notes on a study's marks, or none if it has none.

    Parameters
    ----------
    marked_counts
        How many cells are marked on each spot.
    courses
        By detector and marker's key.
    measured
        The study's markers, each with a detector that measured some of its spots.
    """
    counts = [count for count in marked_counts if count]
    if not counts:
        return []
    notes = [TeachingNote(Message(Notice.MARKED, cells=sum(counts), spots=len(counts)))]
    if not courses:
        return [*notes, TeachingNote(Message(Notice.MEASURED_EARLIER), warns=True)]
    for detector, marker in sorted(measured, key=lambda pair: (pair[1].label, pair[0])):
        note = _of_marker(marker, courses.get((detector, marker.key)))
        if note not in notes:
            notes.append(note)
    return notes


def _of_marker(marker: Marker, course: Course | None) -> TeachingNote:
    name = marker.label or Message(Notice.UNNAMED_MARKER)
    if not course:
        return TeachingNote(Message(Notice.NOT_TAUGHT, marker=name))
    if course.held_out is not None:
        result = Message(
            Notice.TESTED, marker=name, held_out=course.held_out, untaught=course.untaught
        )
    elif course.spots:
        result = Message(Notice.NO_PATIENT_TO_TEST, marker=name)
    else:
        result = Message(Notice.NO_MARKS_TO_TEST, marker=name)
    if course.harms:
        result = Message(Notice.HARMS, result=result)
    if others := [label for label in course.markers if label != marker.label]:
        result = Message(Notice.ALSO_LEARNS, marker=name, others=listing(others), result=result)
    return TeachingNote(result, warns=course.harms)
