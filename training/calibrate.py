"""Choose the two operating points on the validation tiles: ``python -m training.calibrate DATA``.

Prints the values for ``arrayscore.tissue.score.nuclei``, given the installed weights.
"""

import argparse
from pathlib import Path

import numpy as np

from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.score.network import MPP, predict_maps
from arrayscore.tissue.score.nuclei import EPITHELIAL_OFFSET, log_odds, read_nuclei
from training.matching import match
from training.samples import restained
from training.tiles import load_tiles

STAININGS = 8
SPECIFICITY = 0.82


def calibrate(data: Path, seed: int = 0) -> tuple[float, float]:
    """Return the centre threshold and the offset of the epithelial log-odds.

    The threshold is the lowest whose F1 is within 0.01 of the best, since it is pale negative
    nuclei that get missed. The offset calls ``SPECIFICITY`` of stromal cells and lymphocytes
    non-epithelial.
    """
    rng = np.random.default_rng(seed)
    cases = [(tile, tile.rgb) for tile in load_tiles(data, "endonuke", "val")]
    for tile in load_tiles(data, "brca_m2c", "val") * STAININGS:
        cases.append((tile, white_balance(restained(tile, rng)[0], mpp=MPP)))
    maps = [(tile, image, predict_maps(image)) for tile, image in cases]

    def f1(level: float) -> float:
        tables = [(read_nuclei(image, m, level), tile.centres) for tile, image, m in maps]
        pairs = sum(len(match(found[["x", "y"]], marks, mpp=MPP)[0]) for found, marks in tables)
        return 2 * pairs / sum(len(found) + len(marks) for found, marks in tables)

    scores = {level: f1(level) for level in np.arange(0.1, 0.5, 0.02).tolist()}
    threshold = min(level for level in scores if scores[level] > max(scores.values()) - 0.01)
    others = []
    for tile, image, m in maps:
        nuclei = read_nuclei(image, m, threshold)
        found, truth = match(nuclei[["x", "y"]], tile.centres, mpp=MPP)
        others += list(nuclei.p_epithelial.to_numpy()[found[tile.epithelial[truth] == 0]])
    return threshold, EPITHELIAL_OFFSET - float(
        np.quantile(log_odds(np.array(others)), SPECIFICITY)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds nuclei/")
    print(
        "CENTRE_THRESHOLD = {:.2f}\nEPITHELIAL_OFFSET = {:.2f}".format(
            *calibrate(parser.parse_args().data)
        )
    )
