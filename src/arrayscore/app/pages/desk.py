"""The review desk, and the addresses that its scripts call."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from arrayscore.app import bodies, proposals, replies, views
from arrayscore.app.addresses import Address, Anyone, Manager, Reader
from arrayscore.app.desk import Desk
from arrayscore.app.frame import study_page
from arrayscore.app.offers import Proposal
from arrayscore.tissue.export.cards import ENDINGS
from arrayscore.tissue.export.score_cards import Json, every_score_card
from arrayscore.tissue.study.history import Event

routes = APIRouter()


@routes.get("/desk")
def get_page(request: Request, address: Anyone) -> Response:
    """Show the desk."""
    data = {
        "scores": every_score_card(),
        "endings": ENDINGS,
        "blind": address.sitting.blind,
    }
    with address.study.turn():
        return study_page(request, address, "desk.html", "desk", data=data)


@routes.get("/revision")
def get_revision(address: Anyone) -> Response:
    """Say whether anything may have changed."""
    return _view(address, views.revision_view)


@routes.get("/study")
def get_study(address: Anyone) -> Response:
    """Return the study's markers and slides."""
    return _view(address, views.study_view)


@routes.get("/queue")
def get_queue(
    address: Anyone, show: str = "open", marker: str = "", slide: int = 0, search: str = ""
) -> Response:
    """Return a list of spots."""
    return _view(address, views.queue_view, show, marker, slide, search)


@routes.get("/spots/{spot_id}")
def get_spot(address: Anyone, spot_id: int) -> Response:
    """Return all that the page shows of a spot."""
    return _view(address, views.spot_view, spot_id)


@routes.get("/slides/{slide_id:int}")
def get_slide(address: Anyone, slide_id: int) -> Response:
    """Return a slide with its spots."""
    return _view(address, views.slide_view, slide_id)


@routes.post("/spots/{spot_id}/trial")
def post_trial(address: Reader, spot_id: int, sliders: bodies.Sliders) -> Response:
    """Return a spot as other thresholds would make it."""
    return _view(address, views.trial_view, spot_id, sliders.thresholds())


@routes.post("/spots/{spot_id}/values")
def post_values(address: Anyone, spot_id: int, typed: bodies.Values) -> Json:
    """Store a class, scores or a note."""
    desk = address.desk
    with address.study.turn():
        stored = desk.give(spot_id, typed.read(desk.spot(spot_id).marker), typed.seen)
        return replies.decision_reply(desk, spot_id, stored)


@routes.post("/spots/{spot_id}/accept")
def post_accept(address: Anyone, spot_id: int, acceptance: bodies.Acceptance) -> Json:
    """Accept what is on screen."""
    desk = address.desk
    accept = desk.accept_newer if acceptance.newer else desk.accept
    with address.study.turn():
        return replies.decision_reply(desk, spot_id, accept(spot_id, acceptance.seen))


@routes.post("/spots/{spot_id}/regions")
def post_regions(address: Reader, spot_id: int, outline: bodies.Outline) -> Json:
    """Add a region, or take all away."""
    with address.study.turn():
        stored = address.desk.draw(spot_id, outline.drawing(), outline.seen)
        return replies.decision_reply(address.desk, spot_id, stored)


@routes.post("/spots/{spot_id}/marks")
def post_marks(address: Reader, spot_id: int, stroke: bodies.Stroke) -> Json:
    """Say what some cells are."""
    with address.study.turn():
        stored = address.desk.mark(spot_id, stroke.mark(), stroke.seen)
        return replies.decision_reply(address.desk, spot_id, stored)


@routes.post("/undo")
def post_undo(address: Anyone) -> Json:
    """Take back the sitting's last decision, or say that its last change needs a preview."""
    with address.study.turn():
        return _reverse(address.desk, address.desk.to_undo())


@routes.post("/redo")
def post_redo(address: Anyone) -> Json:
    """Likewise for its last undo."""
    with address.study.turn():
        return _reverse(address.desk, address.desk.to_redo())


@routes.post("/reversal")
def post_reversal(address: Anyone, wanted: bodies.Reversal) -> Json:
    """Offer the undo or redo of a change that reaches beyond one spot."""
    return _offer(address, wanted.propose)


@routes.post("/thresholds")
def post_thresholds(address: Manager, wanted: bodies.NewThresholds) -> Json:
    """Offer new thresholds."""
    return _offer(address, wanted.propose)


@routes.post("/orientation")
def post_orientation(address: Manager, wanted: bodies.NewOrientation) -> Json:
    """Offer one of a slide's fits."""
    return _offer(address, wanted.propose)


@routes.post("/move")
def post_move(address: Reader, wanted: bodies.NewPlace) -> Json:
    """Offer another place, patient or role for a spot."""
    return _offer(address, wanted.propose)


@routes.post("/spread")
def post_spread(address: Reader) -> Json:
    """Offer to teach the other spots from the marks."""
    return _offer(address, proposals.propose_spread)


def _view(address: Address, view: Callable[..., Any], *arguments: Any) -> Response:
    with address.study.turn():
        return JSONResponse(view(address.desk, *arguments))


def _offer(address: Address, propose: Callable[[Desk], Proposal]) -> Json:
    with address.study.turn():
        return address.offers.make(lambda: propose(address.desk), blind=address.sitting.blind)


def _reverse(desk: Desk, event: Event) -> Json:
    if desk.reverse_at_once(event):
        return replies.reversal_reply(desk, event)
    return {"needs_preview": True}
