"""Reading an image at the same offsets from many points."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def read_rays(
    image: NDArray[Any],
    points: NDArray[np.float32],
    offsets: NDArray[Any],
    *,
    zoom: float = 1,
    interpolation: int = cv2.INTER_LINEAR,
) -> NDArray[Any]:
    """Return an array of shape (points, *offsets.shape), followed by any channels of the image.

    Parameters
    ----------
    points
        Rows of (x, y), under 32,768 of them.
    offsets
        Complex numbers x + iy, in the points' pixels.
    zoom
        The image's pixels to one of the points' pixels.
    """
    x = np.add.outer(points[:, 0], offsets.real.ravel().astype(np.float32)) * zoom
    y = np.add.outer(points[:, 1], offsets.imag.ravel().astype(np.float32)) * zoom
    values = cv2.remap(image, x, y, interpolation, None, cv2.BORDER_REPLICATE)
    return values.reshape(len(points), *offsets.shape, *image.shape[2:])
