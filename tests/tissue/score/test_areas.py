"""The stained share of area."""

from dataclasses import replace

import numpy as np
import pytest

from arrayscore.tissue.measure.cell_table import cell_table
from arrayscore.tissue.measure.measurement import Extent, Masks, Measurement
from arrayscore.tissue.results.patients import Replicate, combine
from arrayscore.tissue.score.areas import area_percents
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import Thresholds, marker_of
from arrayscore.tissue.score.regions import Region

SIDE = 600  # µm, and pixels


def half_tumour():
    """Tumour fills the left half. Its top quarter has a density of 0.5, and the next of 0.2."""
    y, x = np.mgrid[4:SIDE:8, 0 : SIDE // 2 + 8 : 8].reshape(2, -1)
    left = x < SIDE // 2  # a row of stromal cells bounds it
    columns = {"x": x, "y": y, "p_epithelial": left, "p_positive": left, "dab": left}
    tissue = np.ones((SIDE // 2, SIDE // 2), bool)
    dab_map = np.zeros(tissue.shape, np.uint8)
    dab_map[:75, :150] = 50
    dab_map[75:150, :150] = 20
    return Measurement(
        1.0,
        SIDE,
        SIDE,
        extent=Extent(0.36),
        nuclei=cell_table(columns),
        masks=Masks(tissue, tissue, fat=~tissue, blurred=~tissue, folded=~tissue),
        dab_map=dab_map,
    )


def percents(assessment):
    return list(area_percents(assessment.areas).values())


def test_the_stained_area_follows_thresholds_and_regions():
    spot = half_tumour()
    marker = marker_of("p53")
    assert percents(assess(spot, marker)) == pytest.approx([25, 50, 0], abs=1.5)
    raised = replace(marker, thresholds=Thresholds(0.3))
    assert percents(assess(spot, raised)) == pytest.approx([12.5, 25, 0], abs=1.5)
    top = Region("score", (((0, 0), (SIDE, 0), (SIDE, 300), (0, 300)),))
    assert percents(assess(spot, marker, regions=[top])) == pytest.approx([50, 100, 0], abs=2)
    assert percents(assess(replace(spot, dab_map=None), marker)) == [None] * 3


def test_a_patient_has_an_area_without_nuclei_and_it_is_pooled_by_area():
    marker = marker_of("p53")
    spot = half_tumour()
    no_nuclei = replace(spot, nuclei=spot.nuclei.take(slice(0)))
    top = Region("score", (((0, 0), (SIDE, 0), (SIDE, 300), (0, 300)),))
    for measured in (spot, no_nuclei):
        parts = [assess(measured, marker), assess(measured, marker, regions=[top])]
        replicates = [Replicate("a", part.answer, areas=part.areas) for part in parts]
        patient = combine(replicates, marker, "pool")
        assert percents(patient)[0] == pytest.approx(100 / 3, abs=0.5)
