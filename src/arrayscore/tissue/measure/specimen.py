"""A biopsy or section that is too large to measure at once: its tiles, and their sum."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import ceil
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.errors import InputError
from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.images.glass import glass_colour
from arrayscore.tissue.images.modality import Modality, brightfield_modality, is_fluorescence
from arrayscore.tissue.images.slide import Box, Image, open_slide
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.cell_table import joined_tables
from arrayscore.tissue.measure.measurement import Mask, Masks, Measurement, measure_view
from arrayscore.tissue.measure.messages import Problem
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.pictures import MAX_VIEW_PX

TILE_UM = 1024.0
MARGIN_UM = 64.0  # read around a tile, so that the cells at its edge have surroundings
MASK_UM = 8.0  # the pixel size of a specimen's masks
MAX_TILES = 2500
MIN_TISSUE_SHARE = 0.002  # of a tile that is worth measuring


@dataclass(frozen=True)
class Tile:
    """A square of a specimen in its full-resolution pixels, with what holds for the whole."""

    box: Box
    glass: tuple[float, ...]


@dataclass(frozen=True)
class Tiling:
    """A specimen's picture, its size and kind, and the tiles that hold tissue."""

    picture: Image
    blank: Measurement
    tiles: list[Tile]


def plan_tiles(source: Source) -> Tiling:
    """Look at the whole at low power, and choose the tiles."""
    with open_slide(source.path) as slide:
        width, height = slide.levels.sizes[0]
        shrink = max(max(width, height) / MAX_VIEW_PX, MPP / source.mpp)
        size = max(round(width / shrink), 1), max(round(height / shrink), 1)
        picture = slide.read((0, 0, width, height), size, slack=1.4)
    glass = glass_colour(picture, mpp=shrink * source.mpp)
    tissue = _tissue_mask(picture, glass)
    modality = _modality(picture, tissue, glass, source.chromogen)
    digest = hashlib.sha256(picture.tobytes()).hexdigest()
    blank = Measurement(source.mpp, width=width, height=height, modality=modality, digest=digest)
    if modality != "dab":
        return Tiling(picture=picture, blank=blank, tiles=[])

    side = round(TILE_UM / source.mpp)
    tiles = []
    for y in range(0, height, side):
        for x in range(0, width, side):
            if tissue[_span(y, side, shrink), _span(x, side, shrink)].mean() > MIN_TISSUE_SHARE:
                tiles.append(Tile(box=(x, y, side, side), glass=tuple(glass.tolist())))
    if len(tiles) > MAX_TILES:
        raise InputError(Problem.TOO_MUCH_TISSUE, name=source.path.name, most=MAX_TILES)
    return Tiling(picture=picture, blank=blank, tiles=tiles)


def _tissue_mask(picture: Image, glass: NDArray[np.float32]) -> Mask:
    smooth = cv2.blur(picture, (3, 3))
    is_glass = cv2.inRange(smooth, glass * 0.96, np.full(3, 255, np.float32)) > 0
    is_scanned = smooth.max(axis=2) > 5
    return np.asarray(is_scanned & ~is_glass)


def _modality(
    picture: Image, tissue: Mask, glass: NDArray[np.float32], chromogen: Chromogen
) -> Modality:
    if is_fluorescence(picture):
        return "fluorescence"
    if not tissue.any():
        return "dab"
    balanced = np.minimum(picture[tissue][::7] * (255 / glass), 255)
    return brightfield_modality(balanced.astype(np.uint8), chromogen)


def _span(start: int, length: int, shrink: float) -> slice:
    """Return one side of a tile in the picture's pixels, with one more at either end."""
    return slice(max(int(start / shrink) - 1, 0), int((start + length) / shrink) + 1)


def measure_tile(source: Source, tile: Tile) -> Measurement:
    """Measure a tile with a margin, and keep what lies in the tile itself.

    Its cells are in the pixels of the whole specimen, and its masks cover the tile at ``MASK_UM``.
    """
    left, top, side, _ = tile.box
    margin = round(MARGIN_UM / source.mpp)
    wide = side + 2 * margin
    pixels = round((TILE_UM + 2 * MARGIN_UM) / MPP)
    with open_slide(source.path) as slide:
        image = slide.read((left - margin, top - margin, wide, wide), (pixels, pixels))
    view = View(image, MPP, tile.glass, source.chromogen)
    measured = measure_view(view, (wide, wide), mpp=source.mpp)
    if not measured.masks or measured.features is None or measured.dab_map is None:
        return measured

    points = measured.nuclei.points - margin
    in_tile = np.flatnonzero(((points >= 0) & (points < side)).all(axis=1))
    cells = replace(measured.nuclei, x=points[:, 0] + left, y=points[:, 1] + top)
    masks = {name: _without_margin(mask) for name, mask in vars(measured.masks).items()}
    return replace(
        measured,
        nuclei=cells.take(in_tile),
        features=measured.features[in_tile],
        masks=Masks(**masks),
        dab_map=_sampled_without_margin(measured.dab_map),
    )


def _sampled_without_margin(dab_map: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Pixels are picked and not averaged, so that as many of them pass any threshold."""
    size = round((TILE_UM + 2 * MARGIN_UM) / MASK_UM)
    margin = round(MARGIN_UM / MASK_UM)
    coarse = cv2.resize(dab_map, (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(coarse[margin:-margin, margin:-margin], np.uint8)


def _without_margin(mask: Mask) -> Mask:
    size = round((TILE_UM + 2 * MARGIN_UM) / MASK_UM)
    margin = round(MARGIN_UM / MASK_UM)
    coarse = cv2.resize(mask.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    return np.asarray(coarse[margin:-margin, margin:-margin] >= 0.5)


def joined(tiling: Tiling, by_tile: Sequence[Measurement]) -> Measurement:
    """Put together the measurements of a tiling's tiles, given in their order."""
    parts = [part for part in by_tile if part.masks]
    if not parts:
        return tiling.blank
    masks, dab_map = _joined_maps(tiling, by_tile)
    brown_shares = [part.brown_share for part in parts]
    areas = [part.extent.tissue_mm2 for part in parts]
    widths = [part.nuclear_width for part in parts if part.nuclear_width]
    return replace(
        tiling.blank,
        extent=masks.extent((MASK_UM / 1000) ** 2),
        brown_share=float(np.average(brown_shares, weights=areas)),
        nuclei=joined_tables([part.nuclei for part in parts]),
        masks=masks,
        dab_map=dab_map,
        features=np.vstack([part.features for part in parts if part.features is not None]),
        nuclear_width=median(widths) if widths else None,
    )


def _joined_maps(tiling: Tiling, by_tile: Sequence[Measurement]) -> tuple[Masks, NDArray[np.uint8]]:
    side = round(TILE_UM / MASK_UM)
    shrink = tiling.tiles[0].box[2] / side
    height = ceil(tiling.blank.height / shrink)
    width = ceil(tiling.blank.width / shrink)
    layers = np.zeros((len(fields(Masks)), height + side, width + side), bool)
    dab_map = np.zeros(layers.shape[1:], np.uint8)
    for tile, part in zip(tiling.tiles, by_tile, strict=True):
        if part.masks:
            left = round(tile.box[0] / shrink)
            top = round(tile.box[1] / shrink)
            layers[:, top : top + side, left : left + side] = list(vars(part.masks).values())
            dab_map[top : top + side, left : left + side] = part.dab_map
    return Masks(*layers[:, :height, :width]), dab_map[:height, :width]
