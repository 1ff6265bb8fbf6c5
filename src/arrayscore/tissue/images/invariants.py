"""The 15 local features of each pixel: colour, and four grey-level invariants at three scales."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

FEATURE_MPP = 1.0
SIGMAS_UM = (2.0, 4.0, 8.0)
N_FEATURES = 15
_ORDERS = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))  # of the derivatives along x and y


def local_features(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return (15, height, width) features of an image at ``FEATURE_MPP``.

    Each scale is filtered on its own level of a pyramid, where σ is two pixels.
    """
    features = np.empty((N_FEATURES, *rgb.shape[:2]), np.float32)
    features[:3] = np.moveaxis(rgb, 2, 0)
    level: Any = features[:3].mean(axis=0)
    blurred = 0.0  # the variance, in this level's pixels, that decimation has added already
    for index, sigma_um in enumerate(SIGMAS_UM):
        if index > 0:
            level = cv2.pyrDown(level)
            blurred = (blurred + 1) / 4
        step = 2**index
        kernels = _kernels(np.sqrt((sigma_um / FEATURE_MPP / step) ** 2 - blurred))
        derivatives = [cv2.sepFilter2D(level, -1, kernels[x], kernels[y]) for x, y in _ORDERS]
        enlarge = np.array([[step, 0, 0], [0, step, 0]], float)
        for plane, values in enumerate(invariants(*derivatives), 3 + 4 * index):
            features[plane] = cv2.warpAffine(
                values, enlarge, rgb.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
            )
    return features


def invariants(x: Any, y: Any, xx: Any, xy: Any, yy: Any) -> list[Any]:
    """Combine derivatives into the four quantities that rotation does not change.

    Each is brought back to the first power of contrast by a root, or a few strong edges would take
    most of the visual words.
    """
    return [
        np.sqrt(x * x + y * y),
        np.cbrt(xx * x * x + 2 * xy * x * y + yy * y * y),
        xx + yy,
        np.sqrt(xx * xx + 2 * xy * xy + yy * yy),
    ]


def _kernels(sigma: float) -> list[NDArray[np.float32]]:
    """A Gaussian of radius 3σ and its two derivatives, exact on parabolas despite the cut."""
    offsets = np.arange(-np.ceil(3 * sigma), np.ceil(3 * sigma) + 1)
    squares = offsets**2
    bell = np.exp(-squares / (2 * sigma**2))
    bell /= bell.sum()
    first = offsets * bell
    first /= first @ offsets
    second = (squares - squares @ bell) * bell
    second = 2 * second / (second @ squares)
    return [kernel.astype(np.float32) for kernel in (bell, first, second)]
