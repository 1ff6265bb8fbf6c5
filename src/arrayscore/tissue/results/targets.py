"""Which spot each entry is about: its tissue, or the spot that its core now is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from arrayscore.tissue.grid.cores import ArrayMap, Core, loose_id
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.places import Place
from arrayscore.tissue.results.verdicts import age
from arrayscore.tissue.score.reasons import Why
from arrayscore.tissue.study.log import CoreName, Entry
from arrayscore.tissue.study.records import Contents, Spot


@dataclass(frozen=True)
class Target:
    """A core of one slide, and the spot that shows it, if one does."""

    core: Core
    cell: MapCell | None  # counted from the map's own corner
    spot_id: int | None


def heirs_of(spots: Mapping[int, Spot]) -> dict[int, list[int]]:
    """Return, for each spot ever entered, the current spots that have its pixels."""
    current: dict[int, list[int]] = defaultdict(list)
    for spot in spots.values():
        current[spot.original_id] += [spot.id] * spot.current
    return {key: current[spot.original_id] for key, spot in spots.items()}


def corner_of(array_map: ArrayMap) -> MapCell:
    """Return the map's first row and column in its sheet."""
    return min(row for row, _ in array_map.cells), min(column for _, column in array_map.cells)


def targets_of(contents: Contents, slide_id: int, places: Mapping[int, Place]) -> list[Target]:
    """Return a slide's cores: those of its map, or without a grid map those of its spots."""
    if not (slide := contents.slides.get(slide_id)):
        return []
    own = {
        key: place
        for key, place in places.items()
        if contents.spots[key].slide_id == slide_id
        and contents.spots[key].present
        and not (place.doubt and place.doubt.why == Why.PLACE_TAKEN)
    }
    if not slide.fingerprint or not slide.array_map:
        return [Target(place.core, None, key) for key, place in own.items()]
    shown, (top, left) = (
        {place.map_cell: key for key, place in own.items()},
        corner_of(slide.array_map),
    )
    return [
        Target(core, (row - top, column - left), shown.get((row, column)))
        for (row, column), core in sorted(slide.array_map.cells.items())
    ]


def name_of(target: Target, targets: Sequence[Target], *, by_patient: bool = False) -> CoreName:
    """Return the name under which a core is found again after its map is corrected."""
    text = _id_of(target, by_patient)
    alike = [other for other in targets if _id_of(other, by_patient) == text]
    return CoreName(text, alike.index(target), by_patient=by_patient)


def attach(
    contents: Contents,
    log: Iterable[Entry],
    heirs: Mapping[int, list[int]],
    places: Mapping[int, Place],
) -> tuple[dict[int, list[Entry]], int]:
    """Return each spot's entries, oldest first, and how many decided spots or cores have none."""
    entries, imports, stranded = defaultdict(list), defaultdict(list), set[object]()
    for entry in (entry for entry in log if not entry.undone):
        if entry.core:
            imports[slide_of(entry, contents), age(entry)].append(entry)
        elif entry.spot_id:
            for key in heirs[entry.spot_id]:
                entries[key].append(entry)
            stranded.update(
                () if heirs[entry.spot_id] else [contents.spots[entry.spot_id].original_id]
            )
    targets = {key: targets_of(contents, key, places) for key in {key for key, _ in imports}}
    for (slide_id, _), own in imports.items():
        found = _match(list(dict.fromkeys(e.core for e in own if e.core)), targets[slide_id])
        for entry in own:
            if entry.core in found and (spot_id := found[entry.core].spot_id):
                entries[spot_id].append(entry)
            else:
                stranded.add((slide_id, entry.core))
    return {key: sorted(own, key=age) for key, own in entries.items()}, len(stranded)


def slide_of(entry: Entry, contents: Contents) -> int:
    """Return the slide of a core's entry. Spot files change theirs with their settings."""
    return entry.slide_id or contents.spots[entry.spot_id or 0].slide_id


def _id_of(target: Target, by_patient: bool) -> str:
    return loose_id(
        (target.core.patient or "").rpartition("/")[2] if by_patient else target.core.core
    )


def _match(names: Sequence[CoreName], targets: Sequence[Target]) -> dict[CoreName, Target]:
    """Match by id and cell, then by id, and last by cell alone, which follows a mended id."""
    by_id, by_cell = defaultdict(list), {target.cell: target for target in targets if target.cell}
    for target in targets:
        for by_patient in (False, True):
            by_id[_id_of(target, by_patient), by_patient].append(target)
    found, free = {}, set(targets)
    for attempt in range(4):
        for name in (name for name in names if name not in found):
            alike, there = by_id[name.core, name.by_patient], by_cell.get(name.cell or (-1, -1))
            candidates = (
                [there] if there in alike else [],
                alike[name.replicate : name.replicate + 1],
                alike,
                [there],
            )[attempt]
            if chosen := next((target for target in candidates if target in free), None):
                found[name] = chosen
                free.remove(chosen)
    return found
