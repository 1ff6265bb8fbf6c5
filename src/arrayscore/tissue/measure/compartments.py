"""The DAB around each nucleus, read along rays that end where a neighbour's territory begins."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import HAEMATOXYLIN, optical_density, separate
from arrayscore.tissue.measure import outlines
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.rays import read_rays

COMPARTMENTS = ("ground", "cytoplasm", "membrane", "ring", "rim")
RAYS = outlines.CORNERS
RADII_UM = np.arange(2.0, 12.1, 1.0, dtype=np.float32)
OUTSIDE_UM = 4.0  # where a nucleus may end
RIM_UM = 6.0  # how far a small cell reaches
SHARED_UM = 3  # a membrane may lie this far beyond the halfway line between two nuclei
RIDGE_UM = 4.5  # a membrane is thinner
RIDGE_GAIN = 2.5  # stained cytoplasm on either side hides much of a membrane's height
BESIDE_UM = (0.75, 3.75)  # outside a nucleus's outline, where its cytoplasm is sought
# An outline this many times as dense as the cytoplasm is only its grain; and is surely a membrane.
CONTRASTS = (1.5, 2.0)
BLEED = 0.25  # up to this share of a membrane's density blurs into the cytoplasm beside it
FEWEST_BLUE = 20  # nuclei, from which a spot's own hue is taken
_BAND = 64  # rows whose densities fit in the processor's cache
_BATCH = 2000  # cells; OpenCV's maps have under 32,768 rows

Values = NDArray[np.float32]


@dataclass(frozen=True)
class _Maps:
    dab: Any
    lines: Any  # the part of the DAB that lies in thin lines
    territories: Any  # for each square of 1 µm, the number of its nearest nucleus


def counterstain(densities: Values) -> Values:
    """Return the hue of a spot's haematoxylin, given the nuclei's red, green and blue densities.

    Labs' haematoxylins run from blue to grey, and a greyer one would read as weak DAB.
    """
    red, _, blue = densities.T
    unstained = densities[(red > 0.08) & (blue < 0.9 * red)]
    if len(unstained) < FEWEST_BLUE:
        return HAEMATOXYLIN
    brownness = unstained[:, 2] / unstained[:, 0]
    hue = unstained[brownness <= np.median(brownness)].mean(axis=0)
    return np.asarray(hue / np.linalg.norm(hue), np.float32)


def read_compartments(dab: NDArray[Any], points: NDArray[Any], radii: Values) -> dict[str, Values]:
    """Return the density of each cell's ``COMPARTMENTS``, given what `dab_densities` returns.

    ``ground`` is the palest that its surroundings get, and ``cytoplasm`` the darkest, each in
    most directions. ``membrane`` is the strength of a thin line in the best quarter of its
    outline, and ``ring`` the strength that three quarters of the outline reach. ``rim`` lies just
    outside a small nucleus, where a lymphocyte has both its cytoplasm and its membrane.

    A brown cytoplasm is no membrane: a line counts only as far as it stands out over the cell's
    cytoplasm. That is found from the nuclei's ``radii``, which are NaN where none can be seen.
    """
    if not len(points):
        return {name: np.zeros(0, np.float32) for name in COMPARTMENTS}
    maps = _Maps(dab=dab, lines=_thin_lines(dab), territories=_territories(dab.shape, points))
    is_seen = np.isfinite(radii).all(axis=1, keepdims=True)
    edges_um = np.where(is_seen, outlines.corner_radii(radii), 0)
    batches = np.array_split(np.arange(len(points)), ceil(len(points) / _BATCH))
    centres = points.astype(np.float32)
    densities = np.vstack([_read_cells(maps, centres[rows], edges_um[rows]) for rows in batches])
    return dict(zip(COMPARTMENTS, np.maximum(densities, 0).T, strict=True))


def dab_densities(image: NDArray[np.uint8], hue: Values) -> NDArray[Any]:
    """Return a map of the DAB in a white-balanced image at ``MPP``, given its `counterstain`."""
    unmixing = separate(np.eye(3, dtype=np.float32), hue)[:, 1]

    def smooth_dab(band: NDArray[np.uint8]) -> Any:
        return cv2.GaussianBlur(cv2.transform(optical_density(band), unmixing[None]), (3, 3), 0.7)

    return _filtered_in_bands(image, smooth_dab, reach=1)


def _thin_lines(dab: Any) -> Any:
    side = round(RIDGE_UM / MPP)
    square = np.ones((side, side), np.uint8)

    def lines_of(band: Any) -> Any:
        ridges: Any = cv2.morphologyEx(band, cv2.MORPH_TOPHAT, square)
        return np.minimum(band, RIDGE_GAIN * ridges)

    return _filtered_in_bands(dab, lines_of, reach=side)


def _filtered_in_bands(image: Any, image_filter: Callable[[Any], Any], *, reach: int) -> Values:
    """Apply a filter that looks ``reach`` rows away, without its copies of a whole large image."""
    filtered = np.empty(image.shape[:2], np.float32)
    for top in range(0, len(image), _BAND):
        first = max(top - reach, 0)
        band = image_filter(image[first : top + _BAND + reach])
        filtered[top : top + _BAND] = band[top - first :][:_BAND]
    return filtered


def _territories(shape: tuple[int, ...], points: NDArray[Any]) -> Values:
    no_nucleus = np.ones((int(shape[0] * MPP) + 1, int(shape[1] * MPP) + 1), np.uint8)
    columns, rows = (points * MPP).astype(int).T
    no_nucleus[rows, columns] = 0
    _, numbers = cv2.distanceTransformWithLabels(
        no_nucleus, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return numbers.astype(np.float32)


def _read_cells(maps: _Maps, points: Values, edges_um: Values) -> Values:
    """Return cells by ``COMPARTMENTS``, given where each ray leaves each nucleus."""
    directions = np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
    offsets = np.append(0, RADII_UM)[:, None] * directions / MPP

    def read(image: Any, zoom: float = 1, interpolation: int = cv2.INTER_LINEAR) -> Any:
        """Return radii by cells by rays. The first radius is the centre."""
        values = read_rays(image, points, offsets, zoom=zoom, interpolation=interpolation)
        return np.ascontiguousarray(values.transpose(1, 0, 2))

    territory = read(maps.territories, MPP, cv2.INTER_NEAREST)
    dab = read(maps.dab)[1:]
    lines = read(maps.lines)[1:]

    radii = RADII_UM[:, None, None]
    reach_um = RADII_UM[0] + (territory[1:] == territory[0]).sum(axis=0)
    in_cell = radii <= np.maximum(reach_um, OUTSIDE_UM)
    near_cell = radii < reach_um + SHARED_UM
    outside_nucleus = RADII_UM >= OUTSIDE_UM
    in_rim = (RADII_UM[0] < RADII_UM) & (RADII_UM <= RIM_UM)

    # Each of these is cells by rays, with a cell's rays sorted from pale to dark.
    palest = np.sort(dab.min(axis=0))
    darkest = np.sort((dab * in_cell)[outside_nucleus].max(axis=0))
    outline = _membrane(dab, lines, near_cell & outside_nucleus[:, None, None], edges_um)
    rim = np.sort(dab[in_rim].max(axis=0))
    quarter = RAYS // 4
    return np.column_stack(
        [
            palest[:, 2 * quarter],
            darkest[:, 2 * quarter],
            outline[:, 3 * quarter],
            outline[:, quarter],
            rim[:, quarter + 1],
        ]
    )


def _membrane(dab: Values, lines: Values, may_be_membrane: Any, edges_um: Values) -> Values:
    """Return the membrane's density over the cytoplasm's, as cells by rays from pale to dark.

    The first three arguments are radii by cells by rays.
    """
    quarter = RAYS // 4
    beyond_um = RADII_UM[:, None, None] - np.minimum(edges_um, RADII_UM[-2])
    is_beside = (BESIDE_UM[0] < beyond_um) & (beyond_um <= BESIDE_UM[1])
    cytoplasm = np.sort(np.where(is_beside, dab, np.inf).min(axis=0))
    peak = np.sort((dab * may_be_membrane).max(axis=0))[:, 3 * quarter]
    contrast = peak / np.maximum(cytoplasm[:, 2 * quarter], 0.005)
    stands_out = np.interp(contrast, CONTRASTS, (0, 1)).astype(np.float32)
    # Where cells are crowded, many rays find no cytoplasm between a nucleus and a membrane.
    own_stain = np.maximum(cytoplasm[:, quarter] - BLEED * peak, 0)
    heights = np.minimum(lines, dab - own_stain[:, None]) * may_be_membrane
    return np.asarray(np.sort(heights.max(axis=0)) * stands_out[:, None])
