"""Rows and columns of points on a turned, bent and gappy grid.

The grid grows from its most regular point, always by the surest step. Rows and columns are lines
with real coordinates, in pitches, so that a gap between sectors (a lane) may be of any width.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.discs import Points

SNAP = 0.36  # pitches from a line, beyond which a point's place is doubtful
SNAP_ACROSS = 0.27  # the same for the first step into a sector, which may really lie 0.7 aside
MIN_SPACING = 0.7  # pitches between lines
GAP = 1.3  # pitches between lines, from which there is a lane or a lost line
MAX_SLIP = 0.35  # pitches between two sectors' lines, where they meet
NEIGHBOURHOOD = 2.3  # pitches, which reach two places along a line
VOTERS = 10  # placed points that vote on a new one


@dataclass(frozen=True, kw_only=True)
class Stagger:
    """Which lines of a honeycomb are set in by half a pitch."""

    axis: int  # 0 if rows are set in to the right, and 1 if columns are set down
    inset_lines: dict[float, bool]  # by the coordinate of each line that holds a point
    is_clear: bool  # False if the lines could as well run otherwise, or the others be set in

    def applied(self, coordinates: Points) -> Points:
        """Return where places lie in pitches. A lost line alternates with the nearest one."""
        lines = np.array(list(self.inset_lines))
        apart = np.abs(coordinates[:, 1 - self.axis, None] - lines)
        is_inset = np.array(list(self.inset_lines.values()))[apart.argmin(axis=1)]
        is_inset ^= apart.min(axis=1).round() % 2 == 1
        return np.asarray(coordinates + np.outer(is_inset, np.eye(2)[self.axis] / 2))


@dataclass(frozen=True)
class Lattice:
    """Points (x, y) with their (column, row) coordinates; NaN for those off the grid."""

    points: Points
    coordinates: Points
    doubtful: NDArray[np.bool_]
    basis: Points  # its rows are the steps to the next column and to the next row
    stagger: Stagger | None = None

    @property
    def on_grid(self) -> NDArray[np.bool_]:
        """Which points have a place."""
        return _has_place(self.coordinates)

    def orderly(self) -> NDArray[np.bool_]:
        """Say which points have a neighbour about one pitch along a row or a column."""
        in_pitches = self.points @ np.linalg.inv(self.basis)
        beside = in_pitches[:, None] + np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
        misses, _ = KDTree(in_pitches).query(beside)
        return np.asarray(misses.min(axis=1) < 0.2)

    def lines(self, axis: int) -> Floats:
        """Return the coordinates of the columns (0) or rows (1) that hold a point."""
        return np.unique(self.coordinates[self.on_grid, axis])

    def position(self, coordinates: Points) -> Points:
        """Return where places of the grid lie, by a local affine fit to the points around each."""
        known = self.coordinates[self.on_grid]
        points = self.points[self.on_grid]
        if self.stagger:
            known = self.stagger.applied(known)
            coordinates = self.stagger.applied(coordinates)
        return np.array([_local_fit(known, points, place, self.basis) for place in coordinates])


def find_basis(points: Points) -> Points | None:
    """Return the steps between neighbouring columns and rows, as the rows of a 2 × 2 array."""
    if len(points) < 3:
        return None
    distances, neighbours = KDTree(points).query(points, min(9, len(points)))
    # Steps are complex numbers here, so that dividing by a direction turns them.
    steps = (points[neighbours[:, 1:]] - points[:, None]) @ np.array([1, 1j])
    shortest = steps[distances[:, 1:] < 1.2 * np.percentile(distances[:, 1], 50)]
    if not len(shortest):
        return None
    # In the fourth power, the four directions of a square grid agree.
    angle = np.angle(((shortest / np.abs(shortest)) ** 4).sum()) / 4
    along_rows = np.exp(1j * angle)
    basis = []
    for direction in (along_rows, along_rows * 1j):
        step = (usual_step(steps / direction) or np.median(np.abs(shortest))) * direction
        basis.append([step.real, step.imag])
    return np.array(basis)


def usual_step(steps: NDArray[np.complex128]) -> complex | None:
    """Return the usual step to the next point along the real axis, from each point's steps."""
    forwards = np.where(steps.real < 0, -steps, steps)
    along = np.where(np.abs(np.angle(forwards)) < 0.3, forwards, np.inf)
    nearest = along[np.arange(len(along)), np.abs(along).argmin(axis=1)]
    nearest = nearest[np.isfinite(nearest)]
    if not len(nearest):
        return None
    single = nearest[np.abs(nearest) < GAP * np.percentile(np.abs(nearest), 25)]
    return complex(np.median(single.real), np.median(single.imag))


def grow(points: Points, basis: Points, trust: Floats | None = None) -> Lattice:
    """Give every point a place if it can have one. Points of low ``trust`` (0 to 1) go last."""
    growth = _Growth(points, basis, np.ones(len(points)) if trust is None else trust)
    growth.place(growth.most_regular(), np.zeros(2), miss=0.0)
    while growth.waiting.any():
        growth.place(*growth.surest_step())
    doubtful = growth.doubtful | _slipped(points, growth.coordinates, basis)
    # Of two large sectors that do not line up, either may be the one that is out of place.
    if doubtful.sum() > max(4, len(points) / 4):
        doubtful[:] = True
    return Lattice(points=points, coordinates=growth.coordinates, doubtful=doubtful, basis=basis)


