"""What all of the app's pages share: the secret address, the scripts, and the form of a refusal."""

import re
import secrets
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse, Response

from arrayscore.app.messages import Problem, for_page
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
_SCRIPT_FOLDERS = (Path(__file__).with_name("static"), TEMPLATE.with_name("shared"))


def make_site(token: str, pages: APIRouter) -> FastAPI:
    """Serve pages under ``/token/``. A cookie would also reach other servers on this machine."""
    site = FastAPI(openapi_url=None)

    @site.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if not _is_from_our_page(request, token):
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
        return _refusal(error.message, 400)

    @site.exception_handler(sqlite3.Error)
    @site.exception_handler(OSError)
    def fail(_: Request, error: Exception) -> Response:
        return _refusal(Message(Problem.CANNOT_STORE, cause=str(error)), 507)

    @site.exception_handler(RequestValidationError)
    def reject(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        field = [part for part in fault["loc"] if isinstance(part, str)][-1]
        return _refusal(Message(Problem.BAD_REQUEST, field=field, cause=fault["msg"]), 422)

    site.include_router(pages, prefix=f"/{token}")
    site.include_router(_script_routes(), prefix=f"/{token}")
    return site


def _is_from_our_page(request: Request, token: str) -> bool:
    host = request.headers.get("host", "")
    if not _HOST.fullmatch(host) or request.headers.get("origin") not in (None, f"http://{host}"):
        return False
    given = request.scope["path"][1:].partition("/")[0]
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _refusal(message: str, status: int) -> Response:
    code = message.code.name if isinstance(message, Message) else None
    return JSONResponse({"error": for_page(message), "code": code}, status)


def _script_routes() -> APIRouter:
    """Serve the scripts by name, and with a type that does not depend on Windows's registry."""
    routes = APIRouter()
    scripts = {}
    for folder in _SCRIPT_FOLDERS:
        for path in folder.rglob("*.js"):
            scripts[path.relative_to(folder.parent).as_posix()] = path

    @routes.get("/{name:path}.js")
    def get_script(name: str) -> Response:
        if path := scripts.get(f"{name}.js"):
            return FileResponse(path, media_type="text/javascript")
        return Response(status_code=404)

    return routes
