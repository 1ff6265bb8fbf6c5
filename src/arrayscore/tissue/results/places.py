"""Whose each spot is, after the map and any moves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from arrayscore.tissue.grid.cores import NOBODY, Core
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.verdicts import age
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.log import Entry, Move
from arrayscore.tissue.study.records import Spot


@dataclass(frozen=True)
class Place:
    """A spot's core, with the patient's id as the whole study knows it."""

    core: Core
    map_cell: MapCell | None = None
    row: int | None = None
    column: int | None = None
    doubt: Reason | None = None
    moved_by: str = ""  # the reader who gave it another place, patient or role
    moved_to: Spot | None = None  # the spot whose place it has taken


def mapped_place(spot: Spot, prefixes: Mapping[int, str]) -> Place:
    """Return a spot's place as the grid and the map have it."""
    core, at = spot.core, spot.position
    if core.patient:
        core = core._replace(patient=prefixes.get(spot.slide_id, "") + core.patient)
    if not at:
        return Place(core)
    doubt = because(Why.DOUBTFUL_PLACE, at.doubt) if at.doubt else None
    return Place(core, spot.map_cell, at.row, at.column, doubt)


def arrange(
    spots: Mapping[int, Spot],
    moves: Mapping[int, Entry],
    heirs: Mapping[int, list[int]],
    prefixes: Mapping[int, str],
) -> dict[int, Place]:
    """Place the spots, given each one's latest move. The latest claim to a place holds it.

    ``heirs`` are the current spots that have the pixels of any spot, current or not.
    """
    mapped = {key: mapped_place(spot, prefixes) for key, spot in spots.items()}
    places, wanted, holders = dict(mapped), {key: key for key in spots}, {}
    for key, entry in sorted(moves.items(), key=lambda pair: age(pair[1])):
        move, own = entry.value, mapped[key]
        assert isinstance(move, Move)
        del wanted[key]
        if move.to is None:
            prefix = prefixes.get(move.named_by or 0, "")
            core = Core("", move.patient and prefix + move.patient, move.role)
            places[key] = Place(core, None, own.row, own.column, moved_by=entry.reader)
        elif not (targets := heirs.get(move.to)):
            places[key] = replace(own, doubt=because(Why.PLACE_GONE))
        else:
            to = wanted[key] = key if key in targets else targets[0]
            places[key], holders[to] = replace(mapped[to], doubt=None), key
            if to != key:
                places[key] = replace(places[key], moved_by=entry.reader, moved_to=spots[to])
    for key, to in wanted.items():
        if (holder := holders.get(to, key)) == key:
            continue
        taken = replace(places[key], doubt=because(Why.PLACE_TAKEN, spots[holder].name))
        places[key] = (
            taken if spots[key].present else replace(mapped[key], core=NOBODY, map_cell=None)
        )
    return places
