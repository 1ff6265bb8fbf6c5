"""A first look at each file: is it a spot or a slide, at what scale, and with which grid?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.parallel import Machines, run_tasks
from arrayscore.tissue.grid.evidence import is_one_piece
from arrayscore.tissue.images.pixel_size import mpp_from_discs
from arrayscore.tissue.images.read import fingerprint, recorded_mpp
from arrayscore.tissue.images.slide import SEVERAL_FILE_SUFFIXES, is_scanners, open_slide, thumbnail
from arrayscore.tissue.inputs.array_choice import LayoutError, NoGridError
from arrayscore.tissue.inputs.inventory import Inventory, StoredImage, recalled
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.inputs.slide_survey import (
    checked_mpp,
    could_be_slide,
    known_fingerprint,
    survey_slide,
)
from arrayscore.tissue.study.records import StoredSlide

SAME_SCALE = 0.1  # pixel sizes from a diameter that differ by less than this share are one
FEW_SLIDES = 8  # up to so many are surveyed without starting workers


@dataclass(frozen=True, kw_only=True)
class _PossibleSlide:
    """All that a worker needs to look at a file as a slide."""

    rows: tuple[Scan, ...]  # several, if each names an array of its own
    must_be_slide: bool
    similar: tuple[StoredImage, ...]  # the study's slides of its size or from its path


def survey(
    scans: Sequence[Scan], inventory: Inventory, workers: int | None
) -> tuple[list[Scan], list[Message]]:
    """Return the scans with fingerprint, settings and grid, or a problem.

    The files keep their order, and a slide has a scan for each of its arrays.
    """
    scans = [replace(scan, is_specimen=_is_specimen(scan, inventory)) for scan in scans]
    possible = _possible_slides(scans, inventory)
    machines = Machines(workers if len(possible) > FEW_SLIDES else 1)
    surveyed = {}
    for _, arrays in run_tasks(_survey_slide, possible, machines, crashed=_crashed):
        if arrays:
            surveyed[arrays[0].path] = arrays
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
            surveyed[scan.path] = [_survey_spot(scan, mpp, inventory)]
    paths = dict.fromkeys(scan.path for scan in scans)
    return [scan for path in paths for scan in surveyed[path]], notices


def _is_specimen(scan: Scan, inventory: Inventory) -> bool:
    """Say whether a person calls a file one specimen, or did so before."""
    options = scan.options
    if options.layout.specimen and options.describes_an_array:
        raise InputError(Problem.SPECIMEN_WITH_GRID, name=scan.path.name)
    if options.layout.specimen is not None:
        return options.layout.specimen
    if options.describes_an_array:
        return False
    if current := inventory.at(scan.path):
        return current.is_specimen
    removed = inventory.removed_specimens.get(scan.path)
    return bool(removed and scan.path.is_file() and removed == fingerprint(scan.path))


def _possible_slides(scans: Sequence[Scan], inventory: Inventory) -> list[_PossibleSlide]:
    """Pick the files that are worth looking at as slides."""
    file_rows = defaultdict(list)
    for scan in scans:
        if not scan.is_specimen:
            file_rows[scan.path].append(scan)
    has_grid_map: dict[ImageOptions, bool] = {}
    possible = []
    for path, rows in file_rows.items():
        options = rows[0].options
        if options not in has_grid_map:
            has_grid_map[options] = _has_grid_map(rows[0], inventory)
        if spot_file := inventory.spot_files.get(path):
            looks_again = options.describes_an_array or options.layout.specimen is False
            if spot_file.measured and not looks_again:
                continue
            rows = [_as_told_of(spot_file, row) for row in rows]
        similar = _similar_slides(path, inventory)
        was_slide = any(image.path == path for image in similar)
        must_be_slide = options.describes_an_array or has_grid_map[options] or was_slide
        if must_be_slide or could_be_slide(path, rows[0].settings.mpp):
            possible.append(
                _PossibleSlide(rows=tuple(rows), must_be_slide=must_be_slide, similar=similar)
            )
    return possible


def _as_told_of(spot_file: StoredImage, scan: Scan) -> Scan:
    """A file that turns out to be a slide keeps its marker, and a pixel size that was typed."""
    earlier = replace(spot_file.slide.settings, block=None)
    with_scale = earlier.mpp_given and not earlier.spot_diameter_mm
    return replace(scan, settings=recalled(scan.settings, earlier, with_scale=with_scale))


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


def _crashed(possible: _PossibleSlide) -> list[Scan]:
    scan = possible.rows[0]
    return [replace(scan, problem=Message(Problem.CRASHED, name=scan.path.name))]


def _survey_slide(possible: _PossibleSlide) -> list[Scan]:
    """Return a file's arrays or its problem, or nothing if it is one piece of tissue."""
    scan = possible.rows[0]
    try:
        if not possible.must_be_slide and is_one_piece(thumbnail(scan.path)):
            return []
        return survey_slide(possible.rows, possible.similar)
    except InputError as error:
        if scan.options.grid or isinstance(error, LayoutError):
            raise
        could_be_spot = isinstance(error, NoGridError) or not is_scanners(scan.path)
        if could_be_spot and not possible.must_be_slide:
            return []
        return [replace(scan, problem=error.message)]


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
        scan = replace(scan, fingerprint=_fingerprint(scan, inventory))
    except InputError as error:
        scan = replace(scan, problem=error.message)
    settings = replace(scan.settings, mpp=mpp_from_diameter or scan.settings.mpp)
    if before := inventory.last_entered(scan.path, scan.fingerprint):
        earlier = before.slide.settings
        if before.slide.area:  # the block of one array is not that of the whole file
            earlier = replace(earlier, block=None)
        settings = recalled(settings, earlier, with_scale=earlier.mpp_given)
    scan = replace(scan, settings=settings, before=before)
    if scan.problem or settings.mpp:
        return scan
    try:
        recorded = _recorded_mpp(scan.path)
    except InputError as error:
        return replace(scan, problem=error.message)
    try:
        return replace(scan, settings=replace(settings, mpp=checked_mpp(recorded, scan.path)))
    except InputError as error:
        return replace(scan, problem=error.message, lacks_scale=True)


def _recorded_mpp(path: Path) -> float | None:
    if not is_scanners(path):
        return recorded_mpp(path)
    with open_slide(path) as slide:
        return slide.mpp


def _fingerprint(scan: Scan, inventory: Inventory) -> str:
    known = None
    if scan.is_specimen and scan.path.suffix.lower() not in SEVERAL_FILE_SUFFIXES:
        known = known_fingerprint(scan.path, inventory.slides + inventory.removed_slides)
    return known or fingerprint(scan.path)
