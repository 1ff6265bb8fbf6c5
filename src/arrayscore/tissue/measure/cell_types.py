"""Which nuclei are epithelial: the two networks' views, joined and adapted to the spot."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from arrayscore.learning.arrays import Floats
from arrayscore.learning.offset_logistic import fit_correction
from arrayscore.tissue.measure import context
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.nuclei import log_odds

# From the validation tiles: see training/calibrate.py.
NETWORK_WEIGHTS, EPITHELIAL_OFFSET = (0.81, 0.86), 0.51

FAINT_PEAKS = 0.45  # where the mean peak is lower, the "nuclei" are often the grain of collagen
FAINT_PENALTY = 12.0  # log-odds, for each unit by which it is lower
NEIGHBOURHOOD_UM = 12.0  # deviation of the Gaussian over which cells share evidence
SURE_OTHER = -3.0  # log-odds under which a cell is an example of what is not epithelial
SURE_EPITHELIAL = 1.0  # and over which it is an example of epithelium
FEWEST_EXAMPLES = 8  # on each side
MOST_EXAMPLES = 2000
SIDE_WEIGHT = 5  # what all the examples of one side weigh together
INTERCEPT_INPUT = 3.0  # a larger one is held back less by the ridge
MAX_SHIFT = 2.0  # log-odds by which the border may move

# The columns of what the networks see of each cell. The tissue network's features follow them.
_PEAK, _NUCLEUS_ODDS, _TISSUE_ODDS, _IMMUNE_ODDS, _FIRST_FEATURE = range(5)


class TypeEvidence(NamedTuple):
    """What the networks say of each cell's type."""

    epithelial_odds: NDArray[Any]  # cells by the two networks, as log-odds
    immune_odds: NDArray[Any]
    features: NDArray[Any]  # cells by features


def type_evidence(image: NDArray[np.uint8], nuclei: pd.DataFrame) -> TypeEvidence:
    """Ask both networks about the nuclei that `read_nuclei` found in an image at ``MPP``."""
    points = nuclei[["x", "y"]].to_numpy()
    nucleus_odds = log_odds(nuclei.p_epithelial.to_numpy())
    alone = np.column_stack([nuclei.peak, nucleus_odds, context.describe(image, points)])
    # Epithelium grows in nests. Sharing evidence within one stops a nucleus's own darkness from
    # deciding whether it is counted.
    nearby = _neighbourhood(points * MPP) @ alone
    mixed = (alone + nearby) / 2
    penalty = FAINT_PENALTY * np.maximum(FAINT_PEAKS - nearby[:, _PEAK], 0)
    tissue_odds = mixed[:, _TISSUE_ODDS] - penalty
    return TypeEvidence(
        epithelial_odds=np.column_stack([mixed[:, _NUCLEUS_ODDS], tissue_odds]),
        immune_odds=alone[:, _IMMUNE_ODDS],
        features=np.column_stack([nucleus_odds / 2, mixed[:, _FIRST_FEATURE:]]),
    )


def adapted(odds: Floats, features: Floats) -> Floats:
    """Return log-odds of epithelium, once the spot's sure cells have taught its doubtful ones.

    Where tumour is plain it also raises the odds of the stroma beside it, so the border between
    the two then moves up to halfway between them.
    """
    border = _border_between_groups(odds)
    if border is None:
        return odds
    return np.asarray(_self_taught(odds, features) - np.clip(border, 0, MAX_SHIFT))


def _border_between_groups(odds: Floats) -> float | None:
    """Split the odds in two by k-means. Returns None if either group is too small."""
    border = 0.0
    for _ in range(10):
        above = odds > border
        if min(above.sum(), (~above).sum()) < FEWEST_EXAMPLES:
            return None
        border = (odds[above].mean() + odds[~above].mean()) / 2
    return border


def _self_taught(odds: Floats, features: Floats) -> Floats:
    """Average the odds with those of a logistic regression on the sure cells."""
    sure = np.flatnonzero((odds > SURE_EPITHELIAL) | (odds < SURE_OTHER))
    sure = sure[:: len(sure) // MOST_EXAMPLES + 1]
    epithelial = odds[sure] > 0
    if min(epithelial.sum(), (~epithelial).sum()) < FEWEST_EXAMPLES:
        return odds
    inputs = np.column_stack([features, np.full(len(odds), INTERCEPT_INPUT)])
    shares = np.where(epithelial, SIDE_WEIGHT / epithelial.sum(), SIDE_WEIGHT / (~epithelial).sum())
    weights = fit_correction(inputs[sure], np.zeros(len(sure)), epithelial, shares, 1)
    return np.asarray((odds + inputs @ weights) / 2)


def _neighbourhood(points_um: NDArray[Any]) -> Any:
    """Return the sparse matrix that averages around each point, with Gaussian weights."""
    tree = KDTree(points_um)
    pairs = tree.sparse_distance_matrix(tree, 2.5 * NEIGHBOURHOOD_UM, output_type="ndarray")
    nearness = np.exp(-0.5 * (pairs["v"] / NEIGHBOURHOOD_UM) ** 2)
    shares = nearness / np.bincount(pairs["i"], nearness)[pairs["i"]]
    return sparse.coo_array((shares, (pairs["i"], pairs["j"])), shape=(tree.n, tree.n))
