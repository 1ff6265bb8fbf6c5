"""Reading parts of slides; never their label or macro images, which can name patients."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import openslide
import tifffile

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.profiles import in_srgb
from arrayscore.tissue.images.pyramids import Box as Box
from arrayscore.tissue.images.pyramids import Image as Image
from arrayscore.tissue.images.pyramids import Levels, OpenSlideLevels, PictureLevels, tiff_levels
from arrayscore.tissue.images.read import (
    colour_transform,
    decoding,
    fingerprint,
    is_tiff,
    recorded_mpp,
)
from arrayscore.tissue.images.scale import resample

SEVERAL_FILE_SUFFIXES = {".mrxs", ".dcm", ".vms", ".vmu"}
SLIDE_SUFFIXES = {".svs", ".ndpi", ".scn", ".bif", ".czi", ".svslide", ".avs", ".qptiff", ".btf"}
SLIDE_SUFFIXES |= {".tf8", *SEVERAL_FILE_SUFFIXES}
OVERVIEW_PX = 2048  # the longer side
THUMBNAIL_PX = 400
MAX_SLIDE_PIXELS = 10**11
CHUNK = 4096  # the side of the pieces in which a level is read


@dataclass(frozen=True)
class Slide:
    """An open slide. Coordinates are full-resolution pixels of the whole canvas."""

    levels: Levels
    mpp: float | None  # as recorded, credible or not
    bounds: Box  # the scanned part, whose corner is QuPath's origin

    def read(self, box: Box, size: tuple[int, int], slack: float = 1.03) -> Image:
        """Return a box as sRGB of ``size`` (width, height). What lies outside the slide is white.

        It is read from the coarsest level that need be enlarged no more than ``slack`` times.
        """
        full_width = self.levels.sizes[0][0]
        steps = [full_width / level_width for level_width, _ in self.levels.sizes]
        coarsest_step = slack * box[2] / size[0]
        level = max((index for index, step in enumerate(steps) if step <= coarsest_step), default=0)
        level_width, level_height = self.levels.sizes[level]

        x, y, width, height = (round(value / steps[level]) for value in box)
        width = max(width, 1)
        height = max(height, 1)
        method = cv2.INTER_AREA if size[0] <= width else cv2.INTER_CUBIC
        result = np.full((size[1], size[0], 3), 255, np.uint8)
        for top, bottom, rows in _pieces(y, height, level_height, size[1]):
            for left, right, columns in _pieces(x, width, level_width, size[0]):
                piece = self.levels.read(level, (left, top, right - left, bottom - top))
                piece_size = columns.stop - columns.start, rows.stop - rows.start
                resized = np.asarray(cv2.resize(piece, piece_size, interpolation=method), np.uint8)
                result[rows, columns] = in_srgb(resized, self.levels.transform)
        return result


@contextmanager
def open_slide(path: Path) -> Iterator[Slide]:
    """Open whatever OpenSlide reads, any TIFF, or a plain picture.

    A handle is not kept between spots: one read error would disable it for good.
    """
    with decoding(path), ExitStack() as handles:
        yield enter_slide(path, handles)


def enter_slide(path: Path, handles: ExitStack) -> Slide:
    """Open a slide until ``handles`` is closed. Call this, and each read, within `decoding`."""
    if _has_vendor(path):
        handle = handles.enter_context(openslide.OpenSlide(path))
        return _checked(path, _scanners_slide(path, handle))
    if is_tiff(path):
        tiff = handles.enter_context(tifffile.TiffFile(path))
        return _checked(path, _plain_slide(path, tiff_levels(path, tiff)))
    return _plain_slide(path, PictureLevels(path))


def read_overview(path: Path) -> tuple[Image, float, Slide]:
    """Return a small picture of the scanned part, the slide's pixels to one of its, and the slide.

    The slide is closed. If a level is damaged a coarser one serves, so that only the damaged spots
    fail.
    """
    try:
        return _overview(path, slack=1.4)
    except InputError:
        return _overview(path, slack=6)


def thumbnail(path: Path) -> Image:
    """Return a picture some hundreds of pixels wide, as cheaply as the format allows."""
    picture = None
    if path.suffix.lower() in (".jpg", ".jpeg"):
        picture = _reduced_jpeg(path)
    if picture is None:
        picture, _, _ = read_overview(path)
    return resample(picture, 1, max(1, max(picture.shape) / THUMBNAIL_PX))


def is_scanners(path: Path) -> bool:
    """Say whether a file is in a scanner's own format, whatever its name ends in."""
    if path.suffix.lower() in SLIDE_SUFFIXES:
        return True
    try:
        return _has_vendor(path)
    except OSError:
        return False


