"""What the app remembers between launches: the studies last opened, and its user's name."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter, ValidationError

from arrayscore.files.atomic import write_atomically

MOST_STUDIES = 12


@dataclass(frozen=True)
class Recent:
    """``studies`` are folders, the latest first."""

    reader: str = ""
    studies: list[str] = field(default_factory=list)


def read_recent() -> Recent:
    """Return what is remembered. It is only a convenience, so a damaged file is an empty one."""
    try:
        return TypeAdapter(Recent).validate_json(_path().read_bytes())
    except (OSError, ValidationError):
        return Recent()


def remember(folder: Path, reader: str) -> None:
    """Put a study first, and keep the name under which it was opened."""
    others = [study for study in read_recent().studies if study != str(folder)]
    _write(Recent(reader=reader, studies=[str(folder), *others][:MOST_STUDIES]))


def forget(folder: Path) -> None:
    """Take a study off the list. The study itself stays."""
    recent = read_recent()
    _write(replace(recent, studies=[study for study in recent.studies if study != str(folder)]))


def _write(recent: Recent) -> None:
    try:
        write_atomically(_path(), json.dumps(vars(recent), indent=1))
    except OSError:  # a home folder that cannot be written must not keep anyone from a study
        return


def _path() -> Path:
    return platformdirs.user_config_path("arrayscore", appauthor=False) / "recent.json"
