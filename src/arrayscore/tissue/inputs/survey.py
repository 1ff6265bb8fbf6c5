"""A first look at each file: is it a spot or a slide, at what scale, and with which grid?"""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError
from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.evidence import is_one_piece
from arrayscore.tissue.grid.exchange import checked_grid
from arrayscore.tissue.images.pixel_size import check_diameter
from arrayscore.tissue.images.read import fingerprint, picture_size, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.slide import (
    is_scanners,
    open_slide,
    read_overview,
    slide_fingerprint,
    thumbnail,
)
from arrayscore.tissue.inputs.past import KnownSlide, recalled
from arrayscore.tissue.inputs.scans import Asked, SpotFile, Unusable, WholeSlide
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.study.records import Settings

MIN_SPOT_UM = 150.0
SMALLEST_ARRAY_UM = 800.0
NO_GRID = (
    "no grid of spots was found on this slide; if it is a tissue microarray, "
    "give its grid with --grid, and if it is one spot or specimen, score it without a grid map"
)


class NoGridError(InputError):
    """The tissue does not lie in rows and columns of spots."""


@dataclass(frozen=True)
class Question:
    """A file that may be a slide."""

    asked: Asked
    must_be_slide: bool
    known: tuple[KnownSlide, ...]  # slides of the study that this file could be


def stamp(path: Path) -> str:
    """Return what changes when a file is written."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def could_be_slide(path: Path, mpp: float | None) -> bool:
    """Say, from its header, whether a file is large enough to hold several spots."""
    if is_scanners(path):
        return True
    try:
        width, height, tiled = picture_size(path)
        mpp = mpp or recorded_mpp(path)
    except InputError:
        return False  # it fails later, as a spot
    if not mpp or not MIN_MPP <= mpp <= MAX_MPP:
        return tiled or max(width, height) > 2000
    return max(width, height) * mpp > SMALLEST_ARRAY_UM


def survey_slide(question: Question) -> WholeSlide | Unusable | None:
    """Return the slide with its grid, or None if the file is one piece of tissue."""
    asked, must = question.asked, question.must_be_slide
    try:
        return _with_grid(question) if must or not is_one_piece(thumbnail(asked.path)) else None
    except InputError as error:
        if asked.grid:
            raise
        is_spot = not must and (isinstance(error, NoGridError) or not is_scanners(asked.path))
        return None if is_spot else Unusable(str(error), asked.settings)


def survey_spot(path: Path, settings: Settings) -> SpotFile | Unusable:
    """Return a spot file's fingerprint, and its recorded pixel size if none is known."""
    digest = ""
    try:
        digest = fingerprint(path)
        mpp = settings.mpp or _recorded(path)
    except InputError as error:
        return Unusable(str(error), settings, digest)
    try:
        return SpotFile(digest, replace(settings, mpp=settings.mpp or _checked(mpp, path)))
    except InputError as error:
        return Unusable(str(error), settings, digest, lacks_scale=True)


def _with_grid(question: Question) -> WholeSlide | Unusable:
    asked, path = question.asked, question.asked.path
    now, here = stamp(path), [old for old in question.known if old.slide.path == path]
    # Reading gigabytes again is spared while the file's size and time are the same.
    unchanged = (old.slide.fingerprint for old in here if old.slide.stamp == now)
    digest = next(unchanged, None) or slide_fingerprint(path)
    overview, step, slide = read_overview(path)
    picture, cases = jpeg(overview), None
    kin = [old for old in (*here, *question.known) if old.slide.fingerprint == digest]
    look = hashlib.sha256(picture).hexdigest()
    edited = next((old for old in here if not kin and old.look == look), None)
    old = kin[0] if kin else edited
    if asked.grid:
        positions, cases = checked_grid(asked.grid, overview, slide.bounds)
    else:
        positions = old.positions if old else find_grid(overview, step, slide.bounds[:2])
    if not positions:
        raise NoGridError(f"{path.name}: {NO_GRID}")
    before = old or next(iter(here), None)  # a new scan under an old name keeps marker and block
    settings = recalled(asked.settings, before.slide.settings if before else None, scale=bool(old))
    diameter, mpp = median(p.diameter for p in positions if p.present), settings.mpp or slide.mpp
    if asked.settings.spot_diameter_mm:
        mpp = float(f"{1000 * check_diameter(asked.settings.spot_diameter_mm) / diameter:.3g}")
    if mpp and mpp >= MIN_MPP and diameter * mpp < MIN_SPOT_UM and not asked.grid:
        raise NoGridError(
            f"{path.name}: its spots are only {diameter * mpp:.0f} µm wide; check --mpp"
        )
    try:
        settings = replace(settings, mpp=_checked(mpp, path))
    except InputError as error:
        return Unusable(str(error), settings, lacks_scale=True)
    edits = edited.slide.id if edited else None
    return WholeSlide(
        digest, settings, now, slide.bounds, picture, positions, cases, slide.mpp, edits
    )


def _recorded(path: Path) -> float | None:
    if not is_scanners(path):
        return recorded_mpp(path)
    with open_slide(path) as slide:
        return slide.mpp


def _checked(mpp: float | None, path: Path) -> float:
    return float(f"{check_mpp(mpp, path.name):.5g}")
