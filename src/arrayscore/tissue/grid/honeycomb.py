"""Grids in which every other row, or every other column, is set in by half a pitch.

Those lines are moved back, and the points are then placed as on any grid.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.discs import Points
from arrayscore.tissue.grid.lattice import Lattice, Stagger, grow, usual_step, without_outliers

FEWEST_POINTS = 8
# The distance between lines, in pitches along them. A true honeycomb has 0.87. Seen along its
# diagonal, any square grid is staggered too, at 0.5.
MIN_SPACING = 0.68
MIN_AGREEMENT = 0.6  # of 1, when the nearest point of the next line always lies half a pitch on
PLAINLY_LARGER = 1.15  # the ratio of two boxes around the points that tells which way rows run

Steps = NDArray[np.complex128]  # as complex numbers, so that dividing by a direction turns them


def find_honeycomb(points: Points, trust: Floats) -> Lattice | None:
    """Give staggered points their places, or return None if they are not staggered."""
    found = _staggered_basis(points)
    if not found:
        return None
    basis, axis, has_one_direction = found
    is_shifted = _shifted_points(points, basis, axis, trust)

    # Either set of lines may be the one that is set in. The wrong choice makes the grid wider.
    choices = []
    for is_inset in (is_shifted, ~is_shifted):
        straight = points - np.outer(is_inset, basis[axis] / 2)
        lattice = without_outliers(grow(straight, basis, trust))
        choices.append((lattice, is_inset))
    choices.sort(key=lambda choice: _width(choice[0], axis))
    (lattice, is_inset), (other, _) = choices

    across = lattice.coordinates[:, 1 - axis]
    inset_lines = {
        float(line): bool(is_inset[across == line].mean() > 0.5) for line in lattice.lines(1 - axis)
    }
    is_clear = _width(other, axis) > _width(lattice, axis) and _fewest_at_an_end(other, axis) > 1
    stagger = Stagger(axis=axis, inset_lines=inset_lines, is_clear=is_clear and has_one_direction)
    return replace(lattice, points=points, stagger=stagger)


def _staggered_basis(points: Points) -> tuple[Points, int, bool] | None:
    """Return the steps to the next column and row, and the axis along which lines are set in.

    The third value says whether the lines plainly run in that direction and no other.
    """
    if len(points) < FEWEST_POINTS:
        return None
    _, neighbours = KDTree(points).query(points, min(13, len(points)))
    steps = (points[neighbours[:, 1:]] - points[:, None]) @ np.array([1, 1j])
    candidates = []
    for direction in np.exp(1j * np.radians(np.arange(-45, 135, 10))):
        if step := usual_step(steps / direction):
            along = step * direction
            if spacing := _spacing_if_staggered(steps / along):
                candidates.append((along, 1j * spacing * along))
    if not candidates:
        return None
    # A honeycomb has straight lines in three directions. Its rows run along its outline.
    along, across = min(candidates, key=lambda pair: _box_area(points, pair[0]))
    rivals = [other for other, _ in candidates if abs((other / along).imag) > 0.5]
    least_area = PLAINLY_LARGER * _box_area(points, along)
    has_one_direction = all(_box_area(points, rival) > least_area for rival in rivals)
    axis = int(abs(along.imag) > abs(along.real))
    to_column, to_row = (across, along) if axis else (along, across)
    to_column *= np.sign(to_column.real)
    to_row *= np.sign(to_row.imag)
    basis = np.array([[to_column.real, to_column.imag], [to_row.real, to_row.imag]])
    return basis, axis, has_one_direction


def _spacing_if_staggered(steps: Steps) -> float | None:
    """Take each point's steps, nearest first and in pitches along the real axis."""
    leaves_its_line = np.abs(steps.imag) > 0.25
    to_next_line = steps[np.arange(len(steps)), leaves_its_line.argmax(axis=1)]
    spacing = float(np.median(np.abs(to_next_line.imag)))
    agreement = -np.cos(2 * np.pi * to_next_line.real).mean()
    return spacing if spacing > MIN_SPACING and agreement > MIN_AGREEMENT else None


def _box_area(points: Points, direction: complex) -> float:
    turned = points @ np.array([1, 1j]) * abs(direction) / direction
    low, high = np.percentile([turned.real, turned.imag], [2, 98], axis=1)
    return float(np.prod(high - low))


def _shifted_points(points: Points, basis: Points, axis: int, trust: Floats) -> NDArray[np.bool_]:
    """Say which points are in lines that lie half a pitch aside from the first line."""
    slanted = basis.copy()
    slanted[1 - axis] += basis[axis] / 2
    lattice = grow(points, slanted, trust)
    in_pitches = points @ np.linalg.inv(basis)
    is_shifted = np.zeros(len(points), bool)
    is_done = np.zeros(len(points), bool)
    # Each line is compared with those before it, since any may follow a lost line or a lane.
    for line in lattice.lines(1 - axis):
        members = lattice.coordinates[:, 1 - axis] == line
        if is_done.any():
            _, nearest = KDTree(in_pitches[is_done]).query(in_pitches[members])
            before = in_pitches[is_done, axis][nearest] - is_shifted[is_done][nearest] / 2
            is_shifted[members] = np.cos(2 * np.pi * (in_pitches[members, axis] - before)).sum() < 0
        is_done |= members
    return is_shifted


def _width(lattice: Lattice, axis: int) -> float:
    return round(float(np.ptp(lattice.lines(axis))), 1)


def _fewest_at_an_end(lattice: Lattice, axis: int) -> int:
    """Count the points of the first or the last line, whichever has fewer."""
    _, counts = np.unique(lattice.coordinates[lattice.on_grid, axis], return_counts=True)
    return int(min(counts[0], counts[-1]))
