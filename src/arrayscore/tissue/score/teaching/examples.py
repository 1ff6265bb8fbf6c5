"""The cells of a marked spot that a lesson learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.cell_table import CellType
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.teaching.marks import UNMARKED, Marked
from arrayscore.tissue.score.teaching.questions import (
    IS_EPITHELIAL,
    Floats,
    inputs_of,
    odds_of,
    types_of,
)

MAX_MARKED = 300  # cells of each type, from one spot
MAX_ANCHORS = 15  # likewise


@dataclass(frozen=True)
class Examples:
    """Cells to learn from. Anchors are unmarked cells of whose type the machine is surest."""

    inputs: Floats
    odds: Floats  # cells by questions, before the lesson
    cell_types: NDArray[np.int8]
    clicks: Floats  # how many each is worth
    is_anchor: NDArray[np.bool_]

    def after(self, weights: Floats) -> "Examples":
        """Return them as they stand once a lesson is applied."""
        return replace(self, odds=self.odds + self.inputs @ weights)


def joined(parts: Sequence[Examples]) -> Examples:
    """Put several spots' examples together."""
    columns = {}
    for column in fields(Examples):
        columns[column.name] = np.concatenate([getattr(part, column.name) for part in parts])
    return Examples(**columns)


def examples_of(spot: Measurement, marked: Marked, start: Floats | None = None) -> Examples:
    """Return a spot's examples. ``start`` is an earlier lesson, which they are to build on."""
    odds = odds_of(spot, start)
    marked_rows, clicks = _sample_of_marked(marked)
    anchor_rows = _anchors(odds, marked)
    rows = np.array(marked_rows + anchor_rows, int)
    is_anchor = np.arange(len(rows)) >= len(marked_rows)
    return Examples(
        inputs=inputs_of(spot)[rows],
        odds=odds[rows],
        cell_types=np.where(is_anchor, types_of(odds[rows]), marked.cells[rows]),
        clicks=np.append(clicks, np.ones(len(anchor_rows))),
        is_anchor=is_anchor,
    )


def _sample_of_marked(marked: Marked) -> tuple[list[int], list[float]]:
    """Return the rows of some marked cells, and the clicks that each stands for."""
    rows = []
    clicks = []
    for cell_type in CellType:
        of_type = np.flatnonzero(marked.cells == cell_type)
        step = max(ceil(len(of_type) / MAX_MARKED), 1)
        rows += of_type[::step].tolist()
        clicks += (marked.weights[of_type[::step]] * step).tolist()
    return rows, clicks


def _anchors(odds: Floats, marked: Marked) -> list[int]:
    """Return the rows of some unmarked cells from the surer half of each type."""
    unmarked = np.flatnonzero(marked.cells == UNMARKED)
    surest_first = unmarked[np.argsort(-np.abs(odds[unmarked, IS_EPITHELIAL]), kind="stable")]
    cell_types = types_of(odds[surest_first])
    rows = []
    for cell_type in (CellType.TUMOUR, CellType.STROMA, CellType.IMMUNE):
        of_type = surest_first[cell_types == cell_type]
        surer_half = of_type[: len(of_type) // 2]
        rows += surer_half[:: len(surer_half) // MAX_ANCHORS + 1].tolist()
    return rows
