"""The studies that the app has open. All the addresses of one study share its results."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arrayscore.app.keeper import keeping_up
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.changes.outputs import write_outputs, written_by_this_release
from arrayscore.tissue.changes.update import open_for_reading


class OpenStudy:
    """A live study, at which requests and background threads take turns by ``lock``.

    ``news`` is what opening it had to tell, such as an upgrade. Whatever is pushed on ``cleanup``
    is called before the study is closed.
    """

    def __init__(self, live: LiveStudy, cleanup: ExitStack) -> None:
        self.live = live
        self.folder = live.study.folder
        self.lock = threading.Lock()
        self.cleanup = cleanup
        self.news: list[str] = []
        if not written_by_this_release(live.study):
            self.news = open_for_reading(live)

    @contextmanager
    def turn(self) -> Iterator[LiveStudy]:
        """Have the study alone, with all that others have decided or changed taken in."""
        with self.lock:
            self.live.sync(measurements=False)
            yield self.live


class OpenStudies:
    """Each stays open until `close`, so that its scoring outlives a closed tab."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_folder: dict[Path, OpenStudy] = {}

    def open(self, folder: Path, *, create: bool = False) -> OpenStudy:
        """Return the study in a folder. With ``create``, a folder that has none gets one."""
        with self._lock:
            if folder.resolve() not in self._by_folder:
                self._by_folder[folder.resolve()] = _opened(folder, create=create)
            return self._by_folder[folder.resolve()]

    def close(self) -> None:
        """Stop all work, and write each study's tables and report."""
        with self._lock, ExitStack() as every:
            for study in self._by_folder.values():
                every.push(study.cleanup)
            self._by_folder.clear()


def _opened(folder: Path, *, create: bool) -> OpenStudy:
    with ExitStack() as on_failure:
        cleanup = on_failure.enter_context(ExitStack())
        study = OpenStudy(cleanup.enter_context(open_live(folder, create=create)), cleanup)
        cleanup.callback(_write_last_outputs, study)
        cleanup.enter_context(keeping_up(study.live, study.lock))
        on_failure.pop_all()
    return study


def _write_last_outputs(study: OpenStudy) -> None:
    for notice in write_outputs(study.live, study.lock):
        logging.getLogger("arrayscore").warning(notice)
