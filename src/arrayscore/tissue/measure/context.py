"""Running the tissue network, which judges a cell's type from its surroundings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.measure.interpolation import read_at
from arrayscore.tissue.measure.network import GRAIN, MPP, TISSUE_WEIGHTS, session

CONTEXT_MPP = 0.85  # the middle of the zooms that it learned from
STRIDE = 8  # input pixels per output pixel
TILE = 1024  # pixels that the network takes at once
MARGIN = 64  # pixels around a tile, so that its edge has surroundings
BEYOND_CELLS = 24  # pixels of the image that are read around the outermost cells


def describe(image: NDArray[np.uint8], points: NDArray[Any]) -> NDArray[np.float32]:
    """Return a row for each (x, y): the log-odds of epithelium and of an immune cell, and features.

    ``image`` is white-balanced and at ``MPP``. Only its parts that hold points are read.
    """
    network = session(TISSUE_WEIGHTS)
    described = np.zeros((len(points), network.get_outputs()[0].shape[1]), np.float32)
    if not len(points):
        return described
    small = resample(image, MPP, CONTEXT_MPP)
    small_points = (points + 0.5) * MPP / CONTEXT_MPP - 0.5
    first_pixel = small_points.min(axis=0) - BEYOND_CELLS
    last_pixel = small_points.max(axis=0) + BEYOND_CELLS
    tiles = _tile_numbers(small_points)
    for tile in np.unique(tiles):
        tile_points = small_points[tiles == tile]
        low = np.maximum(tile_points.min(axis=0) - MARGIN, first_pixel).clip(0)
        high = np.minimum(tile_points.max(axis=0) + MARGIN, last_pixel)
        left, top = low.astype(int) // GRAIN * GRAIN
        right, bottom = high.astype(int) + 1
        maps = _predict(small[top:bottom, left:right])
        described[tiles == tile] = read_at(maps, tile_points - (left, top), STRIDE)
    return described


def _tile_numbers(points: NDArray[Any]) -> NDArray[np.intp]:
    """Cut the points' bounding box into equal tiles of at most ``TILE``, and number each's tile."""
    span = np.ptp(points, axis=0) + 1
    tile_size = span / np.ceil(span / TILE)
    column, row = ((points - points.min(axis=0)) // tile_size).astype(int).T
    return np.asarray(row * (column.max() + 1) + column)


def _predict(piece: NDArray[np.uint8]) -> NDArray[np.float32]:
    height, width = piece.shape[:2]
    padded = np.pad(piece, ((0, -height % GRAIN), (0, -width % GRAIN), (0, 0)), "reflect")
    batch = padded.transpose(2, 0, 1)[None] / np.float32(255)
    return np.asarray(session(TISSUE_WEIGHTS).run(None, {"image": batch})[0][0])
