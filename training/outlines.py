"""Approximate nucleus outlines from marked centres, so that single nuclei can be re-stained."""

from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

REACH = 22  # half the side of the patch around a centre, in pixels
FAR = 30.0  # distance given to pixels with no nucleus near


@cache
def _ellipses() -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Return candidate ellipses as signed distances, edge templates and mean radii."""
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1]
    shapes = [(1.0, 0.0), *product((1.35, 1.9, 2.8), np.arange(8) * np.pi / 8)]
    distances, radii = [], []
    for radius, (aspect, angle), dx, dy in product(
        np.geomspace(3.6, 13, 10), shapes, (-1.5, 0, 1.5), (-1.5, 0, 1.5)
    ):
        long, short = radius * aspect**0.5, radius / aspect**0.5
        if long > REACH - 5:
            continue
        u = ((x - dx) * np.cos(angle) + (y - dy) * np.sin(angle)) / long
        v = ((y - dy) * np.cos(angle) - (x - dx) * np.sin(angle)) / short
        level = np.hypot(u, v)
        slope = np.hypot(u / long, v / short) / np.maximum(level, 1e-6)
        distances.append(((level - 1) / np.maximum(slope, 1 / long)).ravel())
        radii.append(radius)
    distance = np.array(distances, np.float32)
    inner, outer = (np.exp(-0.5 * ((distance - band) / 0.9) ** 2) for band in (-1.2, 1.4))
    template = inner / inner.sum(1, keepdims=True) - outer / outer.sum(1, keepdims=True)
    return distance, template, np.array(radii, np.float32)


def fit_outlines(
    darkness: NDArray[np.float32], centres: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Fit to each centre the ellipse with the strongest edge, then bend it along the image.

    Returns each pixel's signed distance to the nearest outline, the index of that nucleus,
    and each nucleus's radius, all in pixels.
    """
    distances, templates, radii = _ellipses()
    side = 2 * REACH + 1
    smooth = np.pad(cv2.GaussianBlur(np.sqrt(darkness), (0, 0), 0.8), REACH, mode="edge")
    corners = np.clip(centres.round().astype(int), 0, np.array(darkness.shape[::-1]) - 1)
    windows = [np.s_[y : y + side, x : x + side] for x, y in corners]
    patches = np.array([smooth[window].ravel() for window in windows]).reshape(-1, side * side)
    edges = patches @ templates.T
    # Nucleoli have strong edges too, so favour size, but not an outline around a neighbour.
    merit = edges * radii**0.45
    for index, corner in enumerate(corners):
        offsets = np.delete(corners, index, axis=0) - corner
        near = offsets[np.abs(offsets).max(axis=1) <= REACH] + REACH
        merit[index, (distances[:, near[:, 1] * side + near[:, 0]] < 1.5).any(axis=1)] -= 10
    best = merit.argmax(axis=1)

    nearest = np.full(smooth.shape, FAR, np.float32)
    owner = np.zeros(smooth.shape, np.float32)
    for index, (window, patch, choice) in enumerate(zip(windows, patches, best, strict=True)):
        distance = distances[choice]
        rim = patch[np.abs(distance) < 1].mean()
        bend = np.clip((patch - rim) / max(edges[index, choice], 0.02), -1, 1)
        bent = (distance - 1.3 * bend).reshape(side, side)
        owner[window][bent < nearest[window]] = index
        nearest[window] = np.minimum(nearest[window], bent)
    inside = np.s_[REACH:-REACH, REACH:-REACH]
    return nearest[inside], owner[inside], radii[best]
