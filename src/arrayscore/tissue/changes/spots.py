"""Entering spot files and slides in a study, and taking them out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.atomic import write_atomically
from arrayscore.tissue.grid.fit import MapCell, fit_like
from arrayscore.tissue.grid.layout import Position, grounds
from arrayscore.tissue.inputs.identity import Known, recognise
from arrayscore.tissue.inputs.scans import Planned, WholeSlide
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import Orientation, Run, Spot
from arrayscore.tissue.study.store import Study

SAME_SPOT = 0.35  # how far, in diameters, a corrected position may move and stay the same spot


def enter(study: Study, files: Sequence[Planned]) -> tuple[list[list[int]], list[Spot]]:
    """Make the files' spots current. Returns each file's spot ids, and the spots they replaced."""
    before = list(study.spots.every().values())
    spot_ids, slide_ids = _recognised(study, files, before)
    ids = []
    for file in files:
        run_id = study.spots.run_id(Run(file.settings.mpp, detector(), file.trained))
        if isinstance(found := file.found, WholeSlide):
            key = slide_ids.get(file.path) or found.edits
            ids.append(_enter_slide(study, file.path, found, key, run_id, before))
        else:
            group = study.slides.put_group(file.path.parent, file.settings)
            key = spot_ids.get(file.path)
            ids.append([study.spots.put(key, file.path, found.fingerprint, group, run_id)])
    kept, paths = {key for own in ids for key in own}, {file.path for file in files}
    left, stems = [s for s in before if s.current and s.id not in kept], {_stem(p) for p in paths}
    gone = {path for path in {spot.path for spot in left} if not path.exists()}
    # A spot is replaced by new bytes at its path, or by an export in another format.
    replaced = [s for s in left if s.path in paths or (s.path in gone and _stem(s.path) in stems)]
    # A failure has nothing worth keeping once its file has been taken away.
    failures = [spot for spot in left if spot.error and spot.path in gone and not spot.position]
    study.spots.retire(spot.id for spot in replaced + failures)
    return ids, replaced


def remove(study: Study, paths: Sequence[Path]) -> int:
    """Take the spots at or under ``paths`` out of the tables. Their results stay stored."""
    spots, chosen = [spot for spot in study.spots.every().values() if spot.current], set()
    for path in paths:
        places = (path.resolve(), path.parent.resolve() / path.name)
        if not (found := {s.id for s in spots if any(map(s.path.is_relative_to, places))}):
            raise InputError(
                f"{path}: no spot of the study comes from here; give an image or folder as it was "
                "scored"
            )
        chosen |= found
    study.spots.retire(chosen)
    return len(chosen)


def _stem(path: Path) -> Path:
    return path.with_suffix("")


def _recognised(
    study: Study, files: Sequence[Planned], spots: Sequence[Spot]
) -> tuple[dict[Path, int], dict[Path, int]]:
    """Return the ids of the spot files, and of the slides, that the study already holds."""
    in_use = {spot.slide_id for spot in spots if spot.current}
    known_spots = [Known(s.id, s.path, s.fingerprint, s.current) for s in spots if not s.position]
    known_slides = [
        Known(key, slide.path, slide.fingerprint or "", key in in_use)
        for key, slide in study.slides.whole().items()
    ]
    single, whole = (
        {f.path: f.found.fingerprint for f in files if isinstance(f.found, WholeSlide) == is_slide}
        for is_slide in (False, True)
    )
    return recognise(single, known_spots, Path.exists), recognise(whole, known_slides, Path.exists)


def _enter_slide(
    study: Study, path: Path, slide: WholeSlide, key: int | None, run_id: int, spots: list[Spot]
) -> list[int]:
    earlier = sorted((s for s in spots if s.slide_id == key), key=lambda spot: not spot.current)
    key = study.slides.put_whole(
        key, path, slide.settings, slide.fingerprint, slide.stamp, slide.bounds
    )
    if slide.cases is not None:
        study.slides.set_cases(key, slide.cases)
    write_atomically(study.folder / slide_picture(key), slide.overview)
    same = _same_spots([s for s in earlier if s.fingerprint == slide.fingerprint], slide.positions)
    ids = []
    for position, (box, outline) in zip(slide.positions, grounds(slide.positions), strict=True):
        old = same.get(position.name)
        if old and (old.box, old.outline) != (box, outline):
            study.measurements.forget(old.id)
        ids.append(study.spots.put(old.id if old else None, path, slide.fingerprint, key, run_id))
        study.spots.set_position(ids[-1], position, box, outline)
    current = [spot for spot in earlier if spot.current]
    if _pattern([s.position for s in current if s.position]) != _pattern(slide.positions):
        matched = _same_spots(current, slide.positions)
        cells = {name: spot.map_cell for name, spot in matched.items() if spot.map_cell}
        _keep_orientation(study, key, slide.positions, cells)
    return ids


def _keep_orientation(
    study: Study, key: int, positions: Sequence[Position], cells: Mapping[str, MapCell]
) -> None:
    """On a corrected grid, name the fit that leaves the spots on the cores they were given."""
    slide = study.slides.get(key)
    if slide.orientation:
        fit = fit_like(positions, slide.array_map, cells) if slide.array_map else None
        study.slides.set_orientation(
            key, Orientation(fit.label, slide.orientation.by) if fit else None
        )


def _pattern(positions: Sequence[Position]) -> set[tuple[str, bool]]:
    return {(p.name, p.present) for p in positions if p.row}


def _same_spots(earlier: Sequence[Spot], positions: Sequence[Position]) -> dict[str, Spot]:
    """Recognise spots by their place on the glass, whatever their rows and columns are now."""
    centres = np.array([(s.position.x, s.position.y) for s in earlier if s.position], float)
    found = {}
    for p in sorted(positions, key=lambda p: not p.present) if earlier else ():
        (near,) = np.nonzero(np.linalg.norm(centres - (p.x, p.y), axis=1) < SAME_SPOT * p.diameter)
        if len(near):
            found[p.name], centres[near[0]] = earlier[near[0]], np.inf
    return found
