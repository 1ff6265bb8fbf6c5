"""Square tiles of scans for a viewer. The scans stay open between one tile and the next."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.read import decoding, fingerprint
from arrayscore.tissue.images.slide import Box, Image, Slide, enter_slide, slide_fingerprint

TILE_PX = 512
KEPT_OPEN = 4  # a plain picture is held decoded, which may take hundreds of megabytes


@dataclass(frozen=True)
class ScanFile:
    """A file as it was when it entered a study. Only a whole slide has a ``stamp``."""

    path: Path
    fingerprint: str
    stamp: str = ""

    def present_stamp(self) -> str:
        """Return its size and time now. Refuses a file that has gone, or has other content."""
        with decoding(self.path):
            status = self.path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns}"
        if stamp != self.stamp and _fingerprint(self, stamp) != self.fingerprint:
            raise InputError(Problem.OTHER_CONTENT, file=self.path.name)
        return stamp


@lru_cache(maxsize=256)
def _fingerprint(file: ScanFile, _present_stamp: str) -> str:
    """Gigabytes are not read again while their size and time are the same."""
    return slide_fingerprint(file.path) if file.stamp else fingerprint(file.path)


def level_count(bounds: Box) -> int:
    """Return how many levels a viewer may ask for. At the last, a tile holds the image."""
    return (max(bounds[2:]) // TILE_PX).bit_length() + 2


class _Scan:
    """One file, which is opened when it is first read. Its readers take turns."""

    def __init__(self, file: ScanFile) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._handles = ExitStack()
        self._slide: Slide | None = None
        self._stamp = ""

    @contextmanager
    def reading(self) -> Iterator[Slide]:
        with self._lock:
            try:
                stamp = self._file.present_stamp()
                with decoding(self._file.path):
                    if not self._slide or stamp != self._stamp:
                        self._close()
                        self._slide = enter_slide(self._file.path, self._handles)
                        self._stamp = stamp
                    yield self._slide
            except InputError:
                self._close()  # one read error disables an OpenSlide handle for good
                raise

    def close(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        self._slide = None
        self._handles.close()


class OpenScans:
    """The scans that were read last. Any thread may use it.

    A file that has gone, changed or is damaged raises `InputError`.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._scans: dict[ScanFile, _Scan] = {}

    def tile(self, file: ScanFile, level: int, column: int, row: int) -> Image:
        """Return a tile as RGB. Level 0 is the scan's own, and each further one halves it."""
        side = TILE_PX << level
        with self._scan(file).reading() as slide:
            return slide.read((column * side, row * side, side, side), (TILE_PX, TILE_PX))

    def size(self, file: ScanFile) -> tuple[int, int]:
        """Return a scan's width and height in pixels."""
        with self._scan(file).reading() as slide:
            return slide.levels.sizes[0]

    def close(self) -> None:
        """Close every file."""
        with self._lock:
            scans = list(self._scans.values())
            self._scans.clear()
        for scan in scans:
            scan.close()

    def _scan(self, file: ScanFile) -> _Scan:
        oldest = None
        with self._lock:
            scan = self._scans.pop(file, None) or _Scan(file)
            self._scans[file] = scan
            if len(self._scans) > KEPT_OPEN:
                oldest = self._scans.pop(next(iter(self._scans)))
        if oldest:
            oldest.close()
        return scan
