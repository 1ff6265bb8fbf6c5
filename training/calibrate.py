"""Choose the operating points on the validation tiles: ``python -m training.calibrate DATA``.

Prints the values for ``measure/nuclei.py`` and ``cell_types.py``, given the installed weights.
"""

import argparse
from dataclasses import dataclass
from itertools import product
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
MOST_GAP = 0.02  # between the shares of stained and of unstained nuclei that are found
SPECIFICITY = 0.9

Thresholds = tuple[float, float]


@dataclass(frozen=True)
class Case:
    """A tile as the networks are shown it. ``stained`` is known where the stain is simulated."""

    tile: Tile
    image: NDArray[np.uint8]
    maps: Maps
    stained: NDArray[np.bool_] | None


def validation_sets(data: Path, seed: int = 0) -> tuple[list[Case], list[Case]]:
    """Return the tiles with real DAB, and the re-stained ones."""
    rng = np.random.default_rng(seed)
    real = [_case(tile, tile.rgb, None) for tile in load_tiles(data, "endonuke", "val")]
    simulated = []
    for tile in load_tiles(data, "brca_m2c", "val") * STAININGS:
        rgb, stained = restained(tile, rng)
        simulated.append(_case(tile, white_balance(rgb, mpp=MPP), stained))
    return real, simulated


def _case(tile: Tile, rgb: NDArray[np.uint8], stained: NDArray[np.bool_] | None) -> Case:
    image = with_usual_counterstain(rgb)
    return Case(tile=tile, image=image, maps=predict_maps(image), stained=stained)


def centre_thresholds(real: list[Case], simulated: list[Case]) -> Thresholds:
    """Return the pair with the best F1 under real stains, of those without a bias.

    Only the simulated stains say whether blue nuclei are found as often as brown ones.
    """
    stained = np.concatenate([case.stained for case in simulated])
    merits = {}
    for thresholds in product(THRESHOLDS, repeat=2):
        if thresholds[0] > thresholds[1]:
            continue
        _, is_found = _detection(simulated, thresholds)
        if abs(is_found[stained].mean() - is_found[~stained].mean()) <= MOST_GAP:
            merits[thresholds] = _detection(real, thresholds)[0]
    return max(merits, key=merits.__getitem__)


def _detection(cases: list[Case], thresholds: Thresholds) -> tuple[float, NDArray[np.bool_]]:
    """Return F1, and which of the marked nuclei were found."""
    detected = 0
    by_case = []
    for case in cases:
        nuclei = read_nuclei(case.maps, thresholds)
        _, marks = match(nuclei[["x", "y"]], case.tile.centres, mpp=MPP)
        by_case.append(np.isin(np.arange(len(case.tile.centres)), marks))
        detected += len(nuclei)
    is_found = np.concatenate(by_case)
    return 2 * is_found.sum() / (detected + len(is_found)), is_found


def type_rule(sets: tuple[list[Case], ...], thresholds: Thresholds) -> tuple[float, ...]:
    """Return the two networks' weights, and the offset.

    The offset calls ``SPECIFICITY`` of the stromal cells and lymphocytes non-epithelial.
    """
    cells = pd.concat(_typed_cells(cases, thresholds) for cases in sets)
    evidence = cells[["nucleus", "tissue"]].to_numpy()
    epithelial = (cells.cell == "epithelial").to_numpy()
    weights = LogisticRegression().fit(evidence, epithelial).coef_[0]
    return *weights, -np.quantile(evidence[~epithelial] @ weights, SPECIFICITY)


def _typed_cells(cases: list[Case], thresholds: Thresholds) -> pd.DataFrame:
    tables = []
    for case in cases:
        nuclei = read_nuclei(case.maps, thresholds)
        rows, marks = match(nuclei[["x", "y"]], case.tile.centres, mpp=MPP)
        odds = type_evidence(case.image, nuclei).epithelial_odds[rows]
        table = pd.DataFrame(odds, columns=["nucleus", "tissue"])
        tables.append(table.assign(cell=case.tile.cells[marks]))
    return pd.concat(tables).query("cell != 'other'")


def main(data: Path) -> None:
    """Print the constants."""
    sets = validation_sets(data)
    thresholds = centre_thresholds(*sets)
    print("CENTRE_THRESHOLDS = ({:.3f}, {:.3f})".format(*thresholds))
    rule = type_rule(sets, thresholds)
    print("NETWORK_WEIGHTS, EPITHELIAL_OFFSET = ({:.2f}, {:.2f}), {:.2f}".format(*rule))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds nuclei/")
    main(parser.parse_args().data)
