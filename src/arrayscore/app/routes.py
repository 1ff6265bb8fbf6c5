"""The desk's HTTP interface, under a secret path."""

import re
import secrets
import sqlite3
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from arrayscore.app import views
from arrayscore.app.desk import Desk
from arrayscore.app.patient_ids import UnknownPatientError, move_to_patient
from arrayscore.app.pictures import detail_response, picture_response
from arrayscore.errors import InputError
from arrayscore.files.page import render_page
from arrayscore.tissue.export.cards import ENDINGS, marker_labels
from arrayscore.tissue.export.report import TEMPLATE, legend
from arrayscore.tissue.inputs.marker_choice import HIGHEST, LOWEST
from arrayscore.tissue.inputs.score_cells import read_score
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.teaching.marks import BRUSH_UM, Mark
from arrayscore.tissue.study.folder import PICTURES
from arrayscore.tissue.study.log import NOTE, Drawing, Given, Move

MAX_BODY = 2_000_000
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, for an SSH tunnel
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Density = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]
Short = Annotated[str, Field(max_length=40)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Typed(_Body):
    """Only the fields that are sent change. A percent may be text, such as "<1"."""

    accept: bool = False
    tissue_class: str | None = Field(None, min_length=1, max_length=40)
    percent_positive: Annotated[float, Field(ge=0, le=100)] | Short | None = None
    quickscore_proportion: int | None = Field(None, ge=0, le=6)
    quickscore_strength: int | None = Field(None, ge=0, le=3)
    allred: int | None = Field(None, ge=0, le=8)
    her2_score: int | None = Field(None, ge=0, le=3)
    ish: Short | None = None
    h_score: float | Short | None = None
    note: str | None = Field(None, max_length=2000)

    def values(self) -> dict[str, Given]:
        """Read the fields as a sheet's cells are read."""
        sent = self.model_dump(exclude_unset=True, exclude={"accept"})
        return {
            name: value
            if value is None or name == NOTE
            else read_score(name, str(value), name.replace("_", " ").capitalize())
            for name, value in sent.items()
        }


class Outline(_Body):
    """In the image's pixels, or the word to take all regions away."""

    kind: Literal["score", "skip", "clear"]
    ring: list[tuple[Coordinate, Coordinate]] = Field([], max_length=20_000)


class Stroke(_Body):
    """One click, or with ``brush`` the points of a stroke, in the image's pixels."""

    cell: Literal["tumour", "normal", "stroma", "immune", "none"]
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=20_000)
    brush: bool = False


class Cuts(_Body):
    """Thresholds to try, or to set for the spot's slide or marker."""

    positive: Density | None = None
    moderate: Density
    strong: Density
    scope: Literal["preview", "slide", "marker"] = "preview"
    usual: bool = False  # forget the lab's own

    def thresholds(self) -> Thresholds:
        """Return them in rising order."""
        higher = Thresholds(None, self.moderate, max(self.moderate, self.strong))
        return higher.starting_at(self.positive) if self.positive else higher


class Destination(_Body):
    """A spot's place, a patient or a role. ``to`` the spot itself leaves it where it now is."""

    to: int | None = None
    back: bool = False  # to its own place on the map
    patient: str = Field("", max_length=200)
    new: bool = False  # the reader has confirmed that no map has this patient
    role: Literal["patient", "control", "unassigned"] = "patient"


class Choice(_Body):
    """One of a slide's fits."""

    label: str


