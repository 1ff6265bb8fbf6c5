"""Which nuclei are epithelial: the two networks' views, joined."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from arrayscore.tissue.measure import context
from arrayscore.tissue.measure.cell_table import RADII
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.outlines import areas

# From the validation tiles: see training/calibrate.py.
NETWORK_WEIGHTS, EPITHELIAL_OFFSET = (1.23, 1.05), 0.36

# Both networks take small nuclei for stromal, though whole spots differ in size with the tumour,
# its fixation and the pixel size that is given. So nuclei are judged partly by their spot's.
USUAL_AREA_UM2 = 45.0  # of a spot's larger nuclei; from this size on, nothing is made up for
SMALLEST_AREA_UM2 = 22.0  # of those nuclei in lymphoid tissue
ODDS_PER_LOG_AREA = 1.5  # about half of what the networks lose when an image is shrunk
SURE_PEAK = 0.4  # a weaker peak may be part of a nucleus
FEWEST_NUCLEI = 20  # from which a spot's size of nucleus is taken

NEIGHBOURHOOD_UM = 12.0  # deviation of the Gaussian over which cells share features

# The columns of what the tissue network sees of each cell.
_EPITHELIAL_ODDS, _IMMUNE_ODDS, _FIRST_FEATURE = range(3)


class TypeEvidence(NamedTuple):
    """What the networks say of each cell's type."""

    epithelial_odds: NDArray[Any]  # cells by the two networks, as log-odds
    size_allowance: float  # log-odds that the spot's cells lose for their small nuclei
    immune_odds: NDArray[Any]
    features: NDArray[Any]  # cells by features


def type_evidence(image: NDArray[np.uint8], nuclei: pd.DataFrame) -> TypeEvidence:
    """Ask both networks about the nuclei that `read_nuclei` found in an image at ``MPP``."""
    points = nuclei[["x", "y"]].to_numpy()
    nucleus_odds = nuclei.epithelial_odds.to_numpy()
    described = context.describe(image, points)
    # A reader marks a few cells of a nest and means them all, so neighbours share their features.
    own_features = described[:, _FIRST_FEATURE:]
    features = (own_features + _neighbourhood(points * MPP) @ own_features) / 2
    return TypeEvidence(
        epithelial_odds=np.column_stack([nucleus_odds, described[:, _EPITHELIAL_ODDS]]),
        size_allowance=size_allowance(nuclei),
        immune_odds=described[:, _IMMUNE_ODDS],
        features=np.column_stack([nucleus_odds / 2, features]),
    )


def size_allowance(nuclei: pd.DataFrame) -> float:
    """Return the log-odds of epithelium that are given back to a spot whose nuclei are small."""
    sure = nuclei[nuclei.peak > SURE_PEAK]
    if len(sure) < FEWEST_NUCLEI:
        return 0.0
    larger_area = np.percentile(areas(sure[list(RADII)].to_numpy()), 75)
    larger_area = np.clip(larger_area, SMALLEST_AREA_UM2, USUAL_AREA_UM2)
    return float(ODDS_PER_LOG_AREA * np.log(USUAL_AREA_UM2 / larger_area))


def _neighbourhood(points_um: NDArray[Any]) -> Any:
    """Return the sparse matrix that averages around each point, with Gaussian weights."""
    tree = KDTree(points_um)
    pairs = tree.sparse_distance_matrix(tree, 2.5 * NEIGHBOURHOOD_UM, output_type="ndarray")
    nearness = np.exp(-0.5 * (pairs["v"] / NEIGHBOURHOOD_UM) ** 2)
    shares = nearness / np.bincount(pairs["i"], nearness)[pairs["i"]]
    return sparse.coo_array((shares, (pairs["i"], pairs["j"])), shape=(tree.n, tree.n))
