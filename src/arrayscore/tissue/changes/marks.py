"""``tissue mark``: teaching a study from a file of marked cells."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.changes.assessor import derive, derive_taught
from arrayscore.tissue.changes.teaching_notes import teaching_notes
from arrayscore.tissue.changes.update import Update
from arrayscore.tissue.export.report import write_outputs
from arrayscore.tissue.inputs.mark_files import Marks, read_marks
from arrayscore.tissue.results.actions import last_action
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.marks import markings
from arrayscore.tissue.score.teaching.marks import CLICK_UM, UNMARKED, Mark, clicked, marked_cells
from arrayscore.tissue.study.log import MARKS, Marking, NewEntry, Sitting
from arrayscore.tissue.study.store import Study, open_study

_MARKED = "marked in "


def mark_cells(folder: Path, path: Path, sitting: Sitting, slide: str | None = None) -> Update:
    """Store a file's marks as one action. On each spot they replace its earlier version's."""
    with open_study(folder) as study:
        before, stored = derive(study), study.relative(path.resolve())
        source = f"{sitting.person}: {stored} {(slide or '').casefold()}"
        marks, notes = read_marks(before, path, slide)
        notes += _missed(study, before, marks, path)
        earlier = {
            key: marking.marks
            for key, own in markings(before.log, before.heirs).items()
            for marking in own
            if marking.source == source
        }
        wanted = {key: _packed(own) for key, own in marks.items()}
        if others := earlier.keys() - wanted:
            notes.append(
                f"{path.name}: its earlier marks on {len(others)} other spot(s) stay; --undo takes "
                "back one import at a time"
            )
        changes = [
            NewEntry(MARKS, Marking(own, source), "imported", key)
            for key, own in wanted.items()
            if own != earlier.get(key, ())
        ]
        with study.transaction():
            study.decisions.add(sitting, changes, _MARKED + path.name)
        return _written(study, before, len(changes), notes)


def undo_marks(folder: Path, path: Path, sitting: Sitting) -> Update:
    """Take back the reader's last marks from a file."""
    with open_study(folder) as study:
        before = derive(study)
        log = [entry for entry in before.log if entry.action.shown_because == _MARKED + path.name]
        if not (action := last_action(log, sitting)):
            raise InputError(
                f"{path}: {sitting.reader} has no marks from it to take back; give the same "
                "--reader as before"
            )
        with study.transaction():
            study.decisions.undo(sitting, action)
        return _written(study, before, sum(entry.action == action for entry in log), [])


def _packed(marks: Sequence[Mark]) -> tuple[Mark, ...]:
    """Join each run of clicks of one class."""
    packed: list[Mark] = []
    for (cell, clicks), run in groupby(marks, lambda mark: (mark.cell, bool(mark.points))):
        own = list(run)
        packed += [Mark(cell, tuple(p for mark in own for p in mark.points))] if clicks else own
    return tuple(packed)


def _missed(study: Study, results: Results, marks: Marks, path: Path) -> list[str]:
    """Count the points that are near no nucleus. If most are, the file is of another image."""
    hits, found_any = dict[object, bool](), False
    for key, own in marks.items():
        spot = results.spots[key].spot
        found = study.measurements.get(spot)[0]
        found_any |= bool((marked_cells(found, _packed(own), spot.corner).cells != UNMARKED).any())
        points = [point for mark in own for point in mark.points]
        for point, cell in zip(points, clicked(found, points, spot.corner), strict=True):
            hits[spot.path, point] = hits.get((spot.path, point), False) or cell != UNMARKED
    missed = len(hits) - sum(hits.values())
    if not found_any or missed > max(len(hits) / 2, 5):
        raise InputError(
            f"{path}: most of its marks lie on no nucleus; check that it belongs to this image, "
            "and that x and y are in pixels and not µm"
        )
    note = (
        f"{path.name}: {missed} of {len(hits)} points are over {CLICK_UM:g} µm from any nucleus "
        "that was found, and mark nothing"
    )
    return [note] * bool(missed)


def _written(study: Study, before: Results, changed: int, notes: list[str]) -> Update:
    results, lessons = derive_taught(study)
    write_outputs(study.folder, results)
    turned = {
        key[0]
        for key, patient in results.patients.items()
        if patient.scores.marker_status != before.patients[key].scores.marker_status
    }
    lines = [text for text, _ in teaching_notes(results, lessons)]
    lines += [f"{len(turned)} patient(s) changed status."] * bool(results.patients)
    return Update(results.tally(), changed, notes, lines)
