"""Telling a block's own sections from slides of another block, on simulated overviews."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.tissue.grid.layout import Position, position_name
from arrayscore.tissue.grid.sections import Glimpse, Likeness, glimpse, likeness

DIAMETER = 32  # pixels
PITCH = 40
SHAPES = ((2, 2), (2, 3), (3, 4), (3, 6), (6, 8))  # rows and columns
PAIRS = 250
SEED = 100  # the tests draw other slides


def _noise(rng: np.random.Generator, size: Sequence[int], grain: float) -> NDArray[np.float32]:
    smooth = cv2.GaussianBlur(rng.standard_normal(size, np.float32), (0, 0), grain)
    return smooth / smooth.std()


class Block:
    """A simulated block: nests of epithelium in stroma, and cores that are apt to be lost."""

    def __init__(self, rng: np.random.Generator, shape: tuple[int, int]) -> None:
        self.rng = rng
        self.shape = shape
        self.size = [PITCH * count for count in shape]
        self.grain = DIAMETER * rng.uniform(0.04, 0.15)
        self.nests = _noise(rng, self.size, self.grain)
        self.is_short = rng.random(shape) < rng.uniform(0, 0.2)

    def section(self, kept: float) -> Glimpse:
        """Cut and stain a section whose nests have the correlation ``kept`` with the block's."""
        rng = self.rng
        nests = kept * self.nests + np.sqrt(1 - kept**2) * _noise(rng, self.size, self.grain)
        stain = np.kron(rng.uniform(15, 120, self.shape), np.ones((PITCH, PITCH)))
        grey = 210 - stain * (nests > 0) + 8 * _noise(rng, self.size, 1)
        overview = np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)
        is_lost = rng.random(self.shape) < np.where(self.is_short, 0.7, 0.05)
        positions = []
        for row, column in np.ndindex(self.shape):
            x, y = PITCH * np.array([column + 0.5, row + 0.5]) + rng.normal(0, 0.02 * DIAMETER, 2)
            name = position_name(row + 1, column + 1)
            present = not is_lost[row, column]
            positions.append(Position(name, row + 1, column + 1, x, y, DIAMETER, present=present))
        return glimpse(overview, (0, 0, self.size[1], self.size[0]), positions)


def compared(one: Glimpse, other: Glimpse) -> Likeness:
    """Compare two slides on which the map lies as it is."""
    cells = {position.name: (position.row, position.column) for position in one.positions}
    return likeness(one, cells, other, cells)


def trials(shape: tuple[int, int], pairs: int, seed: int) -> pd.DataFrame:
    """Return the likeness of a section to a near one, a far one, and another block's slide."""
    rng = np.random.default_rng([seed, *shape])
    rows = []
    for _ in range(pairs):
        block = Block(rng, shape)
        first = block.section(kept=1)
        rows.append(
            {
                "near": compared(first, block.section(kept=0.9)),
                "far": compared(first, block.section(kept=0.6)),
                "foreign": compared(first, Block(rng, shape).section(kept=1)),
            }
        )
    return pd.DataFrame(rows)


def table(pairs: int = PAIRS, seed: int = SEED) -> pd.DataFrame:
    """Count the matches for arrays of several sizes."""
    rows = {}
    for shape in SHAPES:
        results = trials(shape, pairs, seed)
        matched = results.map(lambda result: result.is_match)
        rows[str(shape[0] * shape[1])] = {
            "Near sections matched": f"{matched.near.mean():.1%}",
            "Far sections matched": f"{matched.far.mean():.1%}",
            "Slides of another block matched": f"{matched.foreign.sum()} of {pairs:,}",
            "Their highest likeness": f"{max(result.score for result in results.foreign):.1f}",
        }
    return pd.DataFrame(rows).T.rename_axis("Cores")
