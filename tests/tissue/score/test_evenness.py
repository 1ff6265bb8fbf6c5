"""A stain that misses part of a spot."""

import numpy as np
import pytest

from arrayscore.tissue.measure.cell_table import cell_table
from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.evenness import uneven_stain
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why

SIDE = 600  # µm, and pixels


def disc_of_cells(chance, seed=0, count=1200):
    """Scatter tumour cells over a disc, each positive by a chance that depends on its place."""
    rng = np.random.default_rng(seed)
    places = np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    positive = rng.random(count) < chance(places)
    columns = {
        "x": (1 + places.real) * SIDE / 2,
        "y": (1 + places.imag) * SIDE / 2,
        "p_epithelial": np.ones(count),
        "p_positive": positive,
        "dab": 0.7 * positive,
    }
    return Measurement(1.0, SIDE, SIDE, extent=Extent(0.28), nuclei=cell_table(columns))


@pytest.mark.parametrize(
    ("chance", "expected"),
    [
        (lambda place: 0.7 * (place.real + place.imag > 0.4) + 0.005, [Why.STAIN_IN_ONE_PART]),
        (lambda place: 0.6 * (abs(place) > 0.85) + 0.01, [Why.STAIN_AT_RIM]),
        (lambda place: 0.3, []),
        (lambda place: 0.3 + 0.2 * place.real, []),
        (lambda place: 0.08 + 0.5 * (abs(place - 0.6) < 0.35), []),
    ],
    ids=["one side", "rim", "even", "gradient", "hot spot"],
)
def test_only_a_stain_that_misses_a_part_is_uneven(chance, expected):
    for seed in range(5):
        spot = called(disc_of_cells(chance, seed), marker_of("ki67"))
        assert [reason.why for reason in uneven_stain(spot)] == expected
