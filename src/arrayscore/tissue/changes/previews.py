"""A change's effects in sentences, for a command or a page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from arrayscore.files.rows import listing
from arrayscore.tissue.changes.effects import REFER, Effects, MovedDecision, PatientChange
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.score import kinds
from arrayscore.tissue.study.log import Between

MOST_NAMED = 30  # of the spots, and of the patients who only come or go with their slide


def headline(effects: Effects) -> str:
    """Say in one sentence how many patients change, and how."""
    changed = [change for change in effects.patients if change.columns]
    if not changed:
        others = " other" if effects.patients else ""
        until = " before the analysis" if effects.awaits_analysis else ""
        return f"No{others} patient's score, status or referral changes{until}."
    of_status = [change for change in changed if kinds.STATUS.name in change.columns]
    of_referral = [change for change in changed if REFER in change.columns]
    sentence = f"The results of {counted(_count(changed), 'patient')} change"
    if of_status and of_referral:
        return f"{sentence}: {_count(of_status)} in status, and {_count(of_referral)} in referral."
    if of_status:
        return f"{sentence}, {_count(of_status)} of them in status."
    if of_referral:
        return f"{sentence}, {_count(of_referral)} of them in referral. No status changes."
    return f"{sentence}, but no status or referral."


def preview_lines(effects: Effects) -> list[str]:
    """Return all that a change does: to the tables' rows, to patients, and to decisions."""
    lines = []
    if effects.added_spots:
        lines.append(f"{_doing(effects.added_spots, 'position', 'join')} the tables.")
    if effects.dropped_spots:
        lines.append(f"{_doing(effects.dropped_spots, 'position', 'leave')} the tables.")
    if effects.spots:
        names = listing(effects.spots, MOST_NAMED)
        lines.append(f"{_doing(len(effects.spots), 'spot', 'change')}: {names}.")
    joining = [change for change in effects.patients if change.before is None]
    leaving = [change for change in effects.patients if change.after is None]
    lines += _by_marker(joining, "get", "a row")
    lines += _by_marker(leaving, "lose", "their row")
    lines.append(headline(effects))
    lines += [f"  {patient_line(change)}" for change in _gravest_first(effects.patients)]
    if effects.decisions:
        spots = counted(len(effects.decisions), "spot")
        lines.append(f"Decisions on {spots} now count for someone else, or not at all:")
        lines += [f"  {decision_line(moved)}" for moved in effects.decisions]
    return lines


def patient_line(change: PatientChange) -> str:
    """Say how the row of a patient changes, who has one both before and after."""
    assert change.before is not None and change.after is not None
    parts = []
    slight_parts = []  # these differ only in decimals that a page does not show
    for name in _scores_to_name(change):
        kind = change.marker.kind(name) or kinds.KINDS[name]
        old_words = _worded(kind, change.before[name], change.ranges_before.get(name))
        new_words = _worded(kind, change.after[name], change.ranges_after.get(name))
        if old_words == new_words:
            old_value = f"{change.before[name]:g}{kind.unit}"
            slight_parts.append(_from_to(kind, old_value, f"{change.after[name]:g}{kind.unit}"))
        else:
            parts.append(_from_to(kind, old_words, new_words))
    parts = parts or slight_parts
    if REFER in change.columns:
        parts.append("now referred" if change.after[REFER] else "no longer referred")
    who = ", ".join(filter(None, [change.patient, change.marker.label]))
    return f"{who}: {'; '.join(parts)}"


def decision_line(moved: MovedDecision) -> str:
    """Say whose decision on which spot passes from whom to whom."""
    readers = " and ".join(moved.readers)
    before = moved.before or "no patient"
    after = moved.after or "no patient"
    if moved.before == moved.after:
        return (
            f"{moved.spot}, by {readers}: gives way to a later score, which now counts for {after}"
        )
    return f"{moved.spot}, by {readers}: from {before} to {after}"


def _gravest_first(changes: Sequence[PatientChange]) -> list[PatientChange]:
    def mildness(change: PatientChange) -> tuple[bool, bool]:
        return kinds.STATUS.name not in change.columns, REFER not in change.columns

    return sorted((change for change in changes if change.columns), key=mildness)


def _scores_to_name(change: PatientChange) -> list[str]:
    """Return the scores that change, less those that another of them would repeat."""
    passed_over = {REFER}
    if kinds.HER2_CATEGORY.name in change.columns:
        passed_over.add(kinds.HER2_ULTRALOW.name)
    if kinds.STATUS.name in change.columns and change.marker.headline.form == "words":
        passed_over.add(change.marker.headline.name)
    return [name for name in change.columns if name not in passed_over]


def _worded(kind: kinds.ScoreKind, value: Any, span: Between | None) -> str:
    if value is not None:
        return kind.worded(value)
    if span is None:
        return "none"
    return f"{round(span.low, 1):g}–{round(span.high, 1):g}{kind.unit}"


def _from_to(kind: kinds.ScoreKind, old_words: str, new_words: str) -> str:
    if kind.unit.lstrip("/") in kind.short:  # as in "per mm² of tumour"
        old_words = old_words.removesuffix(kind.unit)
        new_words = new_words.removesuffix(kind.unit)
    return f"{kind.short} {old_words} to {new_words}"


def _by_marker(changes: Sequence[PatientChange], verb: str, row: str) -> list[str]:
    """Name patients, on one line for all the markers that have the same ones."""
    patients_by_label = defaultdict(list)
    for change in changes:
        patients_by_label[change.marker.label or "the stain"].append(change.patient)
    labels_by_patients = defaultdict(list)
    for label, patients in patients_by_label.items():
        labels_by_patients[tuple(patients)].append(label)
    lines = []
    for names, labels in labels_by_patients.items():
        deed = f"{_doing(len(names), 'patient', verb)} {row} for {', '.join(labels)}"
        lines.append(f"{deed}: {listing(names, MOST_NAMED)}.")
    return lines


def _doing(count: int, noun: str, verb: str) -> str:
    """Return "1 spot changes" or "2 spots change"."""
    return f"{counted(count, noun)} {verb}s" if count == 1 else f"{counted(count, noun)} {verb}"


def _count(changes: Sequence[PatientChange]) -> int:
    return len({change.patient for change in changes})
