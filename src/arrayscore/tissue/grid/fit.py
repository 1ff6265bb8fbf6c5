"""Laying a map on a grid, in all eight orientations and at all offsets, by the pattern of gaps.

Any core may be lost, but tissue seldom lies where the map has none. So a fit is judged by such
strays. It is taken unaided only if no whole spot is a stray, and every other fit would still be far
less probable without any one spot. Fragments drift, so they are hardly any evidence.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from arrayscore.errors import InputError, Message
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.cores import MapCell as MapCell
from arrayscore.tissue.grid.lattice import GAP
from arrayscore.tissue.grid.layout import BARE, Position
from arrayscore.tissue.grid.messages import Notice

TURNS = ("same", "turn90", "turn180", "turn270")
ORIENTATIONS = (*TURNS, "mirror", *(f"mirror-{turn}" for turn in TURNS[1:]))
CERTAINTY = 0.98
STRAY_RATE = 0.01
WHOLE = 0.65  # the share of its disc that a whole spot fills
FRAGMENT_WEIGHT = 0.15
LANE_COST = 3.5  # log odds against a lane that only the map or only the slide has
OVERHANG = 2  # lines of the grid that may lie outside the map
MAX_ALIGNMENTS, MAX_SHOWN = 300, 12


@dataclass(frozen=True)
class MapFit:
    """One way for the map to lie. ``cells`` gives the map's cell under each named position."""

    label: str
    cells: dict[str, MapCell]
    strays: int
    probability: float = 0.0
    against: tuple[str, ...] = ()  # the whole spots that lie where the map has none
    fragments: int = 0  # other tissue that does
    markers: int = 0  # cores off the grid that it explains
    lanes: float = 0.0  # log odds against its lanes

    def cores(self, array_map: ArrayMap) -> dict[str, Core]:
        """Return the core under each named position."""
        return {name: array_map.cells[cell] for name, cell in self.cells.items()}


@dataclass(frozen=True)
class Fitting:
    """The fit that was taken, or else why none was; and the likeliest candidates."""

    chosen: MapFit | None
    candidates: list[MapFit]
    problem: str = ""

    @property
    def likeliest(self) -> str | None:
        """The label of a candidate that is likelier than all the others together."""
        odds = [fit.probability for fit in self.candidates]
        return self.candidates[0].label if odds and odds[0] > 0.6 * sum(odds) else None


def read_orientation(text: str, where: str = "--orientation") -> str:
    """Return the usual spelling of an orientation, which may end in a colon and a number."""
    name, _, number = text.casefold().replace(" ", "").replace("_", "-").partition(":")
    name = re.sub(r"(turn|rot|rotate)?(90|180|270)", r"turn\2", name)
    name = {"0": "same", "none": "same", "identity": "same", "as-is": "same"}.get(name, name)
    if name not in ORIENTATIONS or not re.fullmatch(r"\d{0,4}", number):
        raise InputError(f"{where}: {text!r} is not known; give one of {', '.join(ORIENTATIONS)}")
    return f"{name}:{int(number)}" if number else name


def in_words(label: str) -> str:
    """Say how a slide shows its map."""
    name, _, number = label.partition(":")
    turn = re.sub(r".*turn(\d+)|.+", lambda m: f"turned {m[1]}° clockwise" if m[1] else "", name)
    parts = ["mirrored" * name.startswith("mirror"), turn]
    words = ", then ".join(filter(None, parts)) or "as it is"
    return words + f", in position {number}" * (number not in ("", "1"))


def advice(fitting: Fitting, proposed: str | None, *, desk: bool = True) -> Message:
    """Say why a slide has no patients, and how to settle it. Only a study has a ``desk``."""
    if not fitting.candidates:
        return Message(Notice.NO_PATIENTS, cause=fitting.problem)
    if proposed:
        choices = Message(Notice.LIKELIEST_FIT, label=proposed, lies=in_words(proposed))
    else:
        labels = ", ".join(fit.label for fit in fitting.candidates)
        choices = Message(Notice.POSSIBLE_FITS, labels=labels)
    code = Notice.CONFIRM_A_FIT if desk else Notice.GIVE_A_FIT
    return Message(code, cause=fitting.problem, choices=choices)


def every_fit(positions: Sequence[Position], array_map: ArrayMap) -> list[MapFit]:
    """Return each orientation's best fit and any close to it, the likeliest first."""
    fits = _ranked(_Grid(positions), array_map)
    best = {fit.label.split(":")[0]: fit.probability for fit in reversed(fits)}
    return [fit for fit in fits if fit.probability >= 1e-3 * best[fit.label.split(":")[0]]]


