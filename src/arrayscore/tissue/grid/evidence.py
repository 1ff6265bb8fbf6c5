"""How much each pixel of a slide's overview looks like tissue, from 0 to 1."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.glass import PURE_WHITE, edges
from arrayscore.tissue.images.section import Mask
from arrayscore.tissue.images.slide import Image

Field = NDArray[np.float32]  # a value for each pixel
FAINTEST = 0.012  # the share of light that the palest tissue takes
DARKEST_GLASS = 110  # of 255, in any channel
BRIGHTEST_BLACK = 25


def square(side: int) -> NDArray[np.uint8]:
    """Return a square kernel for OpenCV's morphology."""
    return np.ones((side, side), np.uint8)


def rough_evidence(rgb: Image) -> tuple[Image, Field]:
    """Return the picture with unscanned areas painted as glass, and evidence against that glass."""
    rgb = _boxes_levelled(rgb)
    darkest = rgb.min(axis=2)  # of each pixel's channels
    ground = _bare_ground(darkest)
    if not ground.any():
        return rgb, np.zeros(darkest.shape, np.float32)
    glass = _glass_colour(rgb, darkest, ground)
    painted = rgb.copy()
    painted[_unscanned(rgb, darkest, glass)] = glass
    darkness = _darkness(painted, np.maximum(glass, 1).astype(np.float32))
    noise = float(np.percentile(np.abs(darkness[ground]), 75))
    return painted, _soft_threshold(darkness, max(0.025, 2 * noise))


def fine_evidence(rgb: Image, diameter: float) -> Field:
    """Judge against the glass nearby, passing over the edges of a coverslip.

    ``rgb`` is the picture as `rough_evidence` paints it, and ``diameter`` a spot's, in its pixels.
    """
    smooth = cv2.medianBlur(cv2.blur(rgb, (3, 3)), 5)
    wider_than_a_spot = square(round(1.3 * diameter) | 1)
    without_spots = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, wider_than_a_spot)
    glass = cv2.blur(without_spots, wider_than_a_spot.shape)
    darkness = _darkness(rgb, np.maximum(glass, 1).astype(np.float32))
    low, middle = np.percentile(darkness[::3, ::3], [5, 30])  # both are glass
    darkness -= middle
    threshold = max(FAINTEST, 3.5 * float(middle - low))
    evidence = _soft_threshold(darkness, threshold)
    evidence[_long_strokes(darkness > threshold, diameter)] = 0
    return evidence


def with_glass(rgb: Image, evidence: Field, mask: Mask) -> Image:
    """Return a picture with what a mask covers painted as the glass, which has no evidence."""
    painted = rgb.copy()
    glass = rgb[::4, ::4][evidence[::4, ::4] == 0]
    painted[mask] = np.median(glass, axis=0) if len(glass) else PURE_WHITE
    return painted


