"""Recognising a study's images in a set of files: by content first, never by name alone."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class StoredFile(NamedTuple):
    """The file of a spot, or of a whole slide, that the study holds under this id."""

    id: int
    path: Path
    fingerprint: str
    current: bool


def recognise(
    files: Mapping[Path, str], stored: Sequence[StoredFile], exists: Callable[[Path], bool]
) -> dict[Path, int]:
    """Map each of ``files`` (path to fingerprint) that is already stored to its id.

    A file is a stored one if it has the same bytes and the same path, or the same bytes as one
    that has gone from its path, which is a move. A copy beside its original is another image.
    """
    ids: dict[Path, int] = {}
    displaced = defaultdict(list)
    for file in sorted(stored, key=lambda file: not file.current):
        if files.get(file.path) == file.fingerprint and file.path not in ids:
            ids[file.path] = file.id
        elif file.path in files or not file.current or not exists(file.path):
            displaced[file.fingerprint].append(file.id)
    for path, fingerprint in files.items():
        if path not in ids and displaced[fingerprint]:
            ids[path] = displaced[fingerprint].pop(0)
    return ids
