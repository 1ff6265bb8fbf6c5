"""A small picture of one section with its tissue outlined, as sections are aligned by it."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.patterns import Mask, Plane, darkness_of, pattern_of
from arrayscore.tissue.images.glass import COARSE_MPP, white_balance
from arrayscore.tissue.images.scale import resample

LOOK_PX = 400  # the longer side, as in a study's thumbnails
FAINTEST_TISSUE = 6  # grey levels below the glass
SPECK_PX = 4  # the radius of dust, and of gaps that are bridged before dust is dropped
WIDEST_MOUTH = 0.25  # of the tissue's width; a lumen that opens by less is within the outline


@dataclass(frozen=True, kw_only=True)
class Look:
    """A section at ``mpp``. ``to_image`` leads from its pixels' indices to the image's points."""

    darkness: Plane
    tissue: Mask
    mpp: float
    to_image: Floats

    @property
    def area_um2(self) -> float:
        """The area within its outline."""
        return float(self.tissue.sum() * self.mpp**2)

    @cached_property
    def pattern(self) -> Plane:
        """What it is compared by."""
        return pattern_of(self.darkness, self.tissue)

    def at(self, mpp: float) -> "Look":
        """Return it in larger pixels."""
        height, width = self.tissue.shape
        size = max(round(width * self.mpp / mpp), 1), max(round(height * self.mpp / mpp), 1)
        darkness = cv2.resize(self.darkness, size, interpolation=cv2.INTER_AREA)
        tissue = cv2.resize(self.tissue.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        steps = np.divide([width, height], size)
        return Look(
            darkness=np.asarray(darkness, np.float32),
            tissue=np.asarray(tissue > 0.5),
            mpp=mpp,
            to_image=self.to_image @ scaling(steps, (steps - 1) / 2),
        )

    def without_rim(self, depth: float) -> "Look":
        """Return it with the outermost pixels of its tissue left out."""
        return replace(self, tissue=_shrunk(np.pad(self.tissue, 1), depth)[1:-1, 1:-1])

    def tissue_points(self, step: int) -> NDArray[np.float64]:
        """Return points of the image that cover the tissue, ``step`` pixels of the look apart."""
        rows, columns = np.nonzero(self.tissue[::step, ::step])
        indices = np.column_stack([columns * step, rows * step, np.ones(len(rows))])
        return np.asarray(indices @ self.to_image[:2].T)


def look_at(
    rgb: NDArray[np.uint8], *, mpp: float = 1, box: tuple[int, int, int, int] | None = None
) -> Look:
    """Prepare an 8-bit RGB picture of a section for aligning.

    ``box`` is the part of a larger or finer image that the picture shows, as x, y, width and
    height. Points and ``mpp`` are then that image's. Only the ratio of two pixel sizes matters.
    """
    left, top, width, height = box or (0, 0, rgb.shape[1], rgb.shape[0])
    small = resample(rgb, 1, max(1, max(rgb.shape[:2]) / LOOK_PX))
    small = white_balance(small, mpp=COARSE_MPP)
    steps = np.divide([width, height], small.shape[1::-1])
    return Look(
        darkness=darkness_of(small),
        tissue=_outlined(small),
        mpp=mpp * float(steps[0]),
        to_image=scaling(steps, steps / 2 + [left, top]),
    )


def scaling(steps: ArrayLike, shift: ArrayLike) -> Floats:
    """Return the matrix that multiplies x and y by ``steps``, and then adds ``shift``."""
    matrix = np.eye(3)
    matrix[[0, 1], [0, 1]] = steps
    matrix[:2, 2] = shift
    return matrix


def _outlined(balanced: NDArray[np.uint8]) -> Mask:
    """Return the tissue with its lumens and gaps, which are the best of its pattern."""
    darkest = np.minimum.reduce(cv2.split(cv2.blur(balanced, (3, 3))))
    stained = darkest < 255 - FAINTEST_TISSUE
    solid = _shrunk(_grown(stained, SPECK_PX), 2 * SPECK_PX)
    mouth = round(WIDEST_MOUTH * np.sqrt(solid.sum()) / 2)
    margin = mouth + 2 * SPECK_PX  # or the picture's edge would close gaps too
    closed = _shrunk(_grown(np.pad(solid, margin), mouth + SPECK_PX), mouth)
    return np.asarray(ndimage.binary_fill_holes(closed[margin:-margin, margin:-margin]))


def _grown(mask: Mask, radius: float) -> Mask:
    return ~_shrunk(~mask, radius)


def _shrunk(mask: Mask, radius: float) -> Mask:
    return np.asarray(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5) > radius)
