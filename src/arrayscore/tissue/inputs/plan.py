"""From requests to files that are ready to enter. All input is checked before a study changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.parallel import Machines, run_tasks
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.find import find_images, is_misnamed
from arrayscore.tissue.images.pixel_size import mpp_from_discs
from arrayscore.tissue.images.scale import MAX_MPP, MIN_MPP
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.inputs.annotations import read_regions
from arrayscore.tissue.inputs.manifest import NO_TABLE, Request
from arrayscore.tissue.inputs.map_choice import with_maps
from arrayscore.tissue.inputs.past import Past, recalled
from arrayscore.tissue.inputs.scans import Asked, Found, Planned, Unusable, WholeSlide
from arrayscore.tissue.inputs.survey import Question, could_be_slide, survey_slide, survey_spot
from arrayscore.tissue.study.folder import is_pictures_folder
from arrayscore.tissue.study.records import Settings

SAME_SCALE = 0.1


def make_plan(
    requests: Sequence[Request], past: Past, workers: int | None
) -> tuple[list[Planned], list[str], list[str]]:
    """Find the files, their scales, grids and maps. Returns them, notes, and files left out."""
    asked: dict[Path, Asked] = {}
    notices, questions, misnamed = [], [], []
    for request in requests:
        paths, unread = find_images(request.inputs, skip=is_pictures_folder)
        notices += [f"{p}: left out, since {p.suffix} files are not read" for p in unread]
        misnamed += [
            f"{str(p)!a}: the name is not valid UTF-8; rename it" for p in paths if is_misnamed(p)
        ]
        if not (paths := [path for path in paths if not is_misnamed(path)]):
            raise InputError(misnamed[0])
        if twice := asked.keys() & set(paths):
            raise InputError(f"{min(twice)}: is given twice; list it once")
        own = _asked(request, paths)
        asked |= {one.path: one for one in own}
        questions += _questions(request, own, past)
    local = Machines(workers if len(questions) > 8 else 1)
    answers = run_tasks(survey_slide, questions, local, crashed=_crashed)
    found: dict[Path, Found] = {q.asked.path: answer for q, answer in answers if answer}
    found |= _spots([one for one in asked.values() if one.path not in found], past, notices)
    _require_usable(found, past)
    planned = [_planned(one, found[path]) for path, one in asked.items()]
    planned = with_maps(planned, past, requests[0])
    return (
        planned,
        [*notices, *filter(None, map(_other_scale, planned)), *_changes(planned, past)],
        misnamed,
    )


def _asked(request: Request, paths: list[Path]) -> list[Asked]:
    if len(paths) > 1 and (request.orientation or request.grid or request.regions):
        raise InputError("--orientation, --grid and --regions belong to one slide; use --manifest")
    if request.patients and not request.map:
        raise InputError(f"{request.patients}: says whose a map's cores are; give --map too")
    if request.range and not request.map:
        raise InputError("--range: says which cells of a map to read; give --map too")
    table, map_file = request.patients, None
    patients = table.resolve() if table and table != NO_TABLE else None
    if request.map:
        map_file = MapFile(
            request.map.resolve(),
            request.sheet,
            patients,
            request.controls,
            request.range,
            request.ids,
        )
    scale = request.mpp, request.spot_diameter
    told = Settings(request.marker, request.block, *scale, mpp_given=any(scale))
    own = request.orientation, request.grid, request.regions
    return [
        Asked(path, told, map_file, *own, request.told, request.own_threshold) for path in paths
    ]


def _questions(request: Request, files: list[Asked], past: Past) -> list[Question]:
    """Pick the files that are worth looking at as slides."""
    map_file = files[0].map_file
    block = recalled(files[0].settings, past.settings_of(files[0].path), scale=False).block
    gridded = bool(request.grid or (map_file and not map_file.read(block).named))
    questions, known = [], {old.slide.path for old in past.slides}
    for asked in files:
        must = gridded or asked.path in known
        if request.grid or (
            (must or could_be_slide(asked.path, request.mpp))
            and asked.path not in past.scored_as_spots
        ):
            size = asked.path.stat().st_size
            kin = (o for o in past.slides if o.slide.size == size or o.slide.path == asked.path)
            questions.append(Question(asked, must, tuple(kin)))
    return questions


def _crashed(question: Question) -> Unusable:
    problem = f"{question.asked.path.name}: reading it crashed a worker; export it again"
    return Unusable(problem, question.asked.settings)


def _spots(files: list[Asked], past: Past, notices: list[str]) -> dict[Path, Found]:
    """Settle the scale of spot files, folder by folder."""
    folders, found = defaultdict(list), dict[Path, Found]()
    for asked in files:
        folders[asked.path.parent, asked.settings.spot_diameter_mm].append(asked)
    for (folder, diameter), members in folders.items():
        mpp, group = None, past.folders.get(folder)
        if diameter is not None:
            mpp = mpp_from_discs([asked.path for asked in members], diameter)
            # Each added file nudges the scale, which would have the whole folder analysed again.
            last = group and group.settings.spot_diameter_mm == diameter and group.settings.mpp
            mpp = last if last and abs(mpp / last - 1) < SAME_SCALE else mpp
            notices.append(f"{folder}: {mpp} µm a pixel, from the spots' diameter")
        for asked in members:
            before = past.settings_of(asked.path)
            told = replace(asked.settings, mpp=mpp or asked.settings.mpp)
            settings = recalled(told, before, scale=bool(before and before.mpp_given))
            found[asked.path] = survey_spot(asked.path, settings)
    return found


def _require_usable(found: dict[Path, Found], past: Past) -> None:
    unusable = {path: own for path, own in found.items() if isinstance(own, Unusable)}
    for old in past.slides:  # a slide that cannot be read today must not lose its rows
        if old.slide.path in unusable:
            raise InputError(unusable[old.slide.path].problem)
    if len(unusable) == len(found):
        # A missing pixel size stops every file, so name it before any one damaged file.
        raise InputError(max(unusable.values(), key=lambda own: own.lacks_scale).problem)


def _planned(asked: Asked, found: Found) -> Planned:
    if not asked.regions or isinstance(found, Unusable):
        return Planned(asked, found)
    corner = found.bounds[:2] if isinstance(found, WholeSlide) else scanned_corner(asked.path)
    return Planned(asked, found, regions=read_regions(asked.regions, corner))


def _other_scale(file: Planned) -> str:
    used = file.settings.mpp or 0
    own = file.found.recorded_mpp if isinstance(file.found, WholeSlide) else None
    if not own or not MIN_MPP <= own <= MAX_MPP or abs(used / own - 1) <= 0.05:
        return ""
    return (
        f"{file.path.name}: records {own:.4g} µm a pixel, but is scored at your {used:g}; "
        "--mpp changes that"
    )


def _changes(files: list[Planned], past: Past) -> list[str]:
    usable = [file for file in files if not isinstance(file.found, Unusable)]
    pairs = [(old, file.settings) for file in usable if (old := past.settings_of(file.path))]
    return [
        f"{count} image(s) had another {words} in an earlier run; this run's replaces it"
        for name, words in (("marker", "marker"), ("block", "block"), ("mpp", "pixel size"))
        if (count := sum(getattr(a, name) not in (None, getattr(b, name)) for a, b in pairs))
    ]
