"""A nucleus's outline as its radii in eight directions."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.outlines import RAYS
from training.textures import Array

LONGEST = 26  # pixels

# Ray k points along (x, y) = (cos, sin) of 45k degrees, and y runs down the image.
_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def measure_rays(layers: Array, centres: NDArray[np.floating], nuclei: NDArray[np.intp]) -> Array:
    """Return the radii of the given nuclei in pixels, with shape (nuclei, ``RAYS``)."""
    steps = DIRECTIONS[:, None, :] * np.arange(LONGEST)[:, None]
    places = (centres[nuclei, None, None, :] + steps).astype(np.float32)
    places = places.reshape(len(nuclei), RAYS * LONGEST, 2)
    _, _, distance, owner = cv2.split(layers)
    distance = cv2.remap(distance, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    owner = cv2.remap(owner, places, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    within = np.clip(0.5 - distance, 0, 1) * (owner == nuclei[:, None])
    radii = within.reshape(len(nuclei), RAYS, LONGEST).sum(axis=2) - 0.5
    return np.asarray(np.maximum(radii, 1), np.float32)


def reordered(radii: Array, turns: int, *, mirrored: bool) -> Array:
    """Reorder maps of radii for an image given ``np.rot90`` and then mirrored left to right."""
    order = (np.arange(RAYS) + turns * RAYS // 4) % RAYS
    if mirrored:
        order = order[(RAYS // 2 - np.arange(RAYS)) % RAYS]
    return radii[order]
