"""The cores that a sheet's scores are about, and how they are found again in a corrected map."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arrayscore.tissue.grid.cores import ArrayMap, Core, loose_id
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.places import Place
from arrayscore.tissue.study.log import CoreName
from arrayscore.tissue.study.records import Spot, StoredSlide


@dataclass(frozen=True)
class Target:
    """A core of one slide, and the spot that shows it, if one does."""

    core: Core
    cell: MapCell | None  # counted from the map's own corner
    spot_id: int | None


def heirs_of(spots: Mapping[int, Spot]) -> dict[int, list[int]]:
    """Return, for each spot ever entered, the current spots that have its pixels."""
    by_original: dict[int, list[int]] = defaultdict(list)
    for spot in spots.values():
        if spot.current:
            by_original[spot.original_id].append(spot.id)
    return {spot_id: by_original[spot.original_id] for spot_id, spot in spots.items()}


def corner_of(array_map: ArrayMap) -> MapCell:
    """Return the map's first row and column in its sheet."""
    return min(row for row, _ in array_map.cells), min(column for _, column in array_map.cells)


def targets_of(
    slide: StoredSlide, slide_spots: Sequence[Spot], places: Mapping[int, Place]
) -> list[Target]:
    """Return a slide's cores: those of its map, or without a grid map those of its spots."""
    in_place = [spot for spot in slide_spots if spot.present and not places[spot.id].is_taken]
    if not slide.fingerprint or not slide.array_map:
        return [Target(core=places[spot.id].core, cell=None, spot_id=spot.id) for spot in in_place]
    shown_by = {places[spot.id].map_cell: spot.id for spot in in_place}
    top, left = corner_of(slide.array_map)
    return [
        Target(core=core, cell=(row - top, column - left), spot_id=shown_by.get((row, column)))
        for (row, column), core in sorted(slide.array_map.cells.items())
    ]


def core_names(targets: Sequence[Target], *, by_patient: bool = False) -> dict[Target, CoreName]:
    """Return the names under which a slide's cores are found again after its map is corrected."""
    names = {}
    replicates = Counter[str]()
    for target in targets:
        text = _id_of(target, by_patient=by_patient)
        names[target] = CoreName(core=text, replicate=replicates[text], by_patient=by_patient)
        replicates[text] += 1
    return names


def match_cores(names: Sequence[CoreName], targets: Sequence[Target]) -> dict[CoreName, Target]:
    """Find the cores that one import named. No core is given to two of the names."""
    by_id = defaultdict(list)
    for target in targets:
        for by_patient in (False, True):
            by_id[_id_of(target, by_patient=by_patient), by_patient].append(target)
    by_cell = {target.cell: target for target in targets if target.cell}

    choices = {}
    for name in names:
        same_id = by_id[name.core, name.by_patient]
        same_cell = [by_cell[name.cell]] if name.cell in by_cell else []
        choices[name] = (
            [target for target in same_cell if target in same_id],
            same_id[name.replicate : name.replicate + 1],
            same_id,
            same_cell,  # which follows a mended id
        )

    matches = {}
    taken = set()
    for rank in range(4):  # every name gets its better choices before any gets a worse one
        for name in names:
            if name in matches:
                continue
            free = [target for target in choices[name][rank] if target not in taken]
            if free:
                matches[name] = free[0]
                taken.add(free[0])
    return matches


def _id_of(target: Target, *, by_patient: bool) -> str:
    if by_patient:
        return loose_id((target.core.patient or "").rpartition("/")[2])
    return loose_id(target.core.core)
