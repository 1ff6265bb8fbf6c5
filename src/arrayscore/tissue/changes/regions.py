"""Giving the regions of an annotation file to the spots that they touch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from arrayscore.errors import Message
from arrayscore.tissue.changes.heirs import forebears
from arrayscore.tissue.images.shapes import contains
from arrayscore.tissue.inputs.messages import Notice
from arrayscore.tissue.inputs.scans import Scan
from arrayscore.tissue.results.verdicts import redrawn
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import REGIONS, Drawing, NewEntry
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study

# The rings of points at which a region may touch a spot, as shares of the way from its middle to
# its outline. The rim is left out, so that a neighbour's region that grazes it does not count.
_RINGS = (0, 0.3, 0.6, 0.8)


def import_regions(
    draft: Study, scans: Sequence[Scan], scan_spots: Sequence[Sequence[Spot]]
) -> tuple[dict[str, list[NewEntry]], list[Message]]:
    """Return the entries that replace each spot's imported regions, by file name, and notices."""
    if not any(scan.regions for scan in scans):
        return {}, []
    spots = draft.spots.every()
    drawings = _drawings_by_original(draft, spots)
    earlier_spots = forebears(spots)
    entries: dict[str, list[NewEntry]] = {}
    notices = []
    for scan, spots_of_scan in zip(scans, scan_spots, strict=True):
        if not scan.regions or not scan.options.regions:
            continue
        name = scan.options.regions.name
        new_drawings = [_drawing_on(spot, scan.regions) for spot in spots_of_scan]
        for spot, drawing in zip(spots_of_scan, new_drawings, strict=True):
            # A changed file's spot takes over a forebear's drawings if their pixels prove equal.
            related = [spot, *earlier_spots.get(spot.id, [])]
            if any(_changes(drawing, drawings[other.original_id]) for other in related):
                entry = NewEntry(field=REGIONS, value=drawing, how="imported", spot_id=spot.id)
                entries.setdefault(name, []).append(entry)
        touched = sum(bool(drawing.regions) for drawing in new_drawings)
        notices.append(Message(Notice.REGIONS_TOUCH, name=name, count=touched))
        if passed_over := sum(drawing.passed_over for drawing in new_drawings):
            notices.append(Message(Notice.SPOTS_PASSED_OVER, name=name, count=passed_over))
    return entries, notices


def _drawings_by_original(study: Study, spots: Mapping[int, Spot]) -> dict[int, list[Drawing]]:
    drawings = defaultdict(list)
    for entry in study.decisions.log():
        spot = spots.get(entry.spot_id or 0)
        if spot and isinstance(entry.value, Drawing) and not entry.undone:
            drawings[spot.original_id].append(entry.value)
    return drawings


def _drawing_on(spot: Spot, regions: Sequence[Region]) -> Drawing:
    """Whoever outlined tumour on other spots, and none on this one, may have seen none here."""
    touching = tuple(region for region in regions if _touches(region, spot))
    passed_over = spot.present and _any_to_score(regions) and not _any_to_score(touching)
    return Drawing(regions=touching, replaces="imported", passed_over=passed_over)


def _any_to_score(regions: Sequence[Region]) -> bool:
    return any(region.kind == "score" for region in regions)


def _changes(drawing: Drawing, earlier: Sequence[Drawing]) -> bool:
    regions: tuple[Region, ...] = ()
    was_passed_over = False
    for old in earlier:
        regions = redrawn(regions, old)
        if old.replaces == "imported":
            was_passed_over = old.passed_over
    return redrawn(regions, drawing) != regions or drawing.passed_over != was_passed_over


def _touches(region: Region, spot: Spot) -> bool:
    if spot.outline is None:
        return True
    outline = np.array(spot.outline, float)
    middle = outline.mean(axis=0)
    rings = [middle + share * (outline - middle) for share in _RINGS]
    covers_some_of_spot = contains(list(region.rings), np.vstack(rings)).any()
    has_corner_in_spot = contains([rings[-1]], np.array(region.rings[0])).any()
    return bool(covers_some_of_spot or has_corner_in_spot)
