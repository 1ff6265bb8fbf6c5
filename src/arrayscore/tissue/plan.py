"""From requests to scans that are ready to enter. All input is checked before a study changes."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.parallel import Machines, run_tasks
from arrayscore.tissue.grid.maps import ArrayMap, find_core, read_map
from arrayscore.tissue.images.find import find_images
from arrayscore.tissue.images.pixel_size import mpp_from_discs
from arrayscore.tissue.manifest import Request
from arrayscore.tissue.study.assigning import stored_map
from arrayscore.tissue.study.entering import Scan, stored_positions
from arrayscore.tissue.study.qupath import read_regions
from arrayscore.tissue.study.store import STORE, TABLE, is_pictures_folder, open_study
from arrayscore.tissue.survey import Question, could_be_slide, survey_slide, survey_spot

FEW_FILES = 3  # in a folder, or among those named without a map: each may then be a small slide
SAME_SCALE = 0.1


@dataclass
class Plan:
    """Scans, the regions to import for some of them, and what the user should know."""

    scans: list[Scan] = field(default_factory=list)
    regions: dict[Path, tuple[str, list[dict[str, Any]]]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


@dataclass
class _Past:
    """What a study remembers: its slides, its spot files, and each folder's last settings."""

    slides: list[Scan] = field(default_factory=list)
    files: dict[Path, Scan] = field(default_factory=dict)
    folders: dict[Path, Scan] = field(default_factory=dict)


def make_plan(requests: Sequence[Request], study: Path, machines: Machines) -> Plan:
    """Find the files, their scales, grids and maps."""
    plan, past, load = Plan(), _remembered(study), cache(read_map)
    asked: dict[Path, Request] = {}
    scans, questions = {}, []
    for request in requests:
        paths, unread = find_images(request.inputs, skip=is_pictures_folder)
        plan.notices += [
            f"{path}: left out, since {path.suffix} files are not read" for path in unread
        ]
        if len(paths) > 1 and (request.orientation or request.grid or request.regions):
            raise InputError(
                "--orientation, --grid and --regions belong to one slide; for several, "
                "use --manifest"
            )
        if request.patients and not request.map:
            raise InputError(
                f"{request.patients}: says whose the map's cores are; give the map with --map"
            )
        array_map = request.map and load(
            request.map,
            sheet=request.sheet,
            patients=request.patients,
            block=request.block,
            controls=request.controls,
        )
        gridded = bool(request.grid or (array_map and not array_map.named))
        for path in paths:
            if asked.setdefault(path, request) is not request:
                raise InputError(f"{path}: is given twice; list it once")
            scan = Scan(
                path,
                "",
                request.mpp,
                request.marker,
                request.block,
                request.spot_diameter,
                array_map or None,
            )
            scans[path] = scan = replace(scan, orientation=request.orientation)
            few = gridded or len(paths) <= FEW_FILES or len(paths) == len(request.inputs) <= 30
            may, must = could_be_slide(path, request.mpp, one_of_few=few)
            kin = tuple(
                old
                for old in past.slides
                if old.path == path
                or not old.path.exists()
                or old.stamp.split()[0] == str(path.stat().st_size)
            )
            was_slide = any(old.path == path for old in kin)
            if (
                must
                or was_slide
                or (gridded and len(paths) <= FEW_FILES)
                or (may and path not in past.files)
            ):
                questions.append(
                    Question(
                        scan,
                        request.grid,
                        must or was_slide or (gridded and len(paths) <= FEW_FILES),
                        kin,
                    )
                )
    local = Machines(machines.workers if len(questions) > 2 else 1)
    for question, scan in run_tasks(survey_slide, questions, local, crashed=_crashed):
        scans[question.scan.path] = scan
    spots = [scan for scan in scans.values() if not scan.positions and not scan.problem]
    scans |= {scan.path: scan for scan in _spots(spots, past, plan.notices)}
    plan.scans = [_with_map(scan, asked[scan.path], past) for scan in scans.values()]
    _check(plan, asked, past)
    return plan


def _crashed(question: Question) -> Scan:
    return replace(
        question.scan,
        problem=f"{question.scan.path.name}: reading it crashed a worker; export it again",
    )


