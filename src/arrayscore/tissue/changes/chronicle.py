"""The history as people read it: who changed what, when, and for which patients."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.deeds import Narrator
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.history import Event, Kind


@dataclass(frozen=True, kw_only=True)
class Line:
    """An event in words.

    Attributes:
        event: The event.
        deed: What was done, to follow the name of whoever did it.
        patients: Those whose results it changed; for a decision on a spot, whose spot that is.
        spot_id: The spot that a decision is about, if the study still has it.
        undone_by: The undo that has taken it back.
    """

    event: Event
    deed: Message
    patients: tuple[str, ...]
    spot_id: int | None
    undone_by: Event | None


class Chronicle:
    """Words a study's ``events``, each only when it is asked for."""

    def __init__(self, results: Results, events: Sequence[Event]) -> None:
        self._results = results
        self._narrator = Narrator(results)
        self._events = {event.id: event for event in events}
        self._undos = {
            event.undoes: event for event in events if event.kind == Kind.UNDO and event.in_force
        }
        self._spots_of_action: dict[int, list[int]] = defaultdict(list)
        for entry in results.log:
            self._spots_of_action[entry.action.id] += results.heirs.get(entry.spot_id or 0, ())

    def line(self, event: Event) -> Line:
        """Return an event in words."""
        change = self._events[event.details.get("number", event.undoes)] if event.undoes else event
        patients = tuple(event.details.get("patients", ()))
        spot_id = None
        if change.kind == Kind.DECISION and self._spots_of_action[change.id]:
            spot_id = self._spots_of_action[change.id][0]
            owner = self._results.places[spot_id].core.patient
            if owner and not patients:
                patients = (owner,)
        return Line(
            event=event,
            deed=self._narrator.deed(event),
            patients=patients,
            spot_id=spot_id,
            undone_by=self._undos.get(event.id),
        )

    def numbered(self, number: int) -> Line:
        """Return a change by its number in the history."""
        if number not in self._events or self._events[number].undoes:
            raise InputError(Problem.NO_SUCH_CHANGE, number=number)
        return self.line(self._events[number])
