"""Where the tissue lies in a spot image, and its shape."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue.images.glass import COARSE_MPP, white_balance
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import optical_density

FAINTEST_TISSUE = 0.02  # mean optical density
MIN_FRAGMENT_UM2 = 1500.0
FAT_CELL_UM2 = (400.0, 30_000.0)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Section:
    """Masks at ``COARSE_MPP``: the stained pixels, all within their outline, and fat cells."""

    stained: Mask
    outline: Mask
    fat: Mask


def find_section(small: NDArray[np.uint8]) -> Section:
    """Find the tissue in a white-balanced image at ``COARSE_MPP``."""
    density = optical_density(small).mean(axis=2)
    # Shading and out-of-focus dirt are smooth and grey; tissue has texture or colour.
    rough = cv2.blur(np.abs(density - cv2.blur(density, (5, 5))), (9, 9)) > 0.004
    coloured = np.ptp(cv2.blur(small, (3, 3)), axis=2) > 8
    stained = (density > FAINTEST_TISSUE) & (rough | coloured)
    outline = _without_strays(_filled(_closed(stained, 7)), stained)
    stained &= outline
    return Section(stained, outline, _fat_cells(outline & ~_closed(stained, 2)))


def disc_diameter(rgb: NDArray[np.uint8]) -> float | None:
    """Return the diameter in pixels of a whole round spot, or None if the image holds none."""
    # The scale is unknown, so treat the image as 800 µm across: only the shape matters.
    shrink = max(rgb.shape[:2]) / 400
    small = white_balance(resample(rgb, 1, shrink), mpp=COARSE_MPP)
    disc = _disc(find_section(small).outline)
    return None if disc is None else disc * shrink


def _disc(outline: Mask) -> float | None:
    """Return the diameter of the largest piece of tissue if it is round."""
    contours, _ = cv2.findContours(
        _closed(outline, 11).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not contours:
        return None
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    area, (_, radius) = cv2.contourArea(hull), cv2.minEnclosingCircle(hull)
    # A square fills 64% of the circle around it; real spots, a little oval, over 80%.
    if area < 0.78 * np.pi * radius**2 or radius < 0.1 * max(outline.shape):
        return None
    return float(2 * np.sqrt(area / np.pi))


def _without_strays(outline: Mask, stained: Mask) -> Mask:
    """Drop dust, and pieces of neighbouring spots that reach in from the image's edge."""
    pieces, count = ndimage.label(outline, np.ones((3, 3)))
    area = np.bincount(pieces[stained], minlength=count + 1) * COARSE_MPP**2
    keep = area >= MIN_FRAGMENT_UM2
    if _disc(outline) is not None:
        edge = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
        keep[edge] &= area[edge] == area.max()
    return np.asarray(keep[pieces])


def _fat_cells(clear: Mask) -> Mask:
    """Keep the clear holes that are as large and as plump as fat cells."""
    opened = cv2.morphologyEx(clear.astype(np.uint8), cv2.MORPH_OPEN, _round(7))
    _, holes, stats, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    area = stats[:, cv2.CC_STAT_AREA]
    plump = area > 0.4 * stats[:, cv2.CC_STAT_WIDTH] * stats[:, cv2.CC_STAT_HEIGHT]
    keep = (
        plump & (area * COARSE_MPP**2 > FAT_CELL_UM2[0]) & (area * COARSE_MPP**2 < FAT_CELL_UM2[1])
    )
    keep[0] = False
    return np.asarray(keep[holes.astype(np.intp)])


def _filled(mask: Mask) -> Mask:
    return np.asarray(ndimage.binary_fill_holes(mask))


def _closed(mask: Mask, size: int) -> Mask:
    return mask | (cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, _round(size)) > 0)


def _round(size: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)), np.uint8)
