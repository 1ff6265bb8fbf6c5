"""A slide's grid: its positions, and the ground that belongs to each."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.images.slide import Box

BARE = 0.02  # the fill of a place that has no tissue
MARGIN = 1.15  # a spot's ground, over its diameter

_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)  # of an outline's corners
_RAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class Position:
    """A place on a slide, in full-resolution pixels. Off the grid it has no row or column."""

    name: str
    row: int | None
    column: int | None
    x: float
    y: float
    diameter: float
    present: bool = True
    doubt: str = ""  # why it may belong to another place; a grid file may give any text
    fill: float = 1.0  # the share of its disc that is tissue


def position_name(row: int, column: int) -> str:
    """Name a place as QuPath does: a row's letters, then the column, as in B-12."""
    return f"{as_letters(row)}-{column}"


def as_letters(number: int) -> str:
    """Return A for 1, Z for 26, AA for 27, and so on."""
    letters = ""
    while number:
        number, last = divmod(number - 1, 26)
        letters = ascii_uppercase[last] + letters
    return letters


def from_letters(letters: str) -> int:
    """Undo `as_letters`, in either case."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ascii_uppercase.index(letter) + 1
    return number


def usual_diameter(positions: Sequence[Position]) -> float:
    """Return the median of the positions' diameters."""
    return float(np.median([position.diameter for position in positions]))


def grounds(positions: Sequence[Position]) -> list[tuple[Box, list[list[int]]]]:
    """Return each position's box and outline: a wider disc, cut off halfway to any neighbour."""
    spots = [position for position in positions if position.present]
    centres = np.array([(spot.x, spot.y) for spot in spots]).reshape(-1, 2)
    diameters = np.array([spot.diameter for spot in spots])
    return [_ground(position, centres, diameters) for position in positions]


def hold_same_tissue(
    first: list[list[int]], second: list[list[int]], positions: Sequence[Position]
) -> bool:
    """Say whether two outlines of one spot's ground differ only between the spots' discs."""
    if len(first) != len(second):
        return False
    corners = []
    for of_first, of_second in zip(first, second, strict=True):
        if of_first != of_second:
            corners += [of_first, of_second]
    if not corners:
        return True
    for spot in positions:
        distances = np.linalg.norm(np.subtract(corners, (spot.x, spot.y)), axis=1)
        if spot.present and distances.min() < spot.diameter / 2:
            return False
    return True


def _ground(position: Position, centres: Floats, diameters: Floats) -> tuple[Box, list[list[int]]]:
    centre = position.x, position.y
    radius = MARGIN * position.diameter / 2
    offsets = centres - centre
    distances = np.linalg.norm(offsets, axis=1)
    near = (distances > 0) & (distances < 2 * position.diameter)
    to_borders = distances[near] * position.diameter / (position.diameter + diameters[near])
    directions = offsets[near] / distances[near, None]
    cosines = np.maximum(_RAYS @ directions.T, 1e-9)  # by ray and neighbour
    lengths = (to_borders / cosines).min(axis=1, initial=radius)
    outline = (lengths[:, None] * _RAYS + centre).round().astype(int).tolist()

    half = round(1.04 * radius)
    box = round(position.x) - half, round(position.y) - half, 2 * half, 2 * half
    return box, outline
