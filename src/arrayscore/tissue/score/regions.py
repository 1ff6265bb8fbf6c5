"""Regions that a person drew, and what is left of a measurement within them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import cv2
import numpy as np

from arrayscore.tissue.images.shapes import Points, contains
from arrayscore.tissue.measure.measurement import Extent, Mask, Measurement

Ring = tuple[tuple[float, float], ...]
AnySpot = TypeVar("AnySpot", bound=Measurement)


@dataclass(frozen=True)
class Region:
    """An outline followed by its holes, in the pixels of the slide or spot file."""

    kind: Literal["score", "skip"]
    rings: tuple[Ring, ...]
    imported: bool = False


def within_regions(spot: AnySpot, regions: Sequence[Region], corner: tuple[int, int]) -> AnySpot:
    """Keep what lies inside any region to score, if there is one, and outside those to skip.

    ``corner`` is where the spot lies among the pixels of the regions.
    """
    if not regions:
        return spot
    kept = kept_cells(spot, regions, corner)
    return replace(
        spot,
        extent=_extent_within(spot, regions, corner, kept),
        nuclei=spot.nuclei.take(kept),
        features=None if spot.features is None else spot.features[kept],
        masks=spot.masks and spot.masks.within(kept_pixels(spot, regions, corner)),
    )


def kept_cells(spot: Measurement, regions: Sequence[Region], corner: tuple[int, int]) -> Mask:
    """Say which cells the regions leave in."""
    if not regions:
        return np.ones(len(spot.nuclei), bool)
    points = points_on_image(spot, corner)
    return _kept(regions, [contains(list(region.rings), points) for region in regions])


def kept_pixels(
    spot: Measurement, regions: Sequence[Region], corner: tuple[int, int]
) -> Mask | bool:
    """Say which pixels of a spot's masks the regions leave in. True is all of them."""
    if not regions or not spot.masks:
        return True
    height, width = spot.masks.outline.shape
    zoom = np.array([width / spot.width, height / spot.height])
    return _kept(regions, [_painted(region, corner, zoom, (height, width)) for region in regions])


def keeps_point(regions: Sequence[Region], point: tuple[float, float]) -> bool:
    """Say whether the regions leave in a point of the image."""
    if not regions:
        return True
    points = np.array([point], float)
    return bool(_kept(regions, [contains(list(region.rings), points) for region in regions])[0])


def points_on_image(spot: Measurement, corner: tuple[int, int]) -> Points:
    """Return the cells' centres as regions and marks give places: from the file's top left edge."""
    return np.asarray(spot.nuclei.points.astype(float) + corner + 0.5)


def _extent_within(
    spot: Measurement, regions: Sequence[Region], corner: tuple[int, int], kept: Mask
) -> Extent:
    if not spot.masks:  # the area is then taken to shrink as the count of nuclei does
        share = float(kept.mean()) if len(kept) else 1.0
        return replace(spot.extent, tissue_mm2=spot.extent.tissue_mm2 * share)
    height, width = spot.masks.outline.shape
    pixel_mm2 = spot.width * spot.height * spot.mpp**2 / (width * height) / 1e6
    return spot.masks.extent(pixel_mm2, kept_pixels(spot, regions, corner))


def _kept(regions: Sequence[Region], insides: Sequence[Mask]) -> Mask:
    """Say what is kept, given what lies inside each region."""
    scores_all = not any(region.kind == "score" for region in regions)
    scored = np.full_like(insides[0], scores_all)
    skipped = np.zeros_like(insides[0])
    for region, inside in zip(regions, insides, strict=True):
        if region.kind == "score":
            scored |= inside
        else:
            skipped |= inside
    return scored & ~skipped


def _painted(region: Region, corner: tuple[int, int], zoom: Points, shape: tuple[int, int]) -> Mask:
    canvas = np.zeros(shape, np.uint8)
    rings = [(np.subtract(ring, corner) * zoom - 0.5).round() for ring in region.rings]
    cv2.fillPoly(canvas, [ring.astype(np.int32) for ring in rings], (1,))
    return canvas > 0
