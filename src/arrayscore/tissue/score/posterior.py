"""How sure a spot's scores are.

The network's errors within one spot are not independent: a pale counterstain or an odd tumour
shifts them all one way. So the posterior is an equal mixture of scenarios, each with a stricter or
laxer view of what is stained and what is counted, and with more or fewer negative nuclei found.
Within a scenario, counting error is a beta distribution under Jeffreys' prior.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special

from arrayscore.tissue.measure.cell_table import CellTable, Values
from arrayscore.tissue.measure.nuclei import log_odds
from arrayscore.tissue.score import kinds, scales
from arrayscore.tissue.score.beta_mixture import BetaMixture

Floats = NDArray[np.float64]
Distribution = dict[Any, float]  # the probability of each level
Posteriors = dict[str, Distribution]  # by the name of the score


@dataclass(frozen=True)
class Spread:
    """How far the scenarios stray. The values were fitted by training/interval.py."""

    stain: float = 1.5  # deviation of the log-odds of being positive
    cell_type: float = 2.0  # deviation of the log-odds of being counted
    count: float = 0.2  # deviation of the log of the ratio of negative to positive nuclei found
    strangers: float = 6.0  # the most cells that are wrongly counted, over the number expected


FITTED = Spread()
DENSITY_SPREAD = 0.12  # deviation of the log of DAB density
MOST_CELLS = 50_000  # beyond which counting error is nothing beside the rest
MOST_STRANGERS = 0.4  # of the counted cells

# Seven equally likely values that stand for a standard normal distribution.
STEPS = special.ndtri((np.arange(7) + 0.5) / 7)
STEPS /= STEPS.std()
# Scenario after scenario takes these parts of `Spread.strangers`. Most have none.
_STRANGERS = np.array([0, 1, 0, 0, 0.2, 0, 0, 0.1, 0, 0, 0])


@dataclass(frozen=True)
class Posterior:
    """The scenarios.

    Attributes
    ----------
    positive, negative
        The numbers of cells in each.
    strengths
        Scenarios by the probabilities of strength 0 to 3.
    shares
        The distribution of the share of cells that are positive.
    """

    positive: Floats
    negative: Floats
    strengths: Floats
    shares: BetaMixture

    def interval(self) -> tuple[float, float]:
        """Return the central 95% interval of percent positive."""
        low = self._percentile(0.025)
        high = self._percentile(0.975)
        # A density leaves out its own ends, though none and all are likely truths.
        one_cell = 100 / (self.positive + self.negative + 1).mean()
        if low < min(one_cell, 1) / 2:
            low = 0.0
        if high > 100 - one_cell:
            high = 100.0
        return low, high

    def over(self, scale: scales.Scale) -> Distribution:
        """Return the probability of each level of a scale of percent positive."""
        return dict(zip(scale.levels, self._levels(scale).mean(axis=0).tolist(), strict=True))

    def ordinal_scores(self, names: Collection[str]) -> Posteriors:
        """Return the distributions of the Quickscore's parts, Allred and IRS, where named."""
        posteriors = {}
        if kinds.PROPORTION.name in names:
            posteriors[kinds.PROPORTION.name] = self.over(scales.QUICKSCORE_PROPORTION)
        if kinds.STRENGTH.name in names:
            posteriors[kinds.STRENGTH.name] = dict(enumerate(self.strengths.mean(axis=0).tolist()))
        if kinds.ALLRED.name in names:
            posteriors[kinds.ALLRED.name] = self._with_strength(scales.ALLRED_PROPORTION, np.add)
        if kinds.IRS.name in names:
            posteriors[kinds.IRS.name] = self._with_strength(scales.IRS_PROPORTION, np.multiply)
        return posteriors

    def _percentile(self, probability: float) -> float:
        def excess(percent: float) -> float:
            return self.shares.mean_below(percent / 100) - probability

        return float(optimize.brentq(excess, 0, 100, xtol=1e-3))

    def _levels(self, scale: scales.Scale) -> Floats:
        """Return scenarios by the probability of each level."""
        below = [self.shares.below(percent / 100) for percent in (0, *scale.cuts, 100)]
        chances = np.diff(below, axis=0).T
        if scale.cuts[0] == scales.JUST_OVER:
            # "None" is a fact about the count, to which a density gives no mass.
            chances[:, 1] += chances[:, 0]
            chances[:, 0] = 0
            chances[self.positive == 0] = np.eye(len(scale.levels))[0]
        return chances

    def _with_strength(self, scale: scales.Scale, combine: np.ufunc) -> Distribution:
        """Return the distribution of a score that combines a proportion with the strength."""
        joint = self._levels(scale).T @ self.strengths / len(self.strengths)
        totals = combine.outer(scale.levels, np.arange(4))
        chances = np.bincount(totals.ravel(), joint.ravel()).tolist()
        possible = sorted({0, *totals[1:, 1:].ravel().tolist()})
        return {total: chances[total] for total in possible}


