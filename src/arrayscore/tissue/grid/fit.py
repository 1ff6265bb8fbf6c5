"""Laying a map on a grid, in all eight orientations and at all offsets, by the pattern of gaps.

Any core may be lost, but tissue seldom lies where the map has none. So a fit is judged by such
strays. It is taken unaided only if no whole spot is a stray, and every other fit would still be far
less probable without any one spot. Fragments drift, so they are hardly any evidence.

A fit's label is its orientation and its rank among that orientation's fits, as in "mirror:1".
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from arrayscore.errors import InputError, Message, Option
from arrayscore.files.numbers import Where
from arrayscore.learning.arrays import Integers
from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.cores import MapCell as MapCell
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.messages import Doubt, Notice, Problem
from arrayscore.tissue.grid.placings import (
    LANE_COST,
    MAX_MARKERS,
    NO_CORE,
    Pattern,
    Placing,
    placings,
)

# Whether each orientation mirrors the map, and by how many degrees it then turns it clockwise
ORIENTATIONS = {
    "same": (False, 0),
    "turn90": (False, 90),
    "turn180": (False, 180),
    "turn270": (False, 270),
    "mirror": (True, 0),
    "mirror-turn90": (True, 90),
    "mirror-turn180": (True, 180),
    "mirror-turn270": (True, 270),
}
CERTAINTY = 0.98  # the probability from which a fit is taken
STRAY_RATE = 0.01  # the chance that a whole spot lies at a place without a core
WHOLE = 0.65  # the share of its disc that a whole spot fills
FRAGMENT_WEIGHT = 0.15  # of a stray fragment, where a whole stray spot has 1
MOST_FOR_FRAGMENTS = 0.3  # all together
FEWEST_PRESENT = 0.4  # of the map's cores, for a fit to be taken unaided
MAX_SHOWN = 12  # candidates

_ORIENTATION_OPTION = Option("orientation")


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

    @property
    def orientation(self) -> str:
        """Its label without the number."""
        return self.label.partition(":")[0]

    def cores(self, array_map: ArrayMap) -> dict[str, Core]:
        """Return the core under each named position."""
        return {name: array_map.cells[cell] for name, cell in self.cells.items()}


@dataclass(frozen=True)
class Fitting:
    """The fit that was taken, or else why none was; and the likeliest candidates."""

    chosen: MapFit | None
    candidates: list[MapFit]
    problem: Message | None = None

    @property
    def likeliest(self) -> str | None:
        """The label of a candidate that is clearly likelier than all the others together."""
        if not self.candidates:
            return None
        first = self.candidates[0]
        total = sum(fit.probability for fit in self.candidates)
        return first.label if first.probability > 0.6 * total else None


def read_orientation(text: str, where: Where = _ORIENTATION_OPTION) -> str:
    """Return the usual spelling of an orientation, which may end in a colon and a number."""
    name, _, number = text.casefold().replace(" ", "").replace("_", "-").partition(":")
    name = re.sub(r"(turn|rot|rotate)?(90|180|270)", r"turn\2", name)
    if name in ("0", "none", "identity", "as-is"):
        name = "same"
    if name not in ORIENTATIONS or not re.fullmatch(r"\d{0,4}", number):
        known = ", ".join(ORIENTATIONS)
        raise InputError(Problem.UNKNOWN_ORIENTATION, where=where, text=text, orientations=known)
    return f"{name}:{int(number)}" if number else name


def in_words(label: str) -> str:
    """Say how a slide shows its map, given an orientation or a fit's label."""
    name, _, number = label.partition(":")
    is_mirrored, degrees = ORIENTATIONS[name]
    steps = []
    if is_mirrored:
        steps.append("mirrored")
    if degrees:
        steps.append("turned 180°" if degrees == 180 else f"turned {degrees}° clockwise")
    words = ", then ".join(steps) or "as it is"
    if number not in ("", "1"):
        words += f", in position {number}"
    return words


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


