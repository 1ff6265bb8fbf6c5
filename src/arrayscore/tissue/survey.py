"""A first look at each file: is it a spot or a slide, at what scale, and with which grid?"""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError
from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.exchange import checked_grid
from arrayscore.tissue.images.pixel_size import check_diameter
from arrayscore.tissue.images.read import fingerprint, picture_size, recorded_mpp
from arrayscore.tissue.images.scale import MAX_AREA_MM2, MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.slide import SLIDE_SUFFIXES, read_overview, slide_fingerprint
from arrayscore.tissue.study.entering import Scan
from arrayscore.tissue.study.pictures import jpeg

MIN_SPOT_UM = 150.0
LARGEST_SPOT_MM = 2.6  # with its margin; anything longer is looked at as a slide
NO_GRID = (
    "no grid of spots was found on this slide; if it is a tissue microarray, "
    "give its grid with --grid, and if it is one spot, score it without a grid map"
)


@dataclass(frozen=True)
class Question:
    """A file that may be a slide."""

    scan: Scan
    grid: Path | None
    must_be_slide: bool
    known: tuple[Scan, ...]  # slides of the study that this file could be


def stamp(path: Path) -> str:
    """Return what changes when a file is written."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def could_be_slide(path: Path, mpp: float | None, *, one_of_few: bool) -> tuple[bool, bool]:
    """Say, from its header, whether a file may be a slide and whether it must be one."""
    if path.suffix.lower() in SLIDE_SUFFIXES:
        return True, True
    try:
        width, height, tiled = picture_size(path)
        mpp = mpp or recorded_mpp(path)
    except InputError:
        return False, False  # it fails later, as a spot
    if not mpp or not MIN_MPP <= mpp <= MAX_MPP:
        return one_of_few and (tiled or max(width, height) > 2000), False
    side_mm, area_mm2 = max(width, height) * mpp / 1000, width * height * mpp**2 / 1e6
    may = side_mm > LARGEST_SPOT_MM or (one_of_few and side_mm > 0.8)
    return may, area_mm2 > MAX_AREA_MM2


def survey_slide(question: Question) -> Scan:
    """Return the scan with its grid, or with none if it is a spot or has a problem."""
    scan = question.scan
    try:
        return _with_grid(question)
    except InputError as error:
        if question.grid:
            raise
        return replace(scan, problem=str(error)) if question.must_be_slide else scan


def survey_spot(scan: Scan) -> Scan:
    """Add a spot file's fingerprint, and its recorded pixel size if none is given."""
    try:
        scan = replace(scan, fingerprint=fingerprint(scan.path))
        return replace(
            scan, mpp=scan.mpp or _rounded(check_mpp(recorded_mpp(scan.path), scan.path.name))
        )
    except InputError as error:
        return replace(scan, problem=str(error))


def _with_grid(question: Question) -> Scan:
    scan, now = question.scan, stamp(question.scan.path)
    # Reading gigabytes again is spared while the file's size and time are the same.
    digest = next(
        (old.fingerprint for old in question.known if (old.path, old.stamp) == (scan.path, now)), ""
    )
    digest = digest or slide_fingerprint(scan.path)
    same = [old for old in question.known if old.fingerprint == digest]
    old = next((old for old in same if old.path == scan.path), next(iter(same), None))
    overview, step, slide = read_overview(scan.path)
    cases = None
    if question.grid:
        positions, cases = checked_grid(question.grid, overview, slide.bounds)
    else:
        positions = old.positions if old else find_grid(overview, step, slide.bounds[:2])
    if not positions:
        raise InputError(f"{scan.path.name}: {NO_GRID}")
    diameter = median(p.diameter for p in positions if p.present)
    mpp = scan.mpp or (old and old.mpp) or slide.mpp
    if scan.spot_diameter_mm:
        mpp = float(f"{1000 * check_diameter(scan.spot_diameter_mm) / diameter:.3g}")
    if mpp and mpp >= MIN_MPP and diameter * mpp < MIN_SPOT_UM and not question.grid:
        raise InputError(
            f"{scan.path.name}: its spots are only {diameter * mpp:.0f} µm wide; check --mpp"
        )
    try:
        mpp = _rounded(check_mpp(mpp, scan.path.name))
    except InputError as error:
        return replace(scan, problem=str(error))
    if slide.mpp and MIN_MPP <= slide.mpp <= MAX_MPP and abs(mpp / slide.mpp - 1) > 0.05:
        notice = (
            f"records {slide.mpp:.4g} µm a pixel, but is scored at your {mpp:g}; --mpp changes that"
        )
        scan = replace(scan, notice=f"{scan.path.name}: {notice}")
    if old:
        scan = replace(scan, marker=scan.marker or old.marker, block=scan.block or old.block)
    found = replace(scan, fingerprint=digest, stamp=now, mpp=mpp, bounds=slide.bounds, cases=cases)
    return replace(found, positions=positions, overview=jpeg(overview))


def _rounded(mpp: float) -> float:
    return float(f"{mpp:.5g}")
