"""Where the tissue lies in a spot image, and its shape."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue.images.glass import COARSE_MPP, edges, white_balance
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import optical_density

FAINTEST_TISSUE = 0.01  # mean optical density
MIN_FRAGMENT_UM2 = 1500.0  # a smaller piece is dust
FAINTEST_WALL = 0.003  # above its surroundings
MIN_WALL_UM = 60.0  # the length of a fat cell's wall
FAT_CELL_RADIUS_UM = 60.0

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Section:
    """Masks at ``COARSE_MPP``: the stained pixels, all within their outline, and fat cells."""

    stained: Mask
    outline: Mask
    fat: Mask


def find_section(small: NDArray[np.uint8]) -> Section:
    """Find the tissue in a white-balanced image at ``COARSE_MPP``."""
    density = np.add.reduce(cv2.split(optical_density(small))) / np.float32(3)
    # Shading and out-of-focus dirt are smooth and grey; tissue has texture or colour.
    relief = density - cv2.blur(density, (5, 5))
    rough = cv2.blur(np.abs(relief), (9, 9)) > 0.0025
    planes = cv2.split(cv2.blur(small, (3, 3)))
    coloured = np.maximum.reduce(planes) - np.minimum.reduce(planes) > 8
    solid = (density > FAINTEST_TISSUE) & (rough | coloured)
    # The walls of fat cells are fainter still, but long. They are often torn, so bridge the gaps.
    open_ground = ~_near(_opened(solid, 8), 8)
    noise = np.median(np.abs(relief[open_ground])) if open_ground.any() else 0
    walls = _long((relief > max(FAINTEST_WALL, 3 * noise)) & open_ground)
    fat = _opened(_closed(walls, FAT_CELL_RADIUS_UM) & ~solid & ~walls, 6)
    stained = solid | walls
    filled = np.asarray(ndimage.binary_fill_holes(_closed(stained | fat, 7)))
    outline = _without_strays(filled, stained)
    return Section(stained=stained & outline, outline=outline, fat=fat & outline)


def disc_diameter(rgb: NDArray[np.uint8]) -> float | None:
    """Return the diameter in pixels of a whole round spot, or None if the image holds none."""
    # The scale is unknown, so treat the image as 800 µm across: only the shape matters.
    shrink = max(rgb.shape[:2]) / 400
    small = white_balance(resample(rgb, 1, shrink), mpp=COARSE_MPP)
    diameter = _diameter_if_round(find_section(small).outline)
    return None if diameter is None else diameter * shrink


def _diameter_if_round(outline: Mask) -> float | None:
    """Return the diameter of the largest piece of tissue if it is round."""
    contours, _ = cv2.findContours(
        _closed(outline, 11).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not contours:
        return None
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    area = cv2.contourArea(hull)
    _, radius = cv2.minEnclosingCircle(hull)
    # A square fills 64% of the circle around it; real spots, a little oval, over 80%.
    if area < 0.78 * np.pi * radius**2 or radius < 0.1 * max(outline.shape):
        return None
    return float(2 * np.sqrt(area / np.pi))


def _without_strays(outline: Mask, stained: Mask) -> Mask:
    """Drop dust, and pieces of neighbouring spots that reach in from the image's edge."""
    pieces, count = ndimage.label(outline, np.ones((3, 3)))
    area = np.bincount(pieces[stained], minlength=count + 1) * COARSE_MPP**2
    keep = area >= min(MIN_FRAGMENT_UM2, 0.1 * outline.size * COARSE_MPP**2)
    if _diameter_if_round(outline) is not None:
        at_edge = np.concatenate(edges(pieces))
        keep[at_edge] &= area[at_edge] == area.max()
    return np.asarray(keep[pieces])


def _long(mask: Mask) -> Mask:
    """Keep the thin lines that are as long as a fat cell's wall."""
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    long = np.bincount(pieces.ravel()) * COARSE_MPP >= MIN_WALL_UM
    return np.asarray(mask & long[pieces])


def _near(mask: Mask, radius_um: float) -> Mask:
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5)
    return np.asarray(distance <= radius_um / COARSE_MPP)


def _opened(mask: Mask, radius_um: float) -> Mask:
    return _near(~_near(~mask, radius_um), radius_um)


def _closed(mask: Mask, radius_um: float) -> Mask:
    margin = round(radius_um / COARSE_MPP) + 1  # or the image's edge would close gaps too
    wide_gaps = _opened(~np.pad(mask, margin), radius_um)
    return mask | ~wide_gaps[margin:-margin, margin:-margin]
