"""Entering a study's own slides again: with other settings, or from where their files now lie."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import Code, InputError
from arrayscore.tissue.images.find import find_images
from arrayscore.tissue.images.read import fingerprint
from arrayscore.tissue.images.slide import slide_fingerprint
from arrayscore.tissue.inputs.layout_options import LayoutOptions
from arrayscore.tissue.inputs.options import ImageOptions, MapOptions
from arrayscore.tissue.study.folder import is_pictures_folder
from arrayscore.tissue.study.records import Contents, Settings, StoredSlide


class Problem(Code):
    """Why moved files are not found."""

    NOT_THERE = "{folder}: holds none of the missing files; choose the folder that they went to"


def files_by_slide(contents: Contents) -> dict[int, list[Path]]:
    """Return each current slide's file, or its spot files."""
    files: dict[int, set[Path]] = defaultdict(set)
    for spot in contents.spots.values():
        if spot.current:
            files[spot.slide_id].add(spot.path)
    return {slide_id: sorted(paths) for slide_id, paths in files.items()}


def as_it_is(slide: StoredSlide, files: Iterable[Path]) -> ImageOptions:
    """Return options that mean this slide alone. The study remembers the rest."""
    layout = LayoutOptions(array=slide.array) if slide.area else LayoutOptions()
    settings = Settings(block=slide.settings.block)
    return ImageOptions(inputs=tuple(files), settings=settings, layout=layout)


def find_moved(contents: Contents, folder: Path) -> list[ImageOptions]:
    """Look in a folder for the files that have gone. They are known by their bytes.

    A slide may have been renamed. Only spot files of the same name are read, as there are many.
    """
    images, _ = find_images([folder], skip=is_pictures_folder)
    spots = [spot for spot in contents.spots.values() if spot.current]
    in_use = {spot.path for spot in spots}
    gone = {path for path in in_use if not path.exists()}
    free = [path for path in images if path not in in_use]
    by_name = defaultdict(list)
    for path in free:
        by_name[path.name].append(path)

    rows = []
    for slide in contents.slides.values():
        if slide.fingerprint and slide.path in gone:
            same_size = (path for path in free if path.stat().st_size == slide.size)
            copies = (path for path in same_size if slide_fingerprint(path) == slide.fingerprint)
            if new_path := next(copies, None):
                rows.append(as_it_is(slide, [new_path]))
    moved_spots = defaultdict(list)
    for spot in spots:
        if spot.path in gone and not spot.position:
            namesakes = by_name[spot.path.name]
            copies = (path for path in namesakes if fingerprint(path) == spot.fingerprint)
            if new_path := next(copies, None):
                namesakes.remove(new_path)
                moved_spots[spot.slide_id].append(new_path)
    for slide_id, files in moved_spots.items():
        rows.append(_in_another_folder(contents.slides[slide_id], files, folder))
    if not rows:
        raise InputError(Problem.NOT_THERE, folder=folder)
    return rows


def _in_another_folder(group: StoredSlide, files: list[Path], top: Path) -> ImageOptions:
    """Spot files have their settings from their folder, so those must be said again."""
    settings = replace(group.settings, spot_diameter_mm=None)
    options = ImageOptions(inputs=tuple(files), settings=settings)
    if not group.map_file:
        return options
    map_file = group.map_file
    folders = [files[0].parent, files[0].parent.parent, top]
    map_options = MapOptions(
        path=_here_or_in(map_file.path, folders),
        sheet=map_file.sheet,
        patients=_here_or_in(map_file.patients, folders) if map_file.patients else None,
        range=map_file.range,
        controls=map_file.controls,
        ids=map_file.ids,
        gaps=map_file.gaps,
    )
    return replace(options, map=map_options)


def _here_or_in(file: Path, folders: list[Path]) -> Path:
    """A map often moves with its spots. One that is nowhere is refused when it is read."""
    places = [file, *(folder / file.name for folder in folders)]
    return next((place for place in places if place.is_file()), file)
