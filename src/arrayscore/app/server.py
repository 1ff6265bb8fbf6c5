"""Running the app on loopback."""

import gc
import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from arrayscore.app.desk import Desk
from arrayscore.app.keeper import keeping_up
from arrayscore.app.messages import Problem
from arrayscore.app.routes import desk_routes
from arrayscore.app.site import make_site
from arrayscore.errors import InputError
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.changes.update import open_for_reading
from arrayscore.tissue.study.log import Sitting


def serve(
    folder: Path, sitting: Sitting, *, sample: int = 50, port: int = 0, browser: bool = True
) -> None:
    """Serve a study's desk until Ctrl-C, or until the terminal is closed.

    A blind sitting reads ``sample`` unreferred spots besides the referred ones. ``port`` 0 is any
    free one. With ``browser``, the page is opened.
    """
    with (
        open_live(folder) as live,
        _listening(port) as listener,
        tempfile.TemporaryDirectory() as private_folder,
    ):
        news = open_for_reading(live)
        sys.setswitchinterval(0.0005)  # so that writing the tables never holds up a request
        gc.freeze()  # nor a search for garbage among the rows

        lock = threading.Lock()
        token = secrets.token_urlsafe(24)
        site = make_site(token, desk_routes(Desk(live, sitting, sample), lock))
        server = uvicorn.Server(uvicorn.Config(site, log_level="error", lifespan="off"))
        _stop_on_hang_up(server)

        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
        print(f"Review desk for {sitting.reader}; keep this address to yourself. Ctrl-C ends it.")
        print(address, *news, sep="\n", flush=True)
        if browser and _has_screen():
            _open_browser(address, Path(private_folder))
        with keeping_up(live, lock), suppress(KeyboardInterrupt):
            server.run([listener])
        with lock:
            for notice in write_outputs(live):
                logging.getLogger("arrayscore").warning(notice)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise InputError(Problem.PORT_IN_USE, port=port) from None


def _stop_on_hang_up(server: uvicorn.Server) -> None:
    """Make these signals end the desk as Ctrl-C does, and not the process."""

    def stop(*_: object) -> None:
        server.should_exit = True

    for name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name) and threading.current_thread() is threading.main_thread():
            signal.signal(getattr(signal, name), stop)


def _has_screen() -> bool:
    return sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _open_browser(address: str, private_folder: Path) -> None:
    """Other users can read a browser's command line, so the address goes in a private file."""
    launcher = private_folder / "desk.html"
    launcher.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(launcher.as_uri())
