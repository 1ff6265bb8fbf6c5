"""A first look at each file: is it a spot or a slide, at what scale, and with which grid?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from arrayscore.errors import InputError, Message
from arrayscore.parallel import Machines, run_tasks
from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.evidence import is_one_piece
from arrayscore.tissue.grid.exchange import checked_grid
from arrayscore.tissue.grid.messages import Problem as GridProblem
from arrayscore.tissue.images.pixel_size import check_diameter, mpp_from_discs
from arrayscore.tissue.images.read import fingerprint, picture_size, recorded_mpp
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP, check_mpp
from arrayscore.tissue.images.slide import (
    is_scanners,
    open_slide,
    read_overview,
    slide_fingerprint,
    thumbnail,
)
from arrayscore.tissue.inputs.inventory import Inventory, StoredImage, overview_digest, recalled
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.inputs.scans import Scan, WholeSlide
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.study.records import StoredSlide

MIN_SPOT_UM = 150.0  # a grid of narrower spots is not believed
SMALLEST_ARRAY_UM = 800.0  # no grid is sought on a narrower image
SMALLEST_ARRAY_PIXELS = 2000  # the same, where the pixel size is not known
SAME_SCALE = 0.1  # pixel sizes from a diameter that differ by less than this share are one
FEW_SLIDES = 8  # up to so many are surveyed without starting workers


class NoGridError(InputError):
    """The tissue does not lie in rows and columns of spots."""


@dataclass(frozen=True, kw_only=True)
class _PossibleSlide:
    """All that a worker needs to look at a scan as a slide."""

    scan: Scan
    must_be_slide: bool
    similar: tuple[StoredImage, ...]  # the study's slides of its size or from its path


def survey(
    scans: Sequence[Scan], inventory: Inventory, workers: int | None
) -> tuple[list[Scan], list[Message]]:
    """Return the scans in the same order, with fingerprint, settings and grid, or a problem."""
    possible = _possible_slides(scans, inventory)
    machines = Machines(workers if len(possible) > FEW_SLIDES else 1)
    surveyed = {}
    for _, scan in run_tasks(_survey_slide, possible, machines, crashed=_crashed):
        if scan:
            surveyed[scan.path] = scan
    folders = defaultdict(list)
    for scan in scans:
        if scan.path not in surveyed:
            folders[scan.path.parent, scan.settings.spot_diameter_mm].append(scan)
    notices = []
    for (folder, diameter_mm), spot_scans in folders.items():
        mpp = None
        if diameter_mm is not None:
            mpp = _mpp_from_diameter(spot_scans, diameter_mm, inventory.groups.get(folder))
            notices.append(Message(Notice.SCALE_FROM_DIAMETER, folder=folder, mpp=mpp))
        for scan in spot_scans:
            surveyed[scan.path] = _survey_spot(scan, mpp, inventory)
    return [surveyed[scan.path] for scan in scans], notices


def _possible_slides(scans: Sequence[Scan], inventory: Inventory) -> list[_PossibleSlide]:
    """Pick the files that are worth looking at as slides."""
    has_grid_map: dict[ImageOptions, bool] = {}
    possible = []
    for scan in scans:
        options = scan.options
        if options not in has_grid_map:
            has_grid_map[options] = _has_grid_map(scan, inventory)
        spot_file = inventory.spot_files.get(scan.path)
        if spot_file and spot_file.measured and not options.grid:
            continue
        similar = _similar_slides(scan.path, inventory)
        was_slide = any(image.path == scan.path for image in similar)
        must_be_slide = bool(options.grid) or has_grid_map[options] or was_slide
        if must_be_slide or _could_be_slide(scan.path, scan.settings.mpp):
            possible.append(_PossibleSlide(scan=scan, must_be_slide=must_be_slide, similar=similar))
    return possible


def _has_grid_map(scan: Scan, inventory: Inventory) -> bool:
    """Say whether the map that is given has only positions, and names no files."""
    map_file = scan.options.map.file()
    if not map_file:
        return False
    block = scan.settings.block
    if block is None and (before := inventory.at(scan.path) or inventory.removed_at(scan.path)):
        block = before.slide.settings.block
    return not map_file.read(block).named


def _similar_slides(path: Path, inventory: Inventory) -> tuple[StoredImage, ...]:
    try:
        size = path.stat().st_size
    except OSError:
        return ()  # it fails later, when it is read
    current = [
        image for image in inventory.slides if image.slide.size == size or image.path == path
    ]
    removed = [image for image in inventory.removed_slides if image.slide.size == size]
    return (*current, *removed)


def _could_be_slide(path: Path, mpp: float | None) -> bool:
    """Say, from its header, whether a file is large enough to hold several spots."""
    if is_scanners(path):
        return True
    try:
        width, height, tiled = picture_size(path)
        mpp = mpp or recorded_mpp(path)
    except InputError:
        return False  # it fails later, as a spot
    if not mpp or not MIN_MPP <= mpp <= MAX_MPP:
        return tiled or max(width, height) > SMALLEST_ARRAY_PIXELS
    return max(width, height) * mpp > SMALLEST_ARRAY_UM


def _crashed(possible: _PossibleSlide) -> Scan:
    return replace(possible.scan, problem=Message(Problem.CRASHED, name=possible.scan.path.name))


def _survey_slide(possible: _PossibleSlide) -> Scan | None:
    """Return the scan with its grid or its problem, or None if it is one piece of tissue."""
    scan = possible.scan
    try:
        if not possible.must_be_slide and is_one_piece(thumbnail(scan.path)):
            return None
        return _with_grid(scan, possible.similar)
    except InputError as error:
        if scan.options.grid:
            raise
        could_be_spot = isinstance(error, NoGridError) or not is_scanners(scan.path)
        if could_be_spot and not possible.must_be_slide:
            return None
        return replace(scan, problem=error.message)


def _with_grid(scan: Scan, similar: Sequence[StoredImage]) -> Scan:
    path = scan.path
    stamp = _stamp(path)
    digest = _slide_fingerprint(path, stamp, similar)
    pixels, step, opened = read_overview(path)
    overview = jpeg(pixels)
    same = _same_slide(path, digest, overview_digest(overview), similar)

    cases = None
    if scan.options.grid:
        positions, cases = checked_grid(scan.options.grid, pixels, opened.bounds)
    elif same:
        positions = same.positions
    else:
        positions = find_grid(pixels, step, opened.bounds[:2])
    if not positions:
        raise NoGridError(GridProblem.NO_GRID, path=path.name)

    settings = scan.settings
    at_path = [image for image in similar if image.path == path and not image.removed]
    if same:
        settings = recalled(settings, same.slide.settings, with_scale=True)
    elif at_path:  # a new scan under an old name keeps its marker and block
        settings = recalled(settings, at_path[0].slide.settings, with_scale=False)

    diameter = median(position.diameter for position in positions if position.present)
    mpp = settings.mpp or opened.mpp
    if diameter_mm := scan.settings.spot_diameter_mm:
        mpp = float(f"{1000 * check_diameter(diameter_mm) / diameter:.3g}")
    if mpp and mpp >= MIN_MPP and diameter * mpp < MIN_SPOT_UM and not scan.options.grid:
        raise NoGridError(Problem.SPOTS_TOO_SMALL, name=path.name, width=diameter * mpp)
    try:
        settings = replace(settings, mpp=_checked_mpp(mpp, path))
    except InputError as error:
        return replace(scan, settings=settings, problem=error.message, lacks_scale=True)

    slide = WholeSlide(
        stamp=stamp,
        bounds=opened.bounds,
        overview=overview,
        positions=positions,
        cases=cases,
        recorded_mpp=opened.mpp,
        edited_slide_id=same.slide.id if same and same.fingerprint != digest else None,
    )
    return replace(scan, fingerprint=digest, settings=settings, slide=slide)


def _stamp(path: Path) -> str:
    """Return what changes when a file is written."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _slide_fingerprint(path: Path, stamp: str, similar: Sequence[StoredImage]) -> str:
    """Spare reading gigabytes again while the file's size and time are the same."""
    for image in similar:
        if image.path == path and image.slide.stamp == stamp:
            return image.fingerprint
    return slide_fingerprint(path)


