"""Which corrections of single cells are in force on each spot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arrayscore.tissue.score.corrections import Correction
from arrayscore.tissue.study.log import Correcting, Entry


def correctings(
    log: Iterable[Entry], heirs: Mapping[int, list[int]]
) -> dict[int, list[Correcting]]:
    """Return each current spot's correctings, oldest first, less those that were replaced."""
    by_spot: dict[int, list[Correcting]] = defaultdict(list)
    for entry in log:
        correcting = entry.value
        if entry.undone or not isinstance(correcting, Correcting):
            continue
        for spot_id in heirs[entry.spot_id or 0]:
            earlier = by_spot[spot_id]
            if correcting.source:
                earlier = [other for other in earlier if other.source != correcting.source]
            by_spot[spot_id] = [*earlier, correcting]
    return dict(by_spot)


def corrections_by_spot(
    log: Iterable[Entry], heirs: Mapping[int, list[int]]
) -> dict[int, tuple[Correction, ...]]:
    """Return the corrections of each current spot that has some, oldest first."""
    by_spot = {}
    for spot_id, of_spot in correctings(log, heirs).items():
        corrections: list[Correction] = []
        for correcting in of_spot:
            corrections += correcting.corrections
        by_spot[spot_id] = tuple(corrections)
    return by_spot
