"""How much of a section is out of focus."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import optical_density

# Fine over coarse detail. Sharp training tiles give 0.55 to 1.2; blurred by 1 µm, about 0.41.
MIN_SHARPNESS = 0.47
WINDOW_UM = 80.0


def blurred_share(image: NDArray[np.uint8], stained: NDArray[np.bool_], *, mpp: float) -> float:
    """Return the share of stained tissue that lacks fine detail, whatever its contrast.

    ``stained`` is a mask of the same field at any size.
    """
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
    density = cv2.log(1 + optical_density(grey) / np.float32(0.15))
    levels = [cv2.GaussianBlur(density, (0, 0), um / mpp) for um in (0.4, 0.8, 1.6, 3.2)]
    window = max(1, round(WINDOW_UM / mpp * len(stained) / len(image)))

    def energy(band: NDArray[Any]) -> NDArray[Any]:
        small = cv2.resize(band * band, stained.shape[::-1], interpolation=cv2.INTER_AREA)
        return cv2.blur(small, (window, window))

    # Under heavy blur the finest band holds only the camera's noise, so the next is tested too.
    bands = [energy(cv2.subtract(finer, coarser)) for finer, coarser in pairwise(levels)]
    blurred = [finer < MIN_SHARPNESS**2 * coarser for finer, coarser in pairwise(bands)]
    return float(np.any(blurred, axis=0)[stained].mean())
