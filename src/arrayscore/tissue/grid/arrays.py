"""The arrays on one slide. Each has a grid of its own, and an area that holds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.discs import MIN_DIAMETER
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box, Image


@dataclass(frozen=True, kw_only=True)
class FoundArray:
    """One array, in the slide's full-resolution pixels. A slide's only array has no area."""

    area: Box | None
    positions: list[Position]


def find_arrays(overview: Image, bounds: Box) -> list[FoundArray]:
    """Return a slide's arrays in reading order; none if it has no grid.

    ``overview`` is an RGB picture of all within ``bounds``.
    """
    positions = find_grid_within(overview, bounds, None)
    return [FoundArray(area=None, positions=positions)] if positions else []


def find_grid_within(overview: Image, bounds: Box, area: Box | None) -> list[Position]:
    """Return the one grid in an area, or on the whole slide; none if there is no grid."""
    step = max(bounds[2:]) / max(overview.shape[:2])
    if not area:
        return find_grid(overview, step, bounds[:2])
    corner = np.subtract(area[:2], bounds[:2]) / step
    left, top = np.maximum(corner, 0).round().astype(int).tolist()
    right, bottom = np.maximum(corner + np.divide(area[2:], step), 0).round().astype(int).tolist()
    part = overview[top:bottom, left:right]
    if min(part.shape[:2]) < 2 * MIN_DIAMETER:
        return []
    return find_grid(part, step, (bounds[0] + round(left * step), bounds[1] + round(top * step)))


def spots_within(area: Box, positions: Sequence[Position]) -> list[Position]:
    """Return the positions with tissue whose centres lie in an area."""
    left, top, width, height = area
    return [
        position
        for position in positions
        if position.present and 0 <= position.x - left <= width and 0 <= position.y - top <= height
    ]


def is_same_spot(first: Position, second: Position) -> bool:
    """Say whether two positions of one slide lie on the same tissue."""
    distance = math.dist((first.x, first.y), (second.x, second.y))
    return first.present and second.present and distance < min(first.diameter, second.diameter) / 2


def shared_spots(first: Sequence[Position], second: Sequence[Position]) -> dict[str, str]:
    """Map the names of one grid's spots to their names in another grid of the same slide."""
    first_spots = [position for position in first if position.present]
    second_spots = [position for position in second if position.present]
    if not first_spots or not second_spots:
        return {}
    centres = KDTree(np.array([(spot.x, spot.y) for spot in second_spots]))
    names = {}
    for spot in first_spots:
        _, nearest = centres.query((spot.x, spot.y))
        if is_same_spot(spot, second_spots[nearest]):
            names[spot.name] = second_spots[nearest].name
    return names
