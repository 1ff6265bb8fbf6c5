"""Whose stain it is, and cells that a stain has buried, on made-up cells."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from arrayscore.tissue.measure.cell_table import MEASURED, cell_table
from arrayscore.tissue.measure.measurement import Extent, Masks, Measurement
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.buried import with_buried_cells
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.corrections import Correction, corrected
from arrayscore.tissue.score.markers import MarkerSettings, marker_of

LYMPHOCYTE = {"dab": 0.7, "rim": 0.8, "cytoplasm": 0.6, "membrane": 0.8, "ring": 0.3}
BESIDE_ONE = {"rim": 0.2, "cytoplasm": 0.15, "membrane": 0.7}
RING = {"rim": 0.3, "cytoplasm": 0.5, "membrane": 0.5, "ring": 0.4}
FAINT_ARC = {"membrane": 0.15}
CD8, PD_L1 = marker_of("cd8"), marker_of("pdl1")
CYTOPLASMIC = marker_of("any", MarkerSettings(stain="cytoplasm"))

# Cells lie in 40 rows of 40, 12 µm apart. The top 20 rows are tumour.
IN_TUMOUR = np.arange(42, 400, 40 * 4 + 9)
IN_STROMA = np.arange(1005, 1600, 50)


def spot_with(*groups):
    columns = {name: np.zeros(1600) for name in MEASURED}
    columns["y"], columns["x"] = 12.0 * np.array(np.divmod(np.arange(1600), 40))
    columns["p_epithelial"][:800] = 1
    for rows, densities in groups:
        for name, density in densities.items():
            columns[name][rows] = density
    return Measurement(1.0, 480, 480, extent=Extent(0.23), nuclei=cell_table(columns))


def infiltrated(*groups):
    lymphocytes = np.append(IN_TUMOUR, IN_STROMA)
    neighbours = np.append(lymphocytes - 1, lymphocytes + 1)
    return spot_with((lymphocytes, LYMPHOCYTE), (neighbours, BESIDE_ONE), *groups)


def stained_tumour(spot, marker):
    cells = called(spot, marker).nuclei
    return np.flatnonzero(cells.counted & cells.stained).tolist()


@pytest.mark.parametrize("marker", [PD_L1, marker_of("her2"), CYTOPLASMIC])
def test_a_lymphocytes_stain_is_not_the_tumours(marker):
    assert stained_tumour(infiltrated(), marker) == []
    patch = list(range(640, 800))
    assert stained_tumour(infiltrated((patch, RING)), marker) == patch


def test_the_cps_counts_each_lymphocyte_once_and_not_its_neighbours():
    cells = called(infiltrated(), PD_L1).nuclei
    assert np.flatnonzero(cells.stained_immune).tolist() == [*IN_TUMOUR, *IN_STROMA]
    scores = assess(infiltrated(), PD_L1).answer.scores
    assert (scores.percent_positive, scores.cps) == (0, pytest.approx(100 * 15 / 797, abs=0.01))


def test_an_immune_marker_counts_no_neighbour_but_every_cell_of_a_sheet():
    stained = called(infiltrated(), CD8).nuclei.stained
    assert np.flatnonzero(stained).tolist() == [*IN_TUMOUR, *IN_STROMA]
    sheet = spot_with((slice(1400, 1600), {"rim": 0.6, "dab": 0.1, "ground": 0.1}))
    assert called(sheet, CD8).nuclei.stained.sum() == 200


def test_single_stained_tumour_cells_stay_where_no_immune_cell_is_stained():
    assert stained_tumour(spot_with((IN_TUMOUR, LYMPHOCYTE)), PD_L1) == IN_TUMOUR.tolist()
    faint = list(range(0, 400, 7))
    assert stained_tumour(spot_with((faint, FAINT_ARC), (IN_STROMA, LYMPHOCYTE)), PD_L1) == faint


def test_a_keratin_or_a_reader_keeps_a_small_stained_cell_as_tumour():
    spot = infiltrated()
    assert set(IN_TUMOUR) <= set(stained_tumour(spot, marker_of("panck")))
    marked = replace(spot.nuclei, marked=np.arange(1600) == IN_TUMOUR[0])
    cells = called(replace(spot, nuclei=marked), PD_L1).nuclei
    assert cells.counted[IN_TUMOUR].tolist() == [True, False, False]


def blotted():
    """Blots of 10 µm: one on a nucleus, one alone, a pair, and one in a fold. Also a crumb."""
    dab_map = np.zeros((240, 240), np.uint8)
    for centre in [(30, 30), (100, 100), (150, 100), (155, 100), (200, 200)]:
        cv2.circle(dab_map, centre, 2, (130,), -1)
    dab_map[100:102, 50:52] = 130
    tissue = np.ones(dab_map.shape, bool)
    folded = ~tissue
    folded[190:] = True
    spot = spot_with((205, LYMPHOCYTE))
    return replace(
        spot,
        nuclei=spot.nuclei.take(slice(400)),
        masks=Masks(tissue, tissue, fat=~tissue, blurred=~tissue, folded=folded),
        dab_map=dab_map,
    )


def test_only_a_marker_of_lymphocytes_makes_cells_of_blots():
    spot = blotted()
    cells = called(with_buried_cells(spot, CD8), CD8).nuclei
    found = sorted(cells.points[cells.counted & cells.stained].tolist())
    assert np.allclose(found, [(60, 60), (200, 200), (300, 200), (310, 200)], atol=3)
    for key in ("pdl1", "panck", "ki67", "foxp3", "cd68"):
        assert with_buried_cells(spot, marker_of(key)) is spot


def test_a_reader_can_delete_a_buried_cell():
    spot = with_buried_cells(blotted(), CD8)
    assert len(corrected(spot, [Correction("delete", 201, 201)], (0, 0), CD8).nuclei) == 402
