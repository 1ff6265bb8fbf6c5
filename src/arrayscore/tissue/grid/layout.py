"""A slide's grid: its positions, and the ground that belongs to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.images.slide import Box

BARE = 0.02  # the fill of a place that has no tissue
MARGIN = 1.15  # a spot's ground, over its diameter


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
    doubt: str = ""  # why it may belong to another place
    fill: float = 1.0  # the share of its disc that is tissue


def position_name(row: int, column: int) -> str:
    """Name a place as QuPath does: a row's letters, then the column, as in B-12."""
    letters = ""
    while row:
        row, last = divmod(row - 1, 26)
        letters = chr(65 + last) + letters
    return f"{letters}-{column}"


def grounds(positions: Sequence[Position]) -> list[tuple[Box, list[list[int]]]]:
    """Return each position's box and outline: a wider disc, cut off halfway to any neighbour."""
    others = np.array([(p.x, p.y, p.diameter) for p in positions if p.present]).reshape(-1, 3)
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    rays, result = np.column_stack([np.cos(angles), np.sin(angles)]), []
    for own in positions:
        offsets, radius = others[:, :2] - (own.x, own.y), MARGIN * own.diameter / 2
        distances = np.linalg.norm(offsets, axis=1)
        near = (distances > 0) & (distances < 2 * own.diameter)
        border = distances[near] * own.diameter / (own.diameter + others[near, 2])
        towards = np.maximum(rays @ (offsets[near] / distances[near, None]).T, 1e-9)
        lengths = (border / towards).min(axis=1, initial=radius)
        outline = (lengths[:, None] * rays + (own.x, own.y)).round().astype(int).tolist()
        side = 2 * round(1.04 * radius)
        result.append(((round(own.x) - side // 2, round(own.y) - side // 2, side, side), outline))
    return result
