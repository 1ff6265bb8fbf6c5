"""Sides as the user names them: a table, or the machine or a reader in a study."""

from dataclasses import replace
from pathlib import Path

from arrayscore import __version__
from arrayscore.errors import InputError, Message
from arrayscore.files.records import Record, read_records
from arrayscore.tissue.agreement.cases import Case, Side, study_case
from arrayscore.tissue.agreement.messages import Notice, Problem
from arrayscore.tissue.agreement.readers import reader_side
from arrayscore.tissue.changes.calibration import held_out_answers
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.inputs.score_cells import (
    SCORE_COLUMNS,
    Scored,
    read_table_scores,
    unread_note,
)
from arrayscore.tissue.inputs.score_rows import KEY_COLUMNS
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.score.reasons import FAULTS, has_any
from arrayscore.tissue.study.folder import STORE
from arrayscore.tissue.study.log import CLASS

_COLUMNS = {
    **KEY_COLUMNS,
    "spot": (*KEY_COLUMNS["spot"], "core", "id", "sample"),
    "patient": PATIENT,
    **SCORE_COLUMNS,
    "reviewed": (),
}
_NOT_OF_A_SPOT = {name for name, kind in KINDS.items() if kind.belongs_to != "spot"}


def is_machine(text: str) -> bool:
    """Say whether a side is named as STUDY:machine."""
    return text.casefold().endswith(":machine")


def read_side(text: str, *, against_machine: bool, all_decisions: bool) -> Side:
    """Read TABLE, STUDY:machine, STUDY:READER or STUDY:READER@SITTING.

    ``against_machine`` says that one of the two sides is the machine, and ``all_decisions`` is
    as for `agreement`.
    """
    if Path(text).is_file():
        return _table_side(Path(text), all_decisions=all_decisions)

    folder, _, reader = text.rpartition(":")
    if not reader or not folder or not (Path(folder) / STORE).exists():
        raise InputError(Problem.NO_SUCH_SIDE, side=text)
    with open_live(Path(folder)) as live:
        if is_machine(text):
            return of_study(machine_side(live), live)
        side = reader_side(
            live.results,
            folder,
            reader,
            against_machine=against_machine,
            all_decisions=all_decisions,
        )
        return of_study(side, live)


def of_study(side: Side, live: LiveStudy) -> Side:
    """Return a side with what its study adds: its markers, its results and its samples."""
    results = live.results
    samples = live.study.samples.every()
    markers = {marker.key or "": marker for marker in results.markers.values()}
    combine = results.contents.combine
    return replace(side, markers=markers, combine=combine, results=results, samples=samples)


def machine_side(live: LiveStudy) -> Side:
    """Return the machine's answers, with nothing that it has learned from each spot's patient."""
    held_out = held_out_answers(live)
    cases = []
    for spot_id, result in live.results.spots.items():
        if result.spot.present and not result.spot.measured:
            continue
        fair = held_out.get(spot_id)
        answer = fair.answer if fair else result.machine.answer
        case = study_case(result, answer.tissue_class, answer)
        counts = case.counts_for_patient and not has_any(answer.reasons, *FAULTS)
        case = replace(
            case,
            referred=answer.refer,
            counts_for_patient=counts,
            is_held_out=bool(fair and fair.was_calibrated_on),
            was_marked=bool(fair and fair.was_taught_on),
        )
        cases.append(case)
    about = Message(Notice.MACHINE, version=__version__, study=live.study.folder.resolve().name)
    return Side(name="machine", cases=cases, about=about)


def _table_side(path: Path, *, all_decisions: bool) -> Side:
    records = read_records(path, _COLUMNS, ())
    if not {"spot", "patient"} & set(records[0].cells):
        raise InputError(Problem.NO_SPOT_COLUMN, path=path)

    notes: list[str] = []
    is_spots_csv = "machine_percent_positive" in records[0].unread
    if is_spots_csv:
        decided = sum(bool(record["reviewed"]) for record in records)
        if decided and not all_decisions:
            raise InputError(Problem.HOLDS_DECISIONS, path=path, count=decided)
        if decided:
            notes.append(Message(Notice.HOLDS_DECISIONS, path=path, count=decided))
    else:
        notes += unread_note(records[0])

    rows = zip(records, read_table_scores(records), strict=True)
    cases = [_table_case(record, given) for record, given in rows]
    about = Message(Notice.TABLE, name=path.name)
    return Side(name=path.name, cases=cases, notes=notes, about=about)


def _table_case(record: Record, given: Scored) -> Case:
    tissue_class = given.get(CLASS)
    scores = {
        name: value for name, value in given.items() if name != CLASS and name not in _NOT_OF_A_SPOT
    }
    return Case(
        slide=record["slide"],
        block=record["block"],
        marker=marker_key(record["marker"], record.place("marker")) or "",
        spot=record["spot"],
        patient=record["patient"],
        tissue_class=str(tissue_class) if tissue_class else None,
        given=scores,
    )