def fit_map(
    positions: Sequence[Position], array_map: ArrayMap, orientation: str | None = None
) -> Fitting:
    """Fit a map. A given ``orientation`` is trusted unless the pattern clearly denies it."""
    grid = _Grid(positions)
    fits = _ranked(grid, array_map)
    wanted = [
        fit
        for fit in fits
        if not orientation or orientation in (fit.label, fit.label.split(":")[0])
    ]
    if not fits:
        return Fitting(None, [], "the map is too small for its grid; check that it is this block's")
    shown = [fit for fit in fits if fit.probability > 0.02 * fits[0].probability][:MAX_SHOWN]
    if not wanted:
        return Fitting(None, shown, f"the slide cannot show the map {in_words(orientation or '')}")
    best, present = wanted[0], len(grid.spots)
    if orientation and ":" in orientation:
        return Fitting(best, shown)
    if (
        best.strays > (max(2, 0.04 * present) if orientation else 0.1 * present + 2)
        or best.strays > fits[0].strays + 1
        or (best.against and not orientation)
    ):
        count = max(len(best.against), best.strays)
        cause = f"{in_words(orientation)}" if orientation else "however it is laid"
        problem = (
            f"{cause}, {count} spot(s) lie where the map has no core; it may be another block's"
        )
        return Fitting(None, shown, problem)
    # Fits that give every spot the same core are one answer.
    answers = [
        [array_map.cells.get(fit.cells.get(p.name, (-1, -1))) for p in grid.spots] for fit in wanted
    ]
    rivals = [fit for fit, answer in zip(wanted, answers, strict=True) if answer != answers[0]]
    loss = float(np.clip(1 - present / (len(array_map.cells) + 1), 0.03, 0.9))
    if _skips_a_line([best.cells[p.name] for p in grid.spots if p.name in best.cells], array_map):
        # A row that is wholly lost is no likelier than a lane that the map leaves out.
        best = replace(best, lanes=best.lanes + LANE_COST)
    doubts = [_odds_without_a_spot(fit, best, loss, told=bool(orientation)) for fit in rivals]
    if sum(doubts) > 1 / CERTAINTY - 1:
        close = [fit for fit, odds in zip(rivals, doubts, strict=True) if odds > 0.002]
        return Fitting(
            None, [best, *close][:MAX_SHOWN], "its gaps cannot tell for sure how the map lies"
        )
    if present < 0.4 * len(array_map.cells) and not orientation:
        return Fitting(
            None,
            shown,
            "most of the map's cores are not on the slide, so it may be another block's",
        )
    return Fitting(best, shown)


def _skips_a_line(taken: Sequence[MapCell], array_map: ArrayMap) -> bool:
    """Say whether a row or column of the map, between those with spots, has none."""
    lines = [{cell[axis] for cell in taken} for axis in (0, 1)]
    return any(
        min(own) < cell[axis] < max(own) and cell[axis] not in own
        for axis, own in enumerate(lines)
        for cell in (array_map.cells if own else ())
    )


def _odds_without_a_spot(rival: MapFit, best: MapFit, loss: float, *, told: bool) -> float:
    """Return the odds on a rival, once the spot that counts most against it is taken away.

    Where a person has ``told`` the orientation, only the offset is in question.
    """
    whole = len(rival.against) - len(best.against) + best.markers - rival.markers
    whole -= whole > 0 and not told
    weight = whole + min(FRAGMENT_WEIGHT * (rival.fragments - best.fragments), 0.3)
    lanes = min(rival.lanes - best.lanes, 2 * LANE_COST)
    return float(np.exp(min(-np.log((1 - loss) / (loss * STRAY_RATE)) * weight - lanes, 50)))


def fit_like(
    positions: Sequence[Position], array_map: ArrayMap, cells: Mapping[str, MapCell]
) -> MapFit | None:
    """Return the fit that keeps most positions on the given cells, if it keeps over half."""

    def kept(fit: MapFit) -> int:
        return sum(fit.cells.get(name) == cell for name, cell in cells.items())

    best = max(_ranked(_Grid(positions), array_map), key=kept, default=None)
    return best if best and 2 * kept(best) > sum(p.present for p in positions if p.row) else None


