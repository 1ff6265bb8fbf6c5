"""What all of the app's pages share: the secret address, the scripts, and the form of a refusal."""

import re
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse, Response

from arrayscore.app.addresses import App, Forbidden
from arrayscore.app.messages import Problem, for_page
from arrayscore.app.pages import (
    agreement,
    desk,
    disk,
    exports,
    gallery,
    grid,
    history,
    home,
    imports,
    maps,
    marker_pairs,
    offers,
    outcomes,
    readers,
    results,
    sections,
    slides,
    validation,
    viewer,
)
from arrayscore.errors import InputError, Message
from arrayscore.tissue.export.report import TEMPLATE

MAX_BODY = 2_000_000  # bytes
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, for an SSH tunnel
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# The app's own modules, and those that it shares with the report.
_STATIC_FOLDERS = (Path(__file__).with_name("static"), TEMPLATE.with_name("shared"))
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGES = (
    *(home, disk, offers, slides, maps, grid, viewer, desk, sections, gallery, readers),
    *(results, marker_pairs, outcomes, validation, agreement, imports, exports, history),
)


def make_site(app: App) -> FastAPI:
    """Serve every page under ``/token/``. Each route says which rights its address needs."""
    site = FastAPI(openapi_url=None)
    site.state.app = app

    @site.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if not _is_from_our_page(request, app):
            return PlainTextResponse(Message(Problem.WRONG_ADDRESS), 403)
        size = request.headers.get("content-length", "")
        if request.method == "POST" and not (size.isdecimal() and int(size) <= MAX_BODY):
            return _refusal(Message(Problem.TOO_LARGE), 413)
        response = await proceed(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @site.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return _refusal(error.message, 403 if isinstance(error, Forbidden) else 400)

    @site.exception_handler(sqlite3.Error)
    @site.exception_handler(OSError)
    def fail(_: Request, error: Exception) -> Response:
        return _refusal(Message(Problem.CANNOT_STORE, cause=str(error)), 507)

    @site.exception_handler(RequestValidationError)
    def reject(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        field = [part for part in fault["loc"] if isinstance(part, str)][-1]
        return _refusal(Message(Problem.BAD_REQUEST, field=field, cause=fault["msg"]), 422)

    for page in _PAGES:
        site.include_router(page.routes, prefix="/{token}")
    site.include_router(_static_routes(), prefix="/{token}")
    return site


def _is_from_our_page(request: Request, app: App) -> bool:
    host = request.headers.get("host", "")
    if not _HOST.fullmatch(host) or request.headers.get("origin") not in (None, f"http://{host}"):
        return False
    given = request.scope["path"][1:].partition("/")[0]
    return app.is_home(given) or app.find(given) is not None


def _refusal(message: Message, status: int) -> Response:
    """``options`` are those that the message names, for a page to offer as the remedy."""
    answer = {"error": for_page(message), "code": message.code.name, "options": message.options}
    return JSONResponse(answer, status)


def _static_routes() -> APIRouter:
    """Serve scripts and styles by name, with types that do not depend on Windows's registry."""
    routes = APIRouter()
    files = {}
    for folder in _STATIC_FOLDERS:
        for path in folder.rglob("*"):
            if path.suffix in _MEDIA_TYPES:
                files[path.relative_to(folder.parent).as_posix()] = path

    @routes.get("/{name:path}")
    def get_static(name: str) -> Response:
        if path := files.get(name):
            return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])
        return Response(status_code=404)

    return routes
