"""The pattern of glands, nests and gaps that neighbouring sections share, whatever their stain.

Aligning a core's sections and telling whether two slides are of one block both compare this.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Mask = NDArray[np.bool_]

GRAIN_PX = 0.8
BROADEST_PX = 6.4  # anything broader is uneven stain as often as it is tissue
DARKEST = 90  # the percentile at which darkness is cut off, so that no stain outweighs the tissue
FAINTEST = 1.0  # of the usual contrast; it keeps a flat part from being strengthened to noise


def darkness_of(rgb: NDArray[np.uint8]) -> Plane:
    """Return how much red light is absorbed: much by haematoxylin, and least by DAB and eosin."""
    return np.asarray(255 - rgb[..., 0], np.float32)


def pattern_of(darkness: Plane, inside: Mask) -> Plane:
    """Return the relief within a mask at an even contrast, and zero outside it.

    Detail that is too fine to go on from section to section is smoothed away.
    The mask's own edge leaves no trace.
    """
    if not inside.any():
        return np.zeros(darkness.shape, np.float32)
    capped = np.minimum(darkness, np.float32(np.percentile(darkness[inside], DARKEST)))
    relief = _smoothed(capped, inside, GRAIN_PX) - _smoothed(capped, inside, BROADEST_PX)
    energy = relief**2
    floor = FAINTEST**2 * energy[inside].mean() + 1e-2
    contrast = np.sqrt(_smoothed(energy, inside, BROADEST_PX) + floor)
    return np.asarray(inside * relief / contrast, np.float32)


def _smoothed(values: NDArray[Any], inside: Mask, sigma: float) -> Plane:
    weights = inside.astype(np.float32)
    total = cv2.GaussianBlur(values * weights, (0, 0), sigma)
    return np.asarray(total / (cv2.GaussianBlur(weights, (0, 0), sigma) + 1e-6), np.float32)
