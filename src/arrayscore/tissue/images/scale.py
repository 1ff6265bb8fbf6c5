"""Pixel size: which values are credible, and resampling between them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.errors import InputError, Option
from arrayscore.tissue.images.messages import Problem

MIN_MPP = 0.05  # µm
MAX_MPP = 2.0
MAX_AREA_MM2 = 25.0  # of an image that is read at once


def check_mpp(mpp: float | None, source: str | Option) -> float:
    """Return ``mpp``, or refuse one that is missing or cannot show nuclei.

    ``source`` is the file or the option that it came from.
    """
    if mpp is None:
        raise InputError(Problem.NO_PIXEL_SIZE, source=source)
    if not MIN_MPP <= mpp <= MAX_MPP:
        raise InputError(
            Problem.PIXEL_SIZE_OUT_OF_RANGE, source=source, mpp=mpp, low=MIN_MPP, high=MAX_MPP
        )
    return mpp


def check_area(shape: tuple[int, ...], mpp: float, file: str) -> None:
    """Refuse an image, of ``shape`` (height, width, ...), that covers far more than one spot."""
    height, width = (side * mpp / 1000 for side in shape[:2])
    if height * width > MAX_AREA_MM2:
        raise InputError(
            Problem.AREA_TOO_LARGE, file=file, width=width, height=height, limit=MAX_AREA_MM2
        )


def resample(image: NDArray[np.uint8], mpp: float, target: float) -> NDArray[np.uint8]:
    """Resize an image from ``mpp`` to ``target`` µm per pixel."""
    size = [max(1, round(side * mpp / target)) for side in image.shape[1::-1]]
    method = cv2.INTER_AREA if target > mpp else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)
