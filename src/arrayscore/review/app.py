"""The desk's HTTP interface, under a secret path."""

import re
import secrets
import sqlite3
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from arrayscore.errors import InputError
from arrayscore.files.page import render_page
from arrayscore.review.desk import Desk
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.score.scales import MARKERS
from arrayscore.tissue.study import report
from arrayscore.tissue.study.pictures import COLOURS, jpeg
from arrayscore.tissue.study.store import PICTURES

MAX_BODY = 2_000_000
FULL_PX = 9000
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, for an SSH tunnel
_PICTURE = re.compile(
    r"slide-\d+(-[a-z0-9-]+)?\.jpg|(?P<spot>\d{1,12})-\d+(?P<end>(-small|-full)?\.jpg|\.svg|-pixels\.png)"
)
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Changes(_Body):
    """To a verdict. Only the fields that are sent change."""

    accept: bool = False
    tissue_class: str | None = Field(None, min_length=1, max_length=40)
    percent_positive: float | None = Field(None, ge=0, le=100)
    quickscore_proportion: int | None = Field(None, ge=0, le=6)
    quickscore_strength: int | None = Field(None, ge=0, le=3)
    note: str | None = Field(None, max_length=2000)


class Drawing(_Body):
    """An outline in the image's pixels, or the word to take all away."""

    kind: Literal["score", "skip", "clear"]
    ring: list[tuple[Coordinate, Coordinate]] = Field([], max_length=20_000)


class Move(_Body):
    """To another spot's place, or to a patient or role."""

    to: int | None = None
    patient: str = Field("", max_length=200)
    role: Literal["patient", "control", "unassigned"] = "patient"


class Orientation(_Body):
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
        return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 507)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse(
            {"error": f"{str(first['loc'][-1]).replace('_', ' ')}: {first['msg']}"}, 422
        )

    app.include_router(_routes(desk, lock, changed), prefix=f"/{token}")
    return app


def _routes(desk: Desk, lock: threading.Lock, changed: threading.Event) -> APIRouter:
    routes = APIRouter()

    def read(answer: Callable[..., Any], *arguments: Any) -> Response:
        with lock:
            return JSONResponse(answer(*arguments))

    def write(key: int, action: Callable[..., None], *arguments: Any) -> Response:
        with lock:
            action(key, *arguments)
            changed.set()
            return JSONResponse(desk.spot(key))

    @routes.get("/")
    def page() -> Response:
        with lock:
            tables, title = desk.tables, desk.study.setting("title", desk.study.folder.name)
            unsettled = (
                []
                if desk.sitting.blind
                else [s["id"] for s in report.slide_cards(tables) if s.get("problem")]
            )
        data = {
            "markers": MARKERS,
            "endings": report.ENDINGS,
            "blind": desk.sitting.blind,
            "unsettled": unsettled,
        }
        used = {slide["marker"] for slide in tables.slides.values()}
        shown = {
            "slides": tables.slide_names,
            "markers": {k: v for k, v in MARKERS.items() if k in used},
        }
        template = Path(__file__).with_name("templates") / "desk.html"
        return HTMLResponse(
            render_page(
                template,
                [report.TEMPLATE.parent],
                title=title,
                sitting=desk.sitting,
                colours=COLOURS,
                data=data,
                **shown,
            )
        )

    @routes.get("/queue")
    def queue(show: str = "open", marker: str = "", slide: int = 0, search: str = "") -> Response:
        return read(desk.queue, show, marker, slide, search)

    @routes.get("/spots/{key}")
    def spot(key: int) -> Response:
        return read(desk.spot, key)

    @routes.get("/slides/{key}")
    def slide(key: int) -> Response:
        return read(desk.slide, key)

    @routes.post("/spots/{key}/verdict")
    def verdict(key: int, changes: Changes) -> Response:
        return write(key, desk.decide, changes.model_dump(exclude_unset=True))

    @routes.post("/spots/{key}/regions")
    def regions(key: int, drawing: Drawing) -> Response:
        if drawing.kind != "clear" and len(drawing.ring) < 3:
            raise InputError("Draw all the way round the region")
        region = {"kind": drawing.kind, "rings": [list(map(list, drawing.ring))]}
        return write(key, desk.set_regions, None if drawing.kind == "clear" else region)

    @routes.post("/spots/{key}/move")
    def move(key: int, move: Move) -> Response:
        return write(key, desk.move, move.to, move.patient, move.role)

    @routes.post("/slides/{key}/orientation")
    def orientation(key: int, chosen: Orientation) -> Response:
        with lock:
            desk.orient(key, chosen.label)
            changed.set()
            return JSONResponse(desk.slide(key))

    @routes.post("/undo")
    def undo() -> Response:
        with lock:
            key = desk.undo()
            changed.set()
            return JSONResponse(desk.spot(key))

    @routes.get(f"/{PICTURES}/{{name}}")
    def picture(name: str) -> Response:
        return _picture(desk, name)

    return routes


def _picture(desk: Desk, name: str) -> Response:
    match, path = _PICTURE.fullmatch(name), desk.study.folder / PICTURES / name
    kept = {"Cache-Control": "private, max-age=3600"}
    if not match or (desk.sitting.blind and not name.endswith(".jpg")):
        return Response(status_code=404)
    if match["end"] != "-full.jpg":
        ours = path.is_file() and not path.is_symlink()
        return FileResponse(path, headers=kept) if ours else Response(status_code=404)
    spot = desk.tables.stored.get(int(match["spot"]))
    if (
        spot is None
        or not spot["measured"]
        or not (source := desk.study.source(spot)).path.is_file()
    ):
        return Response(status_code=404)
    # Never show other pixels than those that were scored.
    stamp = desk.tables.slides[spot["slide_id"]]["stamp"]
    if not (
        int(stamp.split()[0]) == source.path.stat().st_size
        if stamp
        else fingerprint(source.path) == spot["fingerprint"]
    ):
        return Response(status_code=404)
    side_um = max(desk.tables.spots[spot["id"]]["size_um"])
    image, _ = source.read(max(source.mpp, side_um / FULL_PX), alone=False)
    return Response(jpeg(image), media_type="image/jpeg", headers=kept)