def scanned_corner(path: Path) -> tuple[int, int]:
    """Return where a file's scanned part begins, from which QuPath counts."""
    if not is_scanners(path) or not path.exists():
        return 0, 0
    with open_slide(path) as slide:
        return slide.bounds[:2]


def slide_fingerprint(path: Path) -> str:
    """Return a SHA-256 of a slide's bytes, and of OpenSlide's hash if it is in several files."""
    digest = fingerprint(path)
    if path.suffix.lower() not in SEVERAL_FILE_SUFFIXES:
        return digest
    with decoding(path), openslide.OpenSlide(path) as handle:
        digest += handle.properties.get("openslide.quickhash-1", "")
    return hashlib.sha256(digest.encode()).hexdigest()


def dicom_series(path: Path) -> str:
    """Return what the files of one DICOM slide have in common."""
    try:
        with openslide.OpenSlide(path) as handle:
            return str(handle.properties.get("dicom.SeriesInstanceUID", path))
    except openslide.OpenSlideError:
        return str(path)


def _has_vendor(path: Path) -> bool:
    # OpenSlide also opens a generic TIFF, but misses the pyramid and pixel size of an OME-TIFF.
    return openslide.OpenSlide.detect_format(path) not in (None, "generic-tiff")


def _scanners_slide(path: Path, handle: openslide.OpenSlide) -> Slide:
    levels = OpenSlideLevels(path, handle)
    properties = handle.properties
    width, height = levels.sizes[0]
    bounds = (
        int(properties.get("openslide.bounds-x", 0)),
        int(properties.get("openslide.bounds-y", 0)),
        int(properties.get("openslide.bounds-width", width)),
        int(properties.get("openslide.bounds-height", height)),
    )
    mpp = float(properties.get("openslide.mpp-x", 0)) or None
    return Slide(levels=levels, mpp=mpp, bounds=bounds)


def _plain_slide(path: Path, levels: Levels) -> Slide:
    return Slide(levels=levels, mpp=recorded_mpp(path), bounds=(0, 0, *levels.sizes[0]))


def _checked(path: Path, slide: Slide) -> Slide:
    if slide.bounds[2] * slide.bounds[3] > MAX_SLIDE_PIXELS:
        limit = MAX_SLIDE_PIXELS // 10**9
        raise InputError(Problem.SLIDE_TOO_LARGE, file=path.name, gigapixels=limit)
    return slide


def _overview(path: Path, slack: float) -> tuple[Image, float, Slide]:
    with open_slide(path) as slide:
        step = max(1.0, max(slide.bounds[2:]) / OVERVIEW_PX)
        width, height = (max(1, round(side / step)) for side in slide.bounds[2:])
        overview = slide.read(slide.bounds, (width, height), slack if step > 1 else 1)
    return overview, step, slide


def _reduced_jpeg(path: Path) -> Image | None:
    """Decode a JPEG at an eighth of its size, if OpenCV can."""
    with decoding(path):
        bgr = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_REDUCED_COLOR_8)
        if bgr is None:
            return None
        return in_srgb(np.ascontiguousarray(bgr[..., ::-1], np.uint8), colour_transform(path))


def _pieces(start: int, length: int, limit: int, size: int) -> Iterator[tuple[int, int, slice]]:
    """Cut up the part of a span that lies inside a level, whose side is ``limit``.

    Yields each piece's two ends in the level, and its place in a result whose side is ``size``.
    """
    stop = min(start + length, limit)
    for low in range(max(start, 0), stop, CHUNK):
        high = min(low + CHUNK, stop)
        begin = round((low - start) * size / length)
        end = round((high - start) * size / length)
        if end > begin:
            yield low, high, slice(begin, end)
