"""From a command's options to scans that are ready to enter. Nothing here changes a study."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.images.find import find_images, is_misnamed
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.inputs.annotations import read_regions
from arrayscore.tissue.inputs.inventory import Inventory, take_inventory
from arrayscore.tissue.inputs.manifest import read_manifest
from arrayscore.tissue.inputs.map_choice import maps_not_taken, with_maps
from arrayscore.tissue.inputs.marker_options import check_combination, check_marker, read_cutoffs
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.model_choice import ChosenModel, choose_model, with_models
from arrayscore.tissue.inputs.options import (
    ImageOptions,
    ScoreOptions,
    optional_path,
    read_image_options,
)
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.inputs.survey import survey
from arrayscore.tissue.study.folder import is_pictures_folder
from arrayscore.tissue.study.store import Study

SCALE_TOLERANCE = 0.05  # a given pixel size within this share of the recorded one needs no notice
_SETTING_NAMES = {
    "marker": "marker",
    "block": "block",
    "mpp": "pixel size",
    "chromogen": "chromogen",
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a scoring run will enter in a study, read and checked."""

    options: ScoreOptions
    scans: list[Scan]  # at least one of which can be analysed
    notices: list[Message]
    misnamed: list[Message]  # about files that are left out, since their names cannot be stored
    model: ChosenModel | None = None

    @property
    def markers(self) -> list[str | None]:
        """The scans' markers, each once."""
        return list(dict.fromkeys(scan.settings.marker for scan in self.scans))


def make_plan(options: ScoreOptions, study: Study, workers: int | None = None) -> Plan:
    """Find the images with their scales, grids, maps, regions and models.

    ``study`` is only read, and may be empty. Up to ``workers`` processes look for grids.
    Raises ``InputError`` if the options are wrong or nothing can be scored.
    """
    if options.cutoff is not None:
        read_cutoffs(options.cutoff)
    if options.combine is not None:
        check_combination(options.combine)
    model = choose_model(optional_path(options.model))
    image_options, notices = _image_options(options)
    scans, file_notices, misnamed = _find_scans(image_options)
    notices += file_notices
    inventory = take_inventory(study)

    scans, scale_notices = survey(scans, inventory, workers)
    _require_usable(scans, inventory)
    scans, region_notices = _with_regions(scans)
    scans = with_maps(scans, inventory)
    notices += scale_notices + region_notices
    notices += dict.fromkeys(_other_scales(scans) + _about_arrays(scans))
    notices += _earlier_settings(scans)
    notices += maps_not_taken(scans, inventory)

    scans, model_notices = with_models(scans, model, study, drops=bool(options.model) and not model)
    notices += model_notices
    known = [*study.marker_settings(), *(model.protocol.markers if model else ())]
    notices += _check_markers(scans, options, known)
    return Plan(options=options, scans=scans, notices=notices, misnamed=misnamed, model=model)


def _image_options(options: ScoreOptions) -> tuple[list[ImageOptions], list[Message]]:
    """Return the options of the command's own inputs and of its manifest's rows, and notices."""
    command = read_image_options(options)
    rows = list(options.rows)
    notices: list[Message] = []
    if options.manifest:
        listed, notices = read_manifest(Path(options.manifest), command)
        rows += listed
    if command.inputs or not rows:
        return [command, *rows], notices
    return rows, notices


def _find_scans(
    all_options: Sequence[ImageOptions],
) -> tuple[list[Scan], list[Message], list[Message]]:
    """Return a scan for each file of each row, notices, and the problems of misnamed files."""
    scans: list[Scan] = []
    first_rows: dict[Path, ImageOptions] = {}
    notices = []
    misnamed = []
    for options in all_options:
        images, unread = find_images(options.inputs, skip=is_pictures_folder)
        for path in unread:
            notices.append(Message(Notice.FORMAT_NOT_READ, path=path, suffix=path.suffix))
        paths = [path for path in images if not is_misnamed(path)]
        if not paths:
            raise InputError(Problem.MISNAMED, path=str(images[0]))
        for path in filter(is_misnamed, images):
            misnamed.append(Message(Problem.MISNAMED, path=str(path)))
        for path in sorted(first_rows.keys() & set(paths)):
            if not options.layout.is_beside(first_rows[path].layout):
                raise InputError(Problem.GIVEN_TWICE, path=path)
        if len(paths) > 1 and options.needs_one_slide:
            raise InputError(Problem.OPTIONS_OF_ONE_SLIDE)
        shared = replace(options, inputs=())  # a scan goes to a worker, and need not list the rest
        for path in paths:
            first_rows.setdefault(path, shared)
            scans.append(Scan(path=path, options=shared, settings=options.settings))
    return scans, notices, misnamed


