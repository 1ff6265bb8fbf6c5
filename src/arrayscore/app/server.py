"""Running the app on loopback."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from arrayscore.app.addresses import App, Rights
from arrayscore.app.messages import Problem
from arrayscore.app.pages.home import open_as_owner
from arrayscore.app.site import make_site
from arrayscore.errors import InputError
from arrayscore.tissue.study.log import Sitting


def serve_app(folder: Path | None = None, *, port: int = 0, browser: bool = True) -> None:
    """Serve the app to its owner: at a study, or else at the first page.

    It runs until Ctrl-C, until the terminal is closed, or until the first page says to quit.
    ``port`` 0 is any free one. With ``browser``, the page is opened.
    """

    def enter(app: App) -> str:
        return open_as_owner(app, folder).token if folder else app.home_token

    _serve(enter, "arrayscore is running", port=port, browser=browser)


def serve_desk(
    folder: Path,
    sitting: Sitting,
    *,
    sample: int | None = None,
    port: int = 0,
    browser: bool = True,
) -> None:
    """Serve the app at a study's desk, with no way to the disk.

    A blind sitting reads the spots that `blind_sample` gives for the size ``sample``.
    """

    def enter(app: App) -> str:
        address = app.open(folder, sitting, Rights.MANAGER, sample=sample)
        for line in address.study.news:
            logging.getLogger("arrayscore").warning(line)
        return address.token

    _serve(enter, f"Review desk for {sitting.reader}", port=port, browser=browser)


def _serve(enter: Callable[[App], str], greeting: str, *, port: int, browser: bool) -> None:
    """``enter`` opens what is wanted, and returns the token of the address to start at."""

    def stop(*_: object) -> None:
        server.should_exit = True

    app = App(stop)
    # uvicorn's own logging needs a terminal, which a program started from its icon has not.
    config = uvicorn.Config(make_site(app), log_config=None, log_level="error", lifespan="off")
    server = uvicorn.Server(config)
    with (
        _listening(port) as listener,
        closing(app.studies),
        tempfile.TemporaryDirectory() as private_folder,
    ):
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{enter(app)}/"
        sys.setswitchinterval(0.0005)  # so that writing the tables never holds up a request
        gc.freeze()  # nor a search for garbage among the rows
        _on_hang_up(stop)
        print(f"{greeting}; keep this address to yourself. Ctrl-C ends it.")
        print(address, flush=True)
        if browser and _has_screen():
            _open_browser(address, Path(private_folder))
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise InputError(Problem.PORT_IN_USE, port=port) from None


def _on_hang_up(stop: Callable[..., None]) -> None:
    """Make these signals end the app as Ctrl-C does, and not the process."""
    for name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name) and threading.current_thread() is threading.main_thread():
            signal.signal(getattr(signal, name), stop)


def _has_screen() -> bool:
    return sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _open_browser(address: str, private_folder: Path) -> None:
    """Other users can read a browser's command line, so the address goes in a private file."""
    launcher = private_folder / "arrayscore.html"
    launcher.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(launcher.as_uri())