def fit_map(
    positions: Sequence[Position], array_map: ArrayMap, orientation: str | None = None
) -> Fitting:
    """Lay a map on a slide's grid.

    A given ``orientation`` is trusted unless the pattern clearly denies it. A fit's whole label,
    with its number, is always trusted.
    """
    pattern = Pattern(positions)
    fits = _ranked(pattern, array_map)
    if not fits:
        return Fitting(None, [], Message(Doubt.MAP_TOO_SMALL))
    shown = [fit for fit in fits if fit.probability > 0.02 * fits[0].probability][:MAX_SHOWN]

    allowed = fits
    if orientation:
        allowed = [fit for fit in fits if orientation in (fit.label, fit.orientation)]
        if not allowed:
            return Fitting(None, shown, Message(Doubt.CANNOT_LIE_SO, lies=in_words(orientation)))
        if orientation == allowed[0].label:
            return Fitting(allowed[0], shown)

    best = allowed[0]
    problem = _too_many_strays(best, fits[0], len(pattern.spots), orientation)
    if problem:
        return Fitting(None, shown, problem)

    if _skips_a_line(best, pattern, array_map):
        # A row that is wholly lost is no likelier than a lane that the map leaves out.
        best = replace(best, lanes=best.lanes + LANE_COST)
    rivals = _rivals(best, allowed, pattern, array_map)
    loss = _loss(len(pattern.spots), array_map)
    odds = [_odds_without_a_spot(rival, best, loss, told=bool(orientation)) for rival in rivals]
    if sum(odds) > 1 / CERTAINTY - 1:
        close = [rival for rival, its_odds in zip(rivals, odds, strict=True) if its_odds > 0.002]
        return Fitting(None, [best, *close][:MAX_SHOWN], Message(Doubt.SEVERAL_FITS))

    if not orientation and len(pattern.spots) < FEWEST_PRESENT * len(array_map.cells):
        return Fitting(None, shown, Message(Doubt.MOST_CORES_ABSENT))
    return Fitting(best, shown)


def every_fit(positions: Sequence[Position], array_map: ArrayMap) -> list[MapFit]:
    """Return each orientation's best fit and any close to it, the likeliest first."""
    fits = _ranked(Pattern(positions), array_map)
    highest: dict[str, float] = {}
    for fit in fits:
        highest.setdefault(fit.orientation, fit.probability)
    return [fit for fit in fits if fit.probability >= 1e-3 * highest[fit.orientation]]


def fit_like(
    positions: Sequence[Position], array_map: ArrayMap, cells: Mapping[str, MapCell]
) -> MapFit | None:
    """Return the fit that keeps most positions on the given cells, if it keeps over half."""

    def kept(fit: MapFit) -> int:
        return len(fit.cells.items() & cells.items())

    best = max(_ranked(Pattern(positions), array_map), key=kept, default=None)
    spot_count = sum(position.present for position in positions if position.row)
    return best if best and kept(best) > spot_count / 2 else None


def is_denied(fit: MapFit, positions: Sequence[Position], array_map: ArrayMap) -> bool:
    """Say whether so many spots are strays, or cores absent, that the map seems another block's."""
    spot_count = sum(position.present for position in positions if position.row)
    is_mostly_absent = spot_count < FEWEST_PRESENT * len(array_map.cells)
    return is_mostly_absent or fit.strays > _most_strays(spot_count)


def _most_strays(spot_count: int) -> float:
    """Return how many strays a fit may have, once a person has said how the map lies."""
    return max(2, 0.04 * spot_count)


def _too_many_strays(
    fit: MapFit, likeliest: MapFit, spot_count: int, orientation: str | None
) -> Message | None:
    count = max(len(fit.against), fit.strays)
    if orientation:
        if fit.strays > _most_strays(spot_count) or fit.strays > likeliest.strays + 1:
            return Message(Doubt.STRAYS_AS_GIVEN, lies=in_words(orientation), count=count)
    elif fit.against or fit.strays > 0.1 * spot_count + 2:
        return Message(Doubt.STRAYS_ANY_WAY, count=count)
    return None


def _skips_a_line(fit: MapFit, pattern: Pattern, array_map: ArrayMap) -> bool:
    """Say whether a row or column of the map, between those with spots, has none."""
    cells_with_spots = [fit.cells[spot.name] for spot in pattern.spots if spot.name in fit.cells]
    if not cells_with_spots:
        return False
    for axis in (0, 1):
        with_spots = {cell[axis] for cell in cells_with_spots}
        without_spots = {cell[axis] for cell in array_map.cells} - with_spots
        if any(min(with_spots) < line < max(with_spots) for line in without_spots):
            return True
    return False


def _rivals(
    best: MapFit, fits: Sequence[MapFit], pattern: Pattern, array_map: ArrayMap
) -> list[MapFit]:
    """Return the fits that give some spot another core. The rest are the same answer."""

    def answer(fit: MapFit) -> list[Core | None]:
        cores = fit.cores(array_map)
        return [cores.get(spot.name) for spot in pattern.spots]

    best_answer = answer(best)
    return [fit for fit in fits if answer(fit) != best_answer]


