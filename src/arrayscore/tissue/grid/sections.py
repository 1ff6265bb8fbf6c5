"""Whether two slides are sections of one block, laid as two fits say.

Neighbouring sections lose the same cores, and show the same shapes within each core. Both are
measured in standard deviations above what unrelated cores give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.fit import MapCell
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box

DECISIVE, UNRELATED = 5.0, 2.5
FEWEST, MANY = 8, 30  # cores in common
_STEPS = np.linspace(-0.36, 0.36, 10)  # in diameters, clear of the rim that all cores share
_SAMPLES = np.array([(x, y) for x in _STEPS for y in _STEPS if np.hypot(x, y) < 0.37])


@dataclass(frozen=True)
class Glimpse:
    """A slide's positions, and its overview's darkness with fine detail smoothed away."""

    positions: Sequence[Position]
    darkness: NDArray[np.float32]
    corner: tuple[int, int]
    step: float


@dataclass(frozen=True)
class Likeness:
    """``changed`` of the cores in common have tissue on one slide only, or far more of it."""

    score: float = 0.0
    cores: int = 0
    changed: int = 0

    @property
    def is_unlike(self) -> bool:
        """Whether there is enough to compare, and it does not match."""
        enough = self.cores >= (FEWEST if self.changed else MANY)
        return enough and self.score < UNRELATED


def glimpse(overview: NDArray[np.uint8], bounds: Box, positions: Sequence[Position]) -> Glimpse:
    """Prepare a slide for comparing."""
    step = bounds[2] / overview.shape[1]
    blur = float(np.median([p.diameter for p in positions])) / step / 25
    darkness = cv2.GaussianBlur(255 - overview.mean(axis=2, dtype=np.float32), (0, 0), blur)
    return Glimpse(positions, np.asarray(darkness, np.float32), bounds[:2], step)


def likeness(
    one: Glimpse, cells: Mapping[str, MapCell], other: Glimpse, other_cells: Mapping[str, MapCell]
) -> Likeness:
    """Compare the cores that both slides have a place for."""
    theirs = {other_cells[p.name]: p for p in other.positions if p.row and p.name in other_cells}
    pairs = [
        (p, theirs[cells[p.name]]) for p in one.positions if p.row and cells.get(p.name) in theirs
    ]
    if len(pairs) < 4:
        return Likeness()
    fills = np.array([[p.fill * p.present for p in pair] for pair in pairs])
    uneven = (np.ptp(fills, axis=0) > 0.3).all()
    amounts = float(np.corrcoef(fills.T)[0, 1] * np.sqrt(len(pairs))) if uneven else 0.0
    # One core that both have lost would be a perfect correlation, and is weak evidence.
    amounts = min(amounts, 1.5 * int((fills.max(axis=1) < 0.7).sum()))
    shapes = _shapes(
        one, other, [pair for pair, own in zip(pairs, fills, strict=True) if own.min() > 0.5]
    )
    score = max(shapes, amounts, (shapes + amounts) / np.sqrt(2))
    return Likeness(float(score), len(pairs), int((np.ptp(fills, axis=1) > 0.4).sum()))


def _shapes(one: Glimpse, other: Glimpse, pairs: Sequence[tuple[Position, Position]]) -> float:
    if len(pairs) < 4:
        return 0.0
    centres = np.array([[(p.x, p.y) for p in own] for own in zip(*pairs, strict=True)])
    centred = centres - centres.mean(axis=1, keepdims=True)
    left, _, right = np.linalg.svd(centred[0].T @ centred[1])  # the turn from one to the other
    mine, theirs = (
        _patches(one, centres[0], _SAMPLES),
        _patches(other, centres[1], _SAMPLES @ left @ right),
    )
    alike = mine @ theirs.T
    unrelated = alike[~np.eye(len(pairs), dtype=bool)]
    return float(
        (alike.diagonal().mean() - unrelated.mean())
        / (unrelated.std() + 1e-6)
        * np.sqrt(len(pairs))
    )


def _patches(slide: Glimpse, centres: Floats, samples: Floats) -> Floats:
    """Return each core's pattern by rank, which another stain changes least, at unit length."""
    diameter = np.median([p.diameter for p in slide.positions])
    x, y = (
        ((centres[:, None] + samples * diameter - slide.corner) / slide.step).astype(np.float32).T
    )
    ranks = rankdata(cv2.remap(slide.darkness, x.T.copy(), y.T.copy(), cv2.INTER_LINEAR), axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    return np.asarray(ranks / (np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-6))
