"""What the page of a map is sent: the sheet, the slides, and the ways in which the map can lie."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arrayscore.files.rows import WORKBOOKS, Row
from arrayscore.tissue.changes.fits import core_taken
from arrayscore.tissue.changes.map_changes import needs_a_word
from arrayscore.tissue.changes.map_trials import Section, Trial, Way
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid.cores import NOBODY, ArrayMap, Core, find_name
from arrayscore.tissue.grid.fit import MapFit, in_words, is_denied
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.grid.sheet_roles import SheetPart
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.folder import OUTPUTS, slide_picture
from arrayscore.tissue.study.records import StoredSlide

ROWS_AT_ONCE = 200
MOST_COLUMNS = 256  # that are shown
MOST_NEARBY = 6  # files that are offered
_MAP_ENDINGS = (*WORKBOOKS, ".csv", ".tsv", ".qpmap")


def slide_list(results: Results) -> list[Json]:
    """Return every slide, with the state of its map."""
    return [
        {"id": slide.id, "name": results.slide_names[slide.id], "state": _state(slide)}
        for slide in results.slides.values()
    ]


def _state(slide: StoredSlide) -> str:
    if needs_a_word(slide):
        return "unsettled"
    if slide.array_map or slide.cases:
        return "settled"
    return "unmapped" if slide.fingerprint else "files"


def choice_view(file: MapFile) -> Json:
    """Return how a map was read, in the form in which the page sends it back."""
    patients = str(file.patients) if file.patients else None
    return {**vars(file), "path": str(file.path), "patients": patients}


def nearby_files(folder: Path) -> list[Json]:
    """Return the sheets in a folder and just above it, those that are called a map first."""
    paths: list[Path] = []
    for place in (folder, folder.parent):
        with suppress(OSError):  # its disk may not be there
            sheets = (path for path in place.iterdir() if _may_be_a_map(path))
            paths += sorted(islice(sheets, 100))
    paths.sort(key=lambda path: "map" not in path.name.casefold())
    return [{"name": path.name, "path": str(path)} for path in paths[:MOST_NEARBY]]


def _may_be_a_map(path: Path) -> bool:
    is_hidden = path.name.startswith((".", "~$"))
    return path.suffix.lower() in _MAP_ENDINGS and not is_hidden and path.name not in OUTPUTS


def sheet_view(
    names: Sequence[str], name: str, rows: Sequence[Row], parts: Sequence[SheetPart]
) -> Json:
    """Return a sheet's size, its first rows, and what its parts were taken for."""
    width = max(map(len, rows), default=0)
    return {
        "tabs": list(names),
        "name": name,
        "height": len(rows),
        "width": min(width, MOST_COLUMNS),
        "hidden_columns": max(width - MOST_COLUMNS, 0),
        "rows_at_once": ROWS_AT_ONCE,
        "rows": some_rows(rows, 0),
        "parts": [vars(part) for part in parts],
    }


def some_rows(rows: Sequence[Row], first: int) -> list[Row]:
    """Return as many rows as a page is sent at once."""
    return [row[:MOST_COLUMNS] for row in rows[first : first + ROWS_AT_ONCE]]


def spots_view(section: Section) -> list[Json]:
    """Return a whole slide's grid."""
    return [vars(position) for position in section.positions]


def files_view(section: Section, array_map: ArrayMap | None) -> list[Json]:
    """Return each spot file of a folder, with its row and its core in a map."""
    files = []
    for spot in section.spots:
        name = find_name(array_map, spot.path) if array_map else None
        core = array_map.named[name] if array_map and name else NOBODY
        files.append({"file": spot.path.name, "name": name, **core._asdict()})
    return files


def trial_view(section: Section, array_map: ArrayMap, trial: Trial) -> Json:
    """Return the ways, and the section that they were compared with."""
    return {
        "ways": [_way_view(section.positions, array_map, way) for way in trial.ways],
        "grounds": trial.grounds,
        "reference": _reference_view(trial.reference) if trial.reference else None,
    }


def digest(array_map: ArrayMap, fit: MapFit | None) -> str:
    """Name all that a person sees of a map and of how it lies."""
    shown = (array_map.cells, array_map.named, sorted(array_map.tissues.items()), fit and fit.cells)
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def _way_view(positions: Sequence[Position], array_map: ArrayMap, way: Way) -> Json:
    fit = way.fit
    cores = {}
    for position in positions:
        if cell := fit.cells.get(position.name):
            cores[position.name] = _core_view(core_taken(position, array_map.cells[cell]), cell)
    present = [position.name for position in positions if position.present]
    cells_with_tissue = {fit.cells[name] for name in present if name in fit.cells}
    return {
        "label": fit.label,
        "words": in_words(fit.label),
        "seen": digest(array_map, fit),
        "cores": cores,
        "strays": [name for name in present if name not in fit.cells],
        "lost": len(array_map.cells) - len(cells_with_tissue),
        "is_denied": is_denied(fit, positions, array_map),
        "is_match": way.likeness.is_match,
        "is_unlike": way.likeness.is_unlike,
    }


def _reference_view(section: Section) -> Json:
    slide = section.slide
    cores = {
        spot.name: _core_view(spot.core, spot.map_cell) for spot in section.spots if spot.map_cell
    }
    return {
        "name": section.name,
        "label": slide.fit.chosen,
        "is_doubted": needs_a_word(slide),
        "picture": slide_picture(slide.id),
        "bounds": slide.bounds,
        "spots": spots_view(section),
        "cores": cores,
    }


def _core_view(core: Core, cell: tuple[int, int]) -> Json:
    return {**core._asdict(), "map_cell": cell}
