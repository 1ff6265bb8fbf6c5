"""Showing the networks a pale counterstain at its usual strength."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import HAEMATOXYLIN, optical_density, separate

USUAL_LEVEL = 0.45  # the median of `_level` over the re-stained validation tiles
MOST_GAIN = 4.0  # beyond which a camera's noise looks like chromatin
FAINTEST = 0.01  # the density under which a pixel is glass
FEWEST_PIXELS = 100  # that are blue, from which the level is taken
_STEP = 4  # pixels between samples
_BAND = 64  # rows whose densities fit in the processor's cache


def with_usual_counterstain(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Deepen the haematoxylin of a white-balanced image if it is pale, and leave its DAB."""
    level = _level(image)
    if level is None or level >= USUAL_LEVEL:
        return image
    gain = min(USUAL_LEVEL / level, MOST_GAIN)
    unmixing = separate(np.eye(3, dtype=np.float32))[:, 0]
    deepening = np.eye(3) + (gain - 1) * np.outer(HAEMATOXYLIN, unmixing)
    deepened = np.empty_like(image)
    for top in range(0, len(image), _BAND):
        rows = slice(top, top + _BAND)
        log_light = cv2.transform(optical_density(image[rows]), -np.log(10) * deepening)
        deepened[rows] = cv2.convertScaleAbs(np.exp(log_light), alpha=255)
    return deepened


def _level(image: NDArray[np.uint8]) -> float | None:
    """Return the density in red light that the darkest hundredth of the blue tissue reaches."""
    sample = np.asarray(cv2.blur(image, (3, 3)), np.uint8)[::_STEP, ::_STEP]
    red, _, blue = cv2.split(optical_density(sample))
    of_blue = red[(red > FAINTEST) & (blue < 0.9 * red)]
    if len(of_blue) < FEWEST_PIXELS:
        return None
    return float(np.percentile(of_blue, 99))
