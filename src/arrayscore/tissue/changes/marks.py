"""Teaching a whole study, as one change: from a file of marked cells, or from the desk's marks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.corrections import imported_corrections
from arrayscore.tissue.changes.imports import file_details
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.inputs.mark_files import Marks, read_marks
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.marks import markings
from arrayscore.tissue.score.teaching.marks import CLICK_UM, UNMARKED, Mark, clicked, marked_cells
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import MARKS, Marking, NewEntry, Sitting

MOST_MISSED = 5  # points; with more than this, and more than half, the file is of another image


def propose_marks(live: LiveStudy, sitting: Sitting, path: Path, slide: str | None) -> Change:
    """Propose a file's marks. On each spot they replace those of the file's earlier version.

    ``slide`` names the slide or spot file that was marked, if the file does not.
    """
    with live.draft() as draft:
        details = file_details(draft, path)
        source = f"{sitting.person}: {details['path']} {(slide or '').casefold()}"
        file = read_marks(live.results, path, slide)
        marks_by_spot = file.marks
        entries, correction_notices = imported_corrections(live, file.corrections, path, source)
        notices = [*file.notices, *correction_notices]
        if marks_by_spot or not file.corrections:
            notices += _missed_points(live, marks_by_spot, path)
        earlier = _marks_from(live.results, source)
        if other_spots := earlier.keys() - marks_by_spot.keys():
            notices.append(Message(Notice.OTHER_MARKS_STAY, name=path.name, count=len(other_spots)))
        for spot_id, marks in marks_by_spot.items():
            marking = Marking(_packed(marks), source)
            if marking.marks != earlier.get(spot_id, ()):
                entries.append(NewEntry(MARKS, marking, "imported", spot_id))
        event = NewEvent(
            sitting=sitting,
            kind=Kind.MARKS,
            details=details,
            entries=entries,
            shown_because=f"marked in {path.name}",
        )
        return _with_teaching_notes(propose(live, draft, event, notices))


def propose_spread(live: LiveStudy, sitting: Sitting) -> Change:
    """Propose that the marks made at the desk so far, by any reader, teach the other spots."""
    with live.draft() as draft:
        if not live.lessons.marks and not live.lessons.unspread:
            raise InputError(Problem.NO_MARKS_TO_SPREAD, path=live.study.folder)
        spread = Marking((), spreads=True)
        entries = [NewEntry(MARKS, spread, spot_id=spot_id) for spot_id in live.lessons.unspread]
        event = NewEvent(
            sitting=sitting, kind=Kind.SPREAD, details={"spots": len(entries)}, entries=entries
        )
        return _with_teaching_notes(propose(live, draft, event))


def _with_teaching_notes(change: Change) -> Change:
    teaching_notes = [note.message for note in change.lessons.notes()]
    return replace(change, notices=(*change.notices, *teaching_notes))


def _marks_from(results: Results, source: str) -> dict[int, tuple[Mark, ...]]:
    """Return the marks in force that came from one reader's file, by spot."""
    marks_by_spot = {}
    for spot_id, of_spot in markings(results.log, results.heirs).items():
        for marking in of_spot:
            if marking.source == source:
                marks_by_spot[spot_id] = marking.marks
    return marks_by_spot


def _packed(marks: Sequence[Mark]) -> tuple[Mark, ...]:
    """Join each run of clicks of one class into one mark."""
    packed: list[Mark] = []
    for (cell, are_clicks), run in groupby(marks, lambda mark: (mark.cell, bool(mark.points))):
        if not are_clicks:
            packed += run
            continue
        points: list[tuple[float, float]] = []
        for mark in run:
            points += mark.points
        packed.append(Mark(cell, tuple(points)))
    return tuple(packed)


def _missed_points(live: LiveStudy, marks_by_spot: Marks, path: Path) -> list[Message]:
    """Count the points that are near no nucleus, and refuse a file that is of another image."""
    all_points = set()
    points_on_cells = set()  # a point between two spots is tried on both
    marks_any_cell = False
    for spot_id, marks in marks_by_spot.items():
        spot = live.results.spots[spot_id].spot
        measurement, _ = live.study.measurements.get(spot)
        packed = _packed(marks)
        if (marked_cells(measurement, packed, spot.corner).cells != UNMARKED).any():
            marks_any_cell = True
        for mark in packed:
            cells = clicked(measurement, mark.points, spot.corner)
            for point, cell in zip(mark.points, cells, strict=True):
                all_points.add((spot.path, point))
                if cell != UNMARKED:
                    points_on_cells.add((spot.path, point))
    count = len(all_points)
    missed = count - len(points_on_cells)
    if not marks_any_cell or missed > max(count / 2, MOST_MISSED):
        raise InputError(Problem.MARKS_ON_NO_NUCLEUS, path=path)
    if not missed:
        return []
    return [
        Message(Notice.MARKS_MISSED, name=path.name, missed=missed, count=count, reach=CLICK_UM)
    ]
