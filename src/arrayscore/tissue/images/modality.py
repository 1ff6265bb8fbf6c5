"""Telling haematoxylin and DAB from images that cannot carry a DAB score."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.images.stains import optical_density, separate

Modality = Literal["dab", "red", "brown", "he", "greyscale", "fluorescence"]
# Shares of the tissue, set on the training tiles of H&E and of a red chromogen.
MOST_PINK = 0.2  # under haematoxylin and DAB
LEAST_RED = 0.005  # that is plainly red, under a red chromogen
LEAST_BROWN = 0.001  # that is plainly brown, under DAB
LEAST_BLUE = 0.02  # that has only the counterstain, which eosin would not leave
MOST_GROUND = 0.15  # the density of green in the tissue's paler half, which eosin would dye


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


def brightfield_modality(tissue: NDArray[np.uint8], chromogen: Chromogen = "dab") -> Modality:
    """Name the stain of white-balanced tissue pixels of shape (n, 3).

    A red chromogen that was named is measured as DAB. "red" is one that was not, and "brown" is
    DAB where red was named.
    """
    tissue = _sample(tissue)
    if np.percentile(np.ptp(tissue, axis=1), 99) <= 3:
        return "greyscale"
    density = optical_density(tissue)
    # Hue is noise in nearly clear and in nearly black pixels.
    density = density[(density.mean(axis=1) > 0.04) & (density.max(axis=1) < 1.2)]
    if chromogen == "red":
        return "brown" if _looks_brown(density) else "dab"
    red, green, blue = density.T
    residual = separate(density)[:, 2]
    pink = (0.85 * green > np.maximum(red, blue)) & (residual > 0.05 * green)
    if pink.sum() <= MOST_PINK * len(pink):
        return "red" if _is_redder_than_brown(density) else "dab"
    return "red" if _is_unlike_eosin(density) else "he"


def _looks_brown(density: NDArray[np.float32]) -> bool:
    """DAB absorbs more blue than green. AEC absorbs them alike, and Fast Red less blue."""
    red, green, blue = density.T
    stained = (green > 0.3) & (red < 0.85 * green)
    brown_count = (stained & (blue > 1.05 * green)).sum()
    return bool(brown_count > max(LEAST_BROWN * len(density), stained.sum() / 2))


def _is_redder_than_brown(density: NDArray[np.float32]) -> bool:
    _, green, blue = density.T
    brown_count = ((green > 0.3) & (blue > green)).sum()
    return bool(_red_count(density, 0.6) > max(LEAST_RED * len(density), brown_count))


def _is_unlike_eosin(density: NDArray[np.float32]) -> bool:
    """A chromogen is pure red in some places, and leaves others blue. Eosin tints everything."""
    red, green, _ = density.T
    has_red = _red_count(density, 0.4) > LEAST_RED * len(density)
    has_blue = (red > 0.85 * green).mean() > LEAST_BLUE
    has_clear_ground = np.percentile(green, 25) < MOST_GROUND
    return bool(has_red and has_blue and has_clear_ground)


def _red_count(density: NDArray[np.float32], most_red: float) -> int:
    """Count dense pixels of Fast Red's hue, that absorb at most so much red for their green."""
    red, green, blue = density.T
    has_hue = (red < most_red * green) & (blue > 0.45 * green) & (blue < 0.8 * green)
    return int((has_hue & (green > 0.3)).sum())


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
