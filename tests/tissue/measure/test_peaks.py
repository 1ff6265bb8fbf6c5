"""From the nucleus network's maps to nuclei, and the allowance for their size."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.tissue.measure import cell_types
from arrayscore.tissue.measure.cell_table import RADII
from arrayscore.tissue.measure.network import Maps
from arrayscore.tissue.measure.nuclei import read_nuclei


@pytest.mark.parametrize(
    ("radii_um", "heights"),
    [
        ([3] * 8, [0.9, 0.6]),
        ([7] * 8, [0.9]),
        ([7, 4, 3, 4, 7, 4, 3, 4], [0.9]),
        ([3, 4, 7, 4, 3, 4, 7, 4], [0.9, 0.6]),
    ],
)
def test_a_peak_within_the_outline_of_a_higher_one_is_the_same_nucleus(radii_um, heights):
    centre = np.zeros((40, 40), np.float32)
    centre[20, 15] = 0.9
    centre[20, 20] = 0.6  # 5 µm to the right
    maps = Maps(
        centre=centre,
        positive_odds=np.zeros((40, 40), np.float32),
        fold=np.zeros((20, 20), np.float32),
        epithelial_odds=np.zeros((20, 20), np.float32),
        radii=np.tile(np.float32(radii_um)[:, None, None], (20, 20)),
    )
    assert read_nuclei(maps).peak.tolist() == pytest.approx(heights)


def allowance(radius_um, count=50):
    nuclei = pd.DataFrame({"peak": np.full(count, 0.7), **dict.fromkeys(RADII, radius_um)})
    return cell_types.size_allowance(nuclei)


def test_small_nuclei_get_a_bounded_allowance():
    assert allowance(6.0) == 0
    assert allowance(3.0) - allowance(3.3) == pytest.approx(
        cell_types.ODDS_PER_LOG_AREA * np.log(1.1**2), rel=1e-4
    )
    assert allowance(1.0) == allowance(2.0) > allowance(3.0)
    assert allowance(2.0, count=5) == 0
