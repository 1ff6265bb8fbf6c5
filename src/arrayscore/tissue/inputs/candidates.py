"""The slides and folders of spots among some chosen files, for a person to confirm."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.images.find import find_images, is_misnamed
from arrayscore.tissue.images.slide import is_scanners
from arrayscore.tissue.inputs.file_names import Suggestion, suggest, without_doubtful_blocks
from arrayscore.tissue.inputs.first_look import first_look
from arrayscore.tissue.inputs.manifest import read_manifest
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.results.names import natural
from arrayscore.tissue.study.folder import is_pictures_folder

SHEET_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"}
LOOKED_AT = 3  # of a folder's pictures, to tell spots from slides
_MANIFEST_NAME = re.compile("slides|manifest", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A file, or some spot files of one folder. ``options`` hold what a manifest says of them."""

    options: ImageOptions
    suggestion: Suggestion
    manifest: Path | None
    is_in_study: bool

    @property
    def files(self) -> tuple[Path, ...]:
        """Its image files, of which there is at least one."""
        return self.options.inputs


def find_candidates(
    chosen: Sequence[Path], in_study: set[Path], own_markers: Iterable[str] = ()
) -> tuple[list[Candidate], list[Message]]:
    """Return what could be added from some images, folders and manifests, and notices.

    A manifest that lies beside the images is used too, but only for those images.
    """
    sheets = [path for path in chosen if path.suffix.lower() in SHEET_SUFFIXES and path.is_file()]
    inputs = [path for path in chosen if path not in sheets]
    files, notices = _image_files(inputs) if inputs else ([], [])
    folders = [*filter(Path.is_dir, inputs), *(file.parent for file in files)]
    listed: dict[Path, list[tuple[ImageOptions, Path]]] = {}
    for sheet in _manifests_in(folders):
        with suppress(InputError):  # it was not asked for, and may be any table
            listed |= _listed_in(sheet)[0]
    for sheet in sheets:
        of_sheet, sheet_notices = _listed_in(sheet)
        listed |= of_sheet
        files += of_sheet
        notices += sheet_notices
    files = sorted(set(files), key=lambda file: natural(str(file)))

    alike = defaultdict(list)
    for file, suggestion in zip(files, suggest(files, own_markers), strict=True):
        for options, manifest in listed.get(file, [(ImageOptions(), None)]):
            alike[file.parent, options, manifest, suggestion, file in in_study].append(file)
    candidates = []
    for (_, options, manifest, suggestion, is_in_study), similar_files in alike.items():
        for group in _groups(similar_files):
            candidates.append(
                Candidate(
                    options=replace(options, inputs=group),
                    suggestion=suggestion,
                    manifest=manifest,
                    is_in_study=is_in_study,
                )
            )
    suggestions = without_doubtful_blocks([candidate.suggestion for candidate in candidates])
    return [
        replace(candidate, suggestion=suggestion)
        for candidate, suggestion in zip(candidates, suggestions, strict=True)
    ], notices


def _image_files(inputs: Sequence[Path]) -> tuple[list[Path], list[Message]]:
    images, unread = find_images(inputs, skip=is_pictures_folder)
    notices = [Message(Notice.FORMAT_NOT_READ, path=path, suffix=path.suffix) for path in unread]
    for path in filter(is_misnamed, images):
        notices.append(Message(Problem.MISNAMED, path=str(path)))
    return [path for path in images if not is_misnamed(path)], notices


def _manifests_in(folders: Sequence[Path]) -> list[Path]:
    sheets = []
    for folder in dict.fromkeys(folders):
        for path in sorted(folder.glob("*")):
            if _MANIFEST_NAME.fullmatch(path.stem) and path.suffix.lower() in SHEET_SUFFIXES:
                sheets.append(path)
    return sheets


def _listed_in(manifest: Path) -> tuple[dict[Path, list[tuple[ImageOptions, Path]]], list[Message]]:
    """Return the rows that list each file, of which a slide with several arrays has several."""
    rows, notices = read_manifest(manifest, ImageOptions())
    listed = defaultdict(list)
    for row in rows:
        files, file_notices = _image_files(row.inputs)
        notices += file_notices
        for file in files:
            listed[file].append((replace(row, inputs=()), manifest))
    return listed, notices


def _groups(files: Sequence[Path]) -> list[tuple[Path, ...]]:
    """Keep a folder's spot files together, and put each slide on its own."""
    slides = [file for file in files if is_scanners(file)]
    pictures = [file for file in files if file not in slides]
    if len(pictures) > 1 and _are_spots(pictures):
        return [*((slide,) for slide in slides), tuple(pictures)]
    return [(file,) for file in files]


def _are_spots(pictures: Sequence[Path]) -> bool:
    """Say whether at most a third show an array, as a spot that has fallen apart may seem to."""
    stride = max(1, len(pictures) // LOOKED_AT)
    shows_an_array = []
    for path in pictures[::stride][:LOOKED_AT]:
        with suppress(InputError):
            shows_an_array.append(first_look(path).is_slide)
    return 3 * sum(shows_an_array) <= len(shows_an_array)
