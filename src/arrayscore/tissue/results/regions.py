"""Which regions are in force on each spot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arrayscore.tissue.results.verdicts import redrawn
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import Drawing, Entry


def regions_by_spot(
    log: Iterable[Entry], heirs: Mapping[int, list[int]]
) -> dict[int, tuple[Region, ...]]:
    """Return the regions of each current spot on which any were ever drawn."""
    regions: dict[int, tuple[Region, ...]] = defaultdict(tuple)
    for entry in log:
        if entry.undone or not isinstance(entry.value, Drawing):
            continue
        for spot_id in heirs[entry.spot_id or 0]:
            regions[spot_id] = redrawn(regions[spot_id], entry.value)
    return dict(regions)
