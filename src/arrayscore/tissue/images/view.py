"""A first look at a spot: its colours, its stain, and where its tissue lies."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.chromogens import Chromogen, as_dab
from arrayscore.tissue.images.glass import COARSE_MPP, white_balance
from arrayscore.tissue.images.invariants import FEATURE_MPP, local_features
from arrayscore.tissue.images.modality import Modality, brightfield_modality, is_fluorescence
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.section import Section, find_section

MIN_TISSUE_MM2 = 0.005  # with less, a position is empty
MAX_TILE_MM2 = 0.04  # a smaller image is a piece cut from tissue, with no glass around it


@dataclass
class View:
    """An image at ``mpp``. Each property is worked out once, when it is first needed."""

    raw: NDArray[np.uint8]
    mpp: float
    glass: tuple[float, ...] | None = None  # given for a tile of a section stained with DAB
    chromogen: Chromogen = "dab"

    @cached_property
    def balanced(self) -> NDArray[np.uint8]:
        """White-balanced, in its true colours."""
        return white_balance(self.raw, mpp=self.mpp, glass=self.glass)

    @cached_property
    def image(self) -> NDArray[np.uint8]:
        """White-balanced, with a red chromogen turned into DAB."""
        return as_dab(self.balanced) if self.chromogen == "red" else self.balanced

    @cached_property
    def small(self) -> NDArray[np.uint8]:
        """White-balanced, at ``COARSE_MPP``."""
        return resample(self.image, self.mpp, COARSE_MPP)

    @cached_property
    def section(self) -> Section:
        """The tissue's masks."""
        return find_section(self.small)

    @cached_property
    def tissue_mm2(self) -> float:
        """The area of tissue; 0 for an empty position."""
        area = int((self.section.stained | self.section.fat).sum()) * COARSE_MPP**2 / 1e6
        # A small field that tissue fills is not an empty position.
        if area < MIN_TISSUE_MM2 and self.section.outline.mean() < 0.25:
            return 0.0
        return area

    @cached_property
    def modality(self) -> Modality:
        """The kind of stain."""
        if self.glass:
            return "dab"
        if is_fluorescence(resample(self.raw, self.mpp, COARSE_MPP)):
            return "fluorescence"
        if self.tissue_mm2:
            small = self.small
            if self.chromogen == "red":
                small = resample(self.balanced, self.mpp, COARSE_MPP)
            return brightfield_modality(small[self.section.stained], self.chromogen)
        if self.is_tile and not np.ptp(self.raw, axis=2).any():
            return "greyscale"
        return "dab"

    @property
    def is_tile(self) -> bool:
        """Whether it is too small to be a whole spot."""
        return bool(self.raw.shape[0] * self.raw.shape[1] * self.mpp**2 / 1e6 < MAX_TILE_MM2)

    @property
    def has_features(self) -> bool:
        """Whether there is anything for a trained model to look at."""
        return self.modality != "fluorescence" and (self.is_tile or self.tissue_mm2 > 0)

    @cached_property
    def features(self) -> NDArray[np.float32]:
        """The local features. A grey image has no colour cast, and its brightness is kept."""
        image = self.raw if self.modality == "greyscale" else self.image
        return local_features(resample(image, self.mpp, FEATURE_MPP))

    @cached_property
    def inside(self) -> NDArray[np.bool_]:
        """The features' pixels within the spot: glass around it says nothing, but fat does."""
        if self.is_tile:
            return np.ones(self.features.shape[1:], bool)
        hull = np.zeros(self.features.shape[1:], np.uint8)
        corners = cv2.convexHull(cv2.findNonZero(self.section.outline.astype(np.uint8)))
        cv2.fillPoly(hull, [((corners + 0.5) * COARSE_MPP / FEATURE_MPP).astype(np.int32)], (1,))
        return hull > 0
