"""From a spot's measured proportion and strength to a pathologist's levels."""

from dataclasses import dataclass

import numpy as np

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.folds import splits
from arrayscore.learning.networks import Network, fit_network
from arrayscore.learning.ordinal import OrdinalGP, OrdinalModel, median_level
from arrayscore.tissue.score.kinds import PROPORTION
from arrayscore.tissue.score.scales import QUICKSCORE_PROPORTION, intensity

GPS = ("ep_gaussian", "ep_linear", "map_gaussian", "map_linear")
MAPPINGS = (*GPS, "mlp", "glm", "direct")


@dataclass(frozen=True)
class ScoreMapping:
    """The mapping to one part of the Quickscore."""

    part: str
    measure: str  # "nuclei" or "pixels"
    levels: list[int]
    fitted: OrdinalModel | Network | None  # None is the direct mapping
    ranges: Floats  # the lowest and highest training inputs
    likeliest: bool = False  # whether it gives the likeliest level, and not the median

    def probabilities(self, inputs: Floats) -> Floats:
        """Return spots-by-levels probabilities, given rows of (proportion, strength)."""
        if self.fitted:
            return self.fitted.probabilities(inputs)
        return np.equal.outer(direct_levels(self.part, self.measure, inputs), self.levels) * 1.0

    def decide(self, probabilities: Floats) -> Integers:
        """Return the median level, which has the least absolute error; or else the likeliest."""
        codes = probabilities.argmax(axis=1) if self.likeliest else median_level(probabilities)
        return np.asarray(np.array(self.levels)[codes])

    def knows_better(self, inputs: Floats) -> bool:
        """Say whether to prefer it to counting for a spot. It gives no level that it never saw."""
        if self.measure != "nuclei":
            return True
        if not self.fitted:
            return False
        (counted,) = direct_levels(self.part, self.measure, inputs)
        low, high = direct_levels(self.part, self.measure, self.ranges)
        never_seen = min(self.levels) < counted < max(self.levels) and counted not in self.levels
        return bool(low <= counted <= high and not never_seen)


def fit_mapping(
    method: str, part: str, measure: str, inputs: Floats, given: Integers, seed: int
) -> ScoreMapping:
    """Fit one of ``MAPPINGS``. It takes the levels that occur; with only one, it is direct."""
    levels, codes = np.unique(given, return_inverse=True)
    if method == "direct" or len(levels) < 2:
        return direct_mapping(part, measure)
    fitted: OrdinalModel | Network
    if method in GPS:
        inference, kernel = method.split("_")
        fitted = OrdinalGP(inference, kernel=kernel, random_state=seed).fit(inputs, codes).model_
    else:
        fitted = fit_network(inputs, codes, hidden=method == "mlp", seed=seed)
    ranges = np.array([inputs.min(axis=0), inputs.max(axis=0)])
    return ScoreMapping(part, measure, levels.tolist(), fitted, ranges)


def held_out_errors(
    method: str,
    part: str,
    measure: str,
    inputs: Floats,
    given: Integers,
    groups: Integers,
    seed: int,
) -> tuple[float, float]:
    """Return the mean absolute error of a mapping in cross-validation, and of the direct rule."""
    direct = direct_levels(part, measure, inputs)
    mapped = direct.copy()
    for train, test in splits(np.zeros(len(given), int), groups, 5, seed):
        if not len(train):
            continue
        mapping = fit_mapping(method, part, measure, inputs[train], given[train], seed)
        used = [row for row in test if mapping.knows_better(inputs[[row]])]
        if used:
            mapped[used] = mapping.decide(mapping.probabilities(inputs[used]))
    return _mean_error(part, mapped, given), _mean_error(part, direct, given)


def _mean_error(part: str, levels: Integers, given: Integers) -> float:
    lowest = 1 if part == PROPORTION.name else 0  # labs write 0 or 1 for no positive cells
    return float(np.abs(levels.clip(lowest) - given.clip(lowest)).mean())


def direct_mapping(part: str, measure: str) -> ScoreMapping:
    """Return the mapping that learns nothing."""
    levels = list(QUICKSCORE_PROPORTION.levels if part == PROPORTION.name else range(4))
    return ScoreMapping(part, measure, levels, None, np.array([[0.0, 0.0], [1.0, 10.0]]))


def direct_levels(part: str, measure: str, inputs: Floats) -> Integers:
    """Cut the proportion as the Quickscore does, or the strength by density or in thirds."""
    share, strength = inputs.T
    if part == PROPORTION.name:
        return np.array([QUICKSCORE_PROPORTION.level(100 * value) for value in share])
    if measure == "nuclei":
        grades = intensity(strength)
    else:
        grades = 1 + np.digitize(strength, [5 / 9, 7 / 9])
    return np.where(share > 0, grades, 0)
