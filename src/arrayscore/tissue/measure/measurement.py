"""One spot in, one measurement out: the costly work on pixels, whose result a study stores."""

import hashlib
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.focus import blurred_mask
from arrayscore.tissue.images.modality import Modality, brown_share
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import dab_map
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.cell_table import CellTable, no_cells
from arrayscore.tissue.measure.cells import find_cells, resized
from arrayscore.tissue.measure.network import MPP, weights_fingerprint
from arrayscore.tissue.measure.nuclear_size import nuclear_width
from arrayscore.tissue.measure.nuclei import to_pixels_of

METHOD = 4  # raise it when the same pixels and weights would give another measurement
FIRST_DETECTOR = "1:8494094afb389849"  # of every study and model in format 1

Mask = NDArray[np.bool_]


def detector() -> str:
    """Name the way in which this release measures. Releases that measure alike share it."""
    return f"{METHOD}:{weights_fingerprint()[:16]}"


@dataclass(frozen=True)
class Extent:
    """How much tissue there is, and the shares of it that are fat, out of focus or folded."""

    tissue_mm2: float = 0.0
    fat_share: float = 0.0
    blurred_share: float = 0.0
    folded_share: float = 0.0


@dataclass(frozen=True)
class Masks:
    """Coarse maps of the whole image."""

    outline: Mask
    stained: Mask
    fat: Mask
    blurred: Mask
    folded: Mask

    def within(self, kept: Mask | bool) -> "Masks":
        """Return them as if there were only glass outside a mask."""
        return Masks(**{name: mask & kept for name, mask in vars(self).items()})

    def extent(self, pixel_mm2: float, within: Mask | bool = True) -> Extent:
        """Sum up the tissue, or the part of it ``within`` a mask, given a pixel's area."""

        def share(part: Mask, whole: Mask) -> float:
            return float((part & whole & within).sum() / max((whole & within).sum(), 1))

        tissue = self.stained | self.fat
        return Extent(
            tissue_mm2=float((tissue & within).sum() * pixel_mm2),
            fat_share=share(self.fat, self.outline),
            blurred_share=share(self.blurred, self.stained),
            folded_share=share(self.folded, tissue),
        )


@dataclass(frozen=True)
class Measurement:
    """What the pixels of one spot show. Nuclei are in full-resolution pixels from its corner."""

    mpp: float
    width: int = 0
    height: int = 0
    modality: Modality = "dab"
    extent: Extent = field(default_factory=Extent)
    brown_share: float = 0.0  # of the tissue's pixels
    digest: str = ""  # of the pixels, whatever file they came in
    nuclei: CellTable = field(default_factory=no_cells)
    masks: Masks | None = None
    features: NDArray[np.int8] | None = None  # a row for each nucleus
    nuclear_width: float | None = None  # in µm, if the pixel size is right
    dab_map: NDArray[np.uint8] | None = None  # of the masks' shape; older studies have none

    @property
    def nuclear_scores(self) -> tuple[float, float] | None:
        """The share of epithelial nuclei that are positive, and those nuclei's mean DAB density."""
        epithelial = self.nuclei.epithelial
        if not epithelial.any():
            return None
        dab = self.nuclei.dab[epithelial & self.nuclei.positive]
        if not len(dab):
            return 0.0, 0.0
        return len(dab) / int(epithelial.sum()), float(dab.mean())


def measure(rgb: NDArray[np.uint8], *, mpp: float) -> Measurement:
    """Find the tissue, its faults and its nuclei in an 8-bit RGB image."""
    return measure_view(View(resample(rgb, mpp, MPP), MPP), rgb.shape, mpp=mpp)


def measure_view(view: View, shape: tuple[int, ...], *, mpp: float) -> Measurement:
    """Measure an image already brought to ``MPP`` from an original of ``shape`` at ``mpp``."""
    digest = hashlib.sha256(np.ascontiguousarray(view.raw).data).hexdigest()
    spot = Measurement(mpp, width=shape[1], height=shape[0], modality=view.modality, digest=digest)
    if view.modality == "fluorescence" or not view.tissue_mm2:
        return spot
    if view.modality != "dab":
        return replace(spot, extent=Extent(view.tissue_mm2))

    image = view.image
    found = find_cells(image, wanted=view.section.outline)
    masks = _masks(view, found.p_fold)
    cells = found.cells
    columns, rows = to_pixels_of(cells.points, image.shape, view.small.shape).round().astype(int).T
    usable = (masks.outline & ~masks.folded)[rows, columns]
    cells = cells.take(usable)
    return replace(
        spot,
        extent=replace(masks.extent(0), tissue_mm2=view.tissue_mm2),
        brown_share=brown_share(view.small[masks.stained]),
        nuclei=resized(cells, image.shape, shape),
        masks=masks,
        dab_map=dab_map(view.small),
        features=found.features[usable],
        nuclear_width=nuclear_width(image, cells.points, found.p_centre),
    )


def _masks(view: View, p_fold: NDArray[np.float32]) -> Masks:
    section = view.section
    height, width = view.small.shape[:2]
    return Masks(
        outline=section.outline,
        stained=section.stained,
        fat=section.fat,
        blurred=blurred_mask(view.image, section.stained.shape, mpp=MPP),
        folded=cv2.resize(p_fold, (width, height), interpolation=cv2.INTER_AREA) > 0.5,
    )
