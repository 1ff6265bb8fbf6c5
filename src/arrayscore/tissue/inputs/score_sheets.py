"""A lab's spreadsheet of scores, long or in the shape of the map, as a reader's entries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.records import MAX_TABLE_BYTES, find_records
from arrayscore.files.rows import Row, listing, plain, read_sheets
from arrayscore.tissue.grid.maps import PATIENT, choose_sheet
from arrayscore.tissue.grid.sheet import is_nothing
from arrayscore.tissue.inputs.score_cells import (
    SCORE_COLUMNS,
    SOME_PROPORTION,
    read_score,
    read_table_scores,
    require_percents,
    unread_note,
    without_codes,
)
from arrayscore.tissue.inputs.score_rows import KEY_COLUMNS, Reading, Subject, SubjectFinder
from arrayscore.tissue.results.actions import importing, of_sitting
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import HER2, PROPORTION
from arrayscore.tissue.results.targets import corner_of, name_of, targets_of
from arrayscore.tissue.score.her2 import STATUSES
from arrayscore.tissue.study.log import ISH, NOTE, Entry, NewEntry, Sitting

_COLUMNS = {
    **KEY_COLUMNS,
    "core": ("core_id",),
    "patient": PATIENT,
    **SCORE_COLUMNS,
    NOTE: ("notes", "comment", "comments"),
}
_KINDS = "percent, proportion, strength, allred, allred_proportion, h_score, class, marker_status"
_KINDS += ", her2_score, ish"


@dataclass(frozen=True)
class ScoreSheet:
    """A file of scores, with the options of ``tissue import``."""

    path: Path
    sheet: str | None = None
    slide: str | None = None
    score: str | None = None
    unknown: str = ""


def read_sheet(results: Results, given: ScoreSheet) -> tuple[list[Reading], list[str]]:
    """Return what a sheet says of each spot or core, and notes on how it was read."""
    path, names = given.path, results.slide_names
    sheets = {name: list(rows) for name, rows in read_sheets(path, MAX_TABLE_BYTES)}
    offered = [n for n in sheets if given.sheet or "map" not in plain(n) or len(sheets) == 1]
    rows = sheets[choose_sheet(path, offered, given.sheet, None)]
    slides = [key for key in names if not given.slide or plain(names[key]) == plain(given.slide)]
    if not slides:
        known = listing(dict.fromkeys(names.values()))
        raise InputError(f"--slide: the study has no {given.slide!r}; give one of {known}")
    codes = {word.strip().casefold() for word in given.unknown.split(",")}
    records = None if given.score else find_records(path, rows, _COLUMNS, ())
    if records and {"spot", "core", "patient"} & set(records[0].cells):
        finder = SubjectFinder(results, slides)
        scores = read_table_scores([without_codes(record, codes) for record in records])
        noted = (
            own | {NOTE: r[NOTE]} if r[NOTE] else own
            for r, own in zip(records, scores, strict=True)
        )
        readings = [
            (subject, own)
            for record, own in zip(records, noted, strict=True)
            if own
            for subject in finder.find(record, own)
        ]
        notes = unread_note(records[0])
    else:
        name = _kind(given)
        readings = list(_shaped(path, rows, results, slides, name, codes))
        require_percents(path, [own for _, own in readings])
        unsaid = name == PROPORTION and plain(given.score or "") == SOME_PROPORTION
        notes = ["for Allred's proportion, give --score allred_proportion"] * unsaid
    if not (read := dict.fromkeys(name for _, own in readings for name in own)):
        raise InputError(f"{path}: holds no scores; name its columns {_KINDS}")
    return readings, [f"{path.name}: read {', '.join(read)} for {len(readings)} spot(s)", *notes]


def new_changes(
    results: Results, path: Path, readings: Sequence[Reading], sitting: Sitting
) -> list[list[NewEntry]]:
    """Return, for each spot or core, what a sheet adds to the same sitting's earlier entries."""
    of_cores, found = defaultdict[object, list[Entry]](list), []
    for entry in of_sitting(results.log, sitting):
        of_cores[entry.slide_id, entry.core] += [] if entry.undone else [entry]
    for subject, values in readings:
        marker = results.markers[subject.slide_id]
        status = marker.status
        levels = status.levels if status else STATUSES * marker.is_her2
        if values.keys() & {HER2, ISH} and not marker.is_her2:
            raise InputError(
                f"{path}: gives HER2 results for {results.slide_names[subject.slide_id]}, which is "
                "not stained for HER2; name the slide with --slide"
            )
        if values.get("marker_status") not in (None, *levels):
            raise InputError(
                f"{path}: {values['marker_status']!r} is not a status of this marker; "
                f"give {listing(levels) or 'a percent'}"
            )
        shown = results.spots.get(subject.spot_id or 0)
        earlier = shown.entries if shown else of_cores[subject.slide_id, subject.core]
        whole = subject.core and results.slides[subject.slide_id].fingerprint
        slide_id, spot_id = (subject.slide_id, None) if whole else (None, subject.spot_id)
        if changes := importing(of_sitting(earlier, sitting), values, status):
            found.append(
                [replace(c, spot_id=spot_id, slide_id=slide_id, core=subject.core) for c in changes]
            )
    return found


def _kind(given: ScoreSheet) -> str:
    for name, others in SCORE_COLUMNS.items():
        if plain(given.score or "") in (name, *others):
            return PROPORTION if name == SOME_PROPORTION else name
    if given.score:
        raise InputError(f"--score: {given.score!r} is not known; give one of {_KINDS}")
    raise InputError(
        f"{given.path}: has no column named spot, core or patient; if it is shaped like the map, "
        f"say what it holds with --score, one of {_KINDS}"
    )


def _shaped(
    path: Path, rows: list[Row], results: Results, slides: list[int], name: str, codes: set[str]
) -> Iterator[Reading]:
    if len(slides) > 1:
        raise InputError(
            f"{path}: a sheet in the map's shape is for one slide; name it with --slide"
        )
    slide = results.slides[slides[0]]
    if not slide.fingerprint or not slide.array_map:
        raise InputError(
            f"{path}: a sheet in the map's shape needs a whole slide that was scored with its "
            "--map; give a table with a row for each spot"
        )
    filled = {(r, c): text for r, row in enumerate(rows) for c, text in enumerate(row) if text}
    scored = {k: t for k, t in filled.items() if not is_nothing(t) and t.casefold() not in codes}
    mapped, (top, left) = slide.array_map.cells, corner_of(slide.array_map)
    # It must stand in the same cells as the map. Guessing an offset could shift every patient.
    beside = scored.keys() - mapped.keys()
    strays = any(r >= top and c >= left and len(scored[r, c]) < 8 for r, c in beside)
    edges = [(axis, end(cell[axis] for cell in mapped)) for axis in (0, 1) for end in (min, max)]
    if strays or not all(any(cell[axis] == edge for cell in filled) for axis, edge in edges):
        raise InputError(
            f"{path}: its scores do not stand in the same cells as the ids of the slide's "
            "map; copy the map's sheet and overwrite its ids"
        )
    targets = targets_of(results.contents, slide.id, results.places)
    for (row, column), target in zip(sorted(mapped), targets, strict=True):
        where = f"{path}: row {row + 1}, column {column + 1}: {name}"
        if (value := read_score(name, scored.get((row, column), ""), where)) is not None:
            core = replace(name_of(target, targets), cell=target.cell)
            yield Subject(slide.id, target.spot_id, core), {name: value}
