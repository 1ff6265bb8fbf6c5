"""The stained share of the tumour's and of the stroma's area, which needs no cell to be counted."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from arrayscore.tissue.images.stains import DAB_MAP_STEP
from arrayscore.tissue.measure.measurement import Mask, Measurement
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.nests import nest_map, resized_mask
from arrayscore.tissue.score.referral import PLAIN_DAB
from arrayscore.tissue.score.spatial import MIN_AREA_MM2

DENSE_DAB = 0.25  # the density from which a stain may hide nuclei
HIDDEN_UM = 12.0  # dense stain that is further than this from any nucleus has hidden its own
COLUMNS = (
    "stained_area_percent",
    "tumour_stained_area_percent",
    "stroma_stained_area_percent",
)


@dataclass(frozen=True, kw_only=True)
class StainedAreas:
    """Areas in mm². All tissue that is not tumour is stroma here; fat and folds are neither."""

    tumour: float
    stroma: float
    stained_tumour: float
    stained_stroma: float


def stained_areas(spot: Measurement, marker: Marker) -> StainedAreas | None:
    """Measure a spot whose cells are typed as the marker has them.

    Returns None for a measurement that has no map of its stain.
    """
    if spot.dab_map is None or spot.masks is None:
        return None
    height, width = spot.dab_map.shape
    pixel_mm2 = spot.width * spot.height * spot.mpp**2 / (width * height) / 1e6
    tissue = spot.masks.stained & ~spot.masks.folded
    threshold = marker.thresholds.positive or PLAIN_DAB
    stained = spot.dab_map >= round(threshold / DAB_MAP_STEP)

    tumour = resized_mask(nest_map(spot).tumour, (height, width))
    if marker.cells == "tumour" and marker.stain != "nuclear":
        dense = spot.dab_map >= round(DENSE_DAB / DAB_MAP_STEP)
        if not marker.is_epithelial:
            dense &= _far_from_nuclei(spot, width, height)
        tumour |= dense

    def area(mask: Mask) -> float:
        return float(np.count_nonzero(mask & tissue) * pixel_mm2)

    return StainedAreas(
        tumour=area(tumour),
        stroma=area(~tumour),
        stained_tumour=area(tumour & stained),
        stained_stroma=area(~tumour & stained),
    )


def _far_from_nuclei(spot: Measurement, width: int, height: int) -> Mask:
    zoom = width / spot.width
    no_nucleus = np.ones((height, width), np.uint8)
    columns, rows = (spot.nuclei.points * zoom).astype(int).T
    no_nucleus[rows.clip(0, height - 1), columns.clip(0, width - 1)] = 0
    distances = cv2.distanceTransform(no_nucleus, cv2.DIST_L2, 3)
    return np.asarray(distances > HIDDEN_UM / spot.mpp * zoom)


def pooled_areas(parts: Sequence[StainedAreas | None]) -> StainedAreas | None:
    """Add up some spots' areas. If one of them has none, neither has the whole."""
    measured = [part for part in parts if part]
    if not measured or len(measured) < len(parts):
        return None
    return StainedAreas(
        tumour=sum(part.tumour for part in measured),
        stroma=sum(part.stroma for part in measured),
        stained_tumour=sum(part.stained_tumour for part in measured),
        stained_stroma=sum(part.stained_stroma for part in measured),
    )


def area_percents(areas: StainedAreas | None) -> dict[str, float | None]:
    """Return the ``COLUMNS``. Too small an area has no share."""
    if areas is None:
        return dict.fromkeys(COLUMNS)
    percents = (
        _percent(areas.stained_tumour + areas.stained_stroma, areas.tumour + areas.stroma),
        _percent(areas.stained_tumour, areas.tumour),
        _percent(areas.stained_stroma, areas.stroma),
    )
    return dict(zip(COLUMNS, percents, strict=True))


def _percent(stained_mm2: float, whole_mm2: float) -> float | None:
    return round(100 * stained_mm2 / whole_mm2, 2) if whole_mm2 >= MIN_AREA_MM2 else None
