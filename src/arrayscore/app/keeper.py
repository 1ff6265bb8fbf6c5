"""The thread that follows a scoring run, spreads new marks, and keeps the tables current."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from arrayscore.app.messages import Notice
from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.outputs import tables_are_current, write_only_tables

LOOK_EVERY_SECONDS = 0.3
REST_FACTOR = 10  # it rests this much longer than it has worked, so that it never slows a reader
SPOTS_AT_A_TIME = 3  # between which a waiting request gets its turn

_log = logging.getLogger("arrayscore")


@contextmanager
def keeping_up(live: LiveStudy, lock: threading.Lock) -> Iterator[None]:
    """Run the thread meanwhile. It takes turns at the study by ``lock``."""
    ending = threading.Event()
    thread = threading.Thread(target=_keep_up, args=(live, lock, ending), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


def _keep_up(live: LiveStudy, lock: threading.Lock, ending: threading.Event) -> None:
    tried_version = None
    rest = LOOK_EVERY_SECONDS
    while not ending.wait(rest):
        start = time.monotonic()
        try:
            with lock:
                live.sync()
                live.catch_up(SPOTS_AT_A_TIME)
                is_behind = bool(live.stale)
                version = live.version
                is_written = tables_are_current(live)  # a crash may have left them behind
            if is_behind:
                rest = 0.003
                continue
            if not is_written and version != tried_version:
                tried_version = version  # first, so that a failure is reported only once
                for notice in write_only_tables(live, lock):
                    _log.warning(notice)
        except (OSError, sqlite3.Error, InputError) as error:
            _log.warning(Message(Notice.TABLES_BEHIND, cause=str(error)))
        rest = max(LOOK_EVERY_SECONDS, REST_FACTOR * (time.monotonic() - start))