class _Growth:
    """A lattice while it grows. Lengths are in pitches.

    Each point that is still ``waiting`` has a guess at its coordinates, and a ``reach``: its
    distance to the nearest point that has a place.
    """

    def __init__(self, points: Points, basis: Points, trust: Floats) -> None:
        count = len(points)
        self.trust = trust
        self.offsets = (points[:, None] - points) @ np.linalg.inv(basis)  # [to, from]
        self.distances = np.linalg.norm(self.offsets, axis=2)
        self.coordinates = np.full((count, 2), np.nan)
        self.doubtful = np.zeros(count, bool)
        self.waiting = np.ones(count, bool)
        self.guesses = np.zeros((count, 2))
        self.reach = np.full(count, np.inf)

    def most_regular(self) -> int:
        """Return the point whose neighbours lie most nearly whole pitches from it."""
        errors = np.linalg.norm(self.offsets - self.offsets.round(), axis=2)
        support = np.where(self.distances < NEIGHBOURHOOD, np.exp(-errors / 0.1), 0)
        return int((support @ self.trust * self.trust).argmax())

    def surest_step(self) -> tuple[int, Floats, float]:
        """Return the waiting point to place next, its place, and how far it misses that."""
        waiting = np.flatnonzero(self.waiting)
        taken = self.coordinates[_has_place(self.coordinates)]
        columns = _snap(self.guesses[waiting, 0], np.unique(taken[:, 0]))
        rows = _snap(self.guesses[waiting, 1], np.unique(taken[:, 1]))
        costs = np.sqrt(columns.cost**2 + rows.cost**2)
        costs += 0.2 * self.reach[waiting]
        costs += 0.3 * (1 - self.trust[waiting])
        best = int(costs.argmin())
        place = np.array([columns.line[best], rows.line[best]])
        return int(waiting[best]), place, float(max(columns.miss[best], rows.miss[best]))

    def place(self, point: int, place: Floats, miss: float) -> None:
        """Give a point a place. If that is taken, the point stays off the grid."""
        self.waiting[point] = False
        if (self.coordinates == place).all(axis=1).any():
            return
        placed = np.flatnonzero(_has_place(self.coordinates))
        self.doubtful[point] = self._is_doubtful(point, placed, miss)
        self.coordinates[point] = place
        placed = np.append(placed, point)
        affected = self.waiting & (self.distances[point] < np.maximum(self.reach, NEIGHBOURHOOD))
        for neighbour in np.flatnonzero(affected):
            self._guess(int(neighbour), placed)

    def _is_doubtful(self, point: int, placed: NDArray[np.intp], miss: float) -> bool:
        crosses_a_lane = self.reach[point] > GAP
        leads_others = (self.waiting & (self.distances[point] < GAP)).any()
        if miss > (SNAP_ACROSS if crosses_a_lane and leads_others else SNAP):
            return True
        # A sector that hangs on one doubtful step is doubtful as a whole.
        near = placed[self.distances[point, placed] < self.reach[point] + 0.6]
        return len(near) > 0 and bool(self.doubtful[near].all())

    def _guess(self, point: int, placed: NDArray[np.intp]) -> None:
        """Estimate a point's coordinates from the nearest placed points, following their bend."""
        voters = placed[np.argsort(self.distances[point, placed])[:VOTERS]]
        self.reach[point] = self.distances[point, voters[0]]
        self.guesses[point] = _local_fit(
            inputs=-self.offsets[point, voters],
            outputs=self.coordinates[voters],
            at=np.zeros(2),
            slope=np.eye(2),
            trust=self.trust[voters],
        )


class _Snapped(NamedTuple):
    """For each guess at a coordinate: its line, how far it misses it, and the choice's cost."""

    line: Floats
    miss: Floats
    cost: Floats


def _snap(guesses: Floats, lines: Floats) -> _Snapped:
    nearest = lines[np.abs(guesses[:, None] - lines).argmin(axis=1)]
    offset = guesses - nearest
    # A new line lies a whole number of pitches on, or else beyond a lane.
    tolerance = np.where(np.abs(offset) > 1.5, 0.14, 0.22)
    beyond_lane = (np.abs(offset) > GAP) & (np.abs(offset - offset.round()) > tolerance)
    new_line = np.where(beyond_lane, guesses, nearest + offset.round())
    has_room = np.abs(new_line[:, None] - lines).min(axis=1) >= MIN_SPACING
    line = np.where(has_room, new_line, nearest)
    miss = np.abs(guesses - line)
    cost = np.where(beyond_lane, 0.3, miss) + np.where(has_room, 0.1, 0)
    return _Snapped(line=line.round(3), miss=miss, cost=cost)


