"""HistomicsTK's cDoG nucleus detection, untuned, in the shape of ``detect_nuclei``."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import optical_density, separate
from arrayscore.tissue.measure.nuclei import to_pixels_of

INSTALLED = find_spec("histomicstk") is not None
MPP = 0.5
RADII_PX, SEARCH_PX = (6, 20), 10  # the defaults of its NucleiDetection command
POSITIVE_DAB = 0.2  # QuPath's default


def prepare(rgb: NDArray[np.uint8], mpp: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the stain image (nuclei dark), its Otsu foreground, and DAB density."""
    from skimage.filters import threshold_otsu

    stains = np.maximum(
        separate(optical_density(white_balance(resample(rgb, mpp, MPP), mpp=MPP))), 0
    )
    image = 255 * 10 ** -(stains[..., 0] + stains[..., 1]).astype(float)
    return image, ndimage.binary_fill_holes(image < threshold_otsu(image)), stains[..., 1]


def find_seeds(image: NDArray[Any], foreground: NDArray[Any]) -> NDArray[Any]:
    """Return (row, column) of each nucleus. This is the part that is timed."""
    from histomicstk.filters.shape import cdog
    from histomicstk.segmentation.nuclear import max_clustering

    response, _ = cdog(image, foreground, *(radius / np.sqrt(2) for radius in RADII_PX))
    return max_clustering(response, foreground, r=SEARCH_PX)[1]


def detect(rgb: NDArray[np.uint8], *, mpp: float) -> pd.DataFrame:
    """Find nuclei. The peer has no cell types, so all count as epithelial."""
    image, foreground, dab = prepare(rgb, mpp)
    y, x = find_seeds(image, foreground).astype(int).T
    positive = ndimage.uniform_filter(dab, 7)[y, x] > POSITIVE_DAB
    x, y = to_pixels_of(np.column_stack([x, y]), image.shape, rgb.shape).T
    return pd.DataFrame({"x": x, "y": y, "epithelial": True, "positive": positive})
