"""Browsing the disk, to choose files where they lie. Nothing is uploaded or copied."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
from fastapi import APIRouter

from arrayscore.app.addresses import OwnersApp
from arrayscore.app.messages import Problem
from arrayscore.app.recent import read_recent
from arrayscore.errors import InputError
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.images.find import is_misnamed
from arrayscore.tissue.results.names import natural
from arrayscore.tissue.study.folder import STORE

MOST_ENTRIES = 5000  # of one folder; a larger one can still be chosen whole
_REMOVABLE = ("/media/", "/mnt/", "/run/media/", "/Volumes/")  # where other disks appear

routes = APIRouter()


@routes.get("/disk")
def get_folder(_: OwnersApp, path: str = "") -> Json:
    """List a folder, by default the user's home. For a file, its folder is listed."""
    folder = typed_path(path) if path else Path.home()
    if os.path.isfile(folder):  # noqa: PTH113, since Path's own raises for a name too long
        folder = folder.parent
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError as error:
        raise InputError(Problem.CANNOT_LIST, folder=folder, cause=error.strerror) from error
    cards = [card for card in map(_card, entries[:MOST_ENTRIES]) if card]
    cards.sort(key=lambda card: (card["kind"] == "file", natural(card["name"])))
    return {
        "path": str(folder),
        "is_study": os.path.isfile(folder / STORE),  # noqa: PTH113
        "trail": [_link(step) for step in (*reversed(folder.parents), folder)],
        "entries": cards,
        "unlisted": len(entries) - len(cards),
        "places": [_link(place) for place in _places()],
    }


def typed_path(text: str) -> Path:
    """Return a path that a page has sent. Windows copies a path with quotation marks round it."""
    text = text.strip().strip('"')
    if not text or "\0" in text:
        raise InputError(Problem.NO_PATH)
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111


def _card(entry: os.DirEntry[str]) -> Json | None:
    path = Path(entry.path)
    if is_misnamed(path):
        return None
    with suppress(OSError):  # such as a link to nothing
        if not entry.is_dir():
            return _link(path) | {"kind": "file", "size": entry.stat().st_size}
        return _link(path) | {"kind": "study" if (path / STORE).is_file() else "folder"}
    return None


def _link(path: Path) -> Json:
    return {"name": path.name or str(path), "path": str(path)}


def _places() -> list[Path]:
    """Return where people keep their files: at home, beside their studies, and on other disks."""
    home = Path.home()
    places = [home, home / "Desktop", home / "Documents", home / "Downloads", Path.cwd()]
    places += [Path(study).parent for study in read_recent().studies[:3]]
    for disk in psutil.disk_partitions(all=os.name == "nt"):
        if os.name == "nt" or disk.mountpoint.startswith(_REMOVABLE):
            places.append(Path(disk.mountpoint))
    return [place for place in dict.fromkeys(places) if os.path.isdir(place)]  # noqa: PTH112