def _remembered(folder: Path) -> _Past:
    past = _Past()
    if not (folder / STORE).exists() or not (
        (folder / STORE).stat().st_size or (folder / TABLE).exists()
    ):
        return past
    with open_study(folder, create=True) as study:
        scans = {}
        for key, slide in study.slides().items():
            about = (
                slide[name]
                for name in ("fingerprint", "mpp", "marker", "block", "spot_diameter_mm")
            )
            scans[key] = scan = replace(
                Scan(study.absolute(slide["path"]), *about), array_map=stored_map(slide)
            )
            if slide["fingerprint"]:
                positions = list(stored_positions(study, key).values())
                past.slides.append(
                    replace(
                        scan,
                        positions=positions,
                        stamp=slide["stamp"],
                        bounds=json.loads(slide["bounds"]),
                    )
                )
            else:
                past.folders[scan.path] = scan
        past.files = {
            study.absolute(s["path"]): scans[s["slide_id"]]
            for s in study.spots()
            if not s["outline"]
        }
    return past


def _spots(scans: list[Scan], past: _Past, notices: list[str]) -> list[Scan]:
    """Settle the scale of spot files, folder by folder, and keep their blocks."""
    folders = defaultdict(list)
    for scan in scans:
        folders[scan.path.parent, scan.spot_diameter_mm].append(scan)
    settled = []
    for (folder, diameter), members in folders.items():
        mpp = None
        if diameter is not None:
            mpp, before = (
                mpp_from_discs([scan.path for scan in members], diameter),
                past.folders.get(folder),
            )
            # Each added file nudges the scale, which would have the whole folder analysed again.
            if (
                before
                and before.mpp
                and before.spot_diameter_mm == diameter
                and abs(mpp / before.mpp - 1) < SAME_SCALE
            ):
                mpp = before.mpp
            notices.append(f"{folder}: {mpp} µm a pixel, from the spots' diameter")
        for scan in members:
            block = (
                past.files[scan.path].block
                if scan.block is None and scan.path in past.files
                else scan.block
            )
            settled.append(survey_spot(replace(scan, mpp=mpp or scan.mpp, block=block)))
    return settled


def _with_map(scan: Scan, request: Request, past: _Past) -> Scan:
    """Give a scan with no map the one that it, or another section of its block, had before."""
    array_map: ArrayMap | None = scan.array_map
    if scan.positions:
        kin = [old for old in past.slides if old.fingerprint == scan.fingerprint]
        kin += [old for old in past.slides if scan.block and old.block == scan.block]
        array_map = array_map or next((old.array_map for old in kin if old.array_map), None)
        if array_map and not array_map.cells:
            raise InputError(
                f"{request.map}: has names but no positions; give a slide's map as a grid, "
                "or with positions such as A1"
            )
    elif not scan.problem and array_map and not array_map.named:
        raise InputError(
            f"{request.map}: is a grid, but {scan.path.name} is a single spot; "
            "give a table with the columns image and patient"
        )
    elif not array_map and (
        before := past.files.get(scan.path) or past.folders.get(scan.path.parent)
    ):
        array_map = before.array_map if before.block == scan.block else None
    if scan.orientation and not scan.problem and not (scan.positions and array_map):
        raise InputError("--orientation: says how a map lies on a slide; give the slide and --map")
    return replace(scan, array_map=array_map)


def _check(plan: Plan, asked: dict[Path, Request], past: _Past) -> None:
    problems = [scan.problem for scan in plan.scans if scan.problem]
    if len(problems) == len(plan.scans) and not any(
        scan.mpp and scan.fingerprint for scan in plan.scans
    ):
        # A missing pixel size stops every file, so name it before any one damaged file.
        raise InputError(next((text for text in problems if "--mpp" in text), problems[0]))
    claimed: dict[tuple[int, int], Path] = {}
    for scan in plan.scans:
        request = asked[scan.path]
        if request.regions and not scan.problem:
            plan.regions[scan.path] = (
                request.regions.name,
                read_regions(request.regions, scan.bounds),
            )
        if (
            request.map
            and scan.array_map
            and not scan.positions
            and (core := find_core(scan.array_map, scan.path))
        ):
            rival = claimed.setdefault((id(request), id(core)), scan.path)
            if rival.parent != scan.path.parent:
                raise InputError(
                    f"{request.map}: one row fits both {rival} and {scan.path}; put the "
                    "folder in its image column, or score each folder with its own map"
                )
    for request in {
        asked[s.path] for s in plan.scans if s.array_map and not s.positions and not s.problem
    }:
        if request.map and not any(owner == id(request) for owner, _ in claimed):
            raise InputError(
                f"{request.map}: names none of the spot files; put their names in its image column"
            )
    earlier = past.files | {old.path: old for old in past.slides}
    for name, words in (("marker", "marker"), ("block", "block"), ("mpp", "pixel size")):
        pairs = [
            (getattr(earlier[s.path], name), getattr(s, name))
            for s in plan.scans
            if s.path in earlier and not s.problem
        ]
        if count := sum(old not in (None, new) for old, new in pairs):
            plan.notices.append(
                f"{count} image(s) had another {words} in an earlier run; this run's replaces it"
            )
