"""From requests to scans that are ready to enter. All input is checked before a study changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.parallel import Machines, run_tasks
from arrayscore.tissue.grid.cores import find_core
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.images.find import find_images
from arrayscore.tissue.images.pixel_size import mpp_from_discs
from arrayscore.tissue.manifest import Request
from arrayscore.tissue.remembering import Past, remember, with_maps
from arrayscore.tissue.study.entering import Scan
from arrayscore.tissue.study.qupath import read_regions
from arrayscore.tissue.study.store import is_pictures_folder
from arrayscore.tissue.survey import Question, could_be_slide, survey_slide, survey_spot

FEW_FILES, FEW_NAMED = 3, 30  # in a folder, or named one by one: each may then be a small slide
SAME_SCALE = 0.1


@dataclass
class Plan:
    """Scans, the regions to import for some of them, and what the user should know."""

    scans: list[Scan] = field(default_factory=list)
    regions: dict[Path, tuple[str, list[dict[str, Any]]]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def make_plan(requests: Sequence[Request], study: Path, machines: Machines) -> Plan:
    """Find the files, their scales, grids and maps."""
    plan, past, questions = Plan(), remember(study), []
    scans: dict[Path, Scan] = {}
    asked: dict[Path, Request] = {}
    for request in requests:
        paths, unread = find_images(request.inputs, skip=is_pictures_folder)
        plan.notices += [f"{p}: left out, since {p.suffix} files are not read" for p in unread]
        if twice := asked.keys() & set(paths):
            raise InputError(f"{min(twice)}: is given twice; list it once")
        own = _scans(request, paths)
        asked |= dict.fromkeys(paths, request)
        scans |= {scan.path: scan for scan in own}
        questions += _questions(request, own, past)
    local = Machines(machines.workers if len(questions) > 2 else 1)
    scans |= {
        scan.path: scan for _, scan in run_tasks(survey_slide, questions, local, crashed=_crashed)
    }
    spots = [scan for scan in scans.values() if not scan.positions and not scan.problem]
    scans |= {scan.path: scan for scan in _spots(spots, past, plan.notices)}
    for old in past.slides:  # a slide that cannot be read today must not lose its rows
        if old.path in scans and scans[old.path].problem:
            raise InputError(scans[old.path].problem)
    problems = [scan.problem for scan in scans.values() if scan.problem]
    if len(problems) == len(scans):
        # A missing pixel size stops every file, so name it before any one damaged file.
        raise InputError(next((text for text in problems if "--mpp" in text), problems[0]))
    plan.scans = with_maps(list(scans.values()), past, requests[0].controls)
    _require_one_file_a_row(plan.scans)
    for scan in plan.scans:
        if (regions := asked[scan.path].regions) and not scan.problem:
            plan.regions[scan.path] = regions.name, read_regions(regions, scan.bounds)
    plan.notices += [scan.notice for scan in plan.scans if scan.notice]
    plan.notices += _changes(plan.scans, past)
    return plan


def _scans(request: Request, paths: list[Path]) -> list[Scan]:
    if len(paths) > 1 and (request.orientation or request.grid or request.regions):
        raise InputError("--orientation, --grid and --regions belong to one slide; use --manifest")
    if request.patients and not request.map:
        raise InputError(f"{request.patients}: says whose a map's cores are; give --map too")
    patients = request.patients and request.patients.resolve()
    map_file = (
        MapFile(request.map.resolve(), request.sheet, patients, request.controls)
        if request.map
        else None
    )
    about = request.mpp, request.marker, request.block, request.spot_diameter
    return [
        Scan(path, "", *about, map_file=map_file, orientation=request.orientation) for path in paths
    ]


def _questions(request: Request, scans: list[Scan], past: Past) -> list[Question]:
    """Pick the files that are worth looking at as slides."""
    map_file, few = scans[0].map_file, len(scans) <= FEW_FILES
    known = {old.path: old for old in past.slides}
    block = request.block or (known[scans[0].path].block if scans[0].path in known else None)
    gridded = bool(request.grid or (map_file and not map_file.read(block).named))
    small = gridded or few or len(scans) == len(request.inputs) <= FEW_NAMED
    questions = []
    for scan in scans:
        may, must = could_be_slide(scan.path, request.mpp, one_of_few=small)
        must = must or scan.path in known or (gridded and few)
        if request.grid or ((may or must) and scan.path not in past.scored_as_spots):
            size = str(scan.path.stat().st_size)
            kin = tuple(old for old in past.slides if old.stamp.split()[0] == size)
            questions.append(Question(scan, request.grid, must, kin))
    return questions


def _crashed(question: Question) -> Scan:
    name = question.scan.path.name
    return replace(question.scan, problem=f"{name}: reading it crashed a worker; export it again")


def _spots(scans: list[Scan], past: Past, notices: list[str]) -> list[Scan]:
    """Settle the scale of spot files, folder by folder, and keep their blocks."""
    folders = defaultdict(list)
    for scan in scans:
        folders[scan.path.parent, scan.spot_diameter_mm].append(scan)
    settled = []
    for (folder, diameter), members in folders.items():
        mpp, before = None, past.folders.get(folder)
        if diameter is not None:
            mpp = mpp_from_discs([scan.path for scan in members], diameter)
            # Each added file nudges the scale, which would have the whole folder analysed again.
            last = before.mpp if before and before.spot_diameter_mm == diameter else None
            mpp = last if last and abs(mpp / last - 1) < SAME_SCALE else mpp
            notices.append(f"{folder}: {mpp} µm a pixel, from the spots' diameter")
        for scan in members:
            block = past.files.get(scan.path, scan).block if scan.block is None else scan.block
            settled.append(survey_spot(replace(scan, mpp=mpp or scan.mpp, block=block)))
    return settled


def _require_one_file_a_row(scans: list[Scan]) -> None:
    """The same name in two folders of one marker is two blocks, which one row cannot name."""
    claimed: dict[tuple[int, str | None], Path] = {}
    matched: dict[Path, bool] = defaultdict(bool)
    for scan in scans:
        if scan.map_file and scan.array_map and not scan.positions and not scan.problem:
            core = find_core(scan.array_map, scan.path)
            matched[scan.map_file.path] |= bool(core)
            rival = claimed.setdefault((id(core), scan.marker), scan.path) if core else scan.path
            if rival.parent != scan.path.parent:
                raise InputError(
                    f"{scan.map_file.path}: one row fits both {rival} and {scan.path}; put the "
                    "folder in its image column, or score each folder with its own map"
                )
    if unused := [path for path, found in matched.items() if not found]:
        raise InputError(f"{unused[0]}: names none of the spot files; put them in its image column")


def _changes(scans: list[Scan], past: Past) -> list[str]:
    earlier = past.files | {old.path: old for old in past.slides}
    pairs = [(earlier[s.path], s) for s in scans if s.path in earlier and not s.problem]
    return [
        f"{count} image(s) had another {words} in an earlier run; this run's replaces it"
        for name, words in (("marker", "marker"), ("block", "block"), ("mpp", "pixel size"))
        if (count := sum(getattr(a, name) not in (None, getattr(b, name)) for a, b in pairs))
    ]
