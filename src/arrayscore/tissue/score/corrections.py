"""A reader's corrections of single cells, and the cells as they leave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.shapes import Points
from arrayscore.tissue.measure.cell_table import (
    MEASURED,
    CellTable,
    CellType,
    Flags,
    GivenStain,
    cell_table,
)
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.regions import points_on_image

Deed = Literal["positive", "negative", "add positive", "add negative", "delete"]
DEEDS: tuple[Deed, ...] = get_args(Deed)
# About a nucleus's radius. A longer reach would let a correction pass to a neighbour, once a new
# measurement no longer finds its own cell.
SAME_CELL_UM = 3.5


@dataclass(frozen=True)
class Correction:
    """What a reader did to the cell at one place, in the pixels of the slide or spot file.

    It holds a place and not a cell, so it still applies when a spot is measured again. If an added
    cell is then found, it is not counted twice.
    """

    deed: Deed
    x: float
    y: float

    @property
    def adds(self) -> bool:
        """Whether it puts a cell where there is none."""
        return self.deed.startswith("add")


@dataclass(frozen=True)
class Outcome:
    """What corrections come to. The rows are a spot's measured cells, and then the added ones."""

    points: Points  # on the image
    given_stain: NDArray[np.int8]
    deleted: Flags
    missed: tuple[Correction, ...]  # those that fall on no cell


def outcome_of(
    spot: Measurement, corrections: Sequence[Correction], corner: tuple[int, int]
) -> Outcome:
    """Apply corrections, oldest first. ``corner`` is where the spot lies among their pixels."""
    count = len(spot.nuclei)
    points = np.concatenate([points_on_image(spot, corner), np.zeros((len(corrections), 2))])
    given_stain = np.full(len(points), GivenStain.NONE, np.int8)
    deleted = np.zeros(len(points), bool)
    missed = []
    for correction in corrections:
        row = nearest_row(points[:count], (correction.x, correction.y), SAME_CELL_UM / spot.mpp)
        if row is None and correction.adds:
            row = count
            points[row] = correction.x, correction.y
            count += 1
        if row is None:
            missed.append(correction)
        elif correction.deed == "delete":
            deleted[row] = True
        else:
            is_positive = correction.deed.endswith("positive")
            given_stain[row] = GivenStain.POSITIVE if is_positive else GivenStain.NEGATIVE
            deleted[row] = False
    return Outcome(
        points=points[:count],
        given_stain=given_stain[:count],
        deleted=deleted[:count],
        missed=tuple(missed),
    )


def nearest_row(points: Points, point: tuple[float, float], reach: float) -> int | None:
    """Return the row of the nearest of some points, if it is within ``reach`` pixels."""
    if not len(points):
        return None
    distances = np.hypot(points[:, 0] - point[0], points[:, 1] - point[1])
    row = int(distances.argmin())
    return row if distances[row] <= reach else None


def corrected(
    spot: Measurement, corrections: Sequence[Correction], corner: tuple[int, int], marker: Marker
) -> Measurement:
    """Return a spot, whose cells have been taught already, as a reader has corrected it."""
    if not corrections:
        return spot
    outcome = outcome_of(spot, corrections, corner)
    added_points = outcome.points[len(spot.nuclei) :] - corner - 0.5
    cells = spot.nuclei.followed_by(_added_cells(added_points, spot.nuclei, marker))
    cells = replace(cells, given_stain=outcome.given_stain, corrected=True)
    return replace(spot, nuclei=cells.take(~outcome.deleted), features=None)


def _added_cells(points: Points, measured: CellTable, marker: Marker) -> CellTable:
    """They are of the kind that the marker counts. No density of theirs is known."""
    is_tumour = np.full(len(points), marker.cells == "tumour")
    if marker.cells == "all":  # either kind would count, so each is taken to be like its neighbour
        tumour_cells = measured.of_type(CellType.TUMOUR)
        for index, (x, y) in enumerate(points):
            neighbour = nearest_row(measured.points.astype(float), (x, y), np.inf)
            is_tumour[index] = neighbour is not None and tumour_cells[neighbour]
    columns = dict.fromkeys(MEASURED, np.zeros(len(points)))
    cells = cell_table({**columns, "x": points[:, 0], "y": points[:, 1], "p_epithelial": is_tumour})
    return replace(cells, added=np.ones(len(points), bool))
