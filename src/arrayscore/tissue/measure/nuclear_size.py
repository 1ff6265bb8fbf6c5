"""How wide a spot's nuclei are, by which a wrong pixel size is noticed."""

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import optical_density
from arrayscore.tissue.measure.network import MPP, STRIDE
from arrayscore.tissue.measure.rays import read_rays

FEWEST_NUCLEI = 30
MOST_NUCLEI = 400  # that are looked at
RADII_UM = np.arange(0, 12.1, MPP)
RAYS = 12


def nuclear_width(
    image: NDArray[np.uint8], points: NDArray[np.float32], centres: NDArray[np.float32]
) -> float | None:
    """Return the typical width in µm at half of a nucleus's darkness, in an image at ``MPP``.

    ``points`` are the nuclei as rows of (x, y), and ``centres`` is the network's map of them.
    """
    if len(points) < FEWEST_NUCLEI:
        return None
    columns, rows = (points // STRIDE).astype(int).T
    peaks = centres[rows, columns]
    points = points[peaks >= np.median(peaks)]  # the weaker peaks may be parts of nuclei
    points = points[:: len(points) // MOST_NUCLEI + 1]

    directions = np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
    colours = read_rays(image, points, directions[:, None] * RADII_UM / MPP)
    colours = colours.reshape(len(points), -1, 3)
    red = optical_density(colours)[..., 0]  # which DAB darkens least
    profiles = np.median(red.reshape(len(points), RAYS, -1), axis=1)

    # A vesicular nucleus is darkest at its rim, so the edge is sought beyond the darkest ring.
    darkest = profiles[:, : len(RADII_UM) // 2].argmax(axis=1)[:, None]
    beyond = np.where(np.arange(len(RADII_UM)) >= darkest, profiles, np.nan)
    half = (np.nanmax(beyond, axis=1) + np.nanmin(beyond, axis=1)) / 2
    edges = RADII_UM[(beyond <= half[:, None]).argmax(axis=1)] - MPP / 2
    low, high = np.percentile(edges, [25, 75])
    return round(2 * float(edges[(edges >= low) & (edges <= high)].mean()), 2)
