"""The entries that a reader's action makes. An action that changes nothing makes none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import SCORES, go_together
from arrayscore.tissue.results.verdicts import Verdict, age, own_verdict, settle
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.study.log import (
    ANSWER,
    CLASS,
    ISH,
    NOTE,
    UPGRADE,
    Action,
    Entry,
    Given,
    NewEntry,
    Sitting,
)


def of_sitting(entries: Sequence[Entry], sitting: Sitting) -> list[Entry]:
    """Return the entries that one sitting made."""
    return [entry for entry in entries if entry.action.sitting.key == sitting.key]


def seen_by(entries: Sequence[Entry], sitting: Sitting, status: Scale | None) -> Verdict:
    """Return the verdict that a sitting sees. A blind one sees only its own."""
    return settle(of_sitting(entries, sitting) if sitting.blind else entries, status)


def typing(
    entries: Sequence[Entry], sitting: Sitting, values: Mapping[str, Given], status: Scale | None
) -> list[NewEntry]:
    """Return the changes for typed values. None empties a field."""
    seen = seen_by(entries, sitting, status)
    notes = {entry.action.sitting.person: entry.value for entry in seen.notes}

    def is_new(name: str, value: Given) -> bool:
        if name == NOTE:
            return value != notes.get(sitting.person)
        if name == ISH:
            return value != seen.ish
        if not (old := seen.fields.get(name)):
            return value is not None
        same = (old.value, old.how, old.action.sitting.key) == (value, "typed", sitting.key)
        # A class and a score that exclude each other are settled by which came last.
        if name == CLASS and value not in EPITHELIAL:
            return not (same and hides_scores(seen))
        return not same or (name != CLASS and hides_scores(seen))

    return [NewEntry(name, value) for name, value in values.items() if is_new(name, value)]


def accepting(
    verdict: Verdict, machine: Answer, sitting: Sitting, status: Scale | None
) -> list[NewEntry]:
    """Return the changes that store what is on screen as this reader's accepted answer."""
    hidden, own = hides_scores(verdict), sitting.person
    changes = [
        NewEntry(name, entry.value, "accepted")
        for name, entry in verdict.fields.items()
        if entry.action.sitting.person != own
        and ((name in SCORES and not hidden) or (name == CLASS and entry.value in EPITHELIAL))
    ]
    standing, newest = verdict.fields.get(ANSWER), verdict.latest(SCORES)
    if standing and standing.action.sitting.person == own and not changes:
        later = newest and age(newest) > age(standing)
        if not later or go_together(verdict.scores, status):
            return []
    answer = verdict.accepted or replace(machine, reasons=(), class_confirmed=False)
    return [*changes, NewEntry(ANSWER, answer, "accepted")]


def importing(
    earlier: Sequence[Entry], values: Mapping[str, Given], status: Scale | None
) -> list[NewEntry]:
    """Return the changes for a sheet's row, given the same sitting's entries on that spot."""
    before = own_verdict(earlier, status)
    known = {entry.field: entry.value for entry in (*before.fields.values(), *before.notes)}
    known[ISH] = before.ish
    new = {name for name, value in values.items() if known.get(name) != value}
    if new & set(SCORES):  # scores that stand in one row stay together
        new |= values.keys() - {NOTE}
    return [NewEntry(name, value, "imported") for name, value in values.items() if name in new]


def last_action(log: Sequence[Entry], sitting: Sitting) -> Action | None:
    """Return the sitting's last action that can be taken back."""
    own = [entry for entry in of_sitting(log, sitting) if not entry.undone]
    if not own:
        return None
    restated = {entry.spot_id: age(entry) for entry in log if entry.action.sitting.name == UPGRADE}
    return own[-1].action if restated.get(own[-1].spot_id, 0) < age(own[-1]) else None
