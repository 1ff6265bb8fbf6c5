"""The ways to lay a map, already turned, on a grid: which of its lines lie on which.

A "line" is a row or a column, and a "lane" an aisle between sectors. A sheet holds the number of
each of the map's cores, and `NO_CORE` elsewhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.tissue.grid.lattice import GAP
from arrayscore.tissue.grid.layout import BARE, Position

NO_CORE = -1
LANE_COST = 3.5  # log odds against a lane that only the map or only the slide has
STRAY_COST = 5  # roughly the log odds against a stray; it only chooses the placings to look at
OVERHANG = 2  # lines of the grid that may lie outside the map
MAX_MARKERS = 2  # spots off the grid that can count in favour of a placing
MAX_ALIGNMENTS = 300  # kept for each axis
MAX_PLACINGS = 12  # kept for each orientation


@dataclass(frozen=True)
class Placing:
    """One way to lay a turned map on a grid."""

    core_numbers: dict[str, int]  # under each named position that has one
    strays: int  # spots where the map has no core, leaving out a few beyond its edge
    stray_weight: float  # the weight of all such spots, less the markers that it explains
    lane_cost: float


class Pattern:
    """Where a grid has tissue, on the lines that have any.

    Attributes
    ----------
    places, spots, extras
        The positions on the grid, those of them with tissue, and whole spots off the grid.
    rows, columns
        The numbers of the lines that have a spot.
    indices, centres
        Each spot's index into ``rows`` and ``columns``, and its x and y.
    weights
        Each place's weight as evidence, by those indices. An empty one has none.
    row_gaps, column_gaps
        The distances between those lines, in pitches.
    """

    def __init__(self, positions: Sequence[Position]) -> None:
        self.places = [place for place in positions if place.row and place.column]
        self.spots = [place for place in self.places if place.present and place.fill > BARE]
        off_grid = [position for position in positions if not position.row]
        self.extras = [spot for spot in off_grid if spot.present and spot.fill > 0.7]

        spot_rows = np.array([spot.row for spot in self.spots])
        spot_columns = np.array([spot.column for spot in self.spots])
        self.rows, row_indices = np.unique(spot_rows, return_inverse=True)
        self.columns, column_indices = np.unique(spot_columns, return_inverse=True)
        self.indices = np.column_stack([row_indices, column_indices])
        self.centres = np.array([(spot.x, spot.y) for spot in self.spots])
        self.weights = np.zeros((len(self.rows), len(self.columns)))
        self.weights[row_indices, column_indices] = [_weight(spot) for spot in self.spots]

        centre_at = np.full((*self.weights.shape, 2), np.nan)
        centre_at[row_indices, column_indices] = self.centres
        self.row_gaps = _gaps(self.rows, centre_at)
        self.column_gaps = _gaps(self.columns, centre_at.swapaxes(0, 1))


def placings(pattern: Pattern, sheet: Integers) -> Iterator[Placing]:
    """Yield the best few placings of a turned map, the best first."""
    has_core = sheet != NO_CORE
    map_rows = np.flatnonzero(has_core.any(axis=1))
    map_columns = np.flatnonzero(has_core.any(axis=0))
    packed = np.pad(sheet[np.ix_(map_rows, map_columns)], OVERHANG, constant_values=NO_CORE)
    row_ways, row_costs = _alignments(pattern.row_gaps, map_rows)
    column_ways, column_costs = _alignments(pattern.column_gaps, map_columns)
    if not len(row_ways) or not len(column_ways):
        return

    # For each way to lay the rows: the strays of each column, if it lay on each of the map's.
    by_column = np.einsum("rc,wrm->wcm", pattern.weights, packed[row_ways] == NO_CORE)
    stray_weights = by_column[:, np.arange(len(pattern.columns)), column_ways].sum(axis=2)
    lane_costs = row_costs[:, None] + column_costs
    order = np.argsort((STRAY_COST * stray_weights + lane_costs).ravel(), kind="stable")
    for flat_index in order[:MAX_PLACINGS]:
        way = np.unravel_index(flat_index, stray_weights.shape)
        rows = row_ways[way[0]]
        columns = column_ways[way[1]]
        markers = _markers(pattern, packed, rows, columns)
        yield Placing(
            core_numbers=_core_numbers(pattern, packed, rows, columns) | markers,
            strays=_count_strays(pattern, packed, rows, columns),
            stray_weight=float(stray_weights[way]) - min(len(markers), MAX_MARKERS),
            lane_cost=float(lane_costs[way]),
        )


def _weight(spot: Position) -> float:
    return 0.5 if spot.doubt or spot.fill < 0.35 else 1


def _gaps(lines: Integers, centre_at: Floats) -> Floats:
    """Return the gaps between lines. Lanes are measured, as they leave no hole in the numbering."""
    widths = np.zeros(len(lines) - 1)
    for index, steps in enumerate(np.linalg.norm(np.diff(centre_at, axis=0), axis=2)):
        if np.isfinite(steps).any():
            widths[index] = np.median(steps[np.isfinite(steps)])
    jumps = np.diff(lines).astype(float)
    adjacent = widths[(jumps == 1) & (widths > 0)]
    pitch = np.median(adjacent[adjacent < GAP * adjacent.min()]) if len(adjacent) else np.inf
    return np.asarray(np.where(jumps > 1, jumps, np.maximum(widths / pitch, 1)))


def _alignments(gaps: Floats, map_lines: Integers) -> tuple[Integers, Floats]:
    """Return each way to lay the grid's lines on the packed map's, and its cost in lanes.

    A way gives, for each line of the grid, the index of its line in the packed map.
    """
    size = len(map_lines) + 2 * OVERHANG
    follows_lane = np.r_[np.zeros(OVERHANG + 1), np.diff(map_lines) > 1, np.zeros(OVERHANG)]
    lanes_before = follows_lane.cumsum()

    def cost_of_step(start: int, step: int, gap: float) -> float:
        if start < OVERHANG or start + step >= size - OVERHANG:  # outside the map
            return 0
        if lanes_before[start + step] > lanes_before[start]:
            return 0 if gap - step > 0.25 else LANE_COST
        return 0 if abs(gap - step) <= 0.3 else LANE_COST

    ways = [(0.0, [start]) for start in range(size - len(gaps))]
    for index, gap in enumerate(gaps):
        last_line = size - (len(gaps) - index)  # so that the remaining lines still fit
        longest_step = max(1, int(gap + 0.3))
        longer_ways = []
        for cost, lines in ways:
            start = lines[-1]
            for step in range(1, min(longest_step, last_line - start) + 1):
                longer_ways.append((cost + cost_of_step(start, step, gap), [*lines, start + step]))
        ways = sorted(longer_ways)[:MAX_ALIGNMENTS]
    return np.array([lines for _, lines in ways], int), np.array([cost for cost, _ in ways])


def _core_numbers(
    pattern: Pattern, packed: Integers, rows: Integers, columns: Integers
) -> dict[str, int]:
    map_row = _with_lost_lines(pattern.rows, rows)
    map_column = _with_lost_lines(pattern.columns, columns)
    numbers = {}
    for place in pattern.places:
        if place.row in map_row and place.column in map_column:
            numbers[place.name] = int(packed[map_row[place.row], map_column[place.column]])
    return {name: number for name, number in numbers.items() if number != NO_CORE}


def _with_lost_lines(grid_lines: Integers, map_lines: Integers) -> dict[int, int]:
    """Match the grid's lines to the map's, the lost ones too where their number agrees."""
    pairs = list(zip(grid_lines.tolist(), map_lines.tolist(), strict=True))
    matched = dict(pairs)
    for (grid_line, map_line), (next_grid_line, next_map_line) in pairwise(pairs):
        jump = next_grid_line - grid_line
        if jump == next_map_line - map_line:
            matched |= {grid_line + step: map_line + step for step in range(1, jump)}
    return matched


def _count_strays(pattern: Pattern, packed: Integers, rows: Integers, columns: Integers) -> int:
    """Count the spots without a core. A sparse line beyond the map's edge is let off."""
    is_stray = (packed[np.ix_(rows, columns)] == NO_CORE) & (pattern.weights > 0)
    row_is_inside = (rows >= OVERHANG) & (rows < packed.shape[0] - OVERHANG)
    column_is_inside = (columns >= OVERHANG) & (columns < packed.shape[1] - OVERHANG)
    row_counts = row_is_inside | (pattern.weights.sum(axis=1) > 2)
    column_counts = column_is_inside | (pattern.weights.sum(axis=0) > 2)
    return int(is_stray[np.ix_(row_counts, column_counts)].sum())