class _Grid:
    """The occupied lines of a grid, the gaps between them, and each spot's weight as evidence."""

    def __init__(self, positions: Sequence[Position]) -> None:
        self.places = [p for p in positions if p.row and p.column]
        self.spots = [p for p in self.places if p.present and p.fill > BARE]
        self.extras = [p for p in positions if p.present and not p.row and p.fill > 0.7]
        indices = np.array([(p.row, p.column) for p in self.spots]).reshape(-1, 2)
        self.lines = [np.unique(column) for column in indices.T]
        self.ranks = np.column_stack(
            [np.searchsorted(a, b) for a, b in zip(self.lines, indices.T, strict=True)]
        )
        self.points = np.array([(p.x, p.y) for p in self.spots])
        self.weights = np.zeros([len(lines) for lines in self.lines])
        self.weights[tuple(self.ranks.T)] = [
            0.5 if p.doubt or p.fill < 0.35 else 1 for p in self.spots
        ]
        self.gaps = [self._gaps(axis) for axis in (0, 1)]

    def _gaps(self, axis: int) -> Floats:
        """In pitches: lanes are measured, since they leave no hole in the numbering."""
        at = np.full((*self.weights.shape, 2), np.nan)
        at[tuple(self.ranks.T)] = self.points
        steps = np.linalg.norm(np.diff(at, axis=axis), axis=2)
        widths = np.array(
            [
                np.median(s[np.isfinite(s)]) if np.isfinite(s).any() else 0
                for s in np.moveaxis(steps, axis, 0)
            ]
        )
        jumps = np.diff(self.lines[axis]).astype(float)
        single = widths[(jumps == 1) & (widths > 0)]
        pitch = np.median(single[single < GAP * single.min()]) if len(single) else np.inf
        return np.asarray(np.where(jumps > 1, jumps, np.maximum(widths / pitch, 1)))


def _ranked(grid: _Grid, array_map: ArrayMap) -> list[MapFit]:
    keys = np.array(list(array_map.cells))
    sheet = np.full(np.ptp(keys, axis=0) + 1, -1)
    sheet[tuple((keys - keys.min(axis=0)).T)] = np.arange(len(keys))
    found = [
        (name, *candidate)
        for k, name in enumerate(ORIENTATIONS)
        for candidate in _candidates(grid, np.rot90(sheet[:, ::-1] if k > 3 else sheet, -k))
    ]
    if not found:
        return []
    least = min(weight for _, weight, *_ in found)
    loss = np.clip(1 - (len(grid.spots) - least) / (len(keys) + 1), 0.03, 0.9)
    # Strays under the best fit show how much tissue of this slide lies where it should not.
    stray_rate = np.clip(least / (grid.weights.size - len(grid.spots) + 5), STRAY_RATE, 0.5)
    price = max(np.log((1 - loss) / (loss * stray_rate)), 1)
    costs = np.array([price * (weight - least) + cost for _, weight, cost, *_ in found])
    fits, seen = [], Counter[str]()
    for k in np.argsort(costs, kind="stable"):
        name, _, lanes, strays, under = found[k]
        seen[name] += 1
        cells = {spot: (int(keys[cell, 0]), int(keys[cell, 1])) for spot, cell in under.items()}
        astray = [p for p in grid.spots if p.name not in under]
        against = tuple(p.name for p in astray if p.fill >= WHOLE and not p.doubt)
        markers = min(sum(p.name in under for p in grid.extras), 2)
        evidence = against, len(astray) - len(against), markers, lanes
        fits.append(MapFit(f"{name}:{seen[name]}", cells, strays, 0, *evidence))
    # Studies store the labels, so those keep the order above, whatever the probabilities.
    against_each = [len(f.against) + 2 * FRAGMENT_WEIGHT * f.fragments - f.markers for f in fits]
    chances = softmax(-price * np.array(against_each) - [fit.lanes for fit in fits]) + 1e-90
    fits = [replace(fit, probability=float(p)) for fit, p in zip(fits, chances, strict=True)]
    return sorted(fits, key=lambda fit: -fit.probability)


