"""Correcting a grid by hand. Each edit returns a new grid, in the slide's own pixels.

A spot keeps its row and column when it is moved, as in QuPath: a core that has slipped on the
glass is still the core of its place.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np

from arrayscore.errors import Code, InputError
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.layout import Position, position_name, usual_diameter

Axis = Literal["row", "column"]
Point = tuple[float, float]

MOST_LINES = 200  # rows or columns
NEAR_PLACE = 0.5  # in diameters: a new spot this near an empty place takes that place
ON_LINE = 0.3  # in steps between lines: a new spot this near a line beyond the edge starts it
LEAST_APART = 0.3  # in diameters; nearer centres are one spot given twice
NEIGHBOURS = 12  # places from which the grid's course at a point is judged


class Problem(Code):
    """Why an edit is refused."""

    NO_SUCH_PLACE = "The grid has no {name}; reload the page"
    ON_ANOTHER_SPOT = "That would lie on {name}; move or delete that spot first"
    PLACE_TAKEN = "{name} has a spot already; give that one another place first"
    NOT_ON_THE_GRID = "The grid has {rows} rows and {columns} columns; insert one first"
    LINE_HAS_SPOTS = "That {axis} still has spots; delete them, or give them other places, first"
    LAST_SPOT = "A grid needs at least one spot; call the slide one specimen if it has no grid"
    TOO_MANY_LINES = "A grid can have {most} rows and {most} columns"


def add_spot(grid: Sequence[Position], point: Point) -> list[Position]:
    """Add a spot: at an empty place nearby, on a new line beyond the edge, or else off the grid."""
    diameter = usual_diameter([position for position in grid if position.present])
    spot = Position(name="", row=None, column=None, x=point[0], y=point[1], diameter=diameter)
    _require_apart(grid, spot)
    if place := _empty_place_near(grid, spot):
        return _tidied(_put(grid, spot, place))
    grown, row, column = _grown_to(grid, point)
    for place in grown:
        if (place.row, place.column) == (row, column) and not place.present:
            return _tidied(_put(grown, spot, place))
    return _tidied([*grid, spot])


def move_spot(grid: Sequence[Position], name: str, point: Point) -> list[Position]:
    """Put a spot's centre at a point."""
    moved = replace(find(grid, name), x=point[0], y=point[1])
    if moved.present:
        _require_apart(grid, moved)
    return [moved if position.name == name else position for position in grid]


def resize_spots(grid: Sequence[Position], name: str | None, diameter: float) -> list[Position]:
    """Give a spot another diameter or, with no name, all of them."""
    return [
        replace(position, diameter=diameter) if name in (None, position.name) else position
        for position in grid
    ]


def delete_spot(grid: Sequence[Position], name: str) -> list[Position]:
    """Leave a spot's place empty. One that is off the grid goes altogether."""
    return _tidied(_vacated(grid, find(grid, name)))


def place_spot(
    grid: Sequence[Position], name: str, row: int | None, column: int | None
) -> list[Position]:
    """Give a spot an empty place or, with no row, take it off the grid. It ends any doubt."""
    spot = replace(find(grid, name), doubt="")
    others = _vacated(grid, spot)
    if row is None or column is None:
        return _tidied([*others, replace(spot, row=None, column=None)])
    rows, columns = shape_of(grid)
    if not (1 <= row <= rows and 1 <= column <= columns):
        raise InputError(Problem.NOT_ON_THE_GRID, rows=rows, columns=columns)
    place = find(_filled(others), position_name(row, column))
    if place.present:
        raise InputError(Problem.PLACE_TAKEN, name=place.name)
    return _tidied(_put(others, spot, place))


def insert_line(grid: Sequence[Position], axis: Axis, number: int) -> list[Position]:
    """Insert a row or column that gets this number. Spots off the grid that lie on it join it."""
    edited = _with_empty_line(grid, axis, number)
    new_places = [position for position in edited if getattr(position, axis) == number]
    for spot in [position for position in edited if not position.row]:
        if place := _empty_place_near(new_places, spot):
            new_places.remove(place)
            edited = _put(_vacated(edited, spot), spot, place)
    return _tidied(edited)


