"""Pixel size: which values are credible, and resampling between them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.errors import InputError

MIN_MPP, MAX_MPP = 0.05, 2.0
MAX_AREA_MM2 = 25.0
ASK_FOR_SCALE = (
    "give the pixel size in µm with --mpp (about 0.5 at 20x, 0.25 at 40x), "
    "or the spot's size in mm with --spot-diameter"
)


def check_mpp(mpp: float | None, source: str) -> float:
    """Return ``mpp``, or refuse one that is missing or cannot show nuclei."""
    if mpp is None:
        raise InputError(f"{source}: no pixel size is recorded; {ASK_FOR_SCALE}")
    if not MIN_MPP <= mpp <= MAX_MPP:
        raise InputError(
            f"{source}: a pixel size of {mpp:.4g} µm is outside the usable {MIN_MPP} to "
            f"{MAX_MPP:g} µm; {ASK_FOR_SCALE}"
        )
    return mpp


def check_area(shape: tuple[int, ...], mpp: float, source: str) -> None:
    """Refuse an image that covers far more than one spot."""
    height, width = (side * mpp / 1000 for side in shape[:2])
    if height * width > MAX_AREA_MM2:
        raise InputError(
            f"{source}: covers {width:.1f} x {height:.1f} mm, over the limit of "
            f"{MAX_AREA_MM2:g} square mm; check --mpp, or crop it to one spot"
        )


def resample(image: NDArray[np.uint8], mpp: float, target: float) -> NDArray[np.uint8]:
    """Resize an image from ``mpp`` to ``target`` µm per pixel."""
    size = [max(1, round(side * mpp / target)) for side in image.shape[1::-1]]
    method = cv2.INTER_AREA if target > mpp else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)
