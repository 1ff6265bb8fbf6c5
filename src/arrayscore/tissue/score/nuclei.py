"""From the network's maps to a table of nuclei."""

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import expit, logit

from arrayscore.errors import InputError
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.scale import check_mpp, resample
from arrayscore.tissue.images.stains import DENSITY_OF_LEVEL, separate
from arrayscore.tissue.score.network import MPP, STRIDE, predict_maps

# Both operating points come from the validation tiles: see training/calibrate.py.
CENTRE_THRESHOLD = 0.24
EPITHELIAL_OFFSET = 0.06

MIN_SEPARATION_UM = 2.5
NEIGHBOURHOOD_UM = 12.0
CORE_RADIUS_UM = 2.0

MEASURED = ("x", "y", "p_epithelial", "p_positive", "dab")


def detect_nuclei(rgb: NDArray[np.uint8], *, mpp: float) -> pd.DataFrame:
    """Find the nuclei in an image stained with haematoxylin and DAB.

    Parameters
    ----------
    rgb
        Array of shape (height, width, 3), 8 bits a channel, in the order red, green, blue
        (``cv2.imread`` gives the reverse). It need not be white-balanced.
    mpp
        Pixel size in µm.

    Returns
    -------
    One row per nucleus: ``x`` and ``y`` in the pixels of ``rgb``, the calls ``epithelial`` and
    ``positive`` (bool), their probabilities ``p_epithelial`` and ``p_positive``, and ``dab``,
    the base-10 optical density of DAB at its centre.
    """
    rgb = np.asarray(rgb)
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
        raise InputError(
            f"rgb must be uint8 of shape (height, width, 3), not {rgb.dtype} {rgb.shape}"
        )
    image = white_balance(resample(rgb, check_mpp(mpp, "mpp"), MPP), mpp=MPP)
    return to_pixels_of(read_nuclei(image, predict_maps(image)), image.shape, rgb.shape)


def read_nuclei(
    image: NDArray[np.uint8], maps: NDArray[np.float32], threshold: float = CENTRE_THRESHOLD
) -> pd.DataFrame:
    """Tabulate the nuclei of a white-balanced image at ``MPP``, given its network maps."""
    centre, epithelial, positive, _ = maps
    rows, columns = _peaks(centre, threshold)
    points = (np.column_stack([columns, rows]) + 0.5) * STRIDE - 0.5
    odds = _with_neighbours(points * MPP, log_odds(epithelial[rows, columns]))
    measured = [
        *points.T,
        expit(odds + EPITHELIAL_OFFSET),
        positive[rows, columns],
        _dab(image, points),
    ]
    return with_calls(pd.DataFrame(np.column_stack(measured), columns=MEASURED, dtype=np.float32))


def with_calls(measured: pd.DataFrame) -> pd.DataFrame:
    """Add the yes-or-no columns ``epithelial`` and ``positive`` to the ``MEASURED`` ones."""
    return measured.assign(
        epithelial=measured.p_epithelial > 0.5, positive=measured.p_positive > 0.5
    )


def to_pixels_of(
    nuclei: pd.DataFrame, shape: tuple[int, ...], target: tuple[int, ...]
) -> pd.DataFrame:
    """Move nuclei from an image of ``shape`` to the same image at the size ``target``."""
    zoom = np.divide(target[:2], shape[:2])
    moved = (nuclei[["y", "x"]].to_numpy() + 0.5) * zoom - 0.5
    y, x = np.clip(moved, 0, np.subtract(target[:2], 1)).astype(np.float32).T
    return nuclei.assign(x=x, y=y)


def log_odds(probability: NDArray[np.float32]) -> NDArray[np.float32]:
    """Logit, kept finite."""
    return np.asarray(logit(np.clip(probability, 1e-5, 1 - 1e-5)))


def _peaks(
    centre: NDArray[np.float32], threshold: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    smooth = cv2.GaussianBlur(centre, (0, 0), 0.5)
    reach = MIN_SEPARATION_UM / (MPP * STRIDE)
    highest = cv2.dilate(smooth, _disc(reach).astype(np.uint8))
    rows, columns = np.nonzero((smooth >= highest) & (smooth > threshold))
    ties = KDTree(np.column_stack([rows, columns])).query_pairs(reach, output_type="ndarray")[:, 1]
    return np.delete(rows, ties), np.delete(columns, ties)


def _with_neighbours(
    points_um: NDArray[np.float64], odds: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Pull each nucleus's log-odds of being epithelial halfway to its neighbourhood's.

    Epithelium grows in nests, and sharing evidence within one stops a nucleus's own darkness
    from deciding whether it is counted.
    """
    tree = KDTree(points_um)
    pairs = tree.sparse_distance_matrix(tree, 2.5 * NEIGHBOURHOOD_UM, output_type="ndarray")
    nearness = np.exp(-0.5 * (pairs["v"] / NEIGHBOURHOOD_UM) ** 2)
    weights = sparse.coo_array((nearness, (pairs["i"], pairs["j"])), shape=(len(odds), len(odds)))
    return np.asarray((odds + weights @ odds / weights.sum(axis=1)) / 2)


def _dab(image: NDArray[np.uint8], points: NDArray[np.float64]) -> NDArray[np.float32]:
    disc = _disc(CORE_RADIUS_UM / MPP)
    offsets = np.argwhere(disc) - len(disc) // 2
    pixels = np.clip(points.astype(int)[:, None, ::-1] + offsets, 0, np.array(image.shape[:2]) - 1)
    density = DENSITY_OF_LEVEL[image[pixels[..., 0], pixels[..., 1]]].mean(axis=1)
    return np.maximum(separate(density)[:, 1], 0)


def _disc(radius: float) -> NDArray[np.bool_]:
    steps = np.arange(-int(radius), int(radius) + 1)
    return np.asarray(np.hypot(steps[:, None], steps) <= radius)
