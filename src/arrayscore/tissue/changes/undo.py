"""Taking a change back, and making it again. Each is itself an event of the history."""

from collections import Counter

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.deeds import Narrator
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.study.draft import Draft
from arrayscore.tissue.study.history import Event, Kind, NewEvent
from arrayscore.tissue.study.log import Sitting


def standing_changes(live: LiveStudy, sitting: Sitting | None = None) -> list[Event]:
    """Return the changes that are in force, oldest first: everyone's, or one sitting's."""
    return [event for event in _events(live, sitting) if event.in_force and not event.undoes]


def last_change(live: LiveStudy, sitting: Sitting | None = None) -> Event:
    """Return what an undo takes back: the change in force that was made, or made again, last."""
    standing = {event.id: event for event in standing_changes(live)}
    for event in reversed(_events(live, sitting)):
        change_id = event.details["number"] if event.kind == Kind.REDO else event.id
        if event.in_force and change_id in standing:
            return standing[change_id]
    if sitting:
        raise InputError(Problem.NO_DECISION_TO_UNDO)
    raise InputError(Problem.NOTHING_TO_UNDO, folder=live.study.folder)


def numbered_change(live: LiveStudy, number: int) -> Event:
    """Return a change that is in force, by its number in the history."""
    for event in standing_changes(live):
        if event.id == number:
            return event
    raise InputError(Problem.NO_SUCH_CHANGE, number=number)


def last_undo(live: LiveStudy, sitting: Sitting | None = None) -> Event:
    """Return what a redo takes back: the last undo in force, unless a change has followed it."""
    for event in reversed(_events(live, sitting)):
        if event.kind == Kind.UNDO and event.in_force:
            return event
        if not event.undoes and event.kind != Kind.UPGRADE:
            break
    raise InputError(Problem.NOTHING_TO_REDO)


def propose_reversal(live: LiveStudy, sitting: Sitting, target: Event) -> Change:
    """Propose to take back a change; or to take back an undo, which makes its change again."""
    with live.draft() as draft:
        events = {event.id: event for event in draft.history.events()}
        narrator = Narrator(live.results)
        _require_reversible(live, events[target.id])
        blocker = _later_edit(draft, events, target.id)
        if not blocker:
            draft.restore(target.id)
            blocker = _later_entry(live, draft, events, target.id)
        if blocker:
            raise InputError(Problem.LATER_CHANGE, **narrator.about(blocker))
        code = Notice.REDOES if target.undoes else Notice.TAKES_BACK
        notice = Message(code, **narrator.about(events[target.undoes or target.id]))
        return propose(live, draft, _reversal(sitting, target), [notice])


def reverse_decision(live: LiveStudy, sitting: Sitting, target: Event) -> None:
    """Take back a reader's own decision on one spot, or its undo, at once and with no preview."""
    with live.study.transaction():
        events = {event.id: event for event in live.study.history.events()}
        assert events[target.undoes or target.id].kind == Kind.DECISION
        _require_reversible(live, events[target.id])
        live.study.history.add(_reversal(sitting, target))
    live.sync(measurements=False)


def _events(live: LiveStudy, sitting: Sitting | None) -> list[Event]:
    events = live.study.history.events()
    if sitting is None:
        return events
    return [event for event in events if event.action.sitting.key == sitting.key]


def _reversal(sitting: Sitting, target: Event) -> NewEvent:
    return NewEvent(
        sitting=sitting,
        kind=Kind.REDO if target.undoes else Kind.UNDO,
        details={"number": target.undoes or target.id},
        undoes=target.id,
    )


def _require_reversible(live: LiveStudy, target: Event) -> None:
    if not target.in_force:
        raise InputError(Problem.NO_SUCH_CHANGE, number=target.id)
    if target.kind == Kind.UPGRADE:
        folder = live.study.folder
        raise InputError(Problem.UPGRADE_IS_FINAL, folder=folder, copy=target.details["copy"])
    if not target.can_undo:
        raise InputError(Problem.FROM_EARLIER_RELEASE, number=target.undoes or target.id)


def _later_edit(draft: Draft, events: dict[int, Event], target_id: int) -> Event | None:
    """Return an event that has changed what the target edited, and was not taken back.

    Each subject's state is known by the change that brought it about. An undo returns a subject
    to the state before its change. The target can be reversed only in the state that it left.
    """
    subjects_by_event = draft.history.subjects()
    for subject in subjects_by_event.get(target_id, ()):
        editors = [event_id for event_id, edited in subjects_by_event.items() if subject in edited]
        state_before: dict[int, int] = {}
        state_after: dict[int, int] = {}
        state = 0
        for event_id in editors:
            state_before[event_id] = state
            state = state_before.get(events[event_id].undoes or 0, event_id)
            state_after[event_id] = state
        if state != state_after[target_id]:
            return events[state if state > target_id else editors[-1]]
    return None


def _later_entry(
    live: LiveStudy, draft: Draft, events: dict[int, Event], target_id: int
) -> Event | None:
    """Return a decision in force on a spot or slide that the restored draft no longer has."""
    log = [entry.action.id for entry in live.results.log if not entry.undone]
    kept = [entry.action.id for entry in draft.decisions.log() if not entry.undone]
    lost = (Counter(log) - Counter(kept)).keys() - {target_id, events[target_id].undoes}
    return events[max(lost)] if lost else None
