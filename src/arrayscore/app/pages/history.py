"""The study's history, from which any change can be taken back and made again."""

from collections.abc import Iterable, Iterator
from itertools import islice

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from arrayscore.app.addresses import Manager
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.app.offers import Proposal
from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.chronicle import Chronicle, Line
from arrayscore.tissue.changes.undo import propose_reversal
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.study.history import Kind

LINES_AT_A_TIME = 100

routes = APIRouter()


class Problem(Code):
    """Why a change cannot be taken back or made again."""

    ALREADY_UNDONE = "Change {number} has been taken back already"
    STILL_IN_FORCE = "Change {number} is in force already"


class Reversal(BaseModel):
    """A change by its number, to take back or, with ``redo``, to make again."""

    number: int
    redo: bool = False


@routes.get("/history")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page."""
    return study_page(request, address, "history.html", "history")


@routes.get("/history/lines")
def get_lines(
    address: Manager, before: int | None = None, search: str = "", decisions: bool = True
) -> Json:
    """Return the latest lines that are older than ``before``, the latest first.

    Without ``decisions``, readers' decisions on single spots are left out.
    """
    with address.study.turn() as live:
        events = live.study.history.events()
        chronicle = Chronicle(live.results, events)
        older = [event for event in reversed(events) if before is None or event.id < before]
        lines: Iterable[Line] = map(chronicle.line, older)
        if not decisions:
            lines = (line for line in lines if not _is_on_one_spot(line))
        shown = list(islice(_matching(lines, search), LINES_AT_A_TIME + 1))
    return {
        "lines": [_card(line) for line in shown[:LINES_AT_A_TIME]],
        "has_more": len(shown) > LINES_AT_A_TIME,
        "total": len(events),
    }


@routes.post("/history/reversal")
def post_reversal(address: Manager, body: Reversal) -> Json:
    """Offer to take a change back, or to make it again."""
    live = address.study.live

    def propose() -> Proposal:
        line = Chronicle(live.results, live.study.history.events()).numbered(body.number)
        if body.redo and not line.undone_by:
            raise InputError(Problem.STILL_IN_FORCE, number=body.number)
        if line.undone_by and not body.redo:
            raise InputError(Problem.ALREADY_UNDONE, number=body.number)
        change = propose_reversal(live, address.sitting, line.undone_by or line.event)
        verb = "Redo" if body.redo else "Undo"
        return Proposal(f"{verb} change {body.number}", change)

    with address.study.turn():
        return address.offers.make(propose)


def _is_on_one_spot(line: Line) -> bool:
    return line.event.kind == Kind.DECISION or line.spot_id is not None


def _matching(lines: Iterable[Line], search: str) -> Iterator[Line]:
    words = search.casefold().split()
    for line in lines:
        reader = line.event.action.sitting.reader
        text = " ".join([f"#{line.event.id}", reader, line.deed, *line.patients]).casefold()
        if all(word in text for word in words):
            yield line


def _card(line: Line) -> Json:
    event = line.event
    is_reversible = event.can_undo and not event.undoes
    return {
        "number": event.id,
        "time": event.action.time,
        "reader": event.action.sitting.reader,
        "blind": event.action.sitting.blind,
        "deed": for_page(line.deed),
        "patients": line.patients,
        "spot_id": line.spot_id,
        "in_force": event.in_force,
        "can_undo": is_reversible and event.in_force,
        "can_redo": is_reversible and line.undone_by is not None,
    }
