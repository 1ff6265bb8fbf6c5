"""Which of the slides that were given as one block can be trusted to be of it.

Slides that match each other form a group, and are of one block. That does not say of which block.
So where there are several groups, a group is trusted only if

- a reader has confirmed one of its slides, or
- it alone was in use before, and no group that is plainly unlike it has a claim as good.

Slides are known here by their ids.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain, product

from arrayscore.tissue.grid.sections import Likeness

Compare = Callable[[int, int], Likeness]
_Group = list[int]


@dataclass(frozen=True)
class Mismatch:
    """A slide that another should match. They are plainly unlike, or else too little shows."""

    slide_id: int
    is_unlike: bool


def mismatches(
    slide_ids: Sequence[int],
    compare: Compare,
    *,
    confirmed: Collection[int],
    in_use: Collection[int],
) -> dict[int, Mismatch]:
    """Return the slides that cannot be trusted, each with one that it fails to match.

    Parameters
    ----------
    slide_ids
        The block's slides on which the map has been laid.
    compare
        Gives the likeness of two of them.
    confirmed
        Those that a reader has looked at and confirmed.
    in_use
        Those whose spots counted for their patients before this change.
    """
    groups = _groups(slide_ids, compare)
    if len(groups) < 2:
        return {}
    trusted = _trusted(groups, compare, set(confirmed), set(in_use))
    doubted = {}
    for group in groups:
        if group in trusted:
            continue
        references = trusted or [other for other in groups if other != group]
        for slide_id in group:
            doubted[slide_id] = _mismatch(slide_id, list(chain(*references)), compare)
    return doubted


def _groups(slide_ids: Sequence[int], compare: Compare) -> list[_Group]:
    ungrouped = list(slide_ids)
    groups = []
    while ungrouped:
        group = [ungrouped.pop(0)]
        for member in group:  # which grows, so that a far section is reached through a nearer one
            matching = [slide_id for slide_id in ungrouped if compare(member, slide_id).is_match]
            group.extend(matching)
            ungrouped = [slide_id for slide_id in ungrouped if slide_id not in matching]
        groups.append(group)
    return groups


def _trusted(
    groups: Sequence[_Group], compare: Compare, confirmed: set[int], in_use: set[int]
) -> list[_Group]:
    by_readers = [group for group in groups if confirmed.intersection(group)]
    unconfirmed = [group for group in groups if group not in by_readers]
    earlier_groups = [group for group in unconfirmed if in_use.intersection(group)]
    if len(earlier_groups) != 1:
        return by_readers

    (earlier,) = earlier_groups
    for rival in groups:
        if rival == earlier:
            continue
        # Having been scored first is too little for a lone slide, or for an outnumbered group.
        has_claim = rival in by_readers or len(earlier) == 1 or len(rival) > len(earlier)
        if has_claim and any(compare(*pair).is_unlike for pair in product(earlier, rival)):
            return by_readers
    return [*by_readers, earlier]


def _mismatch(slide_id: int, references: Sequence[int], compare: Compare) -> Mismatch:
    for reference in references:
        if compare(slide_id, reference).is_unlike:
            return Mismatch(slide_id=reference, is_unlike=True)
    return Mismatch(slide_id=references[0], is_unlike=False)
