"""Entering spot files and slides in a study, and taking them out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.tissue.grid.arrays import is_same_spot
from arrayscore.tissue.grid.fit import fit_like
from arrayscore.tissue.grid.layout import Position, grounds, hold_same_tissue
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.inputs.identity import StoredFile, recognise
from arrayscore.tissue.inputs.messages import Problem
from arrayscore.tissue.inputs.scans import Scan, WholeSlide
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import Orientation, Run, Spot
from arrayscore.tissue.study.store import Study

SAME_SPOT = 0.35  # how far, in diameters, a corrected position may move and stay the same spot


def enter(draft: Study, scans: Sequence[Scan]) -> tuple[list[list[int]], list[Spot]]:
    """Make the scans' spots current. Returns each scan's spot ids, and the spots they replaced."""
    spots_before = list(draft.spots.every().values())
    known_spot_ids = _recognise_spot_files(scans, spots_before)
    known_slide_ids = _recognise_slides(draft, scans, spots_before)
    _forget_removed(draft, scans, known_slide_ids, spots_before)
    scan_spot_ids = []
    for scan in scans:
        run = Run(
            mpp=scan.settings.mpp,
            detector=detector(),
            trained=scan.model,
            chromogen=scan.settings.chromogen or "dab",
        )
        run_id = draft.spots.run_id(run)
        if scan.slide:
            known_id = known_slide_ids.get((scan.path, scan.slide.array))
            slide_id = _enter_slide(draft, scan, scan.slide, known_id or scan.slide.edited_slide_id)
            earlier = [spot for spot in spots_before if spot.slide_id == slide_id]
            positions = scan.slide.positions
            taken_over = _from_other_arrays(scan.path, positions, slide_id, spots_before)
            spot_ids = _enter_grid(draft, scan, positions, slide_id, run_id, earlier + taken_over)
            scan_spot_ids.append(spot_ids)
            _keep_orientation(draft, slide_id, positions, earlier)
        else:
            group_id = draft.slides.put_group(scan.path.parent, scan.settings)
            known_id = known_spot_ids.get(scan.path)
            spot_id = draft.spots.put(known_id, scan.path, scan.fingerprint, group_id, run_id)
            draft.spots.set_specimen(spot_id, scan.is_specimen)
            scan_spot_ids.append([spot_id])
    entered = {spot_id for spot_ids in scan_spot_ids for spot_id in spot_ids}
    others = [spot for spot in spots_before if spot.current and spot.id not in entered]
    return scan_spot_ids, _retire_replaced(draft, scans, others)


def remove(draft: Study, paths: Sequence[Path], array: int | None = None) -> int:
    """Take the spots at or under ``paths`` out of the tables, and return how many they are.

    With ``array``, only each slide's array of that number leaves. Measurements, decisions and
    settings stay stored, and return if the spots are scored again.
    """
    spots = [spot for spot in draft.spots.every().values() if spot.current]
    slides = draft.slides.current()
    spot_ids: set[int] = set()
    for path in paths:
        chosen = _spots_under(path, spots)
        if not chosen:
            raise InputError(Problem.NOT_IN_STUDY, path=path)
        if array is not None:
            chosen = [spot for spot in chosen if spot.box and slides[spot.slide_id].array == array]
        if not chosen:
            raise InputError(Problem.ARRAY_NOT_IN_STUDY, path=path, number=array)
        spot_ids.update(spot.id for spot in chosen)
    draft.spots.remove(spot_ids)
    return len(spot_ids)


def _spots_under(path: Path, spots: Sequence[Spot]) -> list[Spot]:
    target = path.resolve()
    link = path.parent.resolve() / path.name
    return [
        spot for spot in spots if spot.path.is_relative_to(target) or spot.path.is_relative_to(link)
    ]


def _recognise_spot_files(scans: Sequence[Scan], spots: Sequence[Spot]) -> dict[Path, int]:
    files = {scan.path: scan.fingerprint for scan in scans if not scan.slide}
    stored = [
        StoredFile(id=spot.id, path=spot.path, fingerprint=spot.fingerprint, current=spot.current)
        for spot in spots
        if not spot.position
    ]
    return recognise(files, stored, Path.exists)


def _recognise_slides(
    study: Study, scans: Sequence[Scan], spots: Sequence[Spot]
) -> dict[tuple[Path, int], int]:
    """Return the id of each array that is stored already, by its file and its number."""
    current_ids = {spot.slide_id for spot in spots if spot.current}
    stored = defaultdict(list)
    for slide in study.slides.every().values():
        if slide.fingerprint:
            is_current = slide.id in current_ids
            file = StoredFile(
                id=slide.id, path=slide.path, fingerprint=slide.fingerprint, current=is_current
            )
            stored[slide.array].append(file)
    files: dict[int, dict[Path, str]] = defaultdict(dict)
    for scan in scans:
        if scan.slide:
            files[scan.slide.array][scan.path] = scan.fingerprint
    slide_ids = {}
    for number, fingerprints in files.items():
        for path, slide_id in recognise(fingerprints, stored[number], Path.exists).items():
            slide_ids[path, number] = slide_id
    return slide_ids


def _untouched_ids(scans: Sequence[Scan]) -> set[int]:
    """Return the stored arrays that stay as they are, though others of their file are entered."""
    return {slide_id for scan in scans if scan.slide for slide_id in scan.slide.untouched_ids}


def _forget_removed(
    draft: Study,
    scans: Sequence[Scan],
    known_slide_ids: Mapping[tuple[Path, int], int],
    spots: Sequence[Spot],
) -> None:
    """What was removed of a slide has nothing to return to, once another layout follows it."""
    slide_ids = set(known_slide_ids.values())
    files = {(scan.path, scan.fingerprint) for scan in scans if scan.slide}
    untouched_ids = _untouched_ids(scans)
    for spot in spots:
        is_followed = spot.slide_id in slide_ids or (spot.path, spot.fingerprint) in files
        if spot.removed and is_followed and spot.slide_id not in untouched_ids:
            draft.spots.retire([spot.id])


def _from_other_arrays(
    path: Path, positions: Sequence[Position], slide_id: int, spots: Sequence[Spot]
) -> list[Spot]:
    """Return the spots of a grid that were in another array of its file, before it was outlined."""
    others = [spot for spot in spots if spot.slide_id != slide_id and spot.path == path]
    return [
        spot
        for spot in others
        if spot.position and any(is_same_spot(spot.position, new) for new in positions)
    ]


def _retire_replaced(draft: Study, scans: Sequence[Scan], others: Sequence[Spot]) -> list[Spot]:
    """Of the current spots that were not entered, retire and return those that are replaced."""
    paths = {scan.path for scan in scans}
    stems = {path.with_suffix("") for path in paths}
    gone = {path for path in {spot.path for spot in others} if not path.exists()}
    untouched_ids = _untouched_ids(scans)
    replaced = []
    for spot in others:
        if spot.slide_id in untouched_ids:
            continue
        is_gone = spot.path in gone
        is_exported_again = is_gone and spot.path.with_suffix("") in stems  # in another format
        if spot.path in paths or is_exported_again:
            replaced.append(spot)
        elif is_gone and spot.error and not spot.position:
            draft.spots.retire([spot.id])  # a failure has nothing worth keeping without its file
    draft.spots.retire(spot.id for spot in replaced)
    # A slide that is called one specimen keeps its grid and its map, in case it is called back.
    specimens = {scan.path for scan in scans if scan.is_specimen}
    draft.spots.remove(spot.id for spot in replaced if spot.position and spot.path in specimens)
    return replaced


def _enter_slide(draft: Study, scan: Scan, slide: WholeSlide, known_id: int | None) -> int:
    slide_id = draft.slides.put_whole(
        known_id,
        path=scan.path,
        settings=scan.settings,
        fingerprint=scan.fingerprint,
        stamp=slide.stamp,
        bounds=slide.bounds,
    )
    draft.slides.set_array(slide_id, slide.array, slide.area)
    draft.slides.set_cases(slide_id, slide.cases)
    draft.write_file(slide_picture(slide_id), slide.overview)
    return slide_id


def _enter_grid(
    draft: Study,
    scan: Scan,
    positions: Sequence[Position],
    slide_id: int,
    run_id: int,
    earlier: Sequence[Spot],
) -> list[int]:
    """Make a spot current at each position, and return their ids.

    A stored spot keeps its ground, so that its measurement stays true. Where a corrected grid
    gives it other tissue, a new spot takes over its decisions. A neighbour that has moved may take
    or leave only some glass.
    """
    same_file = [spot for spot in earlier if spot.fingerprint == scan.fingerprint]
    predecessors = _spots_at(positions, same_file)
    spot_ids = []
    for position, (box, outline) in zip(positions, grounds(positions), strict=True):
        predecessor = predecessors.get(position.name)
        known = _with_same_tissue(predecessor, same_file, box, outline, positions)
        known_id = known.id if known else None
        kept_outline = known.outline if known else None
        spot_id = draft.spots.put(known_id, scan.path, scan.fingerprint, slide_id, run_id)
        draft.spots.set_position(spot_id, position, box, kept_outline or outline)
        if predecessor and not known_id:
            draft.spots.set_original(spot_id, predecessor.original_id)
        spot_ids.append(spot_id)
    return spot_ids


def _with_same_tissue(
    predecessor: Spot | None,
    spots: Sequence[Spot],
    box: Box,
    outline: list[list[int]],
    positions: Sequence[Position],
) -> Spot | None:
    """Find a version of a spot that has this ground's tissue, from this grid or an earlier one."""
    if not predecessor:
        return None
    versions = [spot for spot in spots if spot.original_id == predecessor.original_id]
    versions.sort(key=lambda spot: (not spot.measured, not spot.current))
    for spot in versions:
        if spot.box == box and hold_same_tissue(spot.outline or [], outline, positions):
            return spot
    return None