def _candidates(grid: _Grid, sheet: Integers) -> Iterator[tuple[float, float, int, dict[str, int]]]:
    """Yield the best placings of a turned map: weight of strays, other cost, strays, and cells."""
    lines = [np.flatnonzero((sheet >= 0).any(axis=1 - axis)) for axis in (0, 1)]
    packed = np.pad(sheet[np.ix_(*lines)], OVERHANG, constant_values=-1)
    (rows, row_costs), (columns, column_costs) = (
        _alignments(gaps, own) for gaps, own in zip(grid.gaps, lines, strict=True)
    )
    if not len(rows) or not len(columns):
        return
    by_line = np.einsum("rc,arm->acm", grid.weights, packed[rows] < 0)
    weights = by_line[:, np.arange(columns.shape[1]), columns].sum(axis=2)
    costs = row_costs[:, None] + column_costs
    for flat in np.argsort((5 * weights + costs).ravel(), kind="stable")[:MAX_SHOWN]:
        a, b = np.unravel_index(flat, weights.shape)
        row_of, column_of = _spread(grid.lines[0], rows[a]), _spread(grid.lines[1], columns[b])
        under = {
            p.name: int(packed[row_of.get(p.row, 0), column_of.get(p.column, 0)])
            for p in grid.places
        }
        inside = np.ix_(
            (rows[a] >= OVERHANG) & (rows[a] < len(packed) - OVERHANG)
            | (grid.weights.sum(axis=1) > 2),
            (columns[b] >= OVERHANG) & (columns[b] < packed.shape[1] - OVERHANG)
            | (grid.weights.sum(axis=0) > 2),
        )
        strays = int(((packed[np.ix_(rows[a], columns[b])] < 0) & (grid.weights > 0))[inside].sum())
        markers = _markers(grid, packed, rows[a], columns[b])
        under = {name: cell for name, cell in (under | markers).items() if cell >= 0}
        yield float(weights[a, b]) - min(len(markers), 2), float(costs[a, b]), strays, under


def _alignments(gaps: Floats, lines: Integers) -> tuple[Integers, Floats]:
    """Return each way to lay the grid's lines on the map's occupied ones, and its cost."""
    size = len(lines) + 2 * OVERHANG
    lanes = np.r_[np.zeros(OVERHANG + 1), np.diff(lines) > 1, np.zeros(OVERHANG)].cumsum()
    paths = [(0.0, [start]) for start in range(size - len(gaps))]
    for left, gap in zip(range(len(gaps), 0, -1), gaps, strict=True):
        longer = []
        for cost, path in paths:
            for step in range(1, min(max(1, int(gap + 0.3)), size - left - path[-1]) + 1):
                lane = lanes[path[-1] + step] > lanes[path[-1]]
                outside = path[-1] < OVERHANG or path[-1] + step >= size - OVERHANG
                natural = outside or (gap - step > 0.25 if lane else abs(gap - step) <= 0.3)
                longer.append((cost + LANE_COST * (not natural), [*path, path[-1] + step]))
        paths = sorted(longer)[:MAX_ALIGNMENTS]
    return np.array([path for _, path in paths], int), np.array([cost for cost, _ in paths])


def _spread(lines: Integers, ranks: Integers) -> dict[int | None, int]:
    """Match the grid's lines to the map's, the lost ones too where their number agrees."""
    result: dict[int | None, int] = dict(zip(lines.tolist(), ranks.tolist(), strict=True))
    for line, rank, jump, step in zip(lines, ranks, np.diff(lines), np.diff(ranks), strict=False):
        result |= {int(line + k): int(rank + k) for k in range(1, jump) if jump == step}
    return result


def _markers(grid: _Grid, packed: Integers, rows: Integers, columns: Integers) -> dict[str, int]:
    """Match spots off the grid to cores in the map's sparse outer lines: orientation cores."""
    filled = packed >= 0
    outer = filled.copy()
    outer[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = False
    outer &= (filled.mean(axis=1) < 0.35)[:, None] | (filled.mean(axis=0) < 0.35)
    if not grid.extras or not outer.any():
        return {}
    ranks = np.column_stack([rows[grid.ranks[:, 0]], columns[grid.ranks[:, 1]]])
    affine = np.linalg.lstsq(np.c_[grid.points, np.ones(len(ranks))], ranks)[0]
    places, free, found = (
        np.array([(p.x, p.y, 1) for p in grid.extras]) @ affine,
        np.argwhere(outer),
        {},
    )
    # A lane's width is unknown, so outside the grid only the side counts.
    sides = [np.clip(at, ranks.min(axis=0) - 1, ranks.max(axis=0) + 1) for at in (places, free)]
    for spot, place, side in zip(grid.extras, places, sides[0], strict=True):
        near = free[np.abs(sides[1] - side).max(axis=1) < 0.75]
        if len(near):
            found[spot.name] = int(
                packed[tuple(near[np.linalg.norm(near - place, axis=1).argmin()])]
            )
    return found
