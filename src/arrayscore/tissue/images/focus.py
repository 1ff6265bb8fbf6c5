"""How much of a section is out of focus."""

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
    fine, middle, coarse = (cv2.GaussianBlur(density, (0, 0), um / mpp) for um in (0.4, 0.8, 1.6))
    window = max(1, round(WINDOW_UM / mpp * len(stained) / len(image)))

    def energy(band: NDArray[np.float32]) -> NDArray[np.float32]:
        small = cv2.resize(band * band, stained.shape[::-1], interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.blur(small, (window, window)), np.float32)

    blurred = energy(np.subtract(fine, middle)) < MIN_SHARPNESS**2 * energy(
        np.subtract(middle, coarse)
    )
    return float(blurred[stained].mean())