def _require_usable(scans: Sequence[Scan], inventory: Inventory) -> None:
    unusable = [scan for scan in scans if scan.problem]
    slide_paths = {image.path for image in inventory.slides}
    for scan in unusable:
        if scan.path in slide_paths:  # a slide that cannot be read today must not lose its rows
            raise InputError(Problem.UNUSABLE, problem=scan.problem)
    if len(unusable) == len(scans):
        # A missing pixel size stops every file, so name it before any one damaged file.
        first = max(unusable, key=lambda scan: scan.lacks_scale)
        raise InputError(Problem.UNUSABLE, problem=first.problem)


def _with_regions(scans: Sequence[Scan]) -> tuple[list[Scan], list[Message]]:
    with_regions = []
    notices = []
    for scan in scans:
        if scan.problem or not scan.options.regions:
            with_regions.append(scan)
            continue
        corner = scan.slide.bounds[:2] if scan.slide else scanned_corner(scan.path)
        regions, file_notices = read_regions(scan.options.regions, corner)
        with_regions.append(replace(scan, regions=regions))
        notices += file_notices
    return with_regions, notices


def _other_scales(scans: Sequence[Scan]) -> list[Message]:
    """Name the slides that are scored at another pixel size than they record."""
    notices = []
    for scan in scans:
        recorded = scan.slide.recorded_mpp if scan.slide else None
        if not recorded or not MIN_MPP <= recorded <= MAX_MPP:
            continue
        mpp = scan.settings.mpp or 0
        if abs(mpp / recorded - 1) > SCALE_TOLERANCE:
            notices.append(
                Message(
                    Notice.OTHER_SCALE_RECORDED, name=scan.path.name, recorded=recorded, mpp=mpp
                )
            )
    return notices


def _about_arrays(scans: Sequence[Scan]) -> list[Message]:
    """Name the slides that were parted into arrays unasked, and those with arrays left out."""
    counts = Counter(scan.path for scan in scans)
    notices = []
    for scan in scans:
        name = scan.path.name
        if counts[scan.path] > 1 and not scan.before and not scan.options.layout.names_an_array:
            notices.append(Message(Notice.SEVERAL_ARRAYS, name=name, count=counts[scan.path]))
        if scan.slide and (left_out := scan.slide.arrays_left_out):
            notices.append(Message(Notice.ARRAYS_LEFT_OUT, name=name, count=left_out))
    return notices


def _earlier_settings(scans: Sequence[Scan]) -> list[Message]:
    """Count the images that return after being removed, and those whose settings change."""
    returning = 0
    changed = dict.fromkeys(_SETTING_NAMES, 0)
    for scan in scans:
        before = scan.before
        if scan.problem or not before:
            continue
        if before.path != scan.path and not before.removed:  # it may be a copy
            continue
        if before.removed:
            returning += 1
        for name in _SETTING_NAMES:
            if getattr(before.slide.settings, name) not in (None, getattr(scan.settings, name)):
                changed[name] += 1
    notices = []
    if returning:
        notices.append(Message(Notice.REMOVED_IMAGES_RETURN, count=returning))
    for name, count in changed.items():
        if count:
            setting = _SETTING_NAMES[name]
            notices.append(Message(Notice.SETTING_REPLACED, count=count, setting=setting))
    return notices


def _check_markers(
    scans: Sequence[Scan], options: ScoreOptions, known: Sequence[str | None]
) -> list[Message]:
    given = defaultdict(list)
    for scan in scans:
        given[scan.settings.marker].append(scan.options.marker)
    notices = []
    for marker, marker_options in given.items():
        notices += check_marker(marker, marker_options, known)
    if len(given) > 1:
        if options.stain or options.cells or options.threshold or options.scores or options.rules:
            raise InputError(Problem.OPTIONS_OF_ONE_MARKER)
        if options.cutoff is not None:
            raise InputError(Problem.CUTOFF_OF_ONE_MARKER)
    return notices
