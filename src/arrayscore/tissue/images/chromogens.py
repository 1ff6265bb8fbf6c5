"""Red chromogens. A red stain is measured as the brown one that DAB would have given."""

from typing import Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import DAB, counterstain_hue, optical_density

Chromogen = Literal["dab", "red"]
CHROMOGENS: tuple[Chromogen, ...] = get_args(Chromogen)

# Unit absorbance of red, green and blue, as scikit-image lists them for colour deconvolution.
FAST_RED = np.array([0.214, 0.851, 0.478], np.float32)
AEC = np.array([0.274, 0.680, 0.680], np.float32)
FEWEST_RED = 50  # sampled pixels, from which a spot's own hue is taken
HUE_STEPS = 11  # hues that are tried, from Fast Red's to AEC's
_SAMPLED = 40_000  # pixels
_BAND = 256  # rows converted at a time, since a large spot's densities fill memory


def as_dab(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return a white-balanced image with its red stain replaced by as dense a brown one."""
    pixels = image.reshape(1, -1, 3)
    stride = (pixels.shape[1] // _SAMPLED) | 1
    sample = optical_density(np.ascontiguousarray(pixels[:, ::stride]))[0]
    blue = counterstain_hue(sample)
    red = _red_hue(sample, blue)
    unmixing = np.linalg.pinv(np.stack([blue, red]))[:, 1]

    converted = np.empty_like(image)
    for top in range(0, len(image), _BAND):
        density = optical_density(image[top : top + _BAND])
        stain = np.maximum(density @ unmixing, 0)
        density += stain[..., None] * (DAB - red)
        light = cv2.exp(np.maximum(density, 0) * np.float32(-np.log(10)))
        converted[top : top + _BAND] = cv2.convertScaleAbs(light, alpha=255)
    return converted


def _red_hue(density: NDArray[np.float32], blue: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the hue from Fast Red to AEC that, with the counterstain, best explains the red."""
    red, green, _ = density.T
    is_plain = (green > 0.2) & (density.max(axis=1) < 1.2)  # hue is noise beyond these
    stained = density[is_plain & (red < 0.7 * green)]
    if len(stained) < FEWEST_RED:
        return FAST_RED
    hues = np.linspace(FAST_RED, AEC, HUE_STEPS)
    hues /= np.linalg.norm(hues, axis=1, keepdims=True)
    normals = np.cross(hues, blue)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    unexplained = np.median(np.abs(stained @ normals.T), axis=0)
    return np.asarray(hues[unexplained.argmin()], np.float32)
