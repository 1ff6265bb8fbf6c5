"""Which nuclei are stained: the network's view, checked against the DAB that was measured."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from arrayscore.tissue.measure.nuclei import log_odds

Values = NDArray[np.float32]
OVER_GROUND = 1.5  # a stained nucleus is this many times as brown as its palest surroundings
BLUSH = 0.06  # the density that is stain by itself
FAINTEST = 0.02  # the density that is stain beside plainer stain
OF_STRONGEST = 0.1  # of the spot's strongly stained nuclei, from which another counts as stained
MIN_PLAIN = 10  # plainly stained nuclei, beside which fainter ones count
MIN_PLAIN_SHARE = 0.03
FALSE_PER_PLAIN = 0.25  # blue nuclei that noise may add, for each plainly stained one


def positive_chances(p_network: Values, dab: Values, ground: Values, cytoplasm: Values) -> Values:
    """Return the probability that each nucleus is stained, given the network's and its densities.

    A brown ground stains no nucleus. And in a spot whose stain is weak throughout, fainter nuclei
    count than the network would take, as they do for a pathologist. ``dab`` may be negative.
    """
    odds = np.minimum(log_odds(p_network), (dab - BLUSH) / 0.015)
    faintest = _faintest_stain(p_network, dab, ground, cytoplasm)
    if faintest is not None:
        by_density = np.minimum(4 * ((dab - 2 * ground) / faintest - 1), 4)
        odds = np.where(cytoplasm < OVER_GROUND * dab, np.maximum(odds, by_density), odds)
    above_ground = (dab - OVER_GROUND * ground - FAINTEST) / (0.01 + 0.1 * ground)
    return np.asarray(expit(np.minimum(odds, above_ground)), np.float32)


def _faintest_stain(
    p_network: Values, dab: Values, ground: Values, cytoplasm: Values
) -> float | None:
    """Return the least density that is stain, if enough nuclei are plainly brown and blue."""
    plain = (p_network > 0.5) & (dab > np.maximum(3 * ground, 1.5 * BLUSH)) & (dab > cytoplasm)
    of_blue = dab[p_network < 0.5]
    if plain.sum() < max(MIN_PLAIN, MIN_PLAIN_SHARE * len(dab)) or len(of_blue) < 2 * MIN_PLAIN:
        return None
    one_deviation_below, median = np.percentile(of_blue, [16, 50])
    noise = median - ndtri(FALSE_PER_PLAIN * plain.mean()) * (median - one_deviation_below)
    return float(max(OF_STRONGEST * np.percentile(dab[plain], 90), noise, FAINTEST))