def _markers(
    pattern: Pattern, packed: Integers, rows: Integers, columns: Integers
) -> dict[str, int]:
    """Match spots off the grid to cores in the map's sparse outer lines: orientation cores."""
    has_core = packed != NO_CORE
    is_marker = has_core.copy()
    is_marker[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = False
    is_marker &= (has_core.mean(axis=1) < 0.35)[:, None] | (has_core.mean(axis=0) < 0.35)
    if not pattern.extras or not is_marker.any():
        return {}

    spot_cells = np.column_stack([rows[pattern.indices[:, 0]], columns[pattern.indices[:, 1]]])
    slide_to_map = np.linalg.lstsq(np.c_[pattern.centres, np.ones(len(spot_cells))], spot_cells)[0]
    extra_cells = np.array([(spot.x, spot.y, 1) for spot in pattern.extras]) @ slide_to_map
    marker_cells = np.argwhere(is_marker)
    # A lane's width is unknown, so outside the grid only the side counts.
    rim = spot_cells.min(axis=0) - 1, spot_cells.max(axis=0) + 1
    marker_sides = np.clip(marker_cells, *rim)
    markers = {}
    for spot, cell in zip(pattern.extras, extra_cells, strict=True):
        near = marker_cells[np.abs(marker_sides - np.clip(cell, *rim)).max(axis=1) < 0.75]
        if len(near):
            row, column = near[np.linalg.norm(near - cell, axis=1).argmin()]
            markers[spot.name] = int(packed[row, column])
    return markers
