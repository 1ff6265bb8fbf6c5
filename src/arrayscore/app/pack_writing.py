"""Writing a pack in the background, so that it outlives a closed tab."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from arrayscore.app.open_studies import OpenStudy
from arrayscore.errors import Code, InputError, Message
from arrayscore.tissue.packs.choice import Choice
from arrayscore.tissue.packs.writer import WrittenPack, write_zip
from arrayscore.tissue.study.log import Sitting


class Problem(Code):
    """Why a pack is not written."""

    ONE_AT_A_TIME = "A pack for {reader} is being written; wait for it, or stop it"
    CANNOT_WRITE = "{path}: cannot be written ({cause}); choose another folder"
    OWN_FAULT = "The pack was not written: arrayscore has met a fault of its own; please report it"


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How far the latest pack has come. If it was stopped, it has no outcome."""

    reader: str = ""
    is_running: bool = False
    done: int = 0
    total: int = 0
    written: WrittenPack | None = None
    problem: Message | None = None


class _Stopped(Exception):
    pass


class PackWriting:
    """One study's packs are written one at a time. Any thread may use it."""

    def __init__(self) -> None:
        self.standing = Standing()
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, study: OpenStudy, output: Path, sitting: Sitting, choice: Choice) -> None:
        """Begin a pack."""
        with self._lock:
            if self.standing.is_running:
                raise InputError(Problem.ONE_AT_A_TIME, reader=self.standing.reader)
            self._stop.clear()
            self.standing = Standing(reader=sitting.reader, is_running=True)
            self._thread = threading.Thread(
                target=self._write, args=(study, output, sitting, choice)
            )
            self._thread.start()

    def stop(self) -> None:
        """Stop after the spot in hand, and leave no file. Do not hold the study's turn."""
        with self._lock:
            self._stop.set()
            if self._thread:
                self._thread.join()

    def _write(self, study: OpenStudy, output: Path, sitting: Sitting, choice: Choice) -> None:
        written = None
        problem = None
        try:
            written = write_zip(study.turn, output, sitting, choice, self._progress)
        except _Stopped:
            pass
        except InputError as error:
            problem = error.message
        except OSError as error:
            problem = Message(Problem.CANNOT_WRITE, path=output, cause=error.strerror)
        except Exception:
            problem = Message(Problem.OWN_FAULT)
            raise
        finally:
            self.standing = Standing(reader=sitting.reader, written=written, problem=problem)

    def _progress(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise _Stopped
        self.standing = replace(self.standing, done=done, total=total)


_writings: WeakKeyDictionary[OpenStudy, PackWriting] = WeakKeyDictionary()
_writings_lock = threading.Lock()


def pack_writing_of(study: OpenStudy) -> PackWriting:
    """Return what writes a study's packs. It is stopped before the study is closed."""
    with _writings_lock:
        if study not in _writings:
            _writings[study] = PackWriting()
            study.cleanup.callback(_writings[study].stop)
        return _writings[study]
