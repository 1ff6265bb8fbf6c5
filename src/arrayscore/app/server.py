"""Running the desk on loopback, and keeping the study's tables in step with it."""

import gc
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from arrayscore.app.desk import Desk
from arrayscore.app.routes import make_app
from arrayscore.errors import InputError
from arrayscore.tissue.export.report import write_outputs
from arrayscore.tissue.export.tables import write_tables
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study


def serve(
    folder: Path, sitting: Sitting, *, sample: int = 50, port: int = 0, browser: bool = True
) -> None:
    """Serve until Ctrl-C, or until the terminal is closed."""
    with (
        open_study(folder) as study,
        _listening(port) as listener,
        tempfile.TemporaryDirectory() as private,
    ):
        desk, token = Desk(study, sitting, sample), secrets.token_urlsafe(24)
        write_outputs(study.folder, desk.results)  # a kill may have left them behind the store
        sys.setswitchinterval(0.0005)  # so that writing the tables never holds up a request
        gc.freeze()  # nor a search for garbage among the rows
        lock, changed = threading.Lock(), threading.Event()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            make_app(desk, token, lock, changed), log_level="error", lifespan="off"
        )
        server = uvicorn.Server(config)
        _stop_on_hang_up(server)
        print(f"Review desk for {sitting.reader}; keep this address to yourself. Ctrl-C ends it.")
        print(address, flush=True)
        if browser and (
            sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        ):
            # Other users can read a browser's command line, so the address goes in a private file.
            launcher = Path(private) / "desk.html"
            launcher.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
            webbrowser.open(launcher.as_uri())
        with _keeping_tables(desk, lock, changed), suppress(KeyboardInterrupt):
            server.run([listener])
        with lock:
            desk.teaching.catch_up()
            write_outputs(study.folder, desk.results)


def _stop_on_hang_up(server: uvicorn.Server) -> None:
    """Make these signals end the desk as Ctrl-C does, and not the process."""

    def stop(*_: object) -> None:
        server.should_exit = True

    for name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name) and threading.current_thread() is threading.main_thread():
            signal.signal(getattr(signal, name), stop)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise InputError(
            f"--port {port}: is in use or not allowed; give another, or leave it out"
        ) from None


@contextmanager
def _keeping_tables(desk: Desk, lock: threading.Lock, changed: threading.Event) -> Iterator[None]:
    ending = threading.Event()

    def keep() -> None:
        while changed.wait() and not ending.is_set():
            with lock:
                desk.teaching.catch_up(3)
                if not (behind := bool(desk.teaching.stale)):
                    changed.clear()
                    rows = list(desk.results.spots.values()), dict(desk.results.patients)
            if behind:
                time.sleep(0.003)  # lets a waiting request take the lock
                continue
            start = time.monotonic()
            try:
                write_tables(desk.study.folder, *rows)
            except OSError as error:
                print(
                    f"note: {error.filename}: {error.strerror}; decisions are still stored",
                    file=sys.stderr,
                )
            ending.wait(10 * (time.monotonic() - start))  # a large study must not slow the desk

    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        changed.set()
        thread.join()
