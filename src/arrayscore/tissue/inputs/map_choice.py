"""Which map each scan has."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.grid.cores import ArrayMap, find_core
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.inputs.inventory import Inventory
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.options import MapOptions
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.study.records import StoredSlide


def with_maps(scans: Sequence[Scan], inventory: Inventory) -> list[Scan]:
    """Give each scan its map: as asked, or as it or another section of its block had before.

    A remembered map is read again if its files are still there, since they may have been mended.
    """
    read_once = cache(MapFile.read)
    mapped = []
    for scan in scans:
        mapped.append(_with_map(scan, inventory, read_once))
        if not scan.problem:
            _require_suited(mapped[-1])
    _require_one_file_a_row(mapped)
    return mapped


def maps_not_taken(scans: Sequence[Scan], inventory: Inventory) -> list[Message]:
    """Name the folders of spot files that have no map, although another of their block has.

    It is not lent unasked, since each folder's files may have been numbered in another order.
    """
    owners: list[StoredSlide | Scan] = [*inventory.groups.values(), *scans]
    block_maps = {owner.settings.block: owner.map_file for owner in owners if owner.map_file}
    notices = []
    for scan in scans:
        block = scan.settings.block
        if scan.slide or scan.array_map or scan.options.map.drops_map:
            continue
        if block and block in block_maps:
            name = block_maps[block].path.name
            folder = scan.path.parent.name
            notices.append(
                Message(Notice.BLOCKS_MAP_NOT_TAKEN, folder=folder, block=block, name=name)
            )
    return list(dict.fromkeys(notices))


def require_usable(
    file: MapFile, array_map: ArrayMap, slide: StoredSlide, spot_paths: Sequence[Path]
) -> None:
    """Refuse a map that cannot serve a slide of a study, or the spot files that stand for one."""
    _require_form(file, array_map, None if slide.fingerprint else spot_paths[0])
    if not slide.fingerprint and not any(find_core(array_map, path) for path in spot_paths):
        raise InputError(Problem.MAP_NAMES_NO_FILE, path=file.path)


def _with_map(
    scan: Scan, inventory: Inventory, read: Callable[[MapFile, str | None], ArrayMap]
) -> Scan:
    options = scan.options.map
    block = scan.settings.block
    lender = None if options.drops_map else _lender(scan, inventory)
    map_file = _map_file(options, lender.map_file if lender else None)
    array_map = lender.array_map if lender else None
    if map_file and (options.path or map_file.exists()):
        array_map = read(map_file, block)
        if options.path and not options.drops_patients:
            require_table(map_file, array_map, [lender, *inventory.sections(block)])
    if scan.problem and array_map and not array_map.named:
        return scan  # it is a slide that could not be read
    return replace(scan, array_map=array_map, map_file=map_file)


def _lender(scan: Scan, inventory: Inventory) -> StoredSlide | None:
    """Return the slide whose map a scan takes: itself, or another section of its block."""
    block = scan.settings.block
    before = scan.before
    removed = [before.slide] if before and before.removed else []
    if scan.slide:
        itself = [before.slide] if before and not before.removed else []
        sections = inventory.sections(block)
        # The block's map may have been corrected since this section was removed.
        if not any(_same_layout(section, slide) for section in sections for slide in removed):
            itself = removed + itself
    else:
        itself = [slide for slide in removed if not (scan.is_specimen and slide.fingerprint)]
        if spot_file := inventory.spot_files.get(scan.path):
            itself.append(spot_file.slide)
        if group := inventory.groups.get(scan.path.parent):
            itself.append(group)
        sections = []
    lenders = [slide for slide in itself if slide.settings.block in (None, block)] + sections
    return next((slide for slide in lenders if slide.array_map), None)


def _same_layout(first: StoredSlide, second: StoredSlide) -> bool:
    if not first.array_map or not second.array_map:
        return False
    return first.array_map.cells.keys() == second.array_map.cells.keys()


def _map_file(options: MapOptions, before: MapFile | None) -> MapFile | None:
    """Return the map to read. For the same file, what is not said again stays as it was."""
    given = options.file()
    if not before or (given and given.path != before.path):
        return given
    kept = before.with_roles(controls=options.controls, ids=options.ids, gaps=options.gaps)
    if not given:
        return kept
    return replace(
        kept,
        sheet=given.sheet or before.sheet,
        range=given.range or before.range,
        patients=None if options.drops_patients else given.patients or before.patients,
    )


def require_table(file: MapFile, new: ArrayMap, related: Sequence[StoredSlide | None]) -> None:
    """Core ids must not turn into patients because a map was saved under another name."""
    if new.table:
        return
    patient_ids = {core.core for core in new.cores if core.patient}
    for slide in related:
        old = slide.array_map if slide else None
        if not old or not old.table:
            continue
        core_ids = {core.core for core in old.cores if core.patient != core.core}
        if patient_ids & core_ids:
            raise InputError(Problem.CORES_BECOME_PATIENTS, path=file.path, table=old.table)


def _require_suited(scan: Scan) -> None:
    if scan.options.orientation and not (scan.slide and scan.array_map):
        raise InputError(Problem.ORIENTATION_WITHOUT_MAP)
    if scan.array_map and scan.map_file:
        _require_form(scan.map_file, scan.array_map, None if scan.slide else scan.path)


def _require_form(file: MapFile, array_map: ArrayMap, spot_file: Path | None) -> None:
    """A whole slide needs positions, and a ``spot_file`` needs names."""
    if not spot_file and not array_map.cells:
        raise InputError(Problem.MAP_WITHOUT_POSITIONS, path=file.path)
    if spot_file and not array_map.named:
        raise InputError(Problem.GRID_MAP_FOR_SPOT_FILE, path=file.path, name=spot_file.name)


def _require_one_file_a_row(scans: Sequence[Scan]) -> None:
    """The same name in two folders of one marker is two blocks, which one row cannot name."""
    claimed: dict[tuple[int, str | None], Path] = {}
    given_maps = []
    used_maps = set()
    for scan in scans:
        if scan.slide or scan.problem or not scan.map_file or not scan.array_map:
            continue
        given_maps.append(scan.map_file.path)
        core = find_core(scan.array_map, scan.path)
        if not core:
            continue
        used_maps.add(scan.map_file.path)
        row = id(core)  # two rows may say the same, so they are told apart as objects
        first = claimed.setdefault((row, scan.settings.marker), scan.path)
        if first.parent != scan.path.parent:
            raise InputError(
                Problem.ROW_FITS_TWO_FILES, path=scan.map_file.path, first=first, second=scan.path
            )
    for path in given_maps:
        if path not in used_maps:
            raise InputError(Problem.MAP_NAMES_NO_FILE, path=path)
