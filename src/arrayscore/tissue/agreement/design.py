"""What a comparison rests on: its sides, its cut-offs, and the cases that did not match."""

from collections.abc import Sequence

import pandas as pd

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.agreement.cases import Case, Side
from arrayscore.tissue.agreement.messages import Notice
from arrayscore.tissue.agreement.pairs import Matching, Pair
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.scales import Scale

UNMATCHED_COLUMNS = ["only_in", "slide", "marker", "spot", "patient"]


def design_notes(first: Side, second: Side, pairs: Sequence[Pair]) -> list[Message]:
    """Name the sides and the cut-offs, and say what the machine had seen of these spots."""
    notes = [Message(Notice.SIDES, first=first.about, second=second.about)]
    for marker in dict.fromkeys(pair.marker for pair in pairs):
        if marker.statuses:
            notes.append(_statuses(marker))
    cases = [case for pair in pairs for case in (pair.first, pair.second)]
    if held_out := sum(case.is_held_out for case in cases):
        notes.append(Message(Notice.HELD_OUT, count=held_out))
    if marked := [_name(case) for case in cases if case.was_marked]:
        notes.append(Message(Notice.MARKED, count=len(marked), names=listing(marked)))
    return notes


def unmatched(first: Side, second: Side, matching: Matching) -> tuple[pd.DataFrame, list[Message]]:
    """Return ``unmatched.csv``, and notes that name its cases.

    The machine has every spot, so those that no reader saw are only counted.
    """
    count = len(matching.pairs)
    notes = [
        Message(
            Notice.CASES_IN_BOTH,
            count=count,
            first=count + len(matching.only_first),
            second=count + len(matching.only_second),
        )
    ]
    both = [(pair.first, pair.second) for pair in matching.pairs]
    for side, pairs in ((first, both), (second, [(own, other) for other, own in both])):
        if alone := [_name(own) for own, other in pairs if own.scores and not other.scores]:
            notes.append(
                Message(
                    Notice.SCORED_BY_ONE, side=side.name, count=len(alone), names=listing(alone)
                )
            )
    rows = []
    for side, cases in ((first, matching.only_first), (second, matching.only_second)):
        rows += [(side.name, case.slide, case.marker, case.spot, case.patient) for case in cases]
        if cases and side.name != "machine":
            names = listing([_name(case) for case in cases])
            notes.append(Message(Notice.UNMATCHED, side=side.name, names=names, count=len(cases)))
    return pd.DataFrame(rows, columns=UNMATCHED_COLUMNS), notes


def _name(case: Case) -> str:
    return "/".join(filter(None, [case.slide, case.spot or case.patient]))


def _statuses(marker: Marker) -> Message:
    label = marker.label or "The stain's"
    if marker.status and not marker.headline.guideline:
        return Message(Notice.CUTOFFS, marker=label, statuses=_in_words(marker.status))
    score = marker.headline.short
    if marker.cutoffs:
        score += f", cut at {marker.cutoffs.worded}"
    if marker.rules:
        return Message(Notice.BY_RULE_SET, marker=label, score=score, rules=marker.rules)
    return Message(Notice.BY_RULE, marker=label, score=score)


def _in_words(scale: Scale) -> str:
    """Return such as "negative; low positive from 1%; positive over 10%"."""
    parts = [str(scale.levels[0])]
    for level, cut in zip(scale.levels[1:], scale.cuts, strict=True):
        plain_cut = round(cut, 6)
        parts.append(f"{level} {'over' if cut > plain_cut else 'from'} {plain_cut:g}%")
    return "; ".join(parts)