def delete_line(grid: Sequence[Position], axis: Axis, number: int) -> list[Position]:
    """Take out a row or column that has no spots."""
    if any(position.present and getattr(position, axis) == number for position in grid):
        raise InputError(Problem.LINE_HAS_SPOTS, axis=axis)
    kept = [position for position in grid if getattr(position, axis) != number]
    return _tidied([_renumbered(position, axis, number, -1) for position in kept])


def find(grid: Sequence[Position], name: str) -> Position:
    """Return the position with a name."""
    for position in grid:
        if position.name == name:
            return position
    raise InputError(Problem.NO_SUCH_PLACE, name=name)


def shape_of(grid: Sequence[Position]) -> tuple[int, int]:
    """Return the numbers of rows and of columns."""
    rows = max(position.row or 0 for position in grid)
    columns = max(position.column or 0 for position in grid)
    return rows, columns


def checked(grid: Sequence[Position]) -> list[Position]:
    """Return a grid that came from outside with its proper names, unless it cannot be one."""
    tidy = _tidied(grid)
    names = set()
    for position in tidy:
        if position.name in names:
            raise InputError(Problem.PLACE_TAKEN, name=position.name)
        names.add(position.name)
    return tidy


def _tidied(grid: Sequence[Position]) -> list[Position]:
    """Name the places and put them row by row, and then the spots off the grid from the top."""
    on_grid = [position for position in grid if position.row and position.column]
    if not any(position.present for position in on_grid):
        raise InputError(Problem.LAST_SPOT)
    tidy = []
    for position in sorted(on_grid, key=lambda position: (position.row, position.column)):
        assert position.row and position.column
        tidy.append(replace(position, name=position_name(position.row, position.column)))
    off_grid = [spot for spot in grid if spot.present and not (spot.row and spot.column)]
    for number, spot in enumerate(sorted(off_grid, key=lambda spot: (spot.y, spot.x)), 1):
        tidy.append(replace(spot, name=f"extra-{number}", row=None, column=None))
    return tidy


def _put(grid: Sequence[Position], spot: Position, place: Position) -> list[Position]:
    placed = replace(spot, name=place.name, row=place.row, column=place.column)
    return [*(position for position in grid if position.name != place.name), placed]


def _vacated(grid: Sequence[Position], spot: Position) -> list[Position]:
    """An empty place goes back in line, so that it does not stay on the spot that has left it."""
    others = [position for position in grid if position.name != spot.name]
    if not spot.row or not spot.column:
        return others
    return [*others, _empty_place(grid, spot.row, spot.column, left_out=spot.name)]


def _filled(grid: Sequence[Position]) -> list[Position]:
    """Add an empty place wherever a grid file listed none."""
    rows, columns = shape_of(grid)
    known = {(position.row, position.column) for position in grid}
    places = product(range(1, rows + 1), range(1, columns + 1))
    return [*grid, *(_empty_place(grid, *place) for place in places if place not in known)]


def _with_empty_line(grid: Sequence[Position], axis: Axis, number: int) -> list[Position]:
    rows, columns = shape_of(grid)
    count, length = (rows, columns) if axis == "row" else (columns, rows)
    if count >= MOST_LINES:
        raise InputError(Problem.TOO_MANY_LINES, most=MOST_LINES)
    if not 1 <= number <= count + 1:
        raise InputError(Problem.NOT_ON_THE_GRID, rows=rows, columns=columns)
    between = number - 0.5  # in the old numbering
    if number == 1:
        between = 0
    elif number == count + 1:
        between = number
    edited = [_renumbered(position, axis, number, 1) for position in grid]
    for along in range(1, length + 1):
        if axis == "row":
            x, y = _point_of(grid, between, along)
            edited.append(_empty(number, along, x, y, usual_diameter(grid)))
        else:
            x, y = _point_of(grid, along, between)
            edited.append(_empty(along, number, x, y, usual_diameter(grid)))
    return _tidied(edited)


def _renumbered(position: Position, axis: Axis, first: int, step: int) -> Position:
    if axis == "row" and position.row and position.row >= first:
        return replace(position, row=position.row + step)
    if axis == "column" and position.column and position.column >= first:
        return replace(position, column=position.column + step)
    return position


