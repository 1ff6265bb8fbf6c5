"""The arrays on one slide. Each has a grid of its own, and an area that holds it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from arrayscore.tissue.grid.candidates import SURE, Candidates, find_candidates
from arrayscore.tissue.grid.dearray import find_grid, grid_among
from arrayscore.tissue.grid.discs import MIN_DIAMETER
from arrayscore.tissue.grid.evidence import with_glass
from arrayscore.tissue.grid.groups import array_labels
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
    step = _step(overview, bounds)
    candidates = find_candidates(overview)
    if not candidates:
        return []
    parts = _parts(overview, candidates)
    grids = []
    for part, (left, top) in parts:
        corner = bounds[0] + round(left * step), bounds[1] + round(top * step)
        grids.append(find_grid(part, step, corner))
    if grids and all(grids):
        return [FoundArray(area=_area_of(grid, bounds), positions=grid) for grid in grids]
    positions = grid_among(candidates, step, bounds[:2])
    return [FoundArray(area=None, positions=positions)] if positions else []


def find_grid_within(overview: Image, bounds: Box, area: Box | None) -> list[Position]:
    """Return the one grid in an area, or on the whole slide; none if there is no grid."""
    step = _step(overview, bounds)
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


def _step(overview: Image, bounds: Box) -> float:
    return float(max(bounds[2:]) / max(overview.shape[:2]))


def _parts(overview: Image, candidates: Candidates) -> list[tuple[Image, tuple[int, int]]]:
    """Cut an overview into a picture of each array alone, with its corner; none if there is one."""
    centres = candidates.discs.centres[candidates.discs.contrast > SURE]
    diameters = np.full(len(centres), candidates.diameter)
    for pieces in filter(None, (candidates.large, candidates.small)):
        centres = np.vstack([centres, [(piece.x, piece.y) for piece in pieces]])
        diameter = np.median([piece.diameter for piece in pieces])
        diameters = np.append(diameters, np.full(len(pieces), diameter))
    labels = array_labels(centres, diameters)
    if not labels.any():
        return []

    distances = []  # from each pixel to each array's nearest spot
    for label in range(labels.max() + 1):
        glass = np.ones(overview.shape[:2], np.uint8)
        members = labels == label
        for centre, diameter in zip(centres[members], diameters[members], strict=True):
            x, y = (centre * candidates.shrink).astype(int).tolist()
            cv2.circle(glass, (x, y), round(diameter * candidates.shrink / 2), (0,), -1)
        distances.append(cv2.distanceTransform(glass, cv2.DIST_L2, 3))
    nearest = np.argmin(distances, axis=0)
    parts = []
    for label in range(len(distances)):
        left, top, width, height = cv2.boundingRect((nearest == label).astype(np.uint8))
        alone = with_glass(overview, candidates.rough, nearest != label)
        parts.append((alone[top : top + height, left : left + width], (left, top)))
    return parts


def _area_of(positions: Sequence[Position], bounds: Box) -> Box:
    """Return the box around a grid, with a margin, as far as it lies on the slide."""
    centres = np.array([(position.x, position.y) for position in positions])
    reach = 0.75 * np.array([[position.diameter] for position in positions])
    low = np.maximum((centres - reach).min(axis=0), bounds[:2]).astype(int)
    high = np.minimum((centres + reach).max(axis=0), np.add(bounds[:2], bounds[2:])).astype(int)
    left, top = low.tolist()
    width, height = (high - low).tolist()
    return left, top, width, height