def make_app(desk: Desk, token: str, lock: threading.Lock, changed: threading.Event) -> FastAPI:
    """Serve a desk under ``/token/``. A cookie would also reach other servers on this machine."""
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        host, given = request.headers.get("host", ""), request.scope["path"][1:].partition("/")[0]
        own = _HOST.fullmatch(host) and request.headers.get("origin") in (None, f"http://{host}")
        if not own or not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            return PlainTextResponse(
                "Open the address that 'arrayscore tissue review' printed.", 403
            )
        size = request.headers.get("content-length", "")
        if request.method == "POST" and not (size.isdecimal() and int(size) <= MAX_BODY):
            return JSONResponse({"error": "The request is too large"}, 413)
        response = await proceed(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.exception_handler(InputError)
    @app.exception_handler(sqlite3.Error)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> Response:
        answer = {"error": str(error), "unknown_patient": isinstance(error, UnknownPatientError)}
        return JSONResponse(answer, 400 if isinstance(error, InputError) else 507)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse(
            {"error": f"{str(first['loc'][:2][-1]).replace('_', ' ')}: {first['msg']}"}, 422
        )

    app.include_router(_routes(desk, lock, changed), prefix=f"/{token}")
    return app


def _routes(desk: Desk, lock: threading.Lock, changed: threading.Event) -> APIRouter:
    routes = APIRouter()

    def read(view: Callable[..., Any], *arguments: Any) -> Response:
        with lock:
            return JSONResponse(view(desk, *arguments))

    @contextmanager
    def writing() -> Iterator[None]:
        with lock:
            yield
            changed.set()

    @routes.get("/")
    def page() -> Response:
        with lock:
            return HTMLResponse(_page(desk))

    @routes.get("/queue")
    def queue(show: str = "open", marker: str = "", slide: int = 0, search: str = "") -> Response:
        return read(views.queue, show, marker, slide, search)

    @routes.get("/unsettled")
    def unsettled() -> Response:
        return read(views.unsettled)

    @routes.get("/spots/{key}")
    def spot(key: int) -> Response:
        return read(views.spot_view, key)

    @routes.get("/slides/{key}")
    def slide(key: int) -> Response:
        return read(views.slide_view, key)

    @routes.post("/spots/{key}/verdict")
    def verdict(key: int, typed: Typed) -> Response:
        with writing():
            desk.give(key, typed.values())
            if typed.accept:
                desk.accept(key)
        return spot(key)

    @routes.post("/spots/{key}/regions")
    def regions(key: int, outline: Outline) -> Response:
        if outline.kind == "clear":
            drawing = Drawing((), "all")
        elif len(set(outline.ring)) < 3:
            raise InputError("Draw all the way round the region")
        else:
            drawing = Drawing((Region(outline.kind, (tuple(outline.ring),)),))
        with writing():
            desk.draw(key, drawing)
        return spot(key)

    @routes.post("/spots/{key}/marks")
    def marks(key: int, stroke: Stroke) -> Response:
        with writing():
            desk.mark(key, Mark(stroke.cell, tuple(stroke.points), BRUSH_UM * stroke.brush))
            return JSONResponse(views.spot_view(desk, key))

    @routes.post("/spots/{key}/thresholds")
    def thresholds(key: int, cuts: Cuts) -> Response:
        if cuts.scope == "preview":
            return read(views.preview_view, key, cuts.thresholds())
        with writing():
            desk.adjust(
                key, None if cuts.usual else cuts.thresholds(), slide_only=cuts.scope == "slide"
            )
        return spot(key)

    @routes.get("/spots/{key}/detail.jpg")
    def detail(
        key: int, x: int, y: int, side: Annotated[int, Query(ge=16, le=100_000)]
    ) -> Response:
        return detail_response(desk, key, (x, y, side, side))

    @routes.get("/teaching")
    def teaching() -> Response:
        return read(views.teaching_view)

    @routes.post("/spots/{key}/move")
    def move(key: int, where: Destination) -> Response:
        with writing():
            _move(desk, key, where)
        return spot(key)

    @routes.post("/slides/{key}/orientation")
    def orientation(key: int, chosen: Choice) -> Response:
        with writing():
            desk.orient(key, chosen.label)
        return slide(key)

    @routes.post("/undo")
    def undo() -> Response:
        with writing():
            return JSONResponse(views.undone_view(desk, desk.undo()))

    @routes.get(f"/{PICTURES}/{{name}}")
    def picture(name: str) -> Response:
        return picture_response(desk, name)

    return routes


def _page(desk: Desk) -> str:
    results, markers = desk.results, marker_labels(desk.results)
    return render_page(
        Path(__file__).with_name("templates") / "desk.html",
        [TEMPLATE.parent],
        title=results.contents.title,
        sitting=desk.sitting,
        colours=legend(results) | {name: COLOURS[name] for name in ("normal", "immune")},
        slides=results.slide_names,
        markers=markers,
        data={
            "markers": markers,
            "endings": ENDINGS,
            "blind": desk.sitting.blind,
            "brush_um": BRUSH_UM,
        },
    )


def _move(desk: Desk, key: int, where: Destination) -> None:
    if where.to == key:
        desk.confirm_place(key)
    elif where.back or where.to is not None:
        desk.move(key, Move(key if where.back else where.to))
    elif where.role != "patient":
        desk.move(key, Move(role=where.role))
    else:
        slide_id = desk.spot(key).spot.slide_id
        desk.move(key, move_to_patient(desk.results, slide_id, where.patient, new=where.new))