def _grown_to(grid: Sequence[Position], point: Point) -> tuple[list[Position], int, int]:
    """Return the grid with any one further line that a point lies on, and the point's place.

    A point that lies between lines has the place 0, 0.
    """
    places = _nearest(grid, [(position.x, position.y) for position in _on_grid(grid)], point)
    origin, steps = _course(places)
    exact = np.linalg.solve(steps.T, np.subtract(point, origin))
    row, column = (round(float(line)) for line in exact)
    rows, columns = shape_of(grid)
    is_in_reach = 0 <= row <= rows + 1 and 0 <= column <= columns + 1
    if not is_in_reach or np.abs(exact - (row, column)).max() > ON_LINE:
        return list(grid), 0, 0
    grown = _filled(grid)
    if row in (0, rows + 1):
        row = max(row, 1)
        grown = _with_empty_line(grown, "row", row)
    if column in (0, columns + 1):
        column = max(column, 1)
        grown = _with_empty_line(grown, "column", column)
    return grown, row, column


def _empty_place(grid: Sequence[Position], row: int, column: int, left_out: str = "") -> Position:
    others = [position for position in _on_grid(grid) if position.name != left_out]
    x, y = _point_of(others or grid, row, column)
    return _empty(row, column, x, y, usual_diameter(grid))


def _empty(row: int, column: int, x: float, y: float, diameter: float) -> Position:
    name = position_name(row, column)
    return Position(name, row, column, round(x), round(y), diameter, present=False, fill=0.0)


def _point_of(grid: Sequence[Position], row: float, column: float) -> Point:
    """Return where a place would lie, judged from the places around it."""
    numbers = [(position.row or 0, position.column or 0) for position in _on_grid(grid)]
    origin, steps = _course(_nearest(grid, numbers, (row, column)))
    x, y = origin + np.array([row, column]) @ steps
    return float(x), float(y)


def _nearest(grid: Sequence[Position], points: Sequence[Point], point: Point) -> list[Position]:
    """Return the places of the grid whose ``points``, given in their order, are nearest to one."""
    places = _on_grid(grid)
    distances = np.linalg.norm(np.subtract(points, point), axis=1)
    return [places[index] for index in np.argsort(distances, kind="stable")[:NEIGHBOURS]]


def _course(places: Sequence[Position]) -> tuple[Floats, Floats]:
    """Return where row 0, column 0 would lie, and the steps in x and y to the next row and column.

    What the places leave open, as one row does, is taken to be upright, with spots nearly touching.
    """
    numbers = np.array([(place.row, place.column) for place in places], float)
    centres = np.array([(place.x, place.y) for place in places], float)
    upright = 1.3 * usual_diameter(places) * np.array([[0.0, 1.0], [1.0, 0.0]])
    offsets = numbers - numbers.mean(axis=0)
    unexplained = centres - centres.mean(axis=0) - offsets @ upright
    steps = upright + np.linalg.lstsq(offsets, unexplained)[0]
    if abs(np.linalg.det(steps)) < 1:  # places that were dragged into one line
        steps = upright
    return centres.mean(axis=0) - numbers.mean(axis=0) @ steps, steps


def _on_grid(grid: Sequence[Position]) -> list[Position]:
    return [position for position in grid if position.row]


def _empty_place_near(grid: Sequence[Position], spot: Position) -> Position | None:
    empty = [position for position in grid if not position.present]
    nearest = min(empty, key=lambda place: _distance(place, spot), default=None)
    if nearest and _distance(nearest, spot) < NEAR_PLACE * spot.diameter:
        return nearest
    return None


def _require_apart(grid: Sequence[Position], spot: Position) -> None:
    for other in grid:
        is_another = other.present and other.name != spot.name
        if is_another and _distance(other, spot) < LEAST_APART * max(spot.diameter, other.diameter):
            raise InputError(Problem.ON_ANOTHER_SPOT, name=other.name)


def _distance(first: Position, second: Position) -> float:
    return float(np.hypot(first.x - second.x, first.y - second.y))
