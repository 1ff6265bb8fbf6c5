"""The cells of a marked spot that a lesson learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import ceil
from typing import Any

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
    tumour_odds,
    types_of,
)

MAX_MARKED = 300  # cells of each type, from one spot
MAX_ANCHORS = 40  # likewise
STRAY_MISTAKES = 0.1  # the share of wrong cells that a stroke may cover without aiming at them


@dataclass(frozen=True)
class Examples:
    """Cells to learn from. Anchors are a sample of the unmarked cells, with the machine's types.

    Cells that share a number in ``groups`` are held out together. ``beside_normal`` says that
    the cell's spot has cells that are marked as normal. ``confirms`` says that its click or stroke
    was not aimed at the machine's mistakes.
    """

    inputs: Floats
    odds: Floats  # cells by questions, before the lesson
    cell_types: NDArray[np.int8]
    clicks: Floats  # how many each is worth
    is_anchor: NDArray[np.bool_]
    confirms: NDArray[np.bool_]
    beside_normal: NDArray[np.bool_]
    groups: NDArray[np.intp]

    def take(self, rows: NDArray[Any]) -> "Examples":
        """Return some of the rows."""
        return Examples(**{name: column[rows] for name, column in vars(self).items()})


def joined(parts: Sequence[Examples]) -> Examples:
    """Put several spots' examples together."""
    columns = {}
    for column in fields(Examples):
        columns[column.name] = np.concatenate([getattr(part, column.name) for part in parts])
    return Examples(**columns)


def examples_of(spot: Measurement, marked: Marked, start: Floats | None = None) -> Examples:
    """Return a marked spot's examples. ``start`` is an earlier lesson, which they build on."""
    odds = odds_of(spot, start)
    marked_rows, clicks = _sample_of_marked(marked)
    anchor_rows = _anchors(odds, marked)
    rows = np.array(marked_rows + anchor_rows, int)
    is_anchor = np.arange(len(rows)) >= len(marked_rows)
    groups = marked.groups[marked_rows]
    anchor_groups = np.resize(np.unique(groups), len(anchor_rows))  # dealt out in turn
    return Examples(
        inputs=inputs_of(spot)[rows],
        odds=odds[rows],
        cell_types=np.where(is_anchor, types_of(odds[rows]), marked.cells[rows]),
        clicks=np.append(clicks, np.ones(len(anchor_rows))),
        is_anchor=is_anchor,
        confirms=_confirming(odds, marked)[rows],
        beside_normal=np.full(len(rows), (marked.cells == CellType.NORMAL).any()),
        groups=np.append(groups, anchor_groups),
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


def _confirming(odds: Floats, marked: Marked) -> NDArray[np.bool_]:
    is_marked = marked.cells != UNMARKED
    is_mistake = is_marked & ((tumour_odds(odds) > 0) != (marked.cells == CellType.TUMOUR))
    confirms = is_marked & ~is_mistake
    for stroke in np.unique(marked.groups[is_marked & (marked.weights < 1)]):
        covered = is_marked & (marked.groups == stroke)
        confirms[covered] = is_mistake[covered].mean() <= STRAY_MISTAKES
    return np.asarray(confirms)


def _anchors(odds: Floats, marked: Marked) -> list[int]:
    """Return the rows of some unmarked cells of each type, from the doubtful to the sure."""
    unmarked = np.flatnonzero(marked.cells == UNMARKED)
    in_order = unmarked[np.argsort(odds[unmarked, IS_EPITHELIAL], kind="stable")]
    cell_types = types_of(odds[in_order])
    rows = []
    for cell_type in CellType:
        of_type = in_order[cell_types == cell_type]
        step = len(of_type) // MAX_ANCHORS + 1
        rows += of_type[step // 2 :: step].tolist()
    return rows
