"""The entries that a reader's regions, marks, corrections and moves make.

What changes nothing makes none. Those of typed and accepted scores are in ``results/actions.py``.
`readings.decide` stores them.
"""

from typing import Literal

import numpy as np

from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.images.shapes import contains
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import redrawn
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.corrections import SAME_CELL_UM, Correction, Deed, nearest_row
from arrayscore.tissue.score.regions import keeps_point, points_on_image
from arrayscore.tissue.score.teaching.marks import CLICK_UM, ERASE, UNMARKED, Mark, marked_cells
from arrayscore.tissue.study.log import (
    CORRECTIONS,
    MARKS,
    PLACE,
    REGIONS,
    Correcting,
    Drawing,
    Marking,
    Move,
    NewEntry,
)
from arrayscore.tissue.study.records import Spot

Tool = Literal["flip", "add positive", "add negative", "delete"]


class Problem(Code):
    """Why a mark, a correction or a move is refused."""

    NO_CELLS = "This spot has no cells"
    NO_NUCLEUS = "No nucleus was found there; click on one that has an outline or a ring"
    CELL_IS_THERE = "A cell was found there already; flip it, or teach what it is"
    NOT_COUNTED = "That cell is not counted, so its stain changes nothing; teach what it is first"
    OUTSIDE_SPOT = "That place is outside this spot; click on its own tissue"
    OUTSIDE_REGIONS = "The regions leave that place out; click inside them, or take them away"
    NOTHING_TO_MOVE = "This place is empty, so there is nothing to move; choose a spot"
    OTHER_SLIDE = "A spot can only move within its own slide"
    PLACE_TAKEN = "{spot} was moved to that place; move it first"


def draw(result: SpotResult, drawing: Drawing) -> list[NewEntry]:
    """Add regions to a spot, or take them away."""
    regions = result.verdict.regions
    if redrawn(regions, drawing) == regions:
        return []
    return [NewEntry(REGIONS, drawing)]


def mark(live: LiveStudy, result: SpotResult, new_mark: Mark) -> list[NewEntry]:
    """Say what some of a spot's cells are. No other spot changes until the marks are spread."""
    spot = result.spot
    if not spot.measured:
        raise InputError(Problem.NO_CELLS)
    measurement, _ = live.study.measurements.get(spot)
    earlier = live.lessons.marks.get(spot.id, ())
    before = marked_cells(measurement, earlier, spot.corner).cells
    after = marked_cells(measurement, (*earlier, new_mark), spot.corner).cells
    if (before != after).any():
        return [NewEntry(MARKS, Marking((new_mark,), spreads=False))]
    touched = marked_cells(measurement, [new_mark], spot.corner).cells != UNMARKED
    if new_mark.cell != ERASE and not touched.any():
        raise InputError(Problem.NO_NUCLEUS)
    return []


def correct(
    live: LiveStudy, result: SpotResult, tool: Tool, point: tuple[float, float]
) -> list[NewEntry]:
    """Add a cell at a point of the image, or flip or delete the nearest one."""
    spot = result.spot
    if not spot.measured:
        raise InputError(Problem.NO_CELLS)
    measurement = live.assessor.taught_cells(spot)
    if not lies_on(spot, measurement, point):
        raise InputError(Problem.OUTSIDE_SPOT)
    if not keeps_point(result.verdict.regions, point):
        raise InputError(Problem.OUTSIDE_REGIONS)
    centres = points_on_image(measurement, spot.corner)
    deed: Deed
    if tool == "flip" or tool == "delete":
        row = nearest_row(centres, point, CLICK_UM / measurement.mpp)
        if row is None:
            raise InputError(Problem.NO_NUCLEUS)
        point = centres[row, 0], centres[row, 1]
        deed = "delete" if tool == "delete" else _flipped(measurement, result, row)
    elif nearest_row(centres, point, SAME_CELL_UM / measurement.mpp) is not None:
        raise InputError(Problem.CELL_IS_THERE)
    else:
        deed = tool
    correction = Correction(deed, round(float(point[0]), 2), round(float(point[1]), 2))
    return [NewEntry(CORRECTIONS, Correcting((correction,)))]


def lies_on(spot: Spot, measurement: Measurement, point: tuple[float, float]) -> bool:
    """Say whether a point of the image is on a spot's own ground."""
    x, y = np.subtract(point, spot.corner)
    if not (0 <= x <= measurement.width and 0 <= y <= measurement.height):
        return False
    return not spot.outline or bool(contains([spot.outline], np.array([point]))[0])


def _flipped(measurement: Measurement, result: SpotResult, row: int) -> Deed:
    cells = called(measurement, result.marker).nuclei
    if not cells.counted[row] and not result.marker.is_immune:  # whose stain decides the type
        raise InputError(Problem.NOT_COUNTED)
    return "negative" if cells.stained[row] else "positive"


def move(results: Results, result: SpotResult, destination: Move | None) -> list[NewEntry]:
    """Give a spot another place, patient or role. A move to its own id returns it to its place.

    None says that it is right where it now is, whether the map or a reader put it there.
    """
    if not result.spot.present:
        raise InputError(Problem.NOTHING_TO_MOVE)
    if destination is None:
        if result.place.moved_by:
            return []
        destination = Move(result.spot.id)
    if destination.to is not None:
        _require_free_place(results, result, destination.to)
    earlier = [entry.value for entry in result.entries if entry.field == PLACE]
    if earlier and earlier[-1] == destination and not result.place.doubt:
        return []
    return [NewEntry(PLACE, destination)]


def _require_free_place(results: Results, result: SpotResult, place_id: int) -> None:
    place = results.spots.get(place_id)
    if not place or place.spot.slide_id != result.spot.slide_id:
        raise InputError(Problem.OTHER_SLIDE)
    for other in results.spots.values():
        moved_to = other.place.moved_to
        if moved_to and moved_to.id == place_id and other.spot.id != result.spot.id:
            raise InputError(Problem.PLACE_TAKEN, spot=other.spot.name)
