"""Where a spot's pixels are: a whole file, or a region of a slide."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.images.glass import glass_colour
from arrayscore.tissue.images.read import picture_size, read_rgb
from arrayscore.tissue.images.scale import MAX_AREA_MM2, check_area, resample
from arrayscore.tissue.images.slide import Box, Image, is_scanners, open_slide

STRAY_MPP = 8.0  # µm a pixel, at which a neighbour's tissue is found
LARGEST_SPOT_MM2 = 6.0  # a tiled file that covers more is a specimen


@dataclass(frozen=True)
class Source:
    """Small enough to send to a worker. ``outline`` is the spot's own ground, in slide pixels."""

    path: Path
    mpp: float
    box: Box | None = None
    outline: list[list[int]] | None = None
    chromogen: Chromogen = "dab"  # `read` returns the true colours whatever it is

    def is_specimen(self) -> bool:
        """Say, from its header, whether it is a whole file that is too large to read at once."""
        if self.box:
            return False
        if is_scanners(self.path):
            with open_slide(self.path) as slide:
                width, height = slide.levels.sizes[0]
            tiled = True
        else:
            width, height, tiled = picture_size(self.path)
        area_mm2 = width * height * self.mpp**2 / 1e6
        limit_mm2 = LARGEST_SPOT_MM2 if tiled else MAX_AREA_MM2
        return area_mm2 > limit_mm2

    def read(self, target_mpp: float, *, alone: bool = True) -> tuple[Image, tuple[int, int]]:
        """Return the image at ``target_mpp``, and its full-resolution height and width.

        With ``alone``, the tissue of neighbouring spots is painted over with glass.
        """
        if self.box is None and is_scanners(self.path):
            with open_slide(self.path) as slide:
                return replace(self, box=(0, 0, *slide.levels.sizes[0])).read(target_mpp)
        if self.box is None:
            rgb = read_rgb(self.path)
            check_area(rgb.shape, self.mpp, self.path.name)
            return resample(rgb, self.mpp, target_mpp), (rgb.shape[0], rgb.shape[1])
        shape = self.box[3], self.box[2]
        check_area(shape, self.mpp, self.path.name)
        height, width = (max(1, round(side * self.mpp / target_mpp)) for side in shape)
        with open_slide(self.path) as slide:
            image = slide.read(self.box, (width, height))
        if alone and self.outline:
            corners = np.subtract(self.outline, self.box[:2]) / self.box[2:]
            _clear_neighbours(image, corners, target_mpp)
        return image, shape


def _clear_neighbours(image: Image, corners: np.ndarray, mpp: float) -> None:
    """Clear all outside the outline, and pieces that lie mostly outside it and only reach in.

    The outline's ``corners`` are shares of the image's width and height.
    """
    glass = glass_colour(image, mpp=mpp)
    small = resample(image, mpp, STRAY_MPP)
    ground = np.zeros(small.shape[:2], np.uint8)
    cv2.fillPoly(ground, [(corners * ground.shape[::-1]).round().astype(np.int32)], (1,))

    tissue = (small / glass).min(axis=2) < 0.95
    count, pieces = cv2.connectedComponents(tissue.astype(np.uint8))
    areas = np.bincount(pieces.ravel())
    areas_inside = np.bincount(pieces[ground > 0], minlength=count)
    is_stray = (areas_inside < areas / 2) & (areas_inside < areas_inside[1:].max(initial=0))
    is_stray[0] = False  # the glass

    foreign = cv2.dilate(is_stray[pieces].astype(np.uint8), np.ones((3, 3), np.uint8))
    foreign[ground == 0] = 1
    mask = cv2.resize(foreign, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    bare = np.tile(glass.round().astype(np.uint8), (*mask.shape, 1))
    cv2.copyTo(bare, mask, image)
