"""A scoring run: one change that adds the images, and then the analysis of what is not measured.

The analysis is no part of the history. What it stores are facts about pixels, which show in the
tables for as long as the change that added their spots is in force.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import filelock

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.parallel import Cancelled, Machines, Progress
from arrayscore.tissue.changes.additions import Additions, add_images
from arrayscore.tissue.changes.analysis import collect, is_done, record_failure
from arrayscore.tissue.changes.change import Change, apply, propose
from arrayscore.tissue.changes.heirs import inherit
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.changes.option_words import as_text
from arrayscore.tissue.changes.previews import MOST_NAMED
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.inputs.options import ImageOptions, ScoreOptions
from arrayscore.tissue.inputs.plan import Plan
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.folder import MODELS, PICTURES, SCORING_LOCK, remove_partial_files
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study

_FILE_OPTIONS = ("map", "patients", "grid", "regions", "manifest", "model")


@dataclass(frozen=True)
class ProposedRun:
    """The change that adds a plan's images, and the spots that would then be analysed."""

    change: Change
    additions: Additions
    waiting: list[Spot]


@dataclass(frozen=True)
class RunOutcome:
    """How many spots were analysed, which files failed, and whether the run was cancelled."""

    analysed: int = 0
    failures: tuple[str, ...] = ()
    cancelled: bool = False


def propose_run(live: LiveStudy, sitting: Sitting, plan: Plan) -> ProposedRun:
    """Propose to add a plan's images. No image is analysed."""
    with live.draft() as draft:
        additions = add_images(draft, plan)
        entries = []
        for of_file in additions.regions.values():
            entries += of_file
        details = {"images": _image_names(plan), "options": _given_options(plan.options)}
        event = NewEvent(sitting=sitting, kind=Kind.SCORING, details=details, entries=entries)
        change = propose(live, draft, event, additions.notices)
    change = replace(change, notices=(*change.notices, *_about_outdated(change.results)))
    spots = [change.results.contents.spots[spot_id] for spot_id in additions.spot_ids]
    waiting = [spot for spot in spots if not is_done(live.study, spot)]
    return ProposedRun(change=change, additions=additions, waiting=waiting)


def _about_outdated(results: Results) -> list[Message]:
    slides = {results.spots[spot_id].slide for spot_id in results.outdated}
    if not slides:
        return []
    return [Message(Notice.MEASURED_OTHERWISE, names=listing(sorted(slides), MOST_NAMED))]


def before_analysis(run: ProposedRun) -> Change:
    """Return a run's change as it can be previewed: scores that await analysis are not known."""
    if not run.waiting:
        return run.change
    change = run.change
    waiting_keys = {change.results.spots[spot.id].patient_key for spot in run.waiting}
    unknown = {
        (patient, change.results.marker(marker_name)): None
        for patient, marker_name in change.results.patients
        if (patient, marker_name) in waiting_keys
    }
    spots = counted(len(run.waiting), "spot")
    notices = [*change.notices, Message(Notice.TO_ANALYSE, spots=spots)]
    if patients := list(dict.fromkeys(patient for patient, _ in unknown)):
        names = listing(patients, MOST_NAMED)
        how_many = counted(len(patients), "patient")
        notices.append(Message(Notice.AWAIT_ANALYSIS, patients=how_many, names=names))
    known = [
        patient
        for patient in change.effects.patients
        if not patient.columns or (patient.patient, patient.marker) not in unknown
    ]
    effects = replace(change.effects, patients=tuple(known), awaits_analysis=True)
    return replace(change, notices=tuple(notices), effects=effects)


def carry_out_run(
    live: LiveStudy,
    run: ProposedRun,
    machines: Machines,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> RunOutcome:
    """Apply a run's change, and analyse its spots. Each is stored as soon as it is done."""
    study = live.study
    with _only_run(study):
        apply(live, run.change)
        spots = run.change.results.contents.spots
        failures = [
            record_failure(study, spots[spot_id], problem)
            for spot_id, problem in run.additions.unusable
        ]
        outcome = _analyse(study, run.waiting, machines, progress, cancel)
    live.reload()
    return replace(outcome, failures=tuple(sorted({*failures, *outcome.failures})))


def can_be_analysed(spot: Spot) -> bool:
    """Say whether a spot can be analysed as it was entered, without adding its file again."""
    is_usable = bool(spot.run.mpp and spot.fingerprint)
    return spot.current and spot.present and is_usable and spot.run.detector == detector()


def awaiting_analysis(study: Study, *, failed_too: bool = False) -> list[Spot]:
    """Return the spots that lack a measurement or its pictures, slide by slide."""
    spots = [spot for spot in study.spots.every().values() if can_be_analysed(spot)]
    spots.sort(key=lambda spot: (spot.slide_id, spot.id))
    return [spot for spot in spots if not is_done(study, spot) and (failed_too or not spot.error)]


def analyse_spots(
    study: Study,
    spots: Sequence[Spot],
    machines: Machines,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    on_stored: Callable[[Spot], None] | None = None,
) -> RunOutcome:
    """Analyse spots that the study has already. Each is stored as soon as it is done.

    ``progress`` also counts each specimen's tiles, while ``on_stored`` is called once for a spot.
    """
    with _only_run(study):
        return _analyse(study, spots, machines, progress, cancel, on_stored)


def _analyse(
    study: Study,
    spots: Sequence[Spot],
    machines: Machines,
    progress: Progress | None,
    cancel: threading.Event | None,
    on_stored: Callable[[Spot], None] | None = None,
) -> RunOutcome:
    failures = set()
    analysed = 0
    cancelled = False
    try:
        with closing(collect(study, spots, machines, progress, cancel)) as stored_spots:
            for spot, failure in stored_spots:
                if failure:
                    failures.add(failure)
                else:
                    analysed += 1
                if on_stored:
                    on_stored(spot)
    except Cancelled:
        cancelled = True
    current_ids = [spot.id for spot in study.spots.every().values() if spot.current]
    with study.transaction():
        inherit(study, current_ids)
    return RunOutcome(analysed=analysed, failures=tuple(sorted(failures)), cancelled=cancelled)


@contextmanager
def _only_run(study: Study) -> Iterator[None]:
    """Two runs at once would only take each other's cores, and analyse the same spots twice."""
    study.make_writable()
    lock = filelock.FileLock(study.folder / SCORING_LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout as error:
        raise InputError(Problem.ANOTHER_RUN, folder=study.folder) from error
    try:
        remove_partial_files(study.folder, f"{PICTURES}/*.jpg", f"{PICTURES}/*.png", f"{MODELS}/*")
        yield
    finally:
        lock.release()


def _image_names(plan: Plan) -> list[str]:
    """Name each whole slide, and each folder of several spot files."""
    if len(plan.scans) == 1:
        return [plan.scans[0].path.name]
    names = [scan.path.name if scan.slide else scan.path.parent.name for scan in plan.scans]
    return list(dict.fromkeys(names))


def _given_options(options: ScoreOptions) -> dict[str, str]:
    given = {}
    for name, value in vars(options).items():
        if name not in ("inputs", "rows") and value not in (None, ""):
            given[name] = Path(value).name if name in _FILE_OPTIONS else as_text(value)
    return given or _shared_settings(options.rows)


def _shared_settings(rows: Sequence[ImageOptions]) -> dict[str, str]:
    """A page gives its options for each slide. Return those that all the slides have."""
    shared = {}
    for name in ("marker", "block", "mpp"):
        values = {getattr(row.settings, name) for row in rows}
        if len(values) == 1 and None not in values:
            shared[name] = str(values.pop())
    return shared
