"""What a study's marks teach, kept in step with its log."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.marks import marks_by_spot
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.course import Course, MarkedSpot, plan
from arrayscore.tissue.score.teaching.lesson import Floats, examples_of, taught
from arrayscore.tissue.score.teaching.marks import UNMARKED, Mark, marked_cells
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.records import Contents, Spot
from arrayscore.tissue.study.store import Study


class Lessons:
    """``courses`` are by detector and marker: one detector's features mean nothing to another."""

    def __init__(self, study: Study, contents: Contents) -> None:
        self._study, self._contents, self._heirs = study, contents, heirs_of(contents.spots)
        self._markers = {k: contents.marker(s.settings.marker) for k, s in contents.slides.items()}
        self._trained = study.trained_lessons()
        self._marked: dict[int, MarkedSpot | None] = {}
        self.marks: dict[int, tuple[Mark, ...]] = {}
        self.counts: dict[int, int] = {}  # of marked cells
        self.courses: dict[tuple[str, str | None], Course] = {}
        self.follow(contents.log)

    def follow(self, log: Sequence[Entry]) -> bool:
        """Learn again if the marks have changed, and say whether they have."""
        before, self.marks = self.marks, marks_by_spot(log, self._heirs)
        if before == self.marks:
            return False
        self.counts = {key: self.counts.get(key, 0) for key in self.marks}
        by_detector = defaultdict(list)
        for key, marks in self.marks.items():
            spot = self._contents.spots[key]
            if marks != before.get(key):
                self._marked[key] = self._examples(spot) if spot.measured else None
            if own := self._marked[key]:
                by_detector[spot.run.detector].append(own)
        markers = list(dict.fromkeys(self._markers.values()))
        self.courses = {
            (detector, key): course
            for detector, marked in by_detector.items()
            for key, course in plan(marked, markers).items()
        }
        return True

    def weights(self, spot: Spot) -> Floats | None:
        """Return all that a spot learns from others: its trained model's lesson and the study's."""
        course = self.courses.get((spot.run.detector, self.marker(spot).key))
        start = self._start(spot)
        if not course:
            return start
        return course.weights if start is None else start + course.weights

    def digest(self, spot: Spot) -> str:
        """Return what changes whenever a spot's cells would be classed otherwise."""
        weights, marks = self.weights(spot), self.marks.get(spot.id, ())
        numbers = b"" if weights is None else weights.astype(np.float32).tobytes()
        return hashlib.sha256(numbers + repr(marks).encode()).hexdigest()

    def apply(self, spot: Spot, found: Measurement) -> Measurement:
        """Return a spot's measurement with its cells classed as they were taught."""
        weights, marks = self.weights(spot), self.marks.get(spot.id, ())
        marked = marked_cells(found, marks, spot.corner)
        if weights is None and (marked.cells == UNMARKED).all():
            return found
        return taught(found, weights, marked)

    def marker(self, spot: Spot) -> Marker:
        """Return a current spot's marker."""
        return self._markers[spot.slide_id]

    def _start(self, spot: Spot) -> Floats | None:
        lessons = self._trained.get(spot.run.trained or "", {})
        lesson = lessons.get(self.marker(spot).key or "") or lessons.get("")
        return np.array(lesson.weights) if lesson and lesson.detector == spot.run.detector else None

    def _examples(self, spot: Spot) -> MarkedSpot | None:
        found, _ = self._study.measurements.get(spot)
        marked = marked_cells(found, self.marks[spot.id], spot.corner)
        self.counts[spot.id] = int((marked.cells != UNMARKED).sum())
        if found.features is None or not self.counts[spot.id]:
            return None
        owner = spot.core.patient or spot.identity
        return MarkedSpot(self.marker(spot), owner, examples_of(found, marked, self._start(spot)))
