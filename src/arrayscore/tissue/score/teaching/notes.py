"""How teaching stands, for the reader."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.course import Course
from arrayscore.tissue.score.teaching.messages import Notice
from arrayscore.tissue.score.teaching.trials import ACROSS_PATIENTS

FEWEST_PATIENTS = ACROSS_PATIENTS.fewest_groups


class TeachingNote(NamedTuple):
    """A sentence or two, and whether they are a warning."""

    message: Message
    warns: bool = False


def teaching_notes(
    marked_counts: Collection[int],
    courses: Mapping[tuple[str, str | None], Course],
    measured: Collection[tuple[str, Marker]],
    unspread: int = 0,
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
    unspread
        How many spots have marks that are not spread.
    """
    counts = [count for count in marked_counts if count]
    if not counts:
        return []
    notes = [TeachingNote(Message(Notice.MARKED, cells=sum(counts), spots=len(counts)))]
    if unspread:
        notes.append(TeachingNote(Message(Notice.UNSPREAD, spots=unspread)))
    elif not courses:
        notes.append(TeachingNote(Message(Notice.MEASURED_EARLIER), warns=True))
    if not courses:
        return notes
    untaught = []
    for detector, marker in sorted(measured, key=lambda pair: (pair[1].label, pair[0])):
        if course := courses.get((detector, marker.key)):
            notes.append(_of_marker(marker, course))
        else:
            untaught.append(marker.label or Message(Notice.UNNAMED_MARKER))
    if untaught:
        markers = listing(dict.fromkeys(untaught))
        message = Message(Notice.NOT_TAUGHT, markers=markers, fewest=FEWEST_PATIENTS)
        notes.append(TeachingNote(message))
    return list(dict.fromkeys(notes))


def _of_marker(marker: Marker, course: Course) -> TeachingNote:
    name = marker.label or Message(Notice.UNNAMED_MARKER)
    if course.held_out is None:
        return TeachingNote(Message(Notice.TOO_FEW_PATIENTS, marker=name, fewest=FEWEST_PATIENTS))
    if course.weights is None:
        no_gain = Message(Notice.NO_GAIN, marker=name, untaught=course.untaught)
        return TeachingNote(no_gain, warns=True)
    result = Message(Notice.TESTED, marker=name, held_out=course.held_out, untaught=course.untaught)
    if others := [label for label in course.markers if label != marker.label]:
        result = Message(Notice.ALSO_LEARNS, others=listing(others), result=result)
    return TeachingNote(result)
