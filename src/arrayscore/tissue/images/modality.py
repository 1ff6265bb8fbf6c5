"""Telling haematoxylin and DAB from images that cannot carry a DAB score."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import optical_density, separate

Modality = Literal["dab", "he", "greyscale", "fluorescence"]


def is_fluorescence(rgb: NDArray[np.uint8]) -> bool:
    """Say whether an image, before white balance, glows on a dark ground."""
    pixels = _sample(rgb.reshape(-1, 3)).astype(np.float32)
    brightest = pixels.max(axis=1)
    lit = pixels[brightest > 20]
    has_colour = np.ptp(pixels, axis=1).max() > 3
    dark_ground = 60 if has_colour else 12  # grey tumour is dark, but not black
    if np.percentile(brightest, 30) > dark_ground or len(lit) < 0.001 * len(pixels):
        return False
    # Black padding or heavy DAB also darken a brightfield image, but the rest is pale or brown.
    red, green, blue = lit.T
    pale = lit.min(axis=1) > 0.6 * np.maximum(lit.max(axis=1), 200)
    brown = (red > green) & (green > blue) & (green > 0.4 * red) & (blue > 0.3 * green)
    return bool((pale | brown).mean() < 0.5)


def brightfield_modality(tissue: NDArray[np.uint8]) -> Modality:
    """Name the stain of white-balanced tissue pixels of shape (n, 3)."""
    tissue = _sample(tissue)
    if np.percentile(np.ptp(tissue, axis=1), 99) <= 3:
        return "greyscale"
    density = optical_density(tissue)
    # Hue is noise in nearly clear and in nearly black pixels.
    density = density[(density.mean(axis=1) > 0.04) & (density.max(axis=1) < 1.2)]
    red, green, blue = density.T
    residual = separate(density)[:, 2]
    pink = (0.85 * green > np.maximum(red, blue)) & (residual > 0.05 * green)
    return "he" if pink.sum() > 0.2 * len(pink) else "dab"


def brown_share(tissue: NDArray[np.uint8]) -> float:
    """Return how much of the paler half of white-balanced tissue pixels is browner than blue."""
    tissue = _sample(tissue)
    lightness = tissue.mean(axis=1)
    red, _, blue = tissue[lightness >= np.median(lightness)].astype(int).T
    return float((red > blue + 2).mean())


def _sample(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Shares and percentiles need only some thousands of pixels."""
    stride = (len(pixels) // 10_000) | 1
    return np.ascontiguousarray(pixels[::stride])
