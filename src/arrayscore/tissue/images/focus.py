"""Where a section is out of focus."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import DENSITY_OF_LEVEL

# Fine over coarse detail. Sharp training tiles give 0.55 to 1.2; blurred by 1 µm, about 0.41.
MIN_SHARPNESS = 0.47
WINDOW_UM = 80.0  # over which detail is averaged
FINEST_UM = 0.4  # the σ of the finest band of detail

_LOG_DENSITY = np.log1p(DENSITY_OF_LEVEL / np.float32(0.15))


def blurred_mask(
    image: NDArray[np.uint8], shape: tuple[int, ...], *, mpp: float
) -> NDArray[np.bool_]:
    """Return a mask, of any ``shape``, of what lacks fine detail, whatever its contrast."""
    level: NDArray[Any] = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _LOG_DENSITY)
    level = cv2.GaussianBlur(level, (7, 7), FINEST_UM / mpp)
    window = max(1, round(WINDOW_UM / mpp * shape[0] / len(image)))
    bands = []
    for _ in range(3):  # each octave doubles the blur, then halves the image
        coarser = cv2.GaussianBlur(level, (9, 9), 3**0.5 * FINEST_UM / mpp)
        cv2.subtract(level, coarser, dst=level)
        energy = cv2.resize(np.square(level, out=level), shape[::-1], interpolation=cv2.INTER_AREA)
        bands.append(cv2.blur(energy, (window, window)))
        level = np.ascontiguousarray(coarser[::2, ::2])
    # Under heavy blur the finest band holds only the camera's noise, so the next is tested too.
    blurred = [finer < MIN_SHARPNESS**2 * coarse for finer, coarse in pairwise(bands)]
    return np.asarray(np.any(blurred, axis=0))