def _loss(spot_count: float, array_map: ArrayMap) -> float:
    """Estimate the share of its cores that the slide has lost."""
    return float(np.clip(1 - spot_count / (len(array_map.cells) + 1), 0.03, 0.9))


def _stray_cost(loss: float, stray_rate: float) -> float:
    """Return the log odds against a fit for each whole stray spot."""
    return float(np.log((1 - loss) / (loss * stray_rate)))


def _odds_without_a_spot(rival: MapFit, best: MapFit, loss: float, *, told: bool) -> float:
    """Return the odds on a rival, once the spot that counts most against it is taken away.

    Where a person has ``told`` the orientation, only the offset is in question.
    """
    whole_spots = len(rival.against) - len(best.against) + best.markers - rival.markers
    if whole_spots > 0 and not told:
        whole_spots -= 1
    fragments = min(FRAGMENT_WEIGHT * (rival.fragments - best.fragments), MOST_FOR_FRAGMENTS)
    lanes = min(rival.lanes - best.lanes, 2 * LANE_COST)
    log_odds = -_stray_cost(loss, STRAY_RATE) * (whole_spots + fragments) - lanes
    return float(np.exp(min(log_odds, 50)))


def _ranked(pattern: Pattern, array_map: ArrayMap) -> list[MapFit]:
    """Return the best few fits of every orientation, the likeliest first."""
    map_cells = list(array_map.cells)
    sheet = _as_sheet(map_cells)
    candidates: list[tuple[str, Placing]] = []
    for orientation, (is_mirrored, degrees) in ORIENTATIONS.items():
        turned = np.rot90(np.fliplr(sheet) if is_mirrored else sheet, -degrees // 90)
        candidates += [(orientation, placing) for placing in placings(pattern, turned)]
    if not candidates:
        return []

    # Strays under the best fit show how much tissue of this slide lies where it should not.
    fewest = min(placing.stray_weight for _, placing in candidates)
    empty_places = pattern.weights.size - len(pattern.spots)
    stray_rate = float(np.clip(fewest / (empty_places + 5), STRAY_RATE, 0.5))
    stray_cost = max(_stray_cost(_loss(len(pattern.spots) - fewest, array_map), stray_rate), 1)

    def cost(candidate: tuple[str, Placing]) -> float:
        _, placing = candidate
        return stray_cost * (placing.stray_weight - fewest) + placing.lane_cost

    # Studies store the labels, so those keep this order, whatever the probabilities.
    fits = []
    ranks = Counter[str]()
    for orientation, placing in sorted(candidates, key=cost):
        ranks[orientation] += 1
        fits.append(_as_fit(f"{orientation}:{ranks[orientation]}", placing, pattern, map_cells))
    return _by_probability(fits, stray_cost)


def _as_sheet(map_cells: Sequence[MapCell]) -> Integers:
    """Return an array in the shape of the map, which holds each core's index."""
    cells = np.array(map_cells)
    cells -= cells.min(axis=0)
    sheet = np.full(cells.max(axis=0) + 1, NO_CORE)
    sheet[cells[:, 0], cells[:, 1]] = np.arange(len(cells))
    return sheet


def _as_fit(label: str, placing: Placing, pattern: Pattern, map_cells: Sequence[MapCell]) -> MapFit:
    cells = {name: map_cells[number] for name, number in placing.core_numbers.items()}
    astray = [spot for spot in pattern.spots if spot.name not in cells]
    against = tuple(spot.name for spot in astray if spot.fill >= WHOLE and not spot.doubt)
    return MapFit(
        label=label,
        cells=cells,
        strays=placing.strays,
        against=against,
        fragments=len(astray) - len(against),
        markers=min(sum(spot.name in cells for spot in pattern.extras), MAX_MARKERS),
        lanes=placing.lane_cost,
    )


def _by_probability(fits: Sequence[MapFit], stray_cost: float) -> list[MapFit]:
    log_odds = []
    for fit in fits:
        strays = len(fit.against) + 2 * FRAGMENT_WEIGHT * fit.fragments - fit.markers
        log_odds.append(-stray_cost * strays - fit.lanes)
    probabilities = softmax(log_odds) + 1e-90
    weighed = [
        replace(fit, probability=float(probability))
        for fit, probability in zip(fits, probabilities, strict=True)
    ]
    return sorted(weighed, key=lambda fit: -fit.probability)
