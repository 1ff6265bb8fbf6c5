"""Bringing a study's results up to date with new marks or thresholds, the spot on screen first."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from arrayscore.tissue.changes.assessor import assess_spots
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.regions import regions_by_spot
from arrayscore.tissue.results.spots import PatientKey
from arrayscore.tissue.study.log import Entry
from arrayscore.tissue.study.store import Study


class Relearning:
    """``stale`` holds the spots that have not yet had the latest lesson."""

    def __init__(self, study: Study, results: Results, lessons: Lessons) -> None:
        self._study, self._results, self._lessons = study, results, lessons
        self.stale: set[int] = set()
        self._statuses: dict[PatientKey, str | None] = {}  # from before teaching changed them

    @property
    def turned(self) -> int:
        """How many patients have another status through this sitting's teaching."""
        return len({patient for patient, _ in self._statuses})

    def follow(self, log: list[Entry]) -> None:
        """Take in a changed log, and any thresholds that changed with it."""
        if (settings := self._study.marker_settings()) != self._results.contents.marker_settings:
            self._results.take_settings(settings)
            self.stale = set(self._results.spots)
        before, heirs = self._results.log, self._results.heirs
        regions = regions_by_spot(before, heirs), regions_by_spot(log, heirs)
        redrawn = [k for k in {*regions[0], *regions[1]} if regions[0].get(k) != regions[1].get(k)]
        if self._lessons.follow(log):
            self.stale = set(self._results.spots)
            with self._counting():
                self._results.follow(log)
        else:
            with self._study.transaction():
                self._results.follow(log)
        with self._study.transaction():
            self._reassess(redrawn)

    def _reassess(self, keys: Sequence[int]) -> None:
        results = self._results
        if keys:
            results.reassess(
                assess_spots(self._study, results.contents, results.log, self._lessons, keys)
            )

    def refresh(self, key: int) -> None:
        """Bring one spot up to date, with its patient's others."""
        patient = self._results.spots[key].patient_key
        self._redo(self._results.members[patient] if patient else [key])

    def catch_up(self, most: int | None = None) -> None:
        """Bring some spots up to date, or all."""
        self._redo(list(islice(self.stale, most)))

    def _redo(self, keys: Sequence[int]) -> None:
        if keys := [key for key in keys if key in self.stale]:
            with self._counting():
                self._reassess(keys)
                self.stale -= set(keys)
                if not self.stale:
                    self._results.check_stains()

    @contextmanager
    def _counting(self) -> Iterator[None]:
        before = dict(self._results.patients)
        with self._study.transaction():
            yield
        for key, now in self._results.patients.items():
            if key in before and now is not before[key]:
                first = self._statuses.setdefault(key, before[key].scores.marker_status)
                if first == now.scores.marker_status:
                    del self._statuses[key]
