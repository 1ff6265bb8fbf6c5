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
BROWN_SHARE = 0.02  # of the nuclei, beside which black ones are stained too


def is_carbon(
    image: NDArray[np.uint8],
    points: NDArray[Any],
    densities: NDArray[np.float32],
    stained: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """Say which of the ``stained`` nuclei are soot.

    DAB can be as black, but then it has a brown fringe, or the spot has brown nuclei too.
    """
    dark = densities.min(axis=1) > DARK
    colourless = np.ptp(densities, axis=1) < COLOURLESS * densities[:, 0]
    specks = stained & dark & colourless
    fewest_brown = BROWN_SHARE * len(points)
    if (stained & ~specks).sum() < fewest_brown:  # or the slow search would change nothing
        specks[specks] = _is_black_to_its_edge(image, points[specks])
    if (stained & ~specks).sum() >= fewest_brown:
        return np.zeros(len(points), bool)
    return np.asarray(specks)


def _is_black_to_its_edge(image: NDArray[np.uint8], points: NDArray[Any]) -> NDArray[np.bool_]:
    black = np.zeros(len(points), bool)
    reach = round(FRINGE_UM / MPP)
    for row, (x, y) in enumerate(points.astype(int)):
        patch = image[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        red, _, blue = patch.reshape(-1, 3).T.astype(np.int16)
        fringe = (red > FRINGE_LEVELS[0]) & (red < FRINGE_LEVELS[1])
        black[row] = fringe.any() and np.median((red - blue)[fringe]) < BROWN
    return black
