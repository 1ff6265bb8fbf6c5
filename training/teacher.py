"""What the installed nucleus network sees in a training image, averaged over several views."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import HAEMATOXYLIN, optical_density
from arrayscore.tissue.measure.network import STRIDE, predict_maps
from training.textures import Array


def picture(density: Array) -> NDArray[np.uint8]:
    """Return the image that a perfect scanner would take."""
    light = np.exp(np.maximum(density, 0) * np.float32(-np.log(10)))
    return np.asarray(255 * light + 0.5, np.uint8)


def as_counterstain(rgb: NDArray[np.uint8], strength: float) -> NDArray[np.uint8]:
    """Show an H&E image without its eosin, which passes nearly all red light."""
    red = optical_density(rgb)[..., :1]
    return picture(red * strength / np.percentile(red, 97) * HAEMATOXYLIN)


def mean_centres(views: list[NDArray[np.uint8]]) -> Array:
    """Average the maps of centres in several stainings of one image, each turned its way."""
    height, width = views[0].shape[:2]
    padding = ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0))
    maps = []
    for turns, view in enumerate(views):
        turned = np.rot90(np.pad(view, padding, "edge"), turns)
        maps.append(np.rot90(predict_maps(np.ascontiguousarray(turned)).centre, -turns))
    return np.asarray(np.mean(maps, axis=0), np.float32)


def full_size(chances: Array, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Enlarge one of the network's maps to its image, in levels from 0 to 255."""
    large = cv2.resize(chances, None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_CUBIC)
    return np.asarray(np.clip(large[: shape[0], : shape[1]], 0, 1) * 255 + 0.5, np.uint8)
