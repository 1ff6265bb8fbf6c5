"""Choose the operating points on the validation tiles: ``python -m training.calibrate DATA``.

Prints the values for ``measure/nuclei.py`` and ``cell_types.py``, given the installed weights.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.measure.cell_types import type_evidence
from arrayscore.tissue.measure.counterstain import with_usual_counterstain
from arrayscore.tissue.measure.network import MPP, Maps, predict_maps
from arrayscore.tissue.measure.nuclei import read_nuclei
from training.matching import match
from training.samples import restained
from training.tiles import Tile, load_tiles

STAININGS = 8
THRESHOLDS = np.arange(0.2, 0.41, 0.025).tolist()
MOST_F1_LOST = 0.002
SPECIFICITY = 0.9


@dataclass(frozen=True)
class Case:
    """A tile as the networks are shown it."""

    tile: Tile
    image: NDArray[np.uint8]
    maps: Maps


def validation_sets(data: Path, seed: int = 0) -> tuple[list[Case], list[Case]]:
    """Return the tiles with real DAB, and the re-stained ones."""
    rng = np.random.default_rng(seed)
    real = [_case(tile, tile.rgb) for tile in load_tiles(data, "endonuke", "val")]
    simulated = []
    for tile in load_tiles(data, "brca_m2c", "val") * STAININGS:
        rgb, _ = restained(tile, rng)
        simulated.append(_case(tile, white_balance(rgb, mpp=MPP)))
    return real, simulated


def _case(tile: Tile, rgb: NDArray[np.uint8]) -> Case:
    image = with_usual_counterstain(rgb)
    return Case(tile=tile, image=image, maps=predict_maps(image))


def centre_threshold(sets: tuple[list[Case], ...]) -> float:
    """Return the least height of a peak whose mean F1 over the sets is about the best.

    Pale nuclei and those in black clumps give low peaks, and other labs have more of both.
    """
    merits = {height: np.mean([_f1(cases, height) for cases in sets]) for height in THRESHOLDS}
    good_enough = max(merits.values()) - MOST_F1_LOST
    return min(height for height, f1 in merits.items() if f1 >= good_enough)


def _f1(cases: list[Case], threshold: float) -> float:
    matched = 0
    total = 0
    for case in cases:
        nuclei = read_nuclei(case.maps, threshold)
        _, marks = match(nuclei[["x", "y"]], case.tile.centres, mpp=MPP)
        matched += len(marks)
        total += len(nuclei) + len(case.tile.centres)
    return 2 * matched / total


def type_rule(sets: tuple[list[Case], ...], threshold: float) -> tuple[float, ...]:
    """Return the two networks' weights, and the offset.

    The offset calls ``SPECIFICITY`` of the stromal cells and lymphocytes non-epithelial.
    """
    cells = pd.concat(_typed_cells(cases, threshold) for cases in sets)
    evidence = cells[["nucleus", "tissue"]].to_numpy()
    epithelial = (cells.cell == "epithelial").to_numpy()
    weights = LogisticRegression().fit(evidence, epithelial).coef_[0]
    odds = evidence @ weights + cells.size_allowance.to_numpy()
    return *weights, -np.quantile(odds[~epithelial], SPECIFICITY)


def _typed_cells(cases: list[Case], threshold: float) -> pd.DataFrame:
    tables = []
    for case in cases:
        nuclei = read_nuclei(case.maps, threshold)
        rows, marks = match(nuclei[["x", "y"]], case.tile.centres, mpp=MPP)
        evidence = type_evidence(case.image, nuclei)
        table = pd.DataFrame(evidence.epithelial_odds[rows], columns=["nucleus", "tissue"])
        table["size_allowance"] = evidence.size_allowance
        table["cell"] = case.tile.cells[marks]
        tables.append(table)
    return pd.concat(tables).query("cell != 'other'")


def main(data: Path) -> None:
    """Print the constants."""
    sets = validation_sets(data)
    threshold = centre_threshold(sets)
    print(f"CENTRE_THRESHOLD = {threshold:.3f}")
    rule = type_rule(sets, threshold)
    print("NETWORK_WEIGHTS, EPITHELIAL_OFFSET = ({:.2f}, {:.2f}), {:.2f}".format(*rule))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds nuclei/")
    main(parser.parse_args().data)
