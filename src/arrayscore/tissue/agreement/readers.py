"""One reader's side: which of their decisions count, and what those say of each spot."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.agreement.cases import Case, Side, study_case
from arrayscore.tissue.agreement.messages import Notice, Problem
from arrayscore.tissue.results.answers import reviewed
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import SCORES
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import JUDGED, own_verdict
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.study.log import ANSWER, UPGRADE, Entry

Decisions = dict[int, list[Entry]]  # by the id of their spot; no list is empty


def reader_side(
    results: Results, folder: str, reader: str, *, against_machine: bool, all_decisions: bool
) -> Side:
    """Return what READER or READER@SITTING decided in a study; by default, only blind."""
    notes: list[str] = []
    every_sitting = _decisions_of(results, folder, reader)
    decisions = {
        spot_id: _without_later_blind_sittings(entries)
        for spot_id, entries in every_sitting.items()
    }
    repeated = _count_shortened(every_sitting, decisions)
    if repeated:
        notes.append(Message(Notice.SEVERAL_SITTINGS, reader=reader, count=repeated))

    blind = _only_blind(decisions)
    if all_decisions:
        chosen = {spot_id: _blind_before_open(entries) for spot_id, entries in decisions.items()}
    elif blind:
        chosen = blind
        left_out = _count_shortened(decisions, blind)
        if left_out:
            notes.append(Message(Notice.OPEN_LEFT_OUT, reader=reader, count=left_out))
    elif against_machine:
        raise InputError(Problem.NOTHING_BLIND, reader=reader)
    else:
        chosen = decisions
        notes.append(Message(Notice.ONLY_OPEN, reader=reader))

    cases = [reader_case(results.spots[spot_id], entries) for spot_id, entries in chosen.items()]
    how = Notice.READER_BLIND if chosen == blind else Notice.READER_OPEN
    about = Message(how, reader=reader, study=Path(folder).resolve().name)
    return Side(name=reader, cases=[case for case in cases if case], notes=notes, about=about)


def reader_case(result: SpotResult, entries: Sequence[Entry]) -> Case | None:
    """Return a spot as some decisions alone have it, with nothing filled in by the machine."""
    verdict = own_verdict(entries, result.marker.status)
    if not verdict.fields:
        return None
    tissue_class = verdict.tissue_class
    if not tissue_class and verdict.accepted:
        tissue_class = verdict.accepted.tissue_class
    answer = reviewed(Answer("not_scored", None), verdict, result.marker)
    case = study_case(result, tissue_class, answer)
    return replace(case, given=dict(verdict.scores)) if case.scores else case


def first_blind_sitting(entries: Sequence[Entry]) -> list[Entry]:
    """Return the classes and scores that a spot was given in its first blind sitting."""
    judged = [entry for entry in entries if entry.field in JUDGED]
    return [entry for entry in _without_later_blind_sittings(judged) if _is_blind(entry)]


def _decisions_of(results: Results, folder: str, reader: str) -> Decisions:
    decisions: Decisions = {}
    authors = set()
    for spot_id, result in results.spots.items():
        for entry in result.entries:
            if entry.field not in JUDGED or entry.action.sitting.name == UPGRADE:
                continue
            author = f"{entry.reader}@{entry.action.sitting.name}"
            authors.add(author)
            if plain(reader) in (plain(entry.reader), plain(author)):
                decisions.setdefault(spot_id, []).append(entry)
    if not authors:
        raise InputError(Problem.NO_READERS, path=folder, reader=reader)
    if not decisions:
        known = listing(sorted(authors), 20)
        raise InputError(Problem.NO_SUCH_READER, path=folder, reader=reader, known=known)
    return decisions


def _is_blind(entry: Entry) -> bool:
    return entry.action.sitting.blind


def _only_blind(decisions: Decisions) -> Decisions:
    blind = {}
    for spot_id, entries in decisions.items():
        blind_entries = [entry for entry in entries if _is_blind(entry)]
        if blind_entries:
            blind[spot_id] = blind_entries
    return blind


def _count_shortened(before: Decisions, after: Decisions) -> int:
    """Count the spots that lost a decision."""
    return sum(entries != after.get(spot_id) for spot_id, entries in before.items())


def _without_later_blind_sittings(entries: Sequence[Entry]) -> list[Entry]:
    """The scores of two blind sittings must not be mixed."""
    first = next((entry.action.sitting.key for entry in entries if _is_blind(entry)), None)
    return [entry for entry in entries if not _is_blind(entry) or entry.action.sitting.key == first]


def _blind_before_open(entries: Sequence[Entry]) -> list[Entry]:
    """Keep open decisions only where the same reader gave nothing of their kind blind."""
    decided_blind = {entry.field for entry in entries if _is_blind(entry)}
    if decided_blind & set(SCORES):
        decided_blind |= {*SCORES, ANSWER}
    return [entry for entry in entries if _is_blind(entry) or entry.field not in decided_blind]
