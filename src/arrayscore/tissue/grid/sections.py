"""Whether two slides are sections of one block, laid as two fits say.

Neighbouring sections lose the same cores, and show the same shapes within each core. Both are
measured in standard deviations above what unrelated cores give. The shapes are matched as in the
first step of `alignment`, but the slides' grids give the turn, and all cores count together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.cores import MapCell
from arrayscore.tissue.grid.layout import Position, usual_diameter
from arrayscore.tissue.grid.patterns import Plane, darkness_of, pattern_of
from arrayscore.tissue.images.slide import Box

# From this likeness two sections match. `benchmarks.sections` counts the simulated slides of
# another block that reach it.
DECISIVE = 5.0
UNRELATED = 2.5  # a likeness below this is what chance gives
FEWEST_TO_COMPARE = 4  # cores in common
FEWEST_TO_DIFFER = 8  # with fewer cores in common, a low likeness shows nothing
MOST_FOR_A_LOST_CORE = 1.5  # the likeness that one core adds by being lost on both slides

DIAMETER_PX = 32  # at which cores are compared
_INNER = 0.42  # in diameters: the radius that is clear of the rim, which all cores share


def _disc_of_points(radius: float, step: float) -> Floats:
    count = int(radius / step)
    points = np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1).T * step
    return np.asarray(points[np.linalg.norm(points, axis=1) <= radius])


_SAMPLES = _disc_of_points(_INNER, 0.06)
_SHIFTS = _disc_of_points(0.11, 0.05)  # a core that has lost a piece is found off its centre

_Pair = tuple[Position, Position]  # one core's spots on two slides


@dataclass(frozen=True)
class Glimpse:
    """A slide's positions, and the pattern within its cores.

    A pixel of ``pattern`` spans ``step`` pixels of the slide, starting from ``corner``.
    """

    positions: Sequence[Position]
    pattern: Plane
    corner: tuple[int, int]
    step: float


@dataclass(frozen=True)
class Likeness:
    """How alike two slides are, in standard deviations, over the ``cores`` that both have."""

    score: float = 0.0
    cores: int = 0

    @property
    def is_match(self) -> bool:
        """Whether they are shown to be sections of one block."""
        return self.score >= DECISIVE

    @property
    def is_unlike(self) -> bool:
        """Whether there is enough to compare, and it is no more alike than by chance."""
        return self.cores >= FEWEST_TO_DIFFER and self.score < UNRELATED


def glimpse(overview: NDArray[np.uint8], bounds: Box, positions: Sequence[Position]) -> Glimpse:
    """Prepare a slide for comparing. ``overview`` is an RGB picture of all within ``bounds``."""
    overview_step = bounds[2] / overview.shape[1]
    diameter = usual_diameter(positions)
    step = max(overview_step, diameter / DIAMETER_PX)
    zoom = overview_step / step
    darkness = cv2.resize(darkness_of(overview), None, None, zoom, zoom, cv2.INTER_AREA)
    inside = np.zeros(darkness.shape, np.uint8)
    for position in positions:
        x, y = (np.subtract((position.x, position.y), bounds[:2]) / step).round().astype(int)
        cv2.circle(inside, (x, y), round(_INNER * diameter / step), (1,), cv2.FILLED)
    pattern = pattern_of(np.asarray(darkness, np.float32), inside > 0)
    return Glimpse(positions=positions, pattern=pattern, corner=bounds[:2], step=step)


def likeness(
    one: Glimpse, cells: Mapping[str, MapCell], other: Glimpse, other_cells: Mapping[str, MapCell]
) -> Likeness:
    """Compare the cores that both slides have a place for.

    ``cells`` and ``other_cells`` give the map's cell under each position of either slide, by name.
    """
    other_positions = _by_map_cell(other.positions, other_cells)
    pairs = []
    for map_cell, position in _by_map_cell(one.positions, cells).items():
        if map_cell in other_positions:
            pairs.append((position, other_positions[map_cell]))
    if len(pairs) < FEWEST_TO_COMPARE:
        return Likeness()

    whole_pairs = [pair for pair in pairs if min(_fills(pair)) > 0.5]
    by_shapes = _likeness_of_shapes(one, other, whole_pairs)
    by_losses = _likeness_of_losses(pairs)
    by_both = (by_shapes + by_losses) / np.sqrt(2)
    return Likeness(score=float(max(by_shapes, by_losses, by_both)), cores=len(pairs))


def _by_map_cell(
    positions: Sequence[Position], cells: Mapping[str, MapCell]
) -> dict[MapCell, Position]:
    on_grid = [position for position in positions if position.row]
    return {cells[position.name]: position for position in on_grid if position.name in cells}


def _fills(pair: _Pair) -> list[float]:
    return [position.fill if position.present else 0.0 for position in pair]


def _likeness_of_losses(pairs: Sequence[_Pair]) -> float:
    """Correlate how much tissue each core has on the two slides."""
    fills = np.array([_fills(pair) for pair in pairs])
    if not (np.ptp(fills, axis=0) > 0.3).all():  # a slide that lost nothing shows nothing
        return 0.0
    deviations = float(np.corrcoef(fills.T)[0, 1] * np.sqrt(len(pairs)))
    # One core that both have lost would be a perfect correlation, and is weak evidence.
    lost_on_both = int((fills.max(axis=1) < 0.7).sum())
    return min(deviations, MOST_FOR_A_LOST_CORE * lost_on_both)


def _likeness_of_shapes(one: Glimpse, other: Glimpse, pairs: Sequence[_Pair]) -> float:
    """Say how much more each core resembles itself on the other slide than it does other cores."""
    if len(pairs) < FEWEST_TO_COMPARE:
        return 0.0
    centres = np.array([(position.x, position.y) for position, _ in pairs])
    other_centres = np.array([(position.x, position.y) for _, position in pairs])
    patterns = _patterns(one, centres, _SAMPLES)
    turn = _turn(centres, other_centres)
    correlations = np.full((len(pairs), len(pairs)), -1, np.float32)
    for shift in _SHIFTS:
        other_patterns = _patterns(other, other_centres, (_SAMPLES + shift) @ turn)
        np.maximum(correlations, patterns @ other_patterns.T, out=correlations)

    unrelated = correlations[~np.eye(len(pairs), dtype=bool)]
    excess = correlations.diagonal().mean() - unrelated.mean()
    return float(excess / (unrelated.std() + 1e-6) * np.sqrt(len(pairs)))


def _turn(points: Floats, other_points: Floats) -> Floats:
    """Return the rotation or reflection that best lays the points on the others."""
    centred = points - points.mean(axis=0)
    other_centred = other_points - other_points.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ other_centred)
    return np.asarray(left @ right)


def _patterns(slide: Glimpse, centres: Floats, samples: Floats) -> Plane:
    """Return each core's pattern at some points around its centre, at unit length."""
    middles = ((centres - slide.corner) / slide.step).astype(np.float32)
    offsets = (samples * usual_diameter(slide.positions) / slide.step).astype(np.float32)
    x = middles[:, :1] + offsets[:, 0]
    y = middles[:, 1:] + offsets[:, 1]
    values = np.asarray(cv2.remap(slide.pattern, x, y, cv2.INTER_LINEAR), np.float32)
    values -= values.mean(axis=1, keepdims=True)
    return np.asarray(values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-6))
