"""Soot, which the nucleus network takes for black nuclei."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.network import MPP

FRINGE_UM = 8.0  # how far around a black speck a brown fringe is sought
DARK = 0.4  # the density that a speck has in every colour
COLOURLESS = 0.2  # the most that its densities differ, as a share of that of red
FRINGE_LEVELS = (40, 150)  # of red, between the speck and its surroundings
BROWN = 8  # levels by which a fringe of DAB is more red than blue


def is_carbon(
    image: NDArray[np.uint8], points: NDArray[Any], densities: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """Say which "nuclei" are soot. DAB can be as black, but then it has a brown fringe."""
    dark = densities.min(axis=1) > DARK
    colourless = np.ptp(densities, axis=1) < COLOURLESS * densities[:, 0]
    carbon = np.zeros(len(points), bool)
    reach = round(FRINGE_UM / MPP)
    for row in np.flatnonzero(dark & colourless):
        x, y = points[row].astype(int)
        patch = image[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        red, _, blue = patch.reshape(-1, 3).T.astype(np.int16)
        fringe = (red > FRINGE_LEVELS[0]) & (red < FRINGE_LEVELS[1])
        carbon[row] = fringe.any() and np.median((red - blue)[fringe]) < BROWN
    return carbon