def _spots_at(positions: Sequence[Position], spots: Sequence[Spot]) -> dict[str, Spot]:
    """Recognise spots by their place on the glass, whatever their rows and columns are now."""
    if not spots:
        return {}
    spots = sorted(spots, key=lambda spot: not (spot.current or spot.removed))
    centres = np.array([(spot.position.x, spot.position.y) for spot in spots if spot.position])
    original_ids = np.array([spot.original_id for spot in spots])
    is_free = np.ones(len(spots), bool)
    recognised = {}
    for position in sorted(positions, key=lambda position: not position.present):
        distances = np.linalg.norm(centres - (position.x, position.y), axis=1)
        near = np.flatnonzero(is_free & (distances < SAME_SPOT * position.diameter))
        if len(near):
            spot = spots[near[0]]
            recognised[position.name] = spot
            is_free[original_ids == spot.original_id] = False
    return recognised


def _keep_orientation(
    draft: Study, slide_id: int, positions: Sequence[Position], earlier: Sequence[Spot]
) -> None:
    """On a corrected grid, name the fit that leaves the spots on the cores they were given."""
    slide = draft.slides.get(slide_id)
    last_spots = [spot for spot in earlier if spot.current or spot.removed]
    last_positions = [spot.position for spot in last_spots if spot.position]
    if not slide.orientation or _pattern(last_positions) == _pattern(positions):
        return
    recognised = _spots_at(positions, last_spots)
    map_cells = {name: spot.map_cell for name, spot in recognised.items() if spot.map_cell}
    orientation = None
    if slide.array_map and (fit := fit_like(positions, slide.array_map, map_cells)):
        orientation = Orientation(label=fit.label, by=slide.orientation.by)
    draft.slides.set_orientation(slide_id, orientation)


def _pattern(positions: Sequence[Position]) -> Mapping[str, bool]:
    """Return which positions of the grid have tissue."""
    return {position.name: position.present for position in positions if position.row}
