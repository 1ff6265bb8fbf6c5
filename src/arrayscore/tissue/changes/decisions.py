"""The entries that a reader's regions, marks and moves make. What changes nothing makes none.

Those of typed and accepted scores are in ``results/actions.py``. `readings.decide` stores them.
"""

from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import redrawn
from arrayscore.tissue.score.teaching.marks import ERASE, UNMARKED, Mark, marked_cells
from arrayscore.tissue.study.log import MARKS, PLACE, REGIONS, Drawing, Marking, Move, NewEntry


class Problem(Code):
    """Why a mark or a move is refused."""

    NO_CELLS = "This spot has no cells"
    NO_NUCLEUS = "No nucleus was found there; click on one that has a ring"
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
    """Say what some of a spot's cells are."""
    spot = result.spot
    if not spot.measured:
        raise InputError(Problem.NO_CELLS)
    measurement, _ = live.study.measurements.get(spot)
    earlier = live.lessons.marks.get(spot.id, ())
    before = marked_cells(measurement, earlier, spot.corner).cells
    after = marked_cells(measurement, (*earlier, new_mark), spot.corner).cells
    if (before != after).any():
        return [NewEntry(MARKS, Marking((new_mark,)))]
    touched = marked_cells(measurement, [new_mark], spot.corner).cells != UNMARKED
    if new_mark.cell != ERASE and not touched.any():
        raise InputError(Problem.NO_NUCLEUS)
    return []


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
