"""What a study's marks teach, kept in step with its log. The learning is in `score.teaching`."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.marks import marks_by_spot
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.course import Course, MarkedSpot, plan
from arrayscore.tissue.score.teaching.examples import examples_of
from arrayscore.tissue.score.teaching.lesson import taught
from arrayscore.tissue.score.teaching.marks import UNMARKED, Mark, marked_cells
from arrayscore.tissue.score.teaching.notes import TeachingNote, teaching_notes
from arrayscore.tissue.score.teaching.questions import Floats
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.records import Contents, Spot
from arrayscore.tissue.study.store import Study

FOLDS = 5  # of the marked patients, when the machine is tested on them


class Lessons:
    """Loads the marked spots of a study, and teaches any spot with what they show.

    Attributes
    ----------
    marks, counts
        By the spot's id: its marks, and how many cells they fall on.
    spread_marks
        Likewise, those of its marks that may teach other spots.
    courses
        What those teach, by detector and marker's key, since one detector's features mean nothing
        to another.
    """

    def __init__(self, study: Study, contents: Contents) -> None:
        self._study = study
        self._spots = contents.spots
        self._heirs = heirs_of(contents.spots)
        self._markers = {
            slide.id: contents.marker(slide.settings.marker) for slide in contents.slides.values()
        }
        self._trained = study.trained_lessons()
        self._marked: dict[int, MarkedSpot] = {}
        self.marks: dict[int, tuple[Mark, ...]] = {}
        self.spread_marks: dict[int, tuple[Mark, ...]] = {}
        self.counts: dict[int, int] = {}
        self.courses: dict[tuple[str, str | None], Course] = {}
        self.follow(contents.log)

    def follow(self, log: Sequence[Entry]) -> set[int]:
        """Take in a changed log. Returns the current spots whose cells may now have other types."""
        marks = marks_by_spot(log, self._heirs)
        spread_marks = marks_by_spot(log, self._heirs, only_spread=True)
        changed = differing(self.marks, marks)
        changed_teachers = differing(self.spread_marks, spread_marks)
        self.marks = marks
        self.spread_marks = spread_marks
        for spot_id in changed | changed_teachers:
            self._load(self._spots[spot_id])
        if not changed_teachers:
            return changed
        self.courses = self._plan_courses()
        return {spot.id for spot in self._spots.values() if spot.current}

    @property
    def unspread(self) -> list[int]:
        """The spots with marks, or erasures, that other spots have yet to learn from."""
        return sorted(differing(self.marks, self.spread_marks))

    def weights(self, spot: Spot) -> Floats | None:
        """Return all that a spot learns from others: its trained model's lesson and the study's."""
        course = self.courses.get((spot.run.detector, self.marker(spot).key))
        trained = self._trained_weights(spot)
        if not course or course.weights is None:
            return trained
        return course.weights if trained is None else trained + course.weights

    def digest(self, spot: Spot) -> str:
        """Return what changes whenever a spot's cells would get other types."""
        weights = self.weights(spot)
        numbers = b"" if weights is None else weights.astype(np.float32).tobytes()
        return hashlib.sha256(numbers + repr(self.marks.get(spot.id, ())).encode()).hexdigest()

    def apply(self, spot: Spot, measurement: Measurement) -> Measurement:
        """Return a spot's measurement with its cells' types as they were taught."""
        marked = marked_cells(measurement, self.marks.get(spot.id, ()), spot.corner)
        return taught(measurement, self.weights(spot), marked)

    def held_out(self) -> dict[int, "Lessons"]:
        """Return, for each spot of a marked patient, what is taught without that patient's marks.

        These do not follow the log.
        """
        patients = sorted({_patient(self._spots[spot_id]) for spot_id in self.marks})
        by_spot: dict[int, Lessons] = {}
        for fold in range(min(FOLDS, len(patients))):
            left_out = set(patients[fold::FOLDS])
            spot_ids = {spot.id for spot in self._spots.values() if _patient(spot) in left_out}
            lessons = copy(self)
            lessons.marks = {
                spot_id: marks for spot_id, marks in self.marks.items() if spot_id not in spot_ids
            }
            lessons.courses = lessons._plan_courses()
            by_spot |= dict.fromkeys(spot_ids, lessons)
        return by_spot

    def marker(self, spot: Spot) -> Marker:
        """Return a current spot's marker."""
        return self._markers[spot.slide_id]

    def notes(self) -> list[TeachingNote]:
        """Say how teaching stands."""
        if not self.marks:
            return []
        current = [spot for spot in self._spots.values() if spot.current]
        slides = {(spot.run.detector, spot.slide_id) for spot in current}
        measured = {(detector, self._markers[slide_id]) for detector, slide_id in slides}
        return teaching_notes(self.counts.values(), self.courses, measured, len(self.unspread))

    def _load(self, spot: Spot) -> None:
        """Count a spot's marked cells, and take its examples afresh from its spread marks."""
        self._marked.pop(spot.id, None)
        self.counts.pop(spot.id, None)
        if spot.id not in self.marks or not spot.measured:
            return
        measurement, _ = self._study.measurements.get(spot)
        marked = marked_cells(measurement, self.marks[spot.id], spot.corner)
        self.counts[spot.id] = int((marked.cells != UNMARKED).sum())
        spread = marked_cells(measurement, self.spread_marks.get(spot.id, ()), spot.corner)
        if (spread.cells != UNMARKED).any() and measurement.features is not None:
            self._marked[spot.id] = MarkedSpot(
                marker=self.marker(spot),
                patient=_patient(spot),
                examples=examples_of(measurement, spread, self._trained_weights(spot)),
            )

    def _plan_courses(self) -> dict[tuple[str, str | None], Course]:
        by_detector = defaultdict(list)
        for spot_id in self.marks:
            if spot_id in self._marked:
                by_detector[self._spots[spot_id].run.detector].append(self._marked[spot_id])
        courses = {}
        for detector, marked in by_detector.items():
            for marker_key, course in plan(marked).items():
                courses[detector, marker_key] = course
        return courses

    def _trained_weights(self, spot: Spot) -> Floats | None:
        by_marker = self._trained.get(spot.run.trained or "", {})
        lesson = by_marker.get(self.marker(spot).key or "") or by_marker.get("")
        if lesson and lesson.detector == spot.run.detector:
            return np.array(lesson.weights)
        return None


def _patient(spot: Spot) -> str:
    return spot.core.patient or spot.identity


def differing(before: Mapping[int, object], after: Mapping[int, object]) -> set[int]:
    """Return the spots for which two mappings differ."""
    return {spot_id for spot_id in {*before, *after} if before.get(spot_id) != after.get(spot_id)}
