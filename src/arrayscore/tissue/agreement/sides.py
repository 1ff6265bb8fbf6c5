"""One side of a comparison: a table, the machine's results in a study, or a reader's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.files.records import read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.changes.assessor import derive
from arrayscore.tissue.grid.maps import PATIENT
from arrayscore.tissue.inputs.score_cells import (
    SCORE_COLUMNS,
    Scored,
    read_table_scores,
    unread_note,
)
from arrayscore.tissue.inputs.score_rows import KEY_COLUMNS
from arrayscore.tissue.results.answers import reviewed
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import SCORES
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import JUDGED, own_verdict
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Marker, marker_key
from arrayscore.tissue.score.reasons import FAULTS, MISPLACED, has_any
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.folder import STORE
from arrayscore.tissue.study.log import ANSWER, CLASS, ISH, UPGRADE, Entry
from arrayscore.tissue.study.store import open_study

_COLUMNS = {
    **KEY_COLUMNS,
    "spot": (*KEY_COLUMNS["spot"], "core", "id", "sample"),
    "patient": PATIENT,
    **SCORE_COLUMNS,
    "reviewed": (),
}


@dataclass(frozen=True)
class Case:
    """One spot as one side saw it. A study has ``scores``, and a table has them as ``given``."""

    slide: str
    block: str
    marker: str
    spot: str
    patient: str
    tissue_class: str | None = None
    scores: Scores | None = None
    given: Scored = field(default_factory=dict)
    nuclei: int | None = None
    referred: bool = False  # by the machine
    counts: bool = True  # for its patient, as far as its image and its place go


@dataclass(frozen=True)
class Side:
    """Its cases, and for a study its markers and its way of combining replicates."""

    name: str
    cases: list[Case]
    notes: list[str] = field(default_factory=list)
    markers: dict[str, Marker] = field(default_factory=dict)
    combine: str | None = None


def is_machine(text: str) -> bool:
    """Say whether a side is named as STUDY:machine."""
    return text.casefold().endswith(":machine")


def read_side(text: str, *, against_machine: bool, all_decisions: bool) -> Side:
    """Read TABLE, STUDY:machine, STUDY:READER or STUDY:READER@SITTING."""
    if Path(text).is_file():
        return _from_table(Path(text), all_decisions)
    folder, _, who = text.rpartition(":")
    if not who or not folder or not (Path(folder) / STORE).exists():
        raise InputError(
            f"{text}: is no table, and no study with a reader; give FILE, "
            "STUDY:machine or STUDY:READER"
        )
    with open_study(Path(folder), write=False) as study:
        results = derive(study)
    if is_machine(text):
        seen = (own for own in results.spots.values() if own.spot.measured or not own.spot.present)
        side = Side("machine", list(map(_machines, seen)))
    else:
        side = _from_reader(results, folder, who, against_machine, all_decisions)
    markers = {marker.key or "": marker for marker in results.markers.values()}
    return replace(side, markers=markers, combine=results.contents.combine)


def _case(own: SpotResult, name: str | None, answer: Answer) -> Case:
    return Case(
        own.slide,
        own.block or "",
        own.marker.key or "",
        own.spot.name,
        own.place.core.patient or "",
        name,
        answer.scores if answer.status == "scored" else None,
        nuclei=own.measured.answer.scores.epithelial_nuclei,
        counts=not has_any(own.answer.reasons, *MISPLACED),
    )


def _machines(own: SpotResult) -> Case:
    answer = own.machine.answer
    case, faulty = _case(own, answer.tissue_class, answer), has_any(answer.reasons, *FAULTS)
    return replace(case, referred=answer.refer, counts=case.counts and not faulty)


def _from_table(path: Path, all_decisions: bool) -> Side:
    records = read_records(path, _COLUMNS, ())
    if not {"spot", "patient"} & set(records[0].cells):
        raise InputError(f"{path}: does not show which spot each row is; name that column spot")
    is_ours = "machine_percent_positive" in records[0].unread
    notes = [] if is_ours else unread_note(records[0])
    if is_ours and (count := sum(bool(record["reviewed"]) for record in records)):
        mixed = f"{path}: has readers' decisions on {count} spot(s) in place of the machine's"
        if not all_decisions:
            raise InputError(
                f"{mixed}, so a reader could be compared with herself; give STUDY:machine or "
                "STUDY:READER, or --all-decisions to use it as it is"
            )
        notes.append(f"{mixed}.")
    cases = []
    for record, given in zip(records, read_table_scores(records), strict=True):
        marker, name = marker_key(record["marker"], record.place("marker")), given.pop(CLASS, None)
        given.pop(ISH, None)
        about = record["slide"], record["block"], marker or "", record["spot"], record["patient"]
        cases.append(Case(*about, str(name) if name else None, given=given))
    return Side(path.name, cases, notes)


def _from_reader(
    results: Results, folder: str, who: str, against_machine: bool, all_decisions: bool
) -> Side:
    judged = {
        key: [e for e in own.entries if e.field in JUDGED and e.action.sitting.name != UPGRADE]
        for key, own in results.spots.items()
    }
    mine = {k: own for k, all_ in judged.items() if (own := [e for e in all_ if _is_by(e, who)])}
    if not mine:
        known = sorted({_author(entry) for own in judged.values() for entry in own})
        raise InputError(
            f"{folder}: has no reader {who!r}; "
            f"give machine{' or one of ' * bool(known)}{listing(known, 20)}"
        )
    first = {key: _first_blind_sitting(own) for key, own in mine.items()}
    twice, mine = sum(first[key] != mine[key] for key in mine), first
    blind = {k: own for k, all_ in mine.items() if (own := [e for e in all_ if _is_blind(e)])}
    notes = [
        f"{who} scored {twice} spot(s) in several blind sittings, of which the first counts; "
        f"{who}@SITTING names another."
    ] * (twice > 0)
    if all_decisions:
        chosen = {key: _blind_first(own) for key, own in mine.items()}
    elif blind:
        chosen, left = blind, sum(mine[key] != blind.get(key) for key in mine)
        notes += [
            f"What {who} decided with other answers in view was left out: {left} spot(s)."
        ] * (left > 0)
    elif against_machine:
        raise InputError(
            f"{who}: decided nothing blind, and seeing the machine's answer inflates "
            "agreement; review with --blind, or give --all-decisions"
        )
    else:
        chosen = mine
        notes.append(f"{who} decided with other answers in view, which inflates agreement.")
    cases = []
    for key, entries in chosen.items():
        spot = results.spots[key]
        verdict = own_verdict(entries, spot.marker.status)
        name = verdict.tissue_class or (verdict.accepted.tissue_class if verdict.accepted else None)
        if verdict.fields:
            answer = reviewed(Answer("not_scored", None), verdict, spot.marker)
            cases.append(_case(spot, name, answer))
    return Side(who, cases, notes)


def _author(entry: Entry) -> str:
    return f"{entry.reader}@{entry.action.sitting.name}"


def _is_by(entry: Entry, who: str) -> bool:
    return plain(who) in (plain(entry.reader), plain(_author(entry)))


def _is_blind(entry: Entry) -> bool:
    return entry.action.sitting.blind


def _first_blind_sitting(entries: Sequence[Entry]) -> list[Entry]:
    """Leave out later blind sittings, whose scores must not be mixed with the first's."""
    first = next((entry.action.sitting.key for entry in entries if _is_blind(entry)), None)
    return [entry for entry in entries if not _is_blind(entry) or entry.action.sitting.key == first]


def _blind_first(entries: Sequence[Entry]) -> list[Entry]:
    """Keep open decisions only where the same reader gave nothing of their kind blind."""
    taken = {entry.field for entry in entries if _is_blind(entry)}
    taken |= {*SCORES, ANSWER} if taken & set(SCORES) else set()
    return [entry for entry in entries if _is_blind(entry) or entry.field not in taken]
