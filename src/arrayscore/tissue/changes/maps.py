"""Giving a study's spots their cores and patients, from the maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrayscore.errors import Message
from arrayscore.tissue.changes.fits import BY_OPTION, fit_slides
from arrayscore.tissue.grid.cores import NOBODY, ArrayMap, find_core, summary
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.grid.messages import Notice
from arrayscore.tissue.study.records import Orientation, Spot, StoredSlide
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True)
class GivenMap:
    """The map, if any, that a file of the study is to have.

    ``spot_id`` is any one of the file's spots. ``orientation`` is the label of a fit, and ``by``
    who gave it. A map that ``replaces`` the slide's old one does so on all sections that had it.
    """

    spot_id: int
    array_map: ArrayMap | None
    map_file: MapFile | None
    orientation: str | None = None
    by: str = BY_OPTION
    replaces: bool = False


def assign(study: Study, files: Sequence[GivenMap]) -> list[Message]:
    """Store the files' maps and apply them. Returns what the user should know."""
    spots = study.spots.every()
    slides = study.slides.current()
    given: dict[int, GivenMap] = {}  # by slide; a folder's spot files are one slide
    spot_files = []
    for file in files:
        spot = spots[file.spot_id]
        given.setdefault(spot.slide_id, file)
        if not slides[spot.slide_id].fingerprint:
            spot_files.append((spot, file.array_map))

    notices = []
    block_maps = {}
    replaced_maps = {}
    for slide_id, file in given.items():
        slide = slides[slide_id]
        notices += _set_map(study, slide, file)
        if slide.fingerprint and slide.settings.block and (file.array_map or file.replaces):
            block_maps[slide.settings.block] = replace(file, orientation=None)
            replaced_maps[slide.settings.block] = slide.array_map if file.replaces else None

    changed = set(given)
    for slide in slides.values():
        block = slide.settings.block
        if slide.id in given or not slide.fingerprint or block not in block_maps:
            continue
        file = block_maps[block]
        if slide.array_map == file.array_map:
            if slide.map_file != file.map_file and file.replaces:  # the same, read another way
                study.slides.set_map(slide.id, file.array_map, file.map_file)
                study.slides.set_fit(slide.id, slide.fit)
            continue
        if slide.array_map != replaced_maps[block] and _keeps_its_map(slide, file):
            notices.append(Message(Notice.KEEPS_ANOTHER_MAP, file=slide.label, block=block))
            continue
        code = Notice.HAS_THE_NEW_MAP if file.array_map else Notice.LOSES_ITS_MAP
        notices.append(Message(code, file=slide.label, block=block))
        notices += _set_map(study, slide, file)
        changed.add(slide.id)

    notices += _assign_spot_files(study, spot_files)
    return list(dict.fromkeys(notices)) + fit_slides(study, changed)


def _set_map(study: Study, slide: StoredSlide, file: GivenMap) -> list[Message]:
    """Store a slide's map, and say what it holds."""
    is_correction = _is_correction(slide.array_map, file.array_map)
    study.slides.set_map(slide.id, file.array_map, file.map_file)
    if is_correction:
        study.slides.set_fit(slide.id, slide.fit)  # the next fit asks whether it was in use
    if file.orientation:
        study.slides.set_orientation(slide.id, Orientation(label=file.orientation, by=file.by))
    elif not is_correction:
        study.slides.set_orientation(slide.id, None)

    if not file.array_map:
        return []
    name = file.map_file.path.name if file.map_file else file.array_map.name
    notes = [summary(file.array_map), *file.array_map.notes]
    return [Message(Notice.ABOUT_FILE, file=name, note=note) for note in notes]


def _keeps_its_map(slide: StoredSlide, file: GivenMap) -> bool:
    """Say whether a section has a map that its block's new one is no correction of."""
    if not slide.array_map or slide.map_file == file.map_file:
        return False
    return not _is_correction(slide.array_map, file.array_map)


def _is_correction(old: ArrayMap | None, new: ArrayMap | None) -> bool:
    """Say whether two maps are so alike that what was settled for one holds for the other."""
    if not old or not new or old.cells.keys() != new.cells.keys():
        return False
    kept = sum(old.cells[cell].core == core.core for cell, core in new.cells.items())
    return kept > len(new.cells) / 2


def _assign_spot_files(
    study: Study, spot_files: Sequence[tuple[Spot, ArrayMap | None]]
) -> list[Message]:
    """Look up each spot file in its map, by name."""
    unlisted = []
    for spot, array_map in spot_files:
        core = find_core(array_map, spot.path) if array_map else None
        if array_map and not core:
            unlisted.append(spot.path)
        study.spots.assign(spot.id, core or NOBODY)
    if not unlisted:
        return []
    return [Message(Notice.NOT_IN_THE_MAP, count=len(unlisted), example=unlisted[0])]
