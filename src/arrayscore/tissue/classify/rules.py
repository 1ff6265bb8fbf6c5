"""The class of a spot from its nuclei and its shape, with no training."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

TissueClass = Literal["epithelial", "stroma", "fat", "invalid"]

SURE = 0.9  # probability from which a nucleus is plainly epithelial
MIN_SURE_NUCLEI = 10
MIN_SURE_SHARE = 0.3  # of the nuclei called epithelial
MANY_CALLS = 50
CELLULAR_PER_MM2 = 3000.0
MIN_FAT_SHARE = 0.4


@dataclass(frozen=True)
class Verdict:
    """A class, and why the cell type is in doubt if it is."""

    tissue_class: TissueClass
    doubt: str = ""


def classify_spot(nuclei: pd.DataFrame, *, tissue_mm2: float, fat_share: float) -> Verdict:
    """Class readable tissue. A cellular spot is never ``stroma``, whatever its cells look like."""
    called, sure = int(nuclei.epithelial.sum()), int((nuclei.p_epithelial > SURE).sum())
    cellular = len(nuclei) >= max(MANY_CALLS, CELLULAR_PER_MM2 * tissue_mm2)
    doubt = f"Cell type is doubtful: only {sure} of {len(nuclei)} nuclei are plainly epithelial"
    if sure >= MIN_SURE_NUCLEI:
        outnumbered = cellular and called < 0.2 * len(nuclei)
        return Verdict("epithelial", doubt if outnumbered or sure < MIN_SURE_SHARE * called else "")
    if cellular or called >= MANY_CALLS:
        return Verdict("epithelial" if called else "invalid", doubt)
    trace = (
        f"Too few epithelial nuclei to score: about {called}" if sure >= MIN_SURE_NUCLEI / 2 else ""
    )
    return Verdict("fat" if fat_share >= MIN_FAT_SHARE else "stroma", trace)
