"""Importing a lab's sheet of scores as one change, and finding an import to take it back."""

from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice, Problem
from arrayscore.tissue.changes.samples import validation_sample
from arrayscore.tissue.changes.undo import standing_changes
from arrayscore.tissue.inputs.score_cells import Scored
from arrayscore.tissue.inputs.score_sheets import ScoreSheet, new_changes, read_sheet
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import JUDGED
from arrayscore.tissue.results.weights import NEARLY_ALL
from arrayscore.tissue.study.history import Event, Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import Study


def propose_import(
    live: LiveStudy, sitting: Sitting, sheet: ScoreSheet, validation: bool | None = None
) -> Change:
    """Propose to store what a sheet adds to the same sitting's earlier scores.

    With ``validation``, they leave the tables as they are. None means so for a blind sheet whose
    spots are nearly all in a validation sample.
    """
    with live.draft() as draft:
        results = live.results
        readings, notices = read_sheet(results, sheet)
        scored = [
            results.spots[subject.spot_id]
            for subject, scores in readings
            if subject.spot_id and not scores.keys().isdisjoint(JUDGED)
        ]
        is_unsaid = validation is None and sitting.blind
        validation = _is_the_sample(live, scored) if is_unsaid else bool(validation)
        if validation:
            notices.append(Message(Notice.ONLY_COMPARED))
        elif is_unsaid:
            notices += _what_is_replaced(results, scored)
        entries = []
        for of_spot in new_changes(results, sheet.path, readings, sitting, validation=validation):
            entries += of_spot
        overruled = sum(
            _overrules(results.spots[subject.spot_id], sitting, scores)
            for subject, scores in readings
            if subject.spot_id
        )
        if overruled and not validation:
            notices = [*notices, Message(Notice.OVERRULES, count=overruled)]
        event = NewEvent(
            sitting=sitting,
            kind=Kind.IMPORT,
            details=file_details(draft, sheet.path),
            entries=entries,
            shown_because=f"imported from {sheet.path.name}",
        )
        return propose(live, draft, event, notices)


def file_details(study: Study, path: Path) -> dict[str, str]:
    """Return how the history knows a file: two of one name may lie in different folders."""
    path = path.resolve()
    return {"file": f"{path.parent.name}/{path.name}", "path": study.relative(path)}


def last_from_file(live: LiveStudy, sitting: Sitting, kind: Kind, path: Path) -> Event:
    """Return a sitting's last import of a file's scores or marks that is still in force."""
    stored_path = file_details(live.study, path)["path"]
    for event in reversed(standing_changes(live, sitting)):
        if event.kind != kind:
            continue
        if event.details.get("path") == stored_path:
            return event
        if "path" not in event.details and event.details["file"] == path.name:
            return event  # format 2 kept only the name
    problem = Problem.NO_IMPORT if kind == Kind.IMPORT else Problem.NO_MARKS
    raise InputError(problem, path=path, reader=sitting.reader)


def _is_the_sample(live: LiveStudy, scored: Sequence[SpotResult]) -> bool:
    sample = validation_sample(live)
    return sum(result.spot.id in sample for result in scored) > NEARLY_ALL * len(scored)


def _what_is_replaced(results: Results, scored: Sequence[SpotResult]) -> list[Message]:
    """Say how many of the machine's scores give way to a sheet's."""
    markers = {result.marker.key for result in scored}
    the_machines = {
        spot_id
        for spot_id, result in results.spots.items()
        if result.marker.key in markers
        and result.answer.status == "scored"
        and not result.verdict.has_scores
    }
    count = len(the_machines & {result.spot.id for result in scored})
    if not count:
        return []
    return [Message(Notice.REPLACES_MACHINE, count=count, total=len(the_machines))]


def _overrules(result: SpotResult, sitting: Sitting, scores: Scored) -> bool:
    for name, entry in result.verdict.fields.items():
        is_anothers = entry.action.sitting.person != sitting.person
        if is_anothers and name in scores and scores[name] != entry.value:
            return True
    return False
