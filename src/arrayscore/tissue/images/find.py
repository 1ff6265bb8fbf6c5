"""Finding spot images among the files and folders that a user names."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.read import IMAGE_SUFFIXES
from arrayscore.tissue.images.slide import SLIDE_SUFFIXES, dicom_series

READ_SUFFIXES = IMAGE_SUFFIXES | SLIDE_SUFFIXES
UNREAD_SUFFIXES = {".vsi", ".isyntax", ".jp2", ".gif", ".heic"}


def find_images(
    inputs: Sequence[Path], *, skip: Callable[[Path], bool]
) -> tuple[list[Path], list[Path]]:
    """Return the slides and spot images under ``inputs``, and those in unreadable formats.

    Hidden files, other kinds of file and folders for which ``skip`` is true are passed over.
    """
    images: set[Path] = set()
    unreadable: list[Path] = []
    for given in inputs:
        if not given.exists():
            raise InputError(Problem.NO_SUCH_PATH, path=given)
        if given.is_dir():
            files = list(_walk(given.resolve(), skip))
        else:
            files = [given.parent.resolve() / given.name]
        readable = [file for file in files if file.suffix.lower() in READ_SUFFIXES]
        images.update(readable)
        unreadable += [file for file in files if file.suffix.lower() in UNREAD_SUFFIXES]
        if given.is_dir() and not readable and not unreadable:
            raise InputError(Problem.NO_IMAGE_IN_FOLDER, path=given)
    if unreadable and not images:
        raise InputError(Problem.FORMAT_NOT_READ, path=unreadable[0], suffix=unreadable[0].suffix)
    if not images:
        raise InputError(Problem.NO_IMAGE_GIVEN, path=inputs[0] if inputs else "INPUT")
    return _one_file_a_slide(sorted(images)), unreadable


def is_misnamed(path: Path) -> bool:
    """Say whether a path holds bytes that are not UTF-8, which no table could show."""
    return any(0xD800 <= ord(char) <= 0xDFFF for char in str(path))


def _one_file_a_slide(paths: Sequence[Path]) -> list[Path]:
    """A DICOM slide is several files, any of which opens it. Keep the first."""
    first_files: dict[Path | str, Path] = {}
    for path in paths:
        slide = dicom_series(path) if path.suffix.lower() == ".dcm" else path
        first_files.setdefault(slide, path)
    return list(first_files.values())


def _walk(top: Path, skip: Callable[[Path], bool]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error  # or the spots in an unreadable folder would be left out unnoticed

    seen = set()
    for name, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        folder = Path(name)
        is_mirax_data = any(file.lower() == "slidedat.ini" for file in files)
        if folder.resolve() in seen or skip(folder) or is_mirax_data:
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        yield from (folder / file for file in files if not file.startswith("."))
