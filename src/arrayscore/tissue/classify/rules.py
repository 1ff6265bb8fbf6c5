"""The class of a spot from its nuclei and its shape, with no training."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

TissueClass = Literal["epithelial", "stroma", "fat", "invalid"]

SURE = 0.9  # probability from which a nucleus is plainly epithelial
FEW, MANY = 10, 50  # nuclei
MIN_MEAN_PROBABILITY = 0.72  # of the nuclei called epithelial
MIN_CALLED_SHARE = 0.2  # of all nuclei in a cellular spot
CELLULAR_PER_MM2 = 3000.0
MIN_FAT_SHARE = 0.4


@dataclass(frozen=True)
class Verdict:
    """A class, and why the cell type is in doubt if it is."""

    tissue_class: TissueClass
    doubt: str = ""


def classify_spot(nuclei: pd.DataFrame, *, tissue_mm2: float, fat_share: float) -> Verdict:
    """Class readable tissue. A cellular spot is never ``stroma``, whatever its cells look like."""
    total, called = len(nuclei), int(nuclei.epithelial.sum())
    sure = int((nuclei.p_epithelial > SURE).sum())
    cellular = total >= max(MANY, CELLULAR_PER_MM2 * tissue_mm2)
    unsure = f"Cell type is doubtful: {called} of {total} nuclei look epithelial, {sure} clearly so"
    # Scattered tumour cells pass for stroma, and their stain may be all that gives them away.
    brown = int(nuclei.positive.sum())
    outside = int((nuclei.positive & ~nuclei.epithelial).sum())
    inside = brown - outside
    browner = outside * called >= 2 * inside * (total - called)  # by rate, twice the epithelium
    strays = browner and outside >= max(FEW, inside, 0.01 * total)
    doubt = (
        f"Cell type is doubtful: {outside} of {brown} positive nuclei do not look epithelial"
        if strays
        else ""
    )

    if sure >= FEW or called >= MANY or (cellular and called >= FEW):
        plain = (
            sure >= FEW and nuclei.p_epithelial[nuclei.epithelial].mean() >= MIN_MEAN_PROBABILITY
        )
        outnumbered = cellular and called < MIN_CALLED_SHARE * total
        return Verdict("epithelial", doubt if plain and not outnumbered else unsure)
    if cellular:
        return Verdict("invalid", unsure)
    if sure >= FEW / 2 or called >= max(FEW / 2, MIN_CALLED_SHARE * total):
        doubt = f"Too few nuclei look epithelial to call it epithelium: {called}"
    return Verdict("fat" if fat_share >= MIN_FAT_SHARE else "stroma", doubt)
