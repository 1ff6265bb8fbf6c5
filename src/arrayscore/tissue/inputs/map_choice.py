"""Which map each file has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from arrayscore.errors import InputError
from arrayscore.tissue.grid.cores import ArrayMap, find_core
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.inputs.manifest import NO_TABLE, Request
from arrayscore.tissue.inputs.past import Past
from arrayscore.tissue.inputs.scans import Planned, SpotFile, Unusable, WholeSlide
from arrayscore.tissue.study.records import StoredSlide


def with_maps(files: Sequence[Planned], past: Past, request: Request) -> list[Planned]:
    """Give each file its map: as asked, or as it or another section of its block had before.

    A remembered map is read again if its files are still there, since they may have been mended.
    """
    read, result = cache(MapFile.read), []
    for file in files:
        old, wanted = past.mapped_kin(file.path, file.found), file.asked.map_file
        if old and old.map_file and (not wanted or wanted.path == old.map_file.path):
            names = {"controls": request.controls, "ids": request.ids}
            given: dict[str, Any] = vars(wanted) if wanted else names
            wanted = replace(old.map_file, **{name: v for name, v in given.items() if v})
        array_map = old.array_map if old else None
        if wanted and (file.asked.map_file or wanted.exists()):
            dropped = request.patients == NO_TABLE
            wanted = replace(wanted, patients=None) if dropped else wanted
            array_map = read(wanted, file.settings.block)
            if file.asked.map_file and not dropped:
                _require_table(wanted, array_map, [old, *past.sections(file.settings.block)])
        if isinstance(file.found, Unusable) and array_map and not array_map.named:
            array_map = wanted = None  # it is a slide that could not be read
        result.append(replace(file, array_map=array_map, map_file=wanted))
        if not isinstance(file.found, Unusable):
            _require_suited(result[-1])
    _require_one_file_a_row(result)
    return result


def _require_table(file: MapFile, new: ArrayMap, kin: Sequence[StoredSlide | None]) -> None:
    """Core ids must not turn into patients because a map was saved under another name."""
    if new.table:
        return
    ids = {core.core for core in new.cores if core.patient}
    for old in (slide.array_map for slide in kin if slide):
        if old and old.table and ids & {c.core for c in old.cores if c.patient != c.core}:
            raise InputError(
                f"{file.path}: has ids that were cores in this block's earlier map, whose patients "
                f"are in {old.table}; give that with --patients, or --patients none if they are "
                "patients"
            )


def _require_suited(file: Planned) -> None:
    whole = isinstance(file.found, WholeSlide)
    if file.asked.orientation and not (whole and file.array_map):
        raise InputError("--orientation: says how a map lies on a slide; give the slide and --map")
    if not file.array_map or not file.map_file:
        return
    if whole and not file.array_map.cells:
        raise InputError(
            f"{file.map_file.path}: has names but no positions; give a slide's map as a grid, or "
            "with positions such as A1"
        )
    if not whole and not file.array_map.named:
        raise InputError(
            f"{file.map_file.path}: is a grid, but {file.path.name} is a single spot; give a table "
            "with the columns image and patient, or score spot files by a command of their own"
        )


def _require_one_file_a_row(files: list[Planned]) -> None:
    """The same name in two folders of one marker is two blocks, which one row cannot name."""
    claimed: dict[tuple[int, str | None], Path] = {}
    matched: dict[Path, bool] = defaultdict(bool)
    for file in files:
        if file.map_file and file.array_map and isinstance(file.found, SpotFile):
            core, marker = find_core(file.array_map, file.path), file.settings.marker
            matched[file.map_file.path] |= bool(core)
            rival = claimed.setdefault((id(core), marker), file.path) if core else file.path
            if rival.parent != file.path.parent:
                raise InputError(
                    f"{file.map_file.path}: one row fits both {rival} and {file.path}; put the "
                    "folder in its image column, or score each folder with its own map"
                )
    if unused := [path for path, found in matched.items() if not found]:
        raise InputError(f"{unused[0]}: names none of the spot files; put them in its image column")
