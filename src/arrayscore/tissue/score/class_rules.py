"""The class of a spot from its nuclei and its shape, with no training."""

import pandas as pd

from arrayscore.tissue.measure.measurement import Extent
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.teaching.marks import NORMAL, TUMOUR

SURE = 0.9  # probability from which a nucleus is plainly epithelial
FEW, MANY = 10, 50  # nuclei
MIN_MEAN_PROBABILITY = 0.72  # of the nuclei called epithelial
MIN_CALLED_SHARE = 0.2  # of all nuclei in a cellular spot
CELLULAR_PER_MM2 = 3000.0
MIN_FAT_SHARE = 0.4
PALEST_NUCLEI = 0.1  # density; fainter ones are largely missed


def classify_spot(nuclei: pd.DataFrame, extent: Extent) -> tuple[str, Reason | None]:
    """Return a class and any doubt. A cellular spot is never ``stroma``, however its cells look."""
    name, doubt = _by_counts(nuclei, extent)
    if "cell" not in nuclei:
        return name, doubt
    cells, marked = nuclei.cell.to_numpy(), nuclei.marked.to_numpy()
    tumour, normal = cells == TUMOUR, cells == NORMAL
    if normal.sum() >= max(FEW, tumour.sum()):
        # Taking tumour for benign glands would lose a patient's score, so a reader must see it.
        unseen = because(Why.MOSTLY_NORMAL, int(normal.sum()), int(tumour.sum()))
        name = name if name == "epithelial" else "normal"
        doubt = None if marked[normal].any() else unseen
    elif name in ("stroma", "fat") and (lost := int((nuclei.untaught & ~marked).sum())) >= MANY:
        doubt = because(Why.TAUGHT_AWAY, lost)  # one slip of the brush can do that
    return "epithelial" if marked[tumour].any() else name, doubt


def _by_counts(nuclei: pd.DataFrame, extent: Extent) -> tuple[str, Reason | None]:
    total, called = len(nuclei), int(nuclei.epithelial.sum())
    sure = int((nuclei.p_epithelial > SURE).sum())
    cellular = total >= max(MANY, CELLULAR_PER_MM2 * extent.tissue_mm2)
    unsure = because(Why.CELL_TYPE, called, total, sure)
    # Scattered tumour cells pass for stroma, and their stain may be all that gives them away.
    brown = int(nuclei.positive.sum())
    outside = int((nuclei.positive & ~nuclei.epithelial).sum())
    inside = brown - outside
    browner = outside * called >= 2 * inside * (total - called)  # by rate, twice the epithelium
    strays = browner and outside >= max(FEW, inside, 0.01 * total)
    doubt = because(Why.STAINED_STRAYS, outside, brown) if strays else None

    if sure >= FEW or called >= MANY or (cellular and called >= FEW):
        plain = (
            sure >= FEW and nuclei.p_epithelial[nuclei.epithelial].mean() >= MIN_MEAN_PROBABILITY
        )
        outnumbered = cellular and called < MIN_CALLED_SHARE * total
        return "epithelial", doubt if plain and not outnumbered else unsure
    if cellular:
        return "invalid", unsure
    if sure >= FEW / 2 or called >= max(FEW / 2, MIN_CALLED_SHARE * total):
        doubt = because(Why.TRACE_OF_EPITHELIUM, called)
    if extent.fat_share < MIN_FAT_SHARE and _is_pale(nuclei):
        return "invalid", doubt or because(Why.PALE)
    return "fat" if extent.fat_share >= MIN_FAT_SHARE else "stroma", doubt


def _is_pale(nuclei: pd.DataFrame) -> bool:
    if "haematoxylin" not in nuclei:
        return False
    return nuclei.empty or bool((nuclei.haematoxylin + nuclei.dab).median() < PALEST_NUCLEI)