def score_posterior(nuclei: pd.DataFrame | CellTable, spread: Spread = FITTED) -> Posterior:
    """Return the posterior of a nuclear stain's scores, for a table from ``detect_nuclei``."""
    return posterior_of(
        np.asarray(nuclei.p_epithelial),
        np.asarray(nuclei.p_positive),
        np.asarray(nuclei.dab),
        scales.USUAL_CUTS,
        spread,
    )


def posterior_of(
    p_counted: Values,
    p_stained: Values,
    signal: Values,
    cuts: tuple[float, float],
    spread: Spread = FITTED,
) -> Posterior:
    """Return the posterior of a spot's scores, given three columns of its called cells.

    ``cuts`` are the densities from which a signal is moderate and strong.
    """
    sample = slice(None, None, len(signal) // MOST_CELLS + 1)
    p_counted = p_counted[sample]
    # Views by cells. Each pair of a view of stain and a view of type is a scenario.
    stained = log_odds(p_stained[sample]) > -spread.stain * STEPS[:, None]
    counted = log_odds(p_counted) > -spread.cell_type * STEPS[:, None]
    counted = counted[counted.any(axis=1)]  # a view that counts no cell has no score

    ever_positive = np.flatnonzero(stained[-1] & counted[-1])  # the last views are the laxest
    is_positive = stained[:, None, ever_positive] & counted[:, ever_positive]
    members = is_positive.reshape(len(stained) * len(counted), -1).astype(np.float32)
    positive = members.sum(axis=1).astype(float)
    total = np.tile(np.count_nonzero(counted, axis=1), len(stained)).astype(float)
    strengths = _strength_chances(members, positive, signal[sample][ever_positive], cuts)

    others = p_counted <= 0.5
    if others.any() and not others.all():
        expected = 1 - p_counted[~others].mean()
        rates = np.count_nonzero(stained & others, axis=1) / others.sum()
        rates = np.repeat(rates, len(counted))
        positive = _without_strangers(positive, total, spread.strangers * expected, rates)

    # Tilt the odds while keeping the number of nuclei, and so the counting error.
    tilted_negative = np.outer(total - positive, np.exp(spread.count * STEPS))
    share = positive[:, None] / np.maximum(positive[:, None] + tilted_negative, 1e-9)
    positive = (share * total[:, None]).ravel()
    negative = ((1 - share) * total[:, None]).ravel()
    return Posterior(
        positive=positive,
        negative=negative,
        strengths=np.repeat(strengths, len(STEPS), axis=0),
        shares=BetaMixture(positive + 0.5, negative + 0.5),
    )


def _strength_chances(
    members: Values, positive: Floats, signal: Values, cuts: tuple[float, float]
) -> Floats:
    """Return scenarios by strengths. ``members`` is 1 for each scenario's positive cells."""
    gains = np.exp(DENSITY_SPREAD * STEPS)
    grades = scales.intensity(signal[:, None] * gains, cuts).astype(np.float32)
    count = np.maximum(positive, 1)[:, None]
    mean = members @ grades / count  # sums of small whole numbers, which float32 holds exactly
    # The mean's standard error. A prior sum of squares keeps one or two cells from looking certain.
    error = np.sqrt(members @ grades**2 - count * mean**2 + 0.25) / count
    weak = special.ndtr((1.5 - mean) / error).mean(axis=1)
    up_to_moderate = special.ndtr((2.5 - mean) / error).mean(axis=1)
    none = np.zeros(len(positive))
    strengths = np.column_stack([none, weak, up_to_moderate - weak, 1 - up_to_moderate])
    strengths[positive == 0] = (1, 0, 0, 0)
    return strengths


def _without_strangers(positive: Floats, total: Floats, most: float, rates: Floats) -> Floats:
    """Some counted cells are really other cells, and are stained at the ``rates`` of those."""
    strangers = np.resize(np.minimum(most * _STRANGERS, MOST_STRANGERS), len(positive))
    corrected = (positive - strangers * rates * total) / (1 - strangers)
    return np.asarray(corrected.clip(np.minimum(positive, 0.01), total))
