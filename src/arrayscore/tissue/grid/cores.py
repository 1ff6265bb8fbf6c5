"""What a map says: each place's core, and whether it is a patient's or a control."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.messages import Notice

MapCell = tuple[int, int]  # a place in a map: its row and its column


class Core(NamedTuple):
    """What a map says of one place."""

    core: str
    patient: str | None
    role: str  # patient, control or unassigned


NOBODY = Core("", None, "unassigned")


@dataclass(frozen=True)
class ArrayMap:
    """Cores by row and column, and by name (see `spot_key`) for cropped spots."""

    name: str
    cells: dict[MapCell, Core]
    named: dict[str, Core]
    restarts: bool = False  # its ids count from 1, and nothing says in which block
    table: str = ""  # the name of its table of patients
    tissues: dict[str, str] = field(default_factory=dict)  # tumour or normal, by core
    notes: list[Message] = field(default_factory=list, compare=False)  # on how it was read

    @property
    def cores(self) -> list[Core]:
        """Every core."""
        return list((self.cells or self.named).values())


def spot_key(name: str) -> str:
    """Return what is compared between a map and a file's name, so that A1, a-1 and A01 agree."""
    stem = re.sub(r"(\.ome)?\.(jpe?g|png|tiff?|bmp|webp)$", "", name.casefold().replace("\\", "/"))
    return re.sub(r"(?<![^/])([a-z]{1,2})[-_ ]?0*(\d+)$", r"\1\2", stem)


def find_core(array_map: ArrayMap, path: Path) -> Core | None:
    """Return a spot file's core, if the map names it."""
    name = find_name(array_map, path)
    return None if name is None else array_map.named[name]


def find_name(array_map: ArrayMap, path: Path) -> str | None:
    """Look up a spot file by its name, with as many of its folders as the map gives."""
    for start in range(len(path.parts)):
        name = spot_key("/".join(path.parts[start:]))
        if name in array_map.named:
            return name
    return None


def loose_id(text: str) -> str:
    """Return an id without what spreadsheets change: case, leading zeros and a trailing .0."""
    return re.sub(r"^0+(?=\d)|(?<=\d)[.,]0$", "", normalize("NFKC", text).casefold())


def summary(array_map: ArrayMap) -> Message:
    """Say what a map holds."""
    cores = array_map.cores
    parts = []
    if array_map.cells:
        rows = len({row for row, _ in array_map.cells})
        columns = len({column for _, column in array_map.cells})
        gaps = rows * columns - len(cores)
        parts.append(f"{rows} rows and {columns} columns, with {gaps} gaps")

    core_counts = Counter(core.patient for core in cores if core.patient).values()
    fewest = min(core_counts, default=0)
    most = max(core_counts, default=0)
    each = str(most) if fewest == most else f"{fewest} to {most}"
    parts.append(
        f"{len(core_counts)} patients, with {each} {'core' if most == 1 else 'cores'} each"
    )

    tissue_counts = Counter(array_map.tissues.get(core.core, "tumour") for core in cores)
    for tissue, count in tissue_counts.items():
        if tissue != "tumour":
            parts.append(f"{count} {tissue} cores, which do not count for their patients")

    controls = [core.core for core in cores if core.role == "control"]
    parts.append(_counted(controls, "control" if len(controls) == 1 else "controls"))
    unassigned = [core.core for core in cores if core.role == "unassigned"]
    if unassigned:
        parts.append(_counted(unassigned, "cores without a patient"))
    return Message(Notice.MAP_HOLDS, contents="; ".join(parts))


def _counted(names: list[str], noun: str) -> str:
    if not names:
        return f"0 {noun}"
    return f"{len(names)} {noun} ({listing(dict.fromkeys(names))})"
