"""From the network's maps to a table of nuclei."""

from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import expit, logit

from arrayscore.tissue.images.stains import DENSITY_OF_LEVEL
from arrayscore.tissue.measure.cell_table import RADII
from arrayscore.tissue.measure.interpolation import read_at
from arrayscore.tissue.measure.network import COARSE_STRIDE, MPP, STRIDE, Maps
from arrayscore.tissue.measure.outlines import DIRECTIONS, corner_radii

CENTRE_THRESHOLD = 0.275  # from the validation tiles: see training/calibrate.py

MIN_SEPARATION_UM = 2.5  # nearer peaks are one nucleus
LEAST_RADIUS_UM = 0.5
INNER_SHARE = 0.85  # of its radii, within which a nucleus's stain is read
RINGS = 4  # on which it is sampled


def read_nuclei(maps: Maps, threshold: float = CENTRE_THRESHOLD) -> pd.DataFrame:
    """Tabulate the peaks of the nucleus network's maps.

    The columns are ``x`` and ``y`` in the pixels of its input, the height of the ``peak``, this
    network's own ``epithelial_odds`` and ``p_positive``, and the ``RADII`` in µm.
    """
    rows, columns = find_peaks(maps.centre, threshold)
    points = peak_points(rows, columns)
    table = {
        "x": points[:, 0],
        "y": points[:, 1],
        "peak": maps.centre[rows, columns],
        "epithelial_odds": read_at(maps.epithelial_odds[None], points, COARSE_STRIDE)[:, 0],
        "p_positive": expit(maps.positive_odds[rows, columns]),
    }
    radii = np.maximum(read_at(maps.radii, points, COARSE_STRIDE).T, LEAST_RADIUS_UM)
    table.update(zip(RADII, radii, strict=True))
    peaks = pd.DataFrame(table, dtype=np.float32)
    return peaks[~_is_within_another(peaks)].reset_index(drop=True)


def to_pixels_of(
    points: NDArray[Any], shape: tuple[int, ...], target: tuple[int, ...]
) -> NDArray[np.float32]:
    """Move rows of (x, y) from an image of ``shape`` to the same image at the size ``target``."""
    size = np.array([target[1], target[0]])
    zoom = size / (shape[1], shape[0])
    moved = (points + 0.5) * zoom - 0.5
    return np.asarray(np.clip(moved, 0, size - 1), np.float32)


def log_odds(probability: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the logit, kept finite."""
    return np.asarray(logit(np.clip(probability, 1e-5, 1 - 1e-5)))


def peak_points(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return where the peaks of a map of centres lie in the network's input, as rows of (x, y)."""
    return np.asarray((np.column_stack([columns, rows]) + 0.5) * STRIDE - 0.5)


def find_peaks(
    centre: NDArray[np.float32], threshold: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and columns of the peaks in a map of centres."""
    smooth = cv2.GaussianBlur(centre, (0, 0), 0.5)
    reach = MIN_SEPARATION_UM / (MPP * STRIDE)
    highest = cv2.dilate(smooth, _disc(reach).astype(np.uint8))
    rows, columns = np.nonzero((smooth >= highest) & (smooth > threshold))
    ties = KDTree(np.column_stack([rows, columns])).query_pairs(reach, output_type="ndarray")[:, 1]
    return np.delete(rows, ties), np.delete(columns, ties)


def _is_within_another(peaks: pd.DataFrame) -> NDArray[np.bool_]:
    """Say which peaks lie inside the outline of a higher one. A large nucleus can have several."""
    points_um = peaks[["x", "y"]].to_numpy() * MPP
    reach = corner_radii(peaks[list(RADII)].to_numpy())
    first, second = KDTree(points_um).query_pairs(reach.max(initial=0), output_type="ndarray").T
    heights = peaks.peak.to_numpy()
    higher = np.where(heights[first] >= heights[second], first, second)
    lower = np.where(higher == first, second, first)
    offsets = points_um[lower] - points_um[higher]
    corners = (offsets @ DIRECTIONS.T).argmax(axis=1)
    inside = np.linalg.norm(offsets, axis=1) < reach[higher, corners]
    return np.isin(np.arange(len(peaks)), lower[inside])


def nucleus_densities(
    image: NDArray[np.uint8], points: NDArray[np.float32], radii: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return the mean density of red, green and blue within each nucleus's outline.

    ``image`` is at ``MPP``, and ``radii`` are in µm. Each sample stands for an equal share of the
    radius squared, and the blurred edge is left out.
    """
    reach = corner_radii(radii)
    shares = INNER_SHARE * np.sqrt((np.arange(RINGS) + 0.5) / RINGS, dtype=np.float32)
    distances = shares[:, None, None] * reach / MPP  # rings by cells by corners
    x = points[:, :1] + distances * DIRECTIONS[:, 0]
    y = points[:, 1:] + distances * DIRECTIONS[:, 1]
    columns = np.clip(np.rint(x).astype(int), 0, image.shape[1] - 1)
    rows = np.clip(np.rint(y).astype(int), 0, image.shape[0] - 1)
    levels = image.reshape(-1, 3).take(rows * image.shape[1] + columns, axis=0)
    by_corner = DENSITY_OF_LEVEL.take(levels).mean(axis=0)
    weights = reach**2 / (reach**2).sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("nk,nkc->nc", weights, by_corner), np.float32)


def _disc(radius: float) -> NDArray[np.bool_]:
    steps = np.arange(-int(radius), int(radius) + 1)
    return np.asarray(np.hypot(steps[:, None], steps) <= radius)
