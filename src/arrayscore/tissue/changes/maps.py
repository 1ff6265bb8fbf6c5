"""Giving a study's spots their cores and patients, from the maps."""

from collections.abc import Sequence

from arrayscore.tissue.changes.fits import BY_OPTION, fit_slides
from arrayscore.tissue.grid.cores import NOBODY, ArrayMap, find_core, summary
from arrayscore.tissue.inputs.scans import Planned, WholeSlide
from arrayscore.tissue.study.records import Orientation, StoredSlide
from arrayscore.tissue.study.store import Study


def assign(study: Study, files: Sequence[Planned], ids: Sequence[list[int]]) -> list[str]:
    """Store the files' maps and apply them. Returns what the user should know."""
    spots, notices, strangers, done = study.spots.every(), [], [], set()
    before = {key: slide.array_map for key, slide in study.slides.current().items()}
    for file, own in zip(files, ids, strict=True):
        if (key := spots[own[0]].slide_id) not in done:
            done.add(key)
            notices += _set_map(study, study.slides.get(key), file, file.asked.orientation)
        if not isinstance(file.found, WholeSlide):
            core = find_core(file.array_map, file.path) if file.array_map else None
            strangers += [file.path] if file.array_map and not core else []
            study.spots.assign(own[0], core or NOBODY)
    whole = (file for file in files if isinstance(file.found, WholeSlide))
    mapped = {file.settings.block: file for file in whole if file.settings.block and file.array_map}
    for key, slide in study.slides.current().items():
        if key not in done and slide.fingerprint and slide.settings.block in mapped:
            notices += _follow(study, slide, mapped[slide.settings.block])
    if strangers:
        notices.append(f"{len(strangers)} file(s) are not in the map, such as {strangers[0]}")
    changed = {
        key for key, slide in study.slides.current().items() if before.get(key) != slide.array_map
    }
    return list(dict.fromkeys(notices)) + fit_slides(study, done | changed)


def _set_map(study: Study, slide: StoredSlide, file: Planned, orientation: str | None) -> list[str]:
    if orientation or not _alike(slide.array_map, file.array_map):
        given = Orientation(orientation, BY_OPTION) if orientation else None
        study.slides.set_orientation(slide.id, given)
    study.slides.set_map(slide.id, file.array_map, file.map_file)
    if not file.array_map:
        return []
    name = file.map_file.path.name if file.map_file else file.array_map.name
    return [f"{name}: {note}" for note in (summary(file.array_map), *file.array_map.notes)]


def _follow(study: Study, slide: StoredSlide, file: Planned) -> list[str]:
    """Pass a block's map on to a section that has none, or has what the map corrects."""
    own, name, block = slide.array_map, slide.path.name, slide.settings.block
    if own == file.array_map:
        return []
    if own and not _alike(own, file.array_map) and slide.map_file != file.map_file:
        return [f"{name}: is of block {block} too, but keeps another map; score it with --map"]
    return [f"{name}: now has block {block}'s new map", *_set_map(study, slide, file, None)]


def _alike(old: ArrayMap | None, new: ArrayMap | None) -> bool:
    """Say whether an orientation that was settled for one map holds for another."""
    if not old or not new or old.cells.keys() != new.cells.keys():
        return False
    kept = sum(old.cells[cell].core == core.core for cell, core in new.cells.items())
    return kept > len(new.cells) / 2
