"""When a file has changed, its spots keep their decisions where their pixels are the same."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arrayscore.tissue.measure.pictures import VIEW
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study


def inherit(study: Study, spot_ids: Iterable[int]) -> None:
    """Link these spots, once analysed, to replaced ones with the same name, place and pixels."""
    spots = study.spots.every()
    earlier_spots = forebears(spots)
    for spot_id in spot_ids:
        for old in earlier_spots.get(spot_id, []):
            if _same_pixels(study, old, spots[spot_id]):
                study.spots.set_original(spot_id, old.original_id)
                break


def forebears(spots: Mapping[int, Spot]) -> dict[int, list[Spot]]:
    """Return the replaced spots that each new one may take over from, the latest first."""
    originals_in_use = {spot.original_id for spot in spots.values() if spot.current}
    replaced = defaultdict(list)
    for spot in reversed(list(spots.values())):
        if spot.original_id not in originals_in_use:
            replaced[spot.path.with_suffix(""), spot.box].append(spot)
    return {
        spot.id: replaced[spot.path.with_suffix(""), spot.box]
        for spot in spots.values()
        if spot.current and spot.original_id == spot.id
    }


def _same_pixels(study: Study, old: Spot, new: Spot) -> bool:
    if not old.measured or not new.measured:
        return not old.present and not new.present
    if digest := study.measurements.digest(old):
        return digest == study.measurements.digest(new)
    old_view = study.read_file(picture_stem(old.id, old.run_id) + VIEW)
    new_view = study.read_file(picture_stem(new.id, new.run_id) + VIEW)
    return old_view is not None and old_view == new_view
