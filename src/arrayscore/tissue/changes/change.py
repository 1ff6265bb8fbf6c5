"""The one mechanism of change: edit a draft, propose it, show its preview, and apply it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from arrayscore.errors import InputError
from arrayscore.tissue.changes.effects import Effects, effects_between
from arrayscore.tissue.changes.intervals import about_lost_fits
from arrayscore.tissue.changes.lessons import Lessons
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.draft import Draft
from arrayscore.tissue.study.history import NewEvent
from arrayscore.tissue.study.log import PLACE
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True)
class Change:
    """A change that is ready to be applied, with its preview.

    ``notices`` say what was read, ``effects`` what it does to the patients. ``results`` and
    ``lessons`` are the study's as they would then be. ``based_on`` is the last event that the
    preview has seen.
    """

    event: NewEvent
    files: Mapping[str, bytes]
    based_on: int
    notices: tuple[str, ...]
    effects: Effects
    results: Results
    lessons: Lessons

    @property
    def spot_count(self) -> int:
        """How many spots or cores its entries are about."""
        return len({(entry.spot_id, entry.slide_id, entry.core) for entry in self.event.entries})

    @property
    def is_empty(self) -> bool:
        """Whether the study is already as it asks. It then gets no line in the history."""
        return not (self.event.edits or self.event.entries or self.event.undoes)


def propose(live: LiveStudy, draft: Draft, event: NewEvent, notices: Sequence[str] = ()) -> Change:
    """Turn what was done to a draft, and the event's entries, into a change with its preview."""
    event = replace(event, edits=draft.edits())
    change = Change(
        event=event,
        files=draft.files,
        based_on=draft.based_on,
        notices=tuple(notices),
        effects=Effects(),
        results=live.results,
        lessons=live.lessons,
    )
    if change.is_empty:
        return change
    draft.history.add_without_edits(event)
    results, assessor = live.work_out(draft, draft.contents())
    effects = effects_between(live.results, results)
    patients = list(dict.fromkeys(patient.patient for patient in effects.patients))
    event = replace(event, details={**event.details, "patients": patients})
    return replace(
        change,
        event=event,
        notices=(*notices, *about_lost_fits(live.results, results)),
        effects=effects,
        results=results,
        lessons=assessor.lessons,
    )


def apply(live: LiveStudy, change: Change) -> None:
    """Store a change as one event, or refuse it if its preview no longer holds."""
    study = live.study
    study.make_writable()
    _require_same_ground(study, change)
    for name, content in change.files.items():  # first, so that no row names a missing file
        if study.read_file(name) != content:
            study.write_file(name, content)
    if not change.is_empty:
        with study.transaction():
            _require_same_ground(study, change)
            study.history.add(change.event)
    live.sync(measurements=False)


def _require_same_ground(study: Study, change: Change) -> None:
    """Refuse a change after any other change of settings or places, or after the same undo.

    Readers' decisions meanwhile are let through, or a busy desk would hold up every command.
    Only a move is refused after another move, since it may now displace someone else.
    """
    if study.history.last_id() == change.based_on:
        return
    in_the_way = set(study.history.subjects(after=change.based_on))
    if any(entry.field == PLACE for entry in change.event.entries):
        later_entries = study.decisions.log_after([], change.based_on)
        in_the_way.update(entry.action.id for entry in later_entries if entry.field == PLACE)
    for event in study.history.events():
        is_same_undo = event.undoes is not None and event.undoes == change.event.undoes
        if event.id in in_the_way or (event.id > change.based_on and is_same_undo):
            reader = event.action.sitting.reader
            raise InputError(Problem.CHANGED_MEANWHILE, folder=study.folder, reader=reader)