def _same_slide(
    path: Path, digest: str, look: str, similar: Sequence[StoredImage]
) -> StoredImage | None:
    """Find the study's slide with these bytes, or else the one at this path that looks the same."""
    path_is_taken = any(image.path == path and not image.removed for image in similar)
    eligible = [image for image in similar if not (image.removed and path_is_taken)]
    at_path = [image for image in eligible if image.path == path]
    for image in (*at_path, *eligible):
        if image.fingerprint == digest:
            return image
    for image in at_path:
        if image.overview_digest == look and not image.removed:
            return image
    return None


def _mpp_from_diameter(
    scans: Sequence[Scan], diameter_mm: float, group: StoredSlide | None
) -> float:
    mpp = mpp_from_discs([scan.path for scan in scans], diameter_mm)
    if not group or group.settings.spot_diameter_mm != diameter_mm:
        return mpp
    # Each added file nudges the scale, which would have the whole folder analysed again.
    earlier = group.settings.mpp
    if earlier and abs(mpp / earlier - 1) < SAME_SCALE:
        return earlier
    return mpp


def _survey_spot(scan: Scan, mpp_from_diameter: float | None, inventory: Inventory) -> Scan:
    """Take a spot file's fingerprint, and its recorded pixel size if no other is known."""
    try:
        scan = replace(scan, fingerprint=fingerprint(scan.path))
    except InputError as error:
        scan = replace(scan, problem=error.message)
    settings = replace(scan.settings, mpp=mpp_from_diameter or scan.settings.mpp)
    if before := inventory.last_entered(scan.path, scan.fingerprint):
        earlier = before.slide.settings
        settings = recalled(settings, earlier, with_scale=earlier.mpp_given)
    scan = replace(scan, settings=settings)
    if scan.problem or settings.mpp:
        return scan
    try:
        recorded = _recorded_mpp(scan.path)
    except InputError as error:
        return replace(scan, problem=error.message)
    try:
        return replace(scan, settings=replace(settings, mpp=_checked_mpp(recorded, scan.path)))
    except InputError as error:
        return replace(scan, problem=error.message, lacks_scale=True)


def _recorded_mpp(path: Path) -> float | None:
    if not is_scanners(path):
        return recorded_mpp(path)
    with open_slide(path) as slide:
        return slide.mpp


def _checked_mpp(mpp: float | None, path: Path) -> float:
    return float(f"{check_mpp(mpp, path.name):.5g}")
