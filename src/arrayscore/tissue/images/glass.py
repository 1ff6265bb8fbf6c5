"""The colour of bare glass, and white balance on it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue.images.scale import resample

COARSE_MPP = 2.0
MAX_TINT = 0.08  # with no glass in view, a stronger tint is taken for stain


def unscanned(rgb: NDArray[np.uint8], *, mpp: float) -> NDArray[np.bool_]:
    """Mask black padding: it follows the image's edge further than any clump of nuclei."""
    black = cv2.inRange(rgb, np.zeros(3), np.full(3, 5.0)) > 0
    edges: list[Any] = [np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]]
    run = np.ones(round(60 / mpp) | 1, bool)
    seeds = [ndimage.binary_erosion(black[edge], run) for edge in edges]
    if not any(seed.any() for seed in seeds):
        return np.zeros_like(black)
    _, parts = cv2.connectedComponents(black.astype(np.uint8))
    touched = np.concatenate([parts[edge][seed] for edge, seed in zip(edges, seeds, strict=True)])
    padding = np.isin(parts, np.unique(touched)).astype(np.uint8)
    return cv2.dilate(padding, np.ones((7, 7), np.uint8)) > 0


def glass_colour(rgb: NDArray[np.uint8], *, mpp: float) -> NDArray[np.float32]:
    """Estimate the RGB of bare glass, or of the clearest gaps where no glass is in view."""
    small = resample(rgb, mpp, max(mpp, COARSE_MPP))
    darkest = small.min(axis=2)
    flat = cv2.morphologyEx(darkest, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 5
    # Pure white is either clipped glass or padding around greyer glass.
    white = darkest >= 254
    greyer = flat & (darkest < 250) & (darkest > 170) & (np.ptp(small, axis=2) <= 12)
    if white.mean() > 0.01 and greyer.mean() > 0.1 * (1 - white.mean()):
        usable = ~ndimage.binary_dilation(white, iterations=3)
        if (usable & greyer).any():
            small, darkest, flat = small[usable], darkest[usable], flat[usable]
    top = np.percentile(darkest, 99.5)
    glass = flat & (darkest >= top - 20)  # sharpening leaves halos that outshine the glass
    if glass.mean() > 0.01:
        glass &= darkest >= np.percentile(darkest[glass], 95) - 6
        return np.asarray(np.maximum(np.median(small[glass], axis=0), 1), np.float32)
    gaps = np.median(small[darkest >= top], axis=0)
    brightest = max(gaps.max(), 200)
    return np.asarray(np.maximum(gaps, brightest * (1 - MAX_TINT)), np.float32)


def white_balance(rgb: NDArray[np.uint8], *, mpp: float) -> NDArray[np.uint8]:
    """Return a copy in which glass and unscanned areas are white."""
    gain = 255 / glass_colour(rgb, mpp=mpp)
    table = np.clip(np.arange(256)[:, None, None] * gain, 0, 255).round().astype(np.uint8)
    balanced = np.asarray(cv2.LUT(rgb, table), np.uint8)
    balanced[unscanned(rgb, mpp=mpp)] = 255
    return balanced
