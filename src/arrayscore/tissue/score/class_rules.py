"""The class of a spot from its cells and its shape, with no training.

The limits are set by judgement: no public set of spots has these classes.
"""

import numpy as np

from arrayscore.tissue.measure.cell_table import CellTable, CellType, Flags
from arrayscore.tissue.measure.measurement import Extent
from arrayscore.tissue.score.reasons import Reason, Why, because

SURE = 0.9  # probability from which a cell is plainly tumour
FEW = 10  # cells
MANY = 50
MIN_MEAN_PROBABILITY = 0.72  # of the cells that are called tumour
MIN_CALLED_SHARE = 0.2  # of all cells in a cellular spot
MIN_STRAY_SHARE = 0.01  # of all cells
CELLULAR_PER_MM2 = 3000.0
MIN_FAT_SHARE = 0.4
PALEST_NUCLEI = 0.1  # density; fainter ones are largely missed


def classify_spot(cells: CellTable, stained: Flags, extent: Extent) -> tuple[str, Reason | None]:
    """Return a class and any doubt. A cellular spot is never ``stroma``, however its cells look.

    ``stained`` says which cells are brown.
    """
    name, doubt = _by_counts(cells, stained, extent)
    tumour = cells.of_type(CellType.TUMOUR)
    normal = cells.of_type(CellType.NORMAL)
    taught_away = int((cells.epithelial & ~cells.marked).sum())
    if normal.sum() >= max(FEW, tumour.sum()):
        if name != "epithelial":
            name = "normal"
        # Taking tumour for benign glands would lose a patient's score, so a reader must see it.
        if cells.marked[normal].any():
            doubt = None
        else:
            doubt = because(Why.MOSTLY_NORMAL, int(normal.sum()), int(tumour.sum()))
    elif name in ("stroma", "fat") and taught_away >= MANY:
        doubt = because(Why.TAUGHT_AWAY, taught_away)  # one slip of the brush can do that
    if cells.marked[tumour].any():
        name = "epithelial"
    return name, doubt


def _by_counts(cells: CellTable, stained: Flags, extent: Extent) -> tuple[str, Reason | None]:
    tumour = cells.of_type(CellType.TUMOUR)
    total = len(cells)
    called = int(tumour.sum())
    sure = int((cells.p_tumour > SURE).sum())
    cellular = total >= max(MANY, CELLULAR_PER_MM2 * extent.tissue_mm2)
    unsure_of_types = because(Why.CELL_TYPE, called, total, sure)

    if sure >= FEW or called >= MANY or (cellular and called >= FEW):
        plain = sure >= FEW and cells.p_tumour[tumour].mean() >= MIN_MEAN_PROBABILITY
        outnumbered = cellular and called < MIN_CALLED_SHARE * total
        if outnumbered or not plain:
            return "epithelial", unsure_of_types
        return "epithelial", _stained_strays(tumour, stained)
    if cellular:
        return "invalid", unsure_of_types

    doubt = _stained_strays(tumour, stained)
    if sure >= FEW / 2 or called >= max(FEW / 2, MIN_CALLED_SHARE * total):
        doubt = because(Why.TRACE_OF_EPITHELIUM, called)
    if extent.fat_share >= MIN_FAT_SHARE:
        return "fat", doubt
    if _is_pale(cells):
        return "invalid", doubt or because(Why.PALE)
    return "stroma", doubt


def _stained_strays(tumour: Flags, stained: Flags) -> Reason | None:
    """Scattered tumour cells pass for stroma, and their stain may be all that gives them away."""
    inside = int((stained & tumour).sum())
    outside = int((stained & ~tumour).sum())
    at_twice_the_rate = outside * int(tumour.sum()) >= 2 * inside * int((~tumour).sum())
    if at_twice_the_rate and outside >= max(FEW, inside, MIN_STRAY_SHARE * len(tumour)):
        return because(Why.STAINED_STRAYS, outside, inside + outside)
    return None


def _is_pale(cells: CellTable) -> bool:
    if not len(cells):
        return True
    return bool(np.median(cells.haematoxylin + cells.dab) < PALEST_NUCLEI)
