"""A corrected grid has only those spots scored again whose tissue it changes."""

import pytest

from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.layouts import propose_grid
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.grid.edits import find, move_spot
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.records import grid_of


def nudge_right(live, name, diameters):
    """Move a circle, and return the names of the spots that then await scoring."""
    grid = grid_of(live.study.spots.on_slide(1))
    spot = find(grid, name)
    moved = move_spot(grid, name, (spot.x + diameters * spot.diameter, spot.y))
    apply(live, propose_grid(live, Sitting("ann"), 1, moved))
    return [result.spot.name for result in live.results.spots.values() if result.awaits_analysis]


@pytest.mark.parametrize(("diameters", "waiting"), [(0.1, ["B-2"]), (0.25, ["B-2", "B-3"])])
def test_a_neighbour_is_scored_again_only_if_a_circle_reaches_its_ground(study, diameters, waiting):
    with open_live(study) as live:
        assert nudge_right(live, "B-2", diameters) == waiting
        assert nudge_right(live, "B-2", 0) == waiting
        assert nudge_right(live, "B-2", -diameters) == []
