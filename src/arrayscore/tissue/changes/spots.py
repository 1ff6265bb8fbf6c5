"""Entering spot files and slides in a study, and taking them out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.tissue.grid.fit import fit_like
from arrayscore.tissue.grid.layout import Position, grounds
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
    scan_spot_ids = []
    for scan in scans:
        run = Run(mpp=scan.settings.mpp, detector=detector(), trained=scan.model)
        run_id = draft.spots.run_id(run)
        if scan.slide:
            known_id = known_slide_ids.get(scan.path) or scan.slide.edited_slide_id
            slide_id = _enter_slide(draft, scan, scan.slide, known_id)
            earlier = [spot for spot in spots_before if spot.slide_id == slide_id]
            positions = scan.slide.positions
            scan_spot_ids.append(_enter_grid(draft, scan, positions, slide_id, run_id, earlier))
            _keep_orientation(draft, slide_id, positions, earlier)
        else:
            group_id = draft.slides.put_group(scan.path.parent, scan.settings)
            known_id = known_spot_ids.get(scan.path)
            spot_id = draft.spots.put(known_id, scan.path, scan.fingerprint, group_id, run_id)
            scan_spot_ids.append([spot_id])
    entered = {spot_id for spot_ids in scan_spot_ids for spot_id in spot_ids}
    others = [spot for spot in spots_before if spot.current and spot.id not in entered]
    return scan_spot_ids, _retire_replaced(draft, scans, others)


def remove(draft: Study, paths: Sequence[Path]) -> int:
    """Take the spots at or under ``paths`` out of the tables, and return how many they are.

    Their measurements, decisions and settings stay stored, and return if they are scored again.
    """
    spots = [spot for spot in draft.spots.every().values() if spot.current]
    spot_ids = set()
    for path in paths:
        chosen = [spot.id for spot in _spots_under(path, spots)]
        if not chosen:
            raise InputError(Problem.NOT_IN_STUDY, path=path)
        spot_ids.update(chosen)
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
) -> dict[Path, int]:
    files = {scan.path: scan.fingerprint for scan in scans if scan.slide}
    current_ids = {spot.slide_id for spot in spots if spot.current}
    stored = [
        StoredFile(
            id=slide.id,
            path=slide.path,
            fingerprint=slide.fingerprint,
            current=slide.id in current_ids,
        )
        for slide in study.slides.every().values()
        if slide.fingerprint
    ]
    return recognise(files, stored, Path.exists)


def _retire_replaced(draft: Study, scans: Sequence[Scan], others: Sequence[Spot]) -> list[Spot]:
    """Of the current spots that were not entered, retire and return those that are replaced."""
    paths = {scan.path for scan in scans}
    stems = {path.with_suffix("") for path in paths}
    gone = {path for path in {spot.path for spot in others} if not path.exists()}
    replaced = []
    for spot in others:
        is_gone = spot.path in gone
        is_exported_again = is_gone and spot.path.with_suffix("") in stems  # in another format
        if spot.path in paths or is_exported_again:
            replaced.append(spot)
        elif is_gone and spot.error and not spot.position:
            draft.spots.retire([spot.id])  # a failure has nothing worth keeping without its file
    draft.spots.retire(spot.id for spot in replaced)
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
    if slide.cases is not None:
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
    gives it another, a new spot takes over its decisions.
    """
    draft.spots.retire(spot.id for spot in earlier if spot.removed)  # this grid follows theirs
    same_file = [spot for spot in earlier if spot.fingerprint == scan.fingerprint]
    predecessors = _spots_at(positions, same_file)
    spot_ids = []
    for position, (box, outline) in zip(positions, grounds(positions), strict=True):
        predecessor = predecessors.get(position.name)
        known_id = _id_with_ground(predecessor, same_file, box, outline)
        spot_id = draft.spots.put(known_id, scan.path, scan.fingerprint, slide_id, run_id)
        draft.spots.set_position(spot_id, position, box, outline)
        if predecessor and not known_id:
            draft.spots.set_original(spot_id, predecessor.original_id)
        spot_ids.append(spot_id)
    return spot_ids


def _id_with_ground(
    predecessor: Spot | None, spots: Sequence[Spot], box: Box, outline: list[list[int]]
) -> int | None:
    """Find the version of a spot that has this ground, from this grid or an earlier one."""
    if not predecessor:
        return None
    for spot in spots:
        is_version = spot.original_id == predecessor.original_id
        if is_version and spot.box == box and spot.outline == outline:
            return spot.id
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
