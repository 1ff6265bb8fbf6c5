"""Importing what came back from a pack, as one change of its reader's.

Its entries are stored as typed or accepted, as the desk's are. So they belong to the tissue, and a
blind pack's fill only gaps.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.effects import full_name
from arrayscore.tissue.changes.imports import file_details
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.packs.cards import shown_answer
from arrayscore.tissue.packs.messages import Notice, Problem
from arrayscore.tissue.packs.records import PackedSpot
from arrayscore.tissue.packs.returns import Decision, Returned, read_returned
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.given import SCORES, go_together
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.study.history import Event, Kind, NewEvent
from arrayscore.tissue.study.log import ANSWER, CLASS, NOTE, NewEntry, Sitting, Value

_MOST_NAMED = 20


def propose_pack_import(live: LiveStudy, path: Path) -> Change:
    """Propose to store what a returned file adds to the earlier files from its pack."""
    returned = read_returned(live.study, path)
    sitting = returned.record.sitting
    with live.draft() as draft:
        results = live.results
        earlier = imports_by_pack(live.study.history.events())[returned.record.id]
        for event in earlier:
            if event.details["saved"] > returned.saved:
                raise InputError(Problem.OLDER_FILE, path=path, newer=event.details["file"])
        earlier_ids = {event.id for event in earlier}

        entries = []
        named: dict[Notice, list[str]] = defaultdict(list)
        for decision in returned.decisions:
            result = _same_tissue(results, decision.spot)
            if result is None:
                named[Notice.TISSUE_GONE].append(decision.spot.name)
            elif not _has_same_marker(result, decision):
                named[Notice.OTHER_MARKER].append(full_name(result))
            elif new_entries := _new_entries(result, decision, sitting, earlier_ids):
                entries += new_entries
                for notice in _remarks(result, decision, sitting, new_entries):
                    named[notice].append(full_name(result))
        left_out = len(named[Notice.TISSUE_GONE]) + len(named[Notice.OTHER_MARKER])
        if left_out == len(returned.decisions):
            raise InputError(Problem.ALL_CHANGED, path=path)

        details = {**file_details(draft, path), "pack": returned.record.id, "saved": returned.saved}
        new_event = NewEvent(
            sitting=sitting,
            kind=Kind.IMPORT,
            details=details,
            entries=entries,
            shown_because=f"in the pack {returned.record.file}",
        )
        return propose(live, draft, new_event, _notices(path, returned, named))


def imports_by_pack(events: Sequence[Event]) -> defaultdict[str, list[Event]]:
    """Return the imports that are in force, oldest first, by the id of their pack."""
    by_pack = defaultdict(list)
    for event in events:
        if event.in_force and event.kind == Kind.IMPORT and "pack" in event.details:
            by_pack[event.details["pack"]].append(event)
    return by_pack


def _same_tissue(results: Results, packed: PackedSpot) -> SpotResult | None:
    """Return the spot that now has the pixels that were shown, whatever its place or patient."""
    spot = results.contents.spots.get(packed.spot_id)
    if spot is None or spot.identity != packed.identity:  # as after going back to a backup
        return None
    heirs = results.heirs[spot.id]
    if not heirs:
        return None
    return results.spots[spot.id if spot.id in heirs else heirs[0]]


def _has_same_marker(result: SpotResult, decision: Decision) -> bool:
    marker = result.marker
    if marker.key != decision.spot.marker or marker.reading != decision.spot.reading:
        return False
    return all(marker.takes(name) for name in decision.values if name in SCORES)


def _new_entries(
    result: SpotResult, decision: Decision, sitting: Sitting, earlier_ids: set[int]
) -> list[NewEntry]:
    """Return the entries by which a decision differs from the pack's earlier files."""
    spot_id = result.spot.id
    before = {
        entry.field: entry.value for entry in result.entries if entry.action.id in earlier_ids
    }
    wanted: dict[str, Value] = dict(decision.values)
    if decision.accepted:
        wanted[ANSWER] = decision.spot.shown
    for name in before.keys() - wanted.keys():
        standing = result.verdict.fields.get(name)
        if sitting.blind or standing is None or standing.action.id in earlier_ids:
            wanted[name] = None  # taking one's own value back must not clear another's

    changed = {name for name, value in wanted.items() if before.get(name) != value}
    if not changed.isdisjoint(SCORES):  # scores that were given together stay together
        changed |= wanted.keys() & decision.values.keys() - {NOTE}
    accepted = wanted.get(ANSWER)
    if ANSWER not in changed or not isinstance(accepted, Answer):
        return [NewEntry(name, wanted[name], "typed", spot_id) for name in sorted(changed)]
    entries = [
        NewEntry(name, wanted[name], "typed", spot_id) for name in sorted(changed - {ANSWER})
    ]
    for name in _in_the_way_of(accepted, result, decision):
        if name not in changed:
            entries.append(NewEntry(name, None, "accepted", spot_id))
    return [*entries, NewEntry(ANSWER, accepted, "accepted", spot_id)]


def _in_the_way_of(accepted: Answer, result: SpotResult, decision: Decision) -> list[str]:
    """Name the fields to clear, or values that the pack never showed would pass as accepted."""
    names = list(result.verdict.scores)
    tissue_class = result.verdict.tissue_class
    if tissue_class and CLASS not in decision.values:
        is_scored = accepted.status == "scored"
        if (tissue_class in EPITHELIAL) != is_scored:
            names.append(CLASS)
    return names


def _remarks(
    result: SpotResult, decision: Decision, sitting: Sitting, entries: Sequence[NewEntry]
) -> list[Notice]:
    remarks = []
    if decision.accepted and decision.spot.shown != shown_answer(result):
        remarks.append(Notice.ANSWER_CHANGED)
    scores = {name: value for name, value in decision.values.items() if name in SCORES}
    if not go_together(scores, result.marker.status):
        remarks.append(Notice.SCORES_CONTRADICT)
    if not sitting.blind and any(_overrules(result, sitting, entry) for entry in entries):
        remarks.append(Notice.OVERRULES)
    return remarks


def _overrules(result: SpotResult, sitting: Sitting, entry: NewEntry) -> bool:
    fields = result.verdict.fields
    standing = fields.get(entry.field)
    if standing is None and entry.field in SCORES:
        standing = fields.get(ANSWER)
    if standing is None or standing.action.sitting.person == sitting.person:
        return False
    return standing.value != entry.value


def _notices(path: Path, returned: Returned, named: dict[Notice, list[str]]) -> list[Message]:
    record = returned.record
    count = sum(bool(decision.values or decision.accepted) for decision in returned.decisions)
    reader = record.sitting.reader
    notices = [
        Message(Notice.READ, name=path.name, reader=reader, count=count, total=len(record.spots))
    ]
    if record.sitting.blind:
        notices.append(Message(Notice.READ_BLIND))
    for notice, names in named.items():
        if names:
            notices.append(Message(notice, names=listing(names, _MOST_NAMED)))
    return notices