def _slipped(points: Points, coordinates: Points, basis: Points) -> NDArray[np.bool_]:
    """Mark the lesser side of a lane, where its lines do not run on into those of the other."""
    slipped = np.zeros(len(points), bool)
    in_pitches = points @ np.linalg.inv(basis)
    for axis in (0, 1):
        along = coordinates[:, axis]
        for before, after in pairwise(np.unique(along)):
            is_lane = after - before > GAP
            if is_lane and _slip(in_pitches, coordinates, axis, before, after) > MAX_SLIP:
                slipped |= min(along <= before, along >= after, key=np.sum)
    return slipped


def _slip(in_pitches: Points, coordinates: Points, axis: int, before: float, after: float) -> float:
    """Return how far apart the lines that cross a lane meet; 0 if too few points show it.

    A step across a lane can be misled by a bend, so each side is followed by its own slope. Where
    that is steep, the lines could as well be one apart.
    """
    along = coordinates[:, axis]
    near_side = (along <= before) & (along > before - 2.5)
    far_side = (along >= after) & (along < after + 2.5)
    planes = []  # each has a constant, and a slope along either axis
    for side in (near_side, far_side):
        design = np.column_stack([np.ones(side.sum()), coordinates[side]])
        if len(design) < 6 or np.linalg.matrix_rank(design) < 3:
            return 0.0
        planes.append(np.linalg.lstsq(design, in_pitches[side, 1 - axis])[0])
    middle = np.median(coordinates[near_side | far_side], axis=0)
    middle[axis] = (before + after) / 2
    mismatch = abs((planes[0] - planes[1]) @ np.r_[1, middle])
    drift = max(abs(plane[1 + axis]) for plane in planes) * (after - before)
    return float(max(mismatch, drift))


def without_outliers(lattice: Lattice) -> Lattice:
    """Take off the grid small groups that lie apart from it, as control spots do."""
    coordinates = lattice.coordinates.copy()
    while True:
        on_grid = _has_place(coordinates)
        outliers = _outliers(coordinates[on_grid])
        if not outliers.any():
            return replace(lattice, coordinates=coordinates, doubtful=lattice.doubtful & on_grid)
        coordinates[np.flatnonzero(on_grid)[outliers]] = np.nan


def _outliers(coordinates: Points) -> NDArray[np.bool_]:
    """Mark a group that lies apart on any one of the four sides."""
    swapped = coordinates[:, ::-1]
    for view in (coordinates, -coordinates, swapped, -swapped):
        apart = _first_lines_apart(view)
        if apart.any():
            break
    return apart


def _first_lines_apart(coordinates: Points) -> NDArray[np.bool_]:
    """Mark the points of the first few lines, if they do not belong to the grid."""
    along, across = coordinates.T
    lines, counts = np.unique(along, return_counts=True)
    line_length = len(np.unique(across))
    gaps = np.diff(lines)
    breaks = np.flatnonzero(gaps > GAP)
    if len(breaks):
        first_counts = counts[: breaks[0] + 1]
        is_small = first_counts.sum() <= max(1, 0.15 * counts.sum())
        fullness = first_counts.mean() / line_length
        gap = gaps[breaks[0]]
        follows_lost_line = len(breaks) == 1 and _is_whole(gap) and gap < 3.5
        belongs = fullness >= 0.6 or (fullness > 0.3 and follows_lost_line)
        if is_small and not belongs:
            return np.asarray(along <= lines[breaks[0]])

    if line_length > 4 and len(lines) > 3 and (counts[:2] == 1).all():
        tail = np.asarray(along <= lines[1])  # two spots, one behind the other
        if np.ptp(across[tail]) == 0:
            return tail
    return np.zeros(len(coordinates), bool)


def numbered(lines: Floats) -> dict[int, float]:
    """Number lines from 1, adding those that are wholly lost but leaving out lanes."""
    gaps = np.diff(lines)
    run_lengths = np.diff(np.r_[-1, np.flatnonzero(gaps > GAP), len(gaps)])
    are_even = run_lengths.min() > 1 and np.ptp(run_lengths) == 0
    are_sectors = are_even and (len(run_lengths) > 2 or run_lengths[0] < 5)
    all_lines = [float(lines[0])]
    for gap, line in zip(gaps, lines[1:], strict=True):
        if _is_whole(gap) and not are_sectors:
            all_lines += [float(line - back) for back in range(round(gap) - 1, 0, -1)]
        all_lines.append(float(line))
    return dict(enumerate(all_lines, 1))


def _is_whole(gap: float) -> bool:
    return abs(gap - round(gap)) < 0.01


def _has_place(coordinates: Points) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(coordinates[:, 0]))


def _local_fit(
    inputs: Points, outputs: Points, at: Floats, slope: Points, trust: Floats | float = 1.0
) -> Floats:
    """Return the value at ``at`` of a local affine fit, drawn towards the overall ``slope``."""
    shifted = inputs - at
    squares = (shifted**2).sum(axis=1)
    weights = trust * ((squares.min() + 1) / (squares + 1)) ** 2
    design = np.column_stack([np.ones(len(inputs)), shifted])
    normal = (design.T * weights) @ design + np.diag([1e-9, 2.0, 2.0])
    solution = np.linalg.solve(normal, (design.T * weights) @ (outputs - shifted @ slope))
    return np.asarray(solution[0])
