"""Scoring in the background: a thread with its own connection to the study, and its workers."""

import logging
import sqlite3
import threading
import time
from dataclasses import dataclass, replace

from arrayscore.app.open_studies import OpenStudy
from arrayscore.errors import Code, InputError, Message
from arrayscore.parallel import Machines
from arrayscore.tissue.changes.effects import Effects, effects_between
from arrayscore.tissue.changes.runs import analyse_spots, awaiting_analysis
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import open_study

MACHINES = Machines(give_way=True)  # so that the pages stay quick
TIMED_SPOTS = 3  # that must be done before the time left is told


class Problem(Code):
    """Why scoring has ended early."""

    CANNOT_STORE = (
        "Scoring has stopped, since the study cannot be written ({cause}); check its disk"
    )
    FAULT = "Scoring has met a fault of its own ({cause}); please report it"


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How far the latest run is. ``effects`` are known once it has ended."""

    is_running: bool = False
    done: int = 0
    total: int = 0
    seconds_left: int | None = None
    problem: Message | None = None
    effects: Effects | None = None


class Scoring:
    """One study's runs, of which there is one at a time. Any thread may ask for ``standing``."""

    def __init__(self, study: OpenStudy) -> None:
        self.standing = Standing()
        self._study = study
        self._lock = threading.Lock()
        self._cancel = threading.Event()
        self._thread: threading.Thread | None = None
        self._first_stored_at = 0.0

    def start(self, *, failed_too: bool = False) -> None:
        """Analyse all that awaits it, and all that is added meanwhile, unless that is under way."""
        with self._lock:
            if self.standing.is_running:
                return
            self._cancel.clear()
            self.standing = Standing(is_running=True)
            self._thread = threading.Thread(target=self._run, args=(failed_too,), daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """End the workers, and wait for that. Finished spots are kept. Do not hold the turn."""
        with self._lock:
            self._cancel.set()
            if self._thread:
                self._thread.join()

    def _run(self, failed_too: bool) -> None:
        problem = None
        effects = None
        try:
            with self._study.turn() as live:
                before = live.results
            self._analyse(failed_too)
            with self._study.turn() as live:
                live.reload()
                effects = effects_between(before, live.results)
        except InputError as error:
            problem = error.message
        except (OSError, sqlite3.Error) as error:
            problem = Message(Problem.CANNOT_STORE, cause=str(error))
        except Exception as error:  # or the page would show a run that never ends
            problem = Message(Problem.FAULT, cause=repr(error))
            logging.getLogger("arrayscore").exception(problem)
        self.standing = replace(
            self.standing, is_running=False, seconds_left=None, problem=problem, effects=effects
        )

    def _analyse(self, failed_too: bool) -> None:
        tried: set[tuple[int, int]] = set()
        with open_study(self._study.folder) as study:
            while not self._cancel.is_set():
                awaiting = awaiting_analysis(study, failed_too=failed_too)
                spots = [spot for spot in awaiting if (spot.id, spot.run_id) not in tried]
                if not spots:
                    return
                tried.update((spot.id, spot.run_id) for spot in spots)
                self.standing = replace(self.standing, total=len(tried))
                analyse_spots(study, spots, MACHINES, cancel=self._cancel, on_stored=self._count)

    def _count(self, _: Spot) -> None:
        """The pace is taken from the first spot on, since the workers take a while to start."""
        done = self.standing.done + 1
        now = time.monotonic()
        seconds_left = None
        if done == 1:
            self._first_stored_at = now
        if done >= TIMED_SPOTS:
            seconds_a_spot = (now - self._first_stored_at) / (done - 1)
            seconds_left = round(seconds_a_spot * (self.standing.total - done))
        self.standing = replace(self.standing, done=done, seconds_left=seconds_left)


_lock = threading.Lock()
_by_study: dict[OpenStudy, Scoring] = {}


def scoring_of(study: OpenStudy) -> Scoring:
    """Return a study's scoring, which is stopped before the study is closed."""
    with _lock:
        if study not in _by_study:
            _by_study[study] = Scoring(study)
            study.cleanup.callback(_by_study.pop, study)
            study.cleanup.callback(_by_study[study].stop)
        return _by_study[study]


def studies_being_scored() -> list[OpenStudy]:
    """Return the open studies in which a run is under way."""
    with _lock:
        return [study for study, scoring in _by_study.items() if scoring.standing.is_running]