def is_one_piece(rgb: Image) -> bool:
    """Say whether most of a picture's tissue is one mass or disc, and no spots that touch."""
    _, evidence = rough_evidence(rgb)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((evidence > 0.5).astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]  # piece 0 is the glass
    if not len(areas):
        return False
    largest_share = areas.max() / areas.sum()
    largest = 1 + int(areas.argmax())
    if largest_share >= 0.7:
        mask = pieces == largest
        thickness = 2 * cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max()
        length = stats[largest, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max()
        if thickness > 0.25 * length or _is_disc(mask):
            return True
    # The parts of a torn spot are few, and still make a disc together.
    parts = 1 + np.flatnonzero(areas > 0.05 * areas.sum())
    return bool(largest_share >= 0.4 and len(parts) <= 3 and _is_disc(np.isin(pieces, parts)))


def _is_disc(mask: Mask) -> bool:
    """Glands leave a spot full of gaps, but it is still round, which no block of spots is."""
    hull = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    _, radius = cv2.minEnclosingCircle(hull)
    is_round = cv2.contourArea(hull) > 0.8 * np.pi * radius**2
    is_solid = mask.sum() > 0.7 * cv2.contourArea(hull)
    return bool(is_round and is_solid)


def _boxes_levelled(rgb: Image) -> Image:
    """Where only boxes around the tissue were scanned, match their glass to the fill between."""
    fill = np.median(np.vstack(edges(rgb)), axis=0)
    if fill.min() <= DARKEST_GLASS:
        return rgb
    scanned = _opened(cv2.inRange(rgb, fill - 1, fill + 1) == 0, 5, 5).astype(np.uint8)
    contours, _ = cv2.findContours(scanned, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    levelled = rgb.copy()
    for contour in contours:
        x, y, width, height = cv2.boundingRect(contour)
        is_box = cv2.contourArea(contour) >= 0.93 * (width - 1) * (height - 1)
        if min(width, height) < 20 or not is_box:
            continue
        box = levelled[y : y + height, x : x + width]
        near_corners = box[[4, 4, -5, -5], [4, -5, 4, -5]]
        glass = np.median(near_corners, axis=0)
        if glass.min() > 0.75 * fill.max():
            box[3:-3, 3:-3] = np.minimum(box[3:-3, 3:-3] * (fill / glass), 255).round()
            box[:3] = box[-3:] = box[:, :3] = box[:, -3:] = fill
    return levelled


def _bare_ground(darkest: NDArray[np.uint8]) -> Mask:
    """Mask what is flat and bright. Pure white is padding, unless there is little besides."""
    flat = cv2.morphologyEx(darkest, cv2.MORPH_GRADIENT, square(3)) <= 6
    ground: Mask = flat & (darkest > DARKEST_GLASS)
    tinted = ground & (darkest < PURE_WHITE)
    if tinted.mean() > 0.15 or tinted.sum() > ground.sum() / 2:
        return tinted
    return ground


def _glass_colour(rgb: Image, darkest: NDArray[np.uint8], ground: Mask) -> NDArray[np.float64]:
    """Return the RGB of the brightest shade that is common in the bare ground."""
    histogram = np.convolve(np.bincount(darkest[ground], minlength=256), np.ones(5), "same")
    peak = np.flatnonzero(histogram >= 0.4 * histogram.max())[-1] - 2
    near_peak = ground & (np.abs(darkest.astype(int) - peak) <= 4)
    return np.asarray(np.median(rgb[near_peak][::7], axis=0))


def _unscanned(rgb: Image, darkest: NDArray[np.uint8], glass: NDArray[np.float64]) -> Mask:
    """Mask black or white padding, with a rim around it."""
    dark = rgb.max(axis=2) < BRIGHTEST_BLACK
    side = max(3, max(darkest.shape) // 100)
    black = _opened(dark, side, side)
    if black.mean() > 0.1:
        # Between boxes that were scanned apart, the black runs in lanes too thin for that.
        _, pieces = cv2.connectedComponents(dark.astype(np.uint8))
        black = np.isin(pieces, np.unique(pieces[black]))
    white = np.zeros_like(black)
    if glass.min() < 250:
        white = _opened(darkest >= PURE_WHITE, 5, 5)

    rim = 7
    if black.mean() > 0.1 and not white.any():
        large = max(rgb.shape) // 6
        if not _opened(~black, large, large).any():  # small boxes have little glass to spare
            rim = 3
    return _dilated(black | white, rim)


def _long_strokes(mask: Mask, diameter: float) -> Mask:
    """Mask long strokes near the axes that have no waist between spots."""
    length = round(3 * diameter)
    thickness = round(0.6 * diameter)
    near_wide = _dilated(_opened(mask, thickness, thickness), thickness)
    thin = _dilated(mask & ~near_wide, 3)
    return _dilated(_opened(thin, 1, length) | _opened(thin, length, 1), 5)


def _darkness(rgb: Image, glass: Any) -> Field:
    """Return the share of light that each pixel takes, in the channel where it takes most."""
    passed = cv2.split(cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 0.8) / glass)
    return np.asarray(1 - np.minimum.reduce(passed), np.float32)


def _soft_threshold(values: Field, threshold: float) -> Field:
    """Rise from 0 at half the threshold to 1 at one and a half times it."""
    return np.asarray(np.clip(values / threshold - 0.5, 0, 1), np.float32)


def _dilated(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), square(side)) > 0


def _opened(mask: Mask, height: int, width: int) -> Mask:
    """Keep the parts of a mask that have room for a box of this size."""
    kernel = np.ones((height | 1, width | 1), np.uint8)
    border: dict[str, Any] = {"borderType": cv2.BORDER_CONSTANT, "borderValue": 0}
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, kernel, **border) > 0)
