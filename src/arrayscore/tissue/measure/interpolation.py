"""Reading a network's maps between their pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_at(maps: NDArray[np.float32], points: NDArray[Any], stride: int) -> NDArray[np.float32]:
    """Return points by maps. ``points`` are (x, y) in an image ``stride`` times the maps' size."""
    _, height, width = maps.shape
    last = np.array([width - 1, height - 1])
    places = ((points + 0.5) / stride - 0.5).clip(0, last)
    left, top = places.astype(int).T
    right, bottom = np.minimum(places.astype(int) + 1, last).T
    across, down = (places % 1).T.astype(np.float32)
    upper = maps[:, top, left] * (1 - across) + maps[:, top, right] * across
    lower = maps[:, bottom, left] * (1 - across) + maps[:, bottom, right] * across
    return np.asarray(upper * (1 - down) + lower * down).T
