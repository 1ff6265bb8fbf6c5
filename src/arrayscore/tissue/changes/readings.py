"""A reader's own key on one spot. It needs no preview, but must name the state that was seen."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from arrayscore.errors import InputError
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import NOTE, NewEntry, Sitting


def state_of(result: SpotResult, sitting: Sitting) -> str:
    """Return a digest of what a sitting sees of a spot. Another reader's note is no part of it."""
    state: list[object] = [result.spot.id, result.marker_name]
    entries = [entry for entry in result.entries if entry.field != NOTE]
    if sitting.blind:
        entries = [entry for entry in entries if entry.action.sitting.key == sitting.key]
    else:
        for answer in (result.answer, result.measured.answer):
            state += [answer.status, answer.tissue_class, answer.scores]
        state.append(result.place.core)
    state += [entry.action.id for entry in entries]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def require_as_seen(result: SpotResult, sitting: Sitting, seen: str | None) -> None:
    """Refuse a decision on a spot that is no longer as its reader saw it."""
    if seen is not None and seen != state_of(result, sitting):
        raise InputError(Problem.SPOT_CHANGED)


def decide(
    live: LiveStudy,
    sitting: Sitting,
    spot_id: int,
    entries_for: Callable[[SpotResult], Sequence[NewEntry]],
    *,
    seen: str | None,
    shown_because: str = "",
) -> None:
    """Store the entries that ``entries_for`` makes of the spot as it now stands, as one event.

    ``seen`` is the `state_of` the spot when the reader was shown it. If that has changed, the
    decision is refused. None is for a program, which has shown nothing to anyone.
    """
    live.sync(measurements=False)  # this may take seconds, and others should not wait for it
    with live.study.transaction():
        live.sync(measurements=False)
        result = live.spot(spot_id)
        require_as_seen(result, sitting, seen)
        entries = [_on_spot(entry, spot_id) for entry in entries_for(result)]
        if entries:
            event = NewEvent(
                sitting=sitting, kind=Kind.DECISION, entries=entries, shown_because=shown_because
            )
            live.study.history.add(event)
    live.sync(measurements=False)


def _on_spot(entry: NewEntry, spot_id: int) -> NewEntry:
    if entry.spot_id or entry.slide_id:
        return entry
    return replace(entry, spot_id=spot_id)
