"""Whose each spot is, after the map and any moves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from arrayscore.tissue.grid.cores import NOBODY, Core
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.results.names import PatientIds
from arrayscore.tissue.results.verdicts import age
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.study.log import Entry, Move, PatientName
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
    patient_name: PatientName | None = None  # under which her own results are stored

    @property
    def is_taken(self) -> bool:
        """Whether another spot was moved here."""
        return self.doubt is not None and self.doubt.why == Why.PLACE_TAKEN


def mapped_place(spot: Spot, ids: PatientIds) -> Place:
    """Return a spot's place as the grid and the map have it."""
    core = spot.core
    name = None
    if core.patient:
        name = ids.name(core.patient, spot.slide_id)
        if ids.prefixes:
            core = Core(core.core, ids.in_study(name), core.role)
    position = spot.position
    if position is None:
        return Place(core=core, patient_name=name)
    return Place(
        core=core,
        map_cell=spot.map_cell,
        row=position.row,
        column=position.column,
        doubt=because(Why.DOUBTFUL_PLACE, position.doubt) if position.doubt else None,
        patient_name=name,
    )


def moved_places(
    spots: Mapping[int, Spot],
    moves: Mapping[int, Entry],
    heirs: Mapping[int, list[int]],
    ids: PatientIds,
) -> dict[int, Place]:
    """Return the places of the spots that were moved, and of those whose places they took.

    ``moves`` is each spot's latest move, and ``heirs`` are the current spots that have the pixels
    of any spot, current or not. The latest claim to a place holds it.
    """
    places = {}
    claims = {}  # from a spot to the one whose place it wants
    holders = {}  # from a spot to the one that holds its place
    for spot_id, entry in sorted(moves.items(), key=lambda pair: age(pair[1])):
        move = entry.value
        assert isinstance(move, Move)
        if move.to is None:
            places[spot_id] = _reassigned(spots[spot_id], move, entry.reader, ids)
            continue
        targets = heirs.get(move.to)
        if not targets:
            gone = because(Why.PLACE_GONE)
            places[spot_id] = replace(mapped_place(spots[spot_id], ids), doubt=gone)
            continue
        target = spots[spot_id if spot_id in targets else targets[0]]
        claims[spot_id] = target.id
        holders[target.id] = spot_id
        place = replace(mapped_place(target, ids), doubt=None)
        if target.id != spot_id:
            place = replace(place, moved_by=entry.reader, moved_to=target)
        places[spot_id] = place

    for target_id in holders.keys() - moves.keys():  # a spot that stayed claims its own place
        claims[target_id] = target_id
        places[target_id] = mapped_place(spots[target_id], ids)
    for spot_id, target_id in claims.items():
        holder = spots[holders[target_id]]
        if holder.id != spot_id:
            places[spot_id] = _displaced(spots[spot_id], places[spot_id], holder, ids)
    return places


def _reassigned(spot: Spot, move: Move, reader: str, ids: PatientIds) -> Place:
    name = ids.name(move.patient, move.named_by) if move.patient else None
    return Place(
        core=Core("", ids.in_study(name) if name else None, move.role),
        row=spot.position.row if spot.position else None,
        column=spot.position.column if spot.position else None,
        moved_by=reader,
        patient_name=name,
    )


def _displaced(spot: Spot, place: Place, holder: Spot, ids: PatientIds) -> Place:
    if spot.present:
        return replace(place, doubt=because(Why.PLACE_TAKEN, holder.name))
    return replace(mapped_place(spot, ids), core=NOBODY, map_cell=None, patient_name=None)
