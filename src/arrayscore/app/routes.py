"""The desk's page, and the addresses that its scripts call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, JSONResponse, Response

from arrayscore.app import bodies, pictures, replies, views
from arrayscore.app.desk import Desk
from arrayscore.app.messages import Problem
from arrayscore.errors import InputError
from arrayscore.files.page import render_page
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.export.cards import ENDINGS
from arrayscore.tissue.export.report import TEMPLATE, legend
from arrayscore.tissue.export.score_cards import Json, every_score_card
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.score.teaching.marks import BRUSH_UM
from arrayscore.tissue.study.folder import PICTURES
from arrayscore.tissue.study.history import Event

_FOLDER = Path(__file__).parent


def desk_routes(desk: Desk, lock: threading.Lock) -> APIRouter:
    """Return the desk's routes. Threads take turns at the study by ``lock``."""
    routes = APIRouter()

    @contextmanager
    def turn() -> Iterator[None]:
        with lock:
            desk.follow()
            yield

    def read(view: Any, *arguments: Any) -> Response:
        with turn():
            return JSONResponse(view(desk, *arguments))

    @routes.get("/")
    def get_page() -> Response:
        with turn():
            return HTMLResponse(_page(desk))

    @routes.get("/revision")
    def get_revision() -> Response:
        return read(views.revision_view)

    @routes.get("/study")
    def get_study() -> Response:
        return read(views.study_view)

    @routes.get("/queue")
    def get_queue(
        show: str = "open", marker: str = "", slide: int = 0, search: str = ""
    ) -> Response:
        return read(views.queue_view, show, marker, slide, search)

    @routes.get("/spots/{spot_id}")
    def get_spot(spot_id: int) -> Response:
        return read(views.spot_view, spot_id)

    @routes.get("/slides/{slide_id}")
    def get_slide(slide_id: int) -> Response:
        return read(views.slide_view, slide_id)

    @routes.post("/spots/{spot_id}/trial")
    def post_trial(spot_id: int, sliders: bodies.Sliders) -> Response:
        return read(views.trial_view, spot_id, sliders.thresholds())

    @routes.post("/spots/{spot_id}/values")
    def post_values(spot_id: int, typed: bodies.Values) -> Response:
        with turn():
            stored = desk.give(spot_id, typed.read(desk.spot(spot_id).marker), typed.seen)
            return JSONResponse(replies.decision_reply(desk, spot_id, stored))

    @routes.post("/spots/{spot_id}/accept")
    def post_accept(spot_id: int, decision: bodies.Decision) -> Response:
        with turn():
            stored = desk.accept(spot_id, decision.seen)
            return JSONResponse(replies.decision_reply(desk, spot_id, stored))

    @routes.post("/spots/{spot_id}/regions")
    def post_regions(spot_id: int, outline: bodies.Outline) -> Response:
        with turn():
            stored = desk.draw(spot_id, outline.drawing(), outline.seen)
            return JSONResponse(replies.decision_reply(desk, spot_id, stored))

    @routes.post("/spots/{spot_id}/marks")
    def post_marks(spot_id: int, stroke: bodies.Stroke) -> Response:
        with turn():
            stored = desk.mark(spot_id, stroke.mark(), stroke.seen)
            return JSONResponse(replies.decision_reply(desk, spot_id, stored))

    @routes.post("/undo")
    def post_undo() -> Response:
        with turn():
            return JSONResponse(_reverse(desk, desk.to_undo()))

    @routes.post("/redo")
    def post_redo() -> Response:
        with turn():
            return JSONResponse(_reverse(desk, desk.to_redo()))

    @routes.post("/previews")
    def post_preview(proposed: bodies.Proposed) -> Response:
        with turn():
            return JSONResponse(replies.preview_reply(desk, proposed.change.propose(desk)))

    @routes.post("/changes")
    def post_change(agreed: bodies.Agreed) -> Response:
        with turn():
            return JSONResponse(_apply_as_shown(desk, agreed))

    @routes.get(f"/{PICTURES}/{{name}}")
    def get_picture(name: str) -> Response:
        return pictures.picture_response(desk, lock, name)

    @routes.get("/spots/{spot_id}/detail.jpg")
    def get_detail(
        spot_id: int, x: int, y: int, side: Annotated[int, Query(ge=16, le=100_000)]
    ) -> Response:
        return pictures.detail_response(desk, spot_id, (x, y, side, side))

    return routes


def _reverse(desk: Desk, event: Event) -> Json:
    if desk.reverse_at_once(event):
        return replies.reversal_reply(desk, event)
    return {"needs_preview": True}


def _apply_as_shown(desk: Desk, agreed: bodies.Agreed) -> Json:
    """Work the change out again, and make it only if it still does what its reader was shown."""
    proposal = agreed.change.propose(desk)
    if replies.preview_reply(desk, proposal)["state"] != agreed.seen:
        raise InputError(Problem.PREVIEW_OUTDATED)
    apply(desk.live, proposal.change)
    return replies.applied_reply(desk, proposal)


def _page(desk: Desk) -> str:
    taught_colours = {name: COLOURS[name] for name in ("normal", "immune")}
    return render_page(
        _FOLDER / "templates" / "desk.html",
        [TEMPLATE.parent, _FOLDER / "static"],
        title=desk.results.contents.title,
        sitting=desk.sitting,
        colours=legend(desk.results) | taught_colours,
        data={
            "scores": every_score_card(),
            "endings": ENDINGS | {"full": pictures.FULL},
            "blind": desk.sitting.blind,
            "brush_um": BRUSH_UM,
        },
    )
