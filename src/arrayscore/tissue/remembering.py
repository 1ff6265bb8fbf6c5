"""What a study remembers of earlier runs, and which map each scan therefore has."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.study.assigning import stored_map, stored_map_file
from arrayscore.tissue.study.entering import Scan, stored_positions
from arrayscore.tissue.study.store import STORE, TABLE, open_study


@dataclass
class Past:
    """A study's slides, its spot files, and each folder's last settings."""

    slides: list[Scan] = field(default_factory=list)
    files: dict[Path, Scan] = field(default_factory=dict)
    folders: dict[Path, Scan] = field(default_factory=dict)
    scored_as_spots: set[Path] = field(default_factory=set)


def remember(folder: Path) -> Past:
    """Read a study, if there is one yet."""
    past, store = Past(), folder / STORE
    if not store.exists() or not (store.stat().st_size or (folder / TABLE).exists()):
        return past
    with open_study(folder, create=True) as study:
        scans, names = {}, ("fingerprint", "mpp", "marker", "block", "spot_diameter_mm")
        for key, slide in study.slides().items():
            scan = Scan(study.absolute(slide["path"]), *(slide[name] for name in names))
            scan = scans[key] = replace(
                scan, array_map=stored_map(slide), map_file=stored_map_file(study, slide)
            )
            if slide["fingerprint"]:
                positions, bounds = stored_positions(study, key), json.loads(slide["bounds"])
                past.slides.append(
                    replace(
                        scan,
                        positions=list(positions.values()),
                        stamp=slide["stamp"],
                        bounds=bounds,
                    )
                )
            else:
                past.folders[scan.path] = scan
        files = [spot for spot in study.spots() if not spot["outline"]]
        past.scored_as_spots = {study.absolute(s["path"]) for s in files if s["measured"]}
        past.files = {study.absolute(spot["path"]): scans[spot["slide_id"]] for spot in files}
    return past


def with_maps(scans: Sequence[Scan], past: Past, controls: tuple[str, ...]) -> list[Scan]:
    """Give each scan its map: as asked, or as it or another section of its block had before.

    A remembered map is read again if its files are still there, since they may have been mended.
    """
    read: dict[tuple[MapFile, str | None], ArrayMap] = {}
    result = []
    for scan in scans:
        old, wanted = _predecessor(scan, past), scan.map_file
        if old and old.map_file and (not wanted or wanted.path == old.map_file.path):
            given: dict[str, Any] = vars(wanted) if wanted else {"controls": controls}
            wanted = replace(
                old.map_file, **{name: value for name, value in given.items() if value}
            )
        array_map = old.array_map if old else None
        if wanted and (scan.map_file or wanted.exists()):
            if (wanted, scan.block) not in read:
                read[wanted, scan.block] = wanted.read(scan.block)
            array_map = read[wanted, scan.block]
        if scan.problem and array_map and not array_map.named:  # a slide that could not be read
            array_map = wanted = None
        result.append(replace(scan, array_map=array_map, map_file=wanted))
        if not scan.problem:
            _require_suited(result[-1])
    return result


def _predecessor(scan: Scan, past: Past) -> Scan | None:
    if scan.positions:
        kin = [
            old
            for old in past.slides
            if old.fingerprint == scan.fingerprint and old.block in (None, scan.block)
        ]
        kin += [old for old in past.slides if scan.block and old.block == scan.block]
    else:
        known = past.files.get(scan.path), past.folders.get(scan.path.parent)
        kin = [old for old in known if old and old.block in (None, scan.block)]
    return next((old for old in kin if old.array_map), None)


def _require_suited(scan: Scan) -> None:
    if scan.orientation and not (scan.positions and scan.array_map):
        raise InputError("--orientation: says how a map lies on a slide; give the slide and --map")
    if not scan.array_map or not scan.map_file:
        return
    if scan.positions and not scan.array_map.cells:
        raise InputError(
            f"{scan.map_file.path}: has names but no positions; give a slide's map as a grid, or "
            "with positions such as A1"
        )
    if not scan.positions and not scan.array_map.named:
        raise InputError(
            f"{scan.map_file.path}: is a grid, but {scan.path.name} is a single spot; give a table "
            "with the columns image and patient, or score spot files by a command of their own"
        )
