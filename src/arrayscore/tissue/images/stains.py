"""Optical density and the separation of haematoxylin from DAB.

Densities are base 10, as in QuPath: a pixel that passes a tenth of the light has density 1.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

# Unit absorbance of red, green and blue (Ruifrok and Johnston, 2001).
HAEMATOXYLIN = np.array([0.651, 0.701, 0.290], np.float32)
DAB = np.array([0.269, 0.568, 0.778], np.float32)
FEWEST_BLUE = 50  # pixels, from which a spot's own counterstain is taken
DAB_MAP_STEP = 0.01  # the density that one level of a map of DAB stands for

DENSITY_OF_LEVEL = -np.log10(np.maximum(np.arange(256), 1) / 255).astype(np.float32)


def optical_density(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the density of each channel of a white-balanced image."""
    return np.asarray(cv2.LUT(rgb, DENSITY_OF_LEVEL), np.float32)


def separate(
    density: NDArray[np.float32], haematoxylin: NDArray[np.float32] = HAEMATOXYLIN
) -> NDArray[np.float32]:
    """Split densities of shape (..., 3) into haematoxylin, DAB and a residual.

    The residual is positive for colours that absorb more green than any mixture of the two
    stains can, as eosin does.
    """
    residual = np.cross(DAB, haematoxylin)
    basis = np.stack([haematoxylin, DAB, residual / np.linalg.norm(residual)])
    return np.asarray(density @ np.linalg.inv(basis), np.float32)


def counterstain_hue(density: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the unit absorbance of the bluest of some pixels, given densities of shape (n, 3)."""
    red, green, blue = density.T
    counterstained = density[(red > 0.1) & (red > 0.85 * green) & (blue < 0.9 * red)]
    if len(counterstained) < FEWEST_BLUE:
        return HAEMATOXYLIN
    blueness = counterstained[:, 0] / counterstained.sum(axis=1)
    hue = counterstained[blueness >= np.median(blueness)].mean(axis=0)
    return np.asarray(hue / np.linalg.norm(hue), np.float32)


def dab_map(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the DAB density of each pixel of a white-balanced image, in ``DAB_MAP_STEP``."""
    density = optical_density(rgb)
    dab = separate(density, counterstain_hue(density.reshape(-1, 3)[::7]))[..., 1]
    return np.asarray((dab / DAB_MAP_STEP).round().clip(0, 255), np.uint8)
