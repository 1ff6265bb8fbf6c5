"""The colour of bare glass, and white balance on it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue.images.scale import resample

COARSE_MPP = 2.0  # µm a pixel, at which glass and tissue are told apart
MIN_PADDING_UM = 60  # along the image's edge
PURE_WHITE = 254
# With no glass in view, a stronger tint is taken for stain. Lamps and mountants turn yellow, so
# blue may fall further; taking a real counterstain away would leave everything brown.
MAX_TINT = np.array([0.08, 0.12, 0.25])


def unscanned(rgb: NDArray[np.uint8], *, mpp: float) -> NDArray[np.bool_]:
    """Mask black padding: it follows the image's edge further than any clump of nuclei."""
    black = cv2.inRange(rgb, np.zeros(3), np.full(3, 5.0)) > 0
    run = np.ones(round(MIN_PADDING_UM / mpp) | 1, bool)
    in_long_run = np.concatenate([ndimage.binary_erosion(edge, run) for edge in edges(black)])
    if not in_long_run.any():
        return np.zeros_like(black)
    _, pieces = cv2.connectedComponents(black.astype(np.uint8))
    padding_pieces = np.unique(np.concatenate(edges(pieces))[in_long_run])
    padding = np.isin(pieces, padding_pieces).astype(np.uint8)
    return cv2.dilate(padding, np.ones((7, 7), np.uint8)) > 0


def edges(image: NDArray[Any]) -> list[NDArray[Any]]:
    """Return an image's first and last row, and its first and last column."""
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def glass_colour(rgb: NDArray[np.uint8], *, mpp: float) -> NDArray[np.float32]:
    """Estimate the RGB of bare glass, or of the clearest gaps where no glass is in view."""
    small = _without_white_margins(resample(rgb, mpp, max(mpp, COARSE_MPP)))
    darkest = np.minimum.reduce(cv2.split(small))  # of each pixel's channels
    flat = cv2.morphologyEx(darkest, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 5
    scanned = ~_white_padding(darkest, flat)
    top = np.percentile(darkest[scanned], 99.5)
    glass = scanned & flat & (darkest >= top - 20)  # sharpening leaves halos that outshine glass
    if glass[scanned].mean() > 0.01:
        glass &= darkest >= np.percentile(darkest[glass], 95) - 6
        return np.asarray(np.maximum(np.median(small[glass], axis=0), 1), np.float32)

    gaps = np.median(small[scanned & (darkest >= top)], axis=0)
    brightest = max(gaps.max(), 200)  # darker gaps are tissue, whose hue is the best guess left
    hue = (gaps + 1) / (gaps.max() + 1)
    return np.asarray(brightest * np.maximum(hue, 1 - MAX_TINT), np.float32)


def _white_padding(darkest: NDArray[np.uint8], flat: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Pure white beside tissue is clipped glass; beside something flat and darker it is padding."""
    white = darkest >= PURE_WHITE
    if white.mean() > 0.01:
        distance = cv2.distanceTransform((~white).astype(np.uint8), cv2.DIST_C, 3)
        beside = (distance > 3) & (distance <= 5)
        glass_beside = beside & flat & (darkest < 250)
        if glass_beside.sum() > 0.3 * beside.sum():
            return np.asarray(distance <= 3)
    return np.zeros_like(white)


def _without_white_margins(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Crop edges that are pure white, and the row beside each that they bleed into."""
    tinted = np.minimum.reduce(cv2.split(rgb)) < PURE_WHITE
    x, y, width, height = cv2.boundingRect(tinted.astype(np.uint8))
    if min(width, height) <= 25:
        return rgb
    return rgb[y + 1 : y + height - 1, x + 1 : x + width - 1]


def white_balance(
    rgb: NDArray[np.uint8], *, mpp: float, glass: tuple[float, ...] | None = None
) -> NDArray[np.uint8]:
    """Return a copy in which glass and unscanned areas are white.

    ``glass`` is the RGB of bare glass, where that is known from elsewhere on the slide.
    """
    gain = 255 / (np.array(glass) if glass else glass_colour(rgb, mpp=mpp))
    table = np.clip(np.arange(256)[:, None, None] * gain, 0, 255).round().astype(np.uint8)
    balanced = np.asarray(cv2.LUT(rgb, table), np.uint8)
    balanced[unscanned(rgb, mpp=mpp)] = 255
    return balanced
