"""An open study with its results, which follow whatever any program does to it."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.changes.assessor import AssessmentCache, Assessor
from arrayscore.tissue.changes.controls import with_controls
from arrayscore.tissue.changes.effects import PatientChange, patient_change
from arrayscore.tissue.changes.intervals import lapsed_fits, without_fits
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.study.draft import Draft, draft_of
from arrayscore.tissue.study.records import Contents
from arrayscore.tissue.study.store import Study, open_study


@contextmanager
def _no_collection() -> Iterator[None]:
    """Python's searches for garbage among new rows would take two fifths of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            # This files the rows as long-lived. Otherwise they are searched twice to find that out.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


class LiveStudy:
    """It is not safe for threads, which must take turns.

    Spread marks may change the cells of every spot, which takes seconds to work out. Until
    `catch_up` has reached them, those spots are in ``stale``, and ``results`` has their old
    scores.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.cache = AssessmentCache(study)
        self.stale: set[int] = set()
        self._before_teaching: dict[PatientKey, PatientResult] = {}
        self._last_event = 0
        self._last_measurement = 0
        self.reload()

    @property
    def lessons(self) -> Lessons:
        """What the study's marks teach."""
        return self.assessor.lessons

    @property
    def version(self) -> tuple[int, int]:
        """The last event and the last measurement that the results have taken in."""
        return self._last_event, self._last_measurement

    def sync(self, *, measurements: bool = True) -> bool:
        """Take in what was stored since the last call, and say whether there was any.

        Without ``measurements``, those of a scoring run wait, since all is then read again.
        """
        study = self.study
        with study.reading():
            last_event = study.history.last_id()
            has_edits = bool(study.history.subjects(after=self._last_event))
            has_measurements = study.measurements.last_id() != self._last_measurement
            log = self.results.log
            if last_event != self._last_event:
                log = study.decisions.log_after(log, self._last_event)
        if has_edits or (has_measurements and measurements):
            self.reload()
            return True
        if last_event == self._last_event:
            return False
        self._last_event = last_event
        if taught_ids := self.lessons.follow(log):
            if lapsed_fits(self._stored, self.lessons) != self._lapsed:
                self.reload()
                return True
            self._before_teaching = {}
            self.stale |= taught_ids
        self.results.follow(log)
        self.results.reassess(self.assessor.assess_all(self.assessor.follow(log)))
        return True

    def spot(self, spot_id: int) -> SpotResult:
        """Return a spot's result, having brought it and its patient's other spots up to date."""
        if spot_id not in self.results.spots:
            raise InputError(Problem.NO_SUCH_SPOT)
        patient_key = self.results.spots[spot_id].patient_key
        self._reassess(self.results.members[patient_key] if patient_key else [spot_id])
        return self.results.spots[spot_id]

    def catch_up(self, most: int | None = None) -> None:
        """Bring some stale spots up to date, or all."""
        self._reassess(list(islice(self.stale, most)))

    def effects_of_teaching(self) -> list[PatientChange]:
        """Return what the last change of marks has done to the patients, so far."""
        changes = []
        for key, before in self._before_teaching.items():
            after = self.results.patients.get(key)
            if change := patient_change(key, self.results.marker(key[1]), before, after):
                changes.append(change)
        return changes

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        """Yield a draft of the very state that ``results`` then shows."""
        while True:
            self.sync()
            self.catch_up()
            self.sync(measurements=False)  # readers may have gone on meanwhile
            with draft_of(self.study, self._last_measurement) as draft:
                if draft.based_on == self._last_event:
                    self.catch_up()
                    yield draft
                    return

    @_no_collection()
    def work_out(self, study: Study, contents: Contents) -> tuple[Results, Assessor]:
        """Return the results of some state of the study, or of a draft of it."""
        contents = with_controls(study, contents, self.cache)
        assessor = Assessor(study, contents, self.cache)
        if lapsed := lapsed_fits(contents, assessor.lessons):
            contents = without_fits(contents, lapsed)
            assessor = Assessor(study, contents, self.cache)
        current = [spot.id for spot in contents.spots.values() if spot.current]
        return Results(contents, assessor.assess_all(current), detector()), assessor

    @_no_collection()
    def reload(self) -> None:
        """Read the whole study again. ``results`` is then a new object."""
        with self.study.reading():
            last_event = self.study.history.last_id()
            last_measurement = self.study.measurements.last_id()
            contents = self.study.contents()
        self.results, self.assessor = self.work_out(self.study, contents)
        self._stored = contents  # with the fitted intervals that ``results`` has set aside
        self._lapsed = lapsed_fits(contents, self.lessons)
        self._last_event = last_event
        self._last_measurement = last_measurement
        self._before_teaching = {}
        self.stale = set()

    def _reassess(self, spot_ids: Iterable[int]) -> None:
        stale_ids = [spot_id for spot_id in spot_ids if spot_id in self.stale]
        if not stale_ids:
            return
        for spot_id in stale_ids:
            if patient_key := self.results.spots[spot_id].patient_key:
                self._before_teaching.setdefault(patient_key, self.results.patients[patient_key])
        self.results.reassess(self.assessor.assess_all(stale_ids))
        self.stale.difference_update(stale_ids)
        if not self.stale:
            self.results.check_stains()


@contextmanager
def open_live(folder: str | Path, *, create: bool = False) -> Iterator[LiveStudy]:
    """Open a study and work out its results. Nothing in its folder is changed by that."""
    with open_study(Path(folder), create=create) as study:
        yield LiveStudy(study)
