"""How teaching stands, in words."""

from arrayscore.files.rows import listing
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.course import Course


def teaching_notes(results: Results, lessons: Lessons) -> list[tuple[str, bool]]:
    """Return sentences about the study's marks, each with whether it is a warning."""
    if not (counts := [count for count in lessons.counts.values() if count]):
        return []
    notes = [(f"{sum(counts)} cells are marked, on {len(counts)} spot(s).", False)]
    current = {(own.marker, own.spot.run.detector) for own in results.spots.values()}
    for marker, detector in sorted(current, key=lambda pair: (pair[0].label, pair[1])):
        notes.append(_of_marker(marker, lessons.courses.get((detector, marker.key)), lessons))
    return list(dict.fromkeys(notes))


def _of_marker(marker: Marker, course: Course | None, lessons: Lessons) -> tuple[str, bool]:
    name = marker.label or "The stain"
    if not course and not lessons.courses:
        return (
            "Only the marked cells change, since an earlier release measured these spots. Run "
            "'arrayscore tissue score' on them again, and your marks will teach the rest.",
            True,
        )
    if not course:
        return f"{name} is not taught: mark a few of its cells too.", False
    others = [label for label in course.markers if label != marker.label]
    source = f"{name} also learns from the marks on {listing(others)}. " if others else ""
    if course.held_out is None or course.untaught is None:
        where = "another patient's spot" if course.spots else "a few of its own cells"
        return f"{source}{name} has not been tested: mark {where} to see how well it does.", False
    result = (
        f"{source}{name}: {course.held_out:.0%} of marks are right on spots left out of the "
        f"teaching, against {course.untaught:.0%} untaught."
    )
    advice = " Teaching is making it worse: look for a wrong mark, or mark more spots."
    return result + advice * course.harms, course.harms
