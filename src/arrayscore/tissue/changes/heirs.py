"""When a file has changed, its spots keep their decisions where their pixels are the same."""

from collections import defaultdict
from collections.abc import Iterable

from arrayscore.tissue.measure.pictures import VIEW
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study


def inherit(study: Study, ids: Iterable[int]) -> None:
    """Link these spots to replaced ones that had the same name, place and pixels."""
    spots, replaced = study.spots.every(), defaultdict(list)
    alive = {spot.original_id for spot in spots.values() if spot.current}
    for old in spots.values():
        if old.original_id not in alive:
            replaced[old.path.with_suffix(""), old.box].append(old)
    for spot in (spots[key] for key in ids if spots[key].original_id == key):
        for old in reversed(replaced[spot.path.with_suffix(""), spot.box]):
            if _same_pixels(study, old, spot):
                study.spots.set_original(spot.id, old.original_id)
                break


def _same_pixels(study: Study, old: Spot, new: Spot) -> bool:
    if not old.measured or not new.measured:
        return not old.present and not new.present
    if digest := study.measurements.digest(old):
        return digest == study.measurements.digest(new)
    views = [study.folder / (picture_stem(spot.id, spot.run_id) + VIEW) for spot in (old, new)]
    return all(view.exists() for view in views) and views[0].read_bytes() == views[1].read_bytes()
