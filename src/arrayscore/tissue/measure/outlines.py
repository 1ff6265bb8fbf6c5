"""Each nucleus's outline and each cell's territory, from a few radii.

Ray k of n points along (x, y) = (cos, sin) of 360k/n degrees, and y runs down the image.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Values = NDArray[np.float32]

RAYS = 8  # that the network gives for a nucleus
CORNERS = 16  # of an outline
STAND_IN_UM = 3.5  # the radius that is drawn for a nucleus whose outline was not measured
CYTOPLASM_UM = 5.0  # how far a cell may reach beyond its nucleus, as by default in QuPath
NEIGHBOURS = 8  # that may bound a territory

_ANGLES = np.arange(CORNERS) * 2 * np.pi / CORNERS
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def corner_radii(radii: Values) -> Values:
    """Turn cells by ``RAYS`` into cells by ``CORNERS``. Unmeasured nuclei become small circles."""
    measured = np.where(radii > 0, radii, np.float32(STAND_IN_UM))
    corners = np.empty((len(radii), CORNERS), np.float32)
    corners[:, ::2] = measured
    # Along an ellipse, the inverse square of the radius varies more evenly than the radius.
    corners[:, 1::2] = ((measured**-2 + np.roll(measured, -1, axis=1) ** -2) / 2) ** -0.5
    return corners


def areas(radii: Values) -> Values:
    """Return each nucleus's area in µm², given its radii in µm. NaN if it was not measured."""
    area = np.pi * (corner_radii(radii) ** 2).mean(axis=1)
    return np.where((radii > 0).all(axis=1), area, np.nan).astype(np.float32)


def elongations(radii: Values) -> Values:
    """Return each nucleus's length over its width, from 1 for a circle. NaN if not measured."""
    corners = corner_radii(radii)
    widths = corners[:, : CORNERS // 2] + corners[:, CORNERS // 2 :]
    ratio = widths.max(axis=1) / widths.min(axis=1)
    return np.where((radii > 0).all(axis=1), ratio, np.nan).astype(np.float32)


def nucleus_outlines(points: Values, radii: Values, *, mpp: float) -> Values:
    """Return the nuclei as open polygons, of shape (cells, ``CORNERS``, 2), in the points' pixels.

    Parameters
    ----------
    points, radii
        Those of a `CellTable`: rows of (x, y) in pixels, and cells by ``RAYS`` in µm.
    mpp
        The points' pixel size in µm.
    """
    return _polygons(points, corner_radii(radii) / mpp)


def territory_outlines(points: Values, radii: Values, *, mpp: float) -> Values:
    """Return the cells' territories, in the form of `nucleus_outlines`. Give all a spot's cells.

    A territory holds its nucleus, and reaches ``CYTOPLASM_UM`` further or halfway to a neighbour.
    It is a convention: the cell's true border is not sought.
    """
    nucleus = corner_radii(radii) / mpp
    reach = nucleus + CYTOPLASM_UM / mpp
    if len(points) > 1:
        ranks = range(2, min(NEIGHBOURS + 1, len(points)) + 1)  # the nearest is the cell itself
        _, neighbours = KDTree(points).query(points, ranks)
        for neighbour in neighbours.T:
            offsets = points[neighbour] - points
            approach = np.maximum(offsets @ DIRECTIONS.T, 1e-6)
            halfway = (offsets**2).sum(axis=1, keepdims=True) / (2 * approach)
            reach = np.minimum(reach, halfway)
    return _polygons(points, np.maximum(reach, nucleus))


def _polygons(points: Values, radii: NDArray[np.floating]) -> Values:
    return np.asarray(points[:, None] + radii[..., None] * DIRECTIONS, np.float32)
