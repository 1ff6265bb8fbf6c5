"""The table of a spot's cells. Each of its columns has one meaning from start to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arrayscore.tissue.measure import outlines

Values = NDArray[np.float32]
Flags = NDArray[np.bool_]

_ALWAYS_MEASURED = ("x", "y", "p_epithelial", "p_positive", "dab")
# Columns that some release did not measure, with what stands in for them. A new one is added here
# and to `CellTable`, and is then stored too.
_STAND_INS = {
    "haematoxylin": np.nan,
    "p_immune": 0.0,
    "ground": np.nan,
    "cytoplasm": np.nan,
    "membrane": np.nan,
    "ring": np.nan,
    "rim": np.nan,
}
RADII = tuple(f"radius_{360 * ray // outlines.RAYS}" for ray in range(outlines.RAYS))  # by degrees
MEASURED = (*_ALWAYS_MEASURED, *_STAND_INS, *RADII)


class CellType(IntEnum):
    """What a cell is. Until a study is taught, epithelium is ``TUMOUR`` and the rest ``STROMA``."""

    TUMOUR = 0
    NORMAL = 1
    STROMA = 2
    IMMUNE = 3

    @property
    def word(self) -> str:
        """Its name in marks and tables."""
        return self.name.lower()


class GivenStain(IntEnum):
    """What a reader said of a cell's stain."""

    NONE = -1
    NEGATIVE = 0
    POSITIVE = 1


@dataclass(frozen=True, eq=False)
class CellTable:
    """Columns with a row for each cell. Densities are base-10 optical densities.

    Attributes
    ----------
    x, y
        The centre of the nucleus, in the spot's pixels.
    p_epithelial, p_immune, p_positive
        The networks' probabilities that it is epithelial; if not, that it is an immune cell; and
        that its nucleus is stained. Neither teaching nor a marker changes these.
    dab, haematoxylin
        The mean densities within the nucleus; around its centre if it has no outline.
    ground, cytoplasm, membrane, ring, rim
        The DAB density around it: see `compartments.read_compartments`. NaN if not measured.
    radii
        Cells by rays, in µm: see `outlines`. NaN if not measured or if a dense membrane hides the
        nucleus, and 0 for an added cell.
    cell_type, p_tumour
        Its `CellType` as far as is known, and the probability that this is tumour.
    marked
        Whether a reader gave its type.
    taught
        Whether marks have taught the types, which then tell tumour from benign glands.
    given_stain, added
        Its `GivenStain`, and whether a reader added it. An added cell's densities are all 0.
    corrected
        Whether a reader has added, deleted or flipped any of the spot's cells.
    """

    x: Values
    y: Values
    p_epithelial: Values
    p_positive: Values
    dab: Values
    haematoxylin: Values
    p_immune: Values
    ground: Values
    cytoplasm: Values
    membrane: Values
    ring: Values
    rim: Values
    radii: Values
    cell_type: NDArray[np.int8]
    p_tumour: Values
    marked: Flags
    taught: bool
    given_stain: NDArray[np.int8]
    added: Flags
    corrected: bool

    def __len__(self) -> int:
        return len(self.x)

    @property
    def points(self) -> Values:
        """The centres, as rows of (x, y)."""
        return np.column_stack([self.x, self.y])

    @property
    def area(self) -> Values:
        """Each nucleus's area in µm². NaN if its outline was not measured."""
        return outlines.areas(self.radii)

    @property
    def elongation(self) -> Values:
        """Each nucleus's length over its width. NaN if its outline was not measured."""
        return outlines.elongations(self.radii)

    @property
    def epithelial(self) -> Flags:
        """Which cells the networks call epithelial."""
        return self.p_epithelial > 0.5

    @property
    def positive(self) -> Flags:
        """Which nuclei the networks call stained."""
        return self.p_positive > 0.5

    @property
    def stain_is_given(self) -> Flags:
        """Which cells a reader has called positive or negative."""
        return np.asarray(self.given_stain != GivenStain.NONE.value)

    @property
    def has_compartments(self) -> bool:
        """Whether the stain around the nuclei was measured. The first release read only nuclei."""
        return not np.isnan(self.ground).any()

    def of_type(self, cell_type: CellType) -> Flags:
        """Say which cells have a type."""
        return np.asarray(self.cell_type == cell_type.value)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Return some of the rows, given as a mask, as indices or as a slice."""
        columns: dict[str, Any] = {}
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray):
                columns[name] = column[rows]
        return replace(self, **columns)

    def followed_by(self, others: Self) -> Self:
        """Return the table with further rows."""
        columns: dict[str, Any] = {}
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray):
                columns[name] = np.concatenate([column, getattr(others, name)])
        return replace(self, **columns)

    def untaught(self) -> "CellTable":
        """Return the cells with the types that the networks gave them."""
        return cell_table(stored_columns(self))

    def as_frame(self) -> pd.DataFrame:
        """Return what was measured, with the networks' two calls, as `detect_nuclei` gives it."""
        calls = {"epithelial": self.epithelial, "positive": self.positive}
        shape = {"area": self.area, "elongation": self.elongation}
        return pd.DataFrame({**stored_columns(self), **shape, **calls})


def cell_table(columns: Mapping[str, ArrayLike] | pd.DataFrame) -> CellTable:
    """Return the untaught table for measured columns, filling in those that a release lacked."""
    measured = {}
    for name in _ALWAYS_MEASURED:
        measured[name] = np.ascontiguousarray(columns[name], np.float32)
    count = len(measured["x"])
    for name, stand_in in _STAND_INS.items():
        if name in columns:
            measured[name] = np.ascontiguousarray(columns[name], np.float32)
        else:
            measured[name] = np.full(count, stand_in, np.float32)
    radii = np.full((count, len(RADII)), np.nan, np.float32)
    for ray, name in enumerate(RADII):
        if name in columns:
            radii[:, ray] = columns[name]
    p_epithelial = measured["p_epithelial"]
    return CellTable(
        **measured,
        radii=radii,
        cell_type=np.where(p_epithelial > 0.5, CellType.TUMOUR, CellType.STROMA).astype(np.int8),
        p_tumour=p_epithelial,
        marked=np.zeros(count, bool),
        taught=False,
        given_stain=np.full(count, GivenStain.NONE, np.int8),
        added=np.zeros(count, bool),
        corrected=False,
    )


def stored_columns(cells: CellTable) -> dict[str, Values]:
    """Return the columns that a study stores, from which `cell_table` makes the table again."""
    columns = {name: getattr(cells, name) for name in (*_ALWAYS_MEASURED, *_STAND_INS)}
    return columns | dict(zip(RADII, cells.radii.T, strict=True))


def no_cells() -> CellTable:
    """Return a table without rows."""
    return cell_table({name: [] for name in MEASURED})


def joined_tables(tables: Sequence[CellTable]) -> CellTable:
    """Return the cells of several untaught tables as one."""
    parts = [stored_columns(table) for table in tables]
    columns = {}
    for name in MEASURED:
        columns[name] = np.concatenate([part[name] for part in parts])
    return cell_table(columns)
