"""Which marks are in force on each spot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arrayscore.tissue.score.teaching.marks import Mark
from arrayscore.tissue.study.log import Entry, Marking


def markings(log: Iterable[Entry], heirs: Mapping[int, list[int]]) -> dict[int, list[Marking]]:
    """Return each current spot's markings, oldest first, less those that were replaced."""
    found: dict[int, list[Marking]] = defaultdict(list)
    for entry in log:
        if isinstance(new := entry.value, Marking) and not entry.undone:
            for key in heirs[entry.spot_id or 0]:
                found[key] = [m for m in found[key] if not new.source or m.source != new.source]
                found[key].append(new)
    return dict(found)


def marks_by_spot(
    log: Iterable[Entry], heirs: Mapping[int, list[int]]
) -> dict[int, tuple[Mark, ...]]:
    """Return the marks of each current spot that has some, oldest first."""
    every = {
        key: tuple(mark for marking in own for mark in marking.marks)
        for key, own in sorted(markings(log, heirs).items())
    }
    return {key: marks for key, marks in every.items() if marks}
