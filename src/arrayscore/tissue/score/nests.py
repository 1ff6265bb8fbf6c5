"""Which part of a spot's tissue is tumour, and how far each place is from the tumour's edge."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.measure.cell_table import CellType, Flags, Values
from arrayscore.tissue.measure.measurement import Mask, Measurement

GRID_UM = 4.0  # the pixel size of the map
MAX_GRID_PX = 4000
NEST_UM = 25.0  # the neighbourhood in which a tumour cell must have company
NEST_CELLS = 4  # fewer tumour cells there are no nest
NEST_SHARE = 0.5  # nor are tumour cells that are a smaller share of the cells there
REACH_UM = 12.0  # how far a tumour cell's cytoplasm may reach from the centre of its nucleus
GAP_UM = 14.0  # half the widest gap within a nest
HOLE_UM = 6.0  # half the widest hole in pale tissue that is no lumen
SLIVER_UM = 6.0  # half the width of the thinnest stroma that gives a nest an edge


@dataclass(frozen=True, kw_only=True)
class NestMap:
    """Masks that cover a spot's whole image. All tissue that is not tumour is stroma.

    Attributes
    ----------
    tissue
        Where the section lies, with its small holes filled. Folds are left out, as their cells are.
    solid
        The part of it that is not glass, which alone has an area.
    in_nest
        Which of the spot's cells are the tumour cells that make the nests.
    step
        The width and height of the masks' pixels, in the spot's pixels.
    """

    tumour: Mask
    tissue: Mask
    solid: Mask
    in_nest: Flags
    step: NDArray[np.float64]
    pixel_um: float

    @property
    def stroma(self) -> Mask:
        """The tissue outside the nests."""
        return self.tissue & ~self.tumour

    @cached_property
    def edge_um(self) -> Values:
        """Each pixel's distance from where tumour meets stroma: negative inside the tumour.

        A lumen or the rim of the core is no such edge. Without one, the distance is infinite.
        """
        stroma = ~_closed(~self.stroma, SLIVER_UM, self.pixel_um)
        inwards = _distances_um(stroma, self.pixel_um)
        outwards = _distances_um(self.tumour, self.pixel_um)
        half = np.float32(self.pixel_um / 2)  # the edge runs between two pixels
        return np.where(self.tumour, half - inwards, outwards - half)

    def under(self, points: Values) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the rows and columns of the masks at some rows of (x, y) in the spot's pixels."""
        return _pixels(points, self.step, self.tissue.shape)

    def area_mm2(self, mask: Mask) -> float:
        """Return the area of the tissue within a mask like its own."""
        return np.count_nonzero(mask & self.solid) * (self.pixel_um / 1000) ** 2


def nest_map(spot: Measurement) -> NestMap:
    """Map a spot's tumour by the types of its cells.

    A place is tumour if the nearest nucleus is that of a tumour cell in a nest, and is near.
    Narrow gaps are then closed, so that a lymphocyte among tumour cells lies in the tumour.
    """
    size = np.array([spot.width, spot.height])
    wanted_step = max(GRID_UM / spot.mpp, size.max() / MAX_GRID_PX)
    width, height = np.maximum(np.round(size / wanted_step), 1).astype(int)
    step = size / (width, height)
    pixel_um = float(np.sqrt(step.prod()) * spot.mpp)

    in_nest = nest_cells(spot)
    rows, columns = _pixels(spot.nuclei.points, step, (height, width))
    of_nests = np.zeros((height, width), bool)
    of_nests[rows[in_nest], columns[in_nest]] = True
    of_others = np.zeros((height, width), bool)
    of_others[rows[~in_nest], columns[~in_nest]] = True
    to_nests = _distances_um(of_nests, pixel_um)
    bodies = (to_nests <= REACH_UM) & (to_nests <= _distances_um(of_others, pixel_um))

    solid = _solid(spot, width, height)
    tissue = _closed(solid | of_nests | of_others, HOLE_UM, pixel_um)
    tumour = _closed(bodies, GAP_UM, pixel_um) & tissue
    return NestMap(
        tumour=tumour, tissue=tissue, solid=solid, in_nest=in_nest, step=step, pixel_um=pixel_um
    )


def nest_cells(spot: Measurement) -> Flags:
    """Say which cells are tumour cells among others. A stray one in the stroma makes no nest.

    Immune cells do not count against a nest, which they may well outnumber.
    """
    cells = spot.nuclei
    not_immune = ~cells.of_type(CellType.IMMUNE)
    is_tumour = cells.of_type(CellType.TUMOUR)[not_immune]
    tree = KDTree(cells.points[not_immune] * spot.mpp, balanced_tree=False)
    first, second = tree.query_pairs(NEST_UM, output_type="ndarray").T

    def around_each(wanted: Flags) -> NDArray[np.intp]:
        """Count the wanted cells near each cell, itself included."""
        of_first = np.bincount(first[wanted[second]], minlength=len(wanted))
        of_second = np.bincount(second[wanted[first]], minlength=len(wanted))
        return of_first + of_second + wanted

    company = around_each(is_tumour)
    everyone = around_each(np.ones_like(is_tumour))
    in_nest = np.zeros(len(cells), bool)
    in_nest[not_immune] = is_tumour & (company >= NEST_CELLS) & (company >= NEST_SHARE * everyone)
    return in_nest


def _solid(spot: Measurement, width: int, height: int) -> Mask:
    if spot.masks is None:  # the first release kept none
        return np.ones((height, width), bool)
    tissue = (spot.masks.stained | spot.masks.fat) & ~spot.masks.folded
    return resized_mask(tissue, (height, width))


def resized_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Return a mask of the same image with another number of rows and columns."""
    size = shape[1], shape[0]
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0


def _pixels(
    points: Values, step: NDArray[np.float64], shape: tuple[int, ...]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    columns, rows = ((points + 0.5) / step).astype(np.intp).T
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)


def _distances_um(mask: Mask, pixel_um: float) -> Values:
    """Return each pixel's distance to the nearest that a mask holds."""
    if not mask.any():
        return np.full(mask.shape, np.inf, np.float32)
    elsewhere = (~mask).astype(np.uint8)
    distances = cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distances * pixel_um, np.float32)


def _closed(mask: Mask, radius_um: float, pixel_um: float) -> Mask:
    """Add to a mask what no disc of this radius can reach from outside it."""
    reach = int(radius_um / pixel_um)
    offsets = np.arange(-reach, reach + 1)
    disc = np.hypot(offsets[:, None], offsets) * pixel_um <= radius_um
    padded = np.pad(mask, reach).astype(np.uint8)  # or the image's edge would close gaps too
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, disc.astype(np.uint8))
    return closed[reach : reach + mask.shape[0], reach : reach + mask.shape[1]] > 0
