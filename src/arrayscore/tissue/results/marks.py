"""Which marks are in force on each spot."""

from collections.abc import Iterable, Mapping

from arrayscore.tissue.score.teaching.marks import Mark
from arrayscore.tissue.study.log import Entry, Marking


def markings(log: Iterable[Entry], heirs: Mapping[int, list[int]]) -> dict[int, list[Marking]]:
    """Return each current spot's markings, oldest first, less those that were replaced."""
    by_spot: dict[int, list[Marking]] = {}
    for entry in log:
        marking = entry.value
        if entry.undone or not isinstance(marking, Marking):
            continue
        for spot_id in heirs[entry.spot_id or 0]:
            earlier = by_spot.get(spot_id, [])
            if marking.source:
                earlier = [other for other in earlier if other.source != marking.source]
            by_spot[spot_id] = [*earlier, marking]
    return by_spot


def marks_by_spot(
    log: Iterable[Entry], heirs: Mapping[int, list[int]], *, only_spread: bool = False
) -> dict[int, tuple[Mark, ...]]:
    """Return the marks of each current spot that has some, oldest first.

    ``only_spread`` leaves out those that have yet to be spread to other spots.
    """
    by_spot = {}
    for spot_id, spot_markings in sorted(markings(log, heirs).items()):
        marks: list[Mark] = []
        for marking in spot_markings:
            marks += marking.marks
            if marks and (marking.spreads or not only_spread):
                by_spot[spot_id] = tuple(marks)
    return by_spot


def is_spread(log: Iterable[Entry], action_id: int) -> bool:
    """Say whether an action made marks that are spread to other spots, or would be if redone."""
    marked_ids = set()
    for entry in log:
        if not isinstance(entry.value, Marking):
            continue
        if entry.action.id == action_id:
            marked_ids.add(entry.spot_id)
        is_in_force = not entry.undone or entry.action.id == action_id
        if entry.spot_id in marked_ids and entry.value.spreads and is_in_force:
            return True
    return False
