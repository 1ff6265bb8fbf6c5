import numpy as np
import pandas as pd
import pytest

from arrayscore.simulate.spots import MPP
from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import marker_key, marker_of
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.score.spatial import hot_spot
from benchmarks import markers


def answer(drawn, marker):
    return assess(measure(drawn.rgb, mpp=MPP), marker_of(marker)).answer


@pytest.mark.parametrize(
    ("options", "score", "status", "refer"),
    [
        ({"percent": 0}, 0, "negative", False),
        ({"percent": 70, "dab": 0.45}, 2, "equivocal", True),
        ({"percent": 95, "dab": 1.5}, 3, "positive", False),
        ({"percent": 95, "dab": 0.45, "cytoplasm_dab": 0.2}, 2, "equivocal", True),
        ({"percent": 95, "dab": 1.5, "cytoplasm_dab": 0.5}, 3, "positive", False),
    ],
)
def test_her2_from_pixels(spot, options, score, status, refer):
    found = answer(spot(stain="membrane", **options), "her2")
    assert (found.scores.her2_score, found.scores.marker_status) == (score, status)
    assert found.refer == refer


@pytest.mark.parametrize("dab", [0.15, 0.3])
def test_a_brown_cytoplasm_is_no_membrane(spot, dab):
    assert answer(spot(stain="cytoplasm", percent=100, dab=dab), "her2").scores.her2_score == 0


def test_the_stroma_beside_a_brown_cytoplasm_has_no_membrane(spot):
    brown = spot(stain="cytoplasm", percent=100, dab=0.3)
    cells = called(measure(brown.rgb, mpp=MPP), marker_of("her2")).nuclei
    assert (cells.stained & (cells.p_tumour < 0.2)).sum() <= 3


@pytest.mark.parametrize("stain", ["nuclear", "membrane", "cytoplasm"])
def test_a_nuclear_stain_does_not_pass_for_a_membrane_or_cytoplasm(spot, stain):
    measured = measure(spot(stain=stain, percent=40).rgb, mpp=MPP)
    for marker in ("pdl1", "her2", "ck7"):
        reasons = assess(measured, marker_of(marker)).answer.reasons
        assert has_any(reasons, Why.STAIN_IN_NUCLEI) == (stain == "nuclear")


def test_a_real_brown_cytoplasm_is_no_membrane(data):
    case = next(markers.data.spots("her2_breast"))
    assert markers.answers([case], "her2")["0_0.jpg"].scores.her2_score == 0


@pytest.mark.parametrize(("stain", "marker"), [("cytoplasm", "ck7"), ("membrane", "egfr")])
@pytest.mark.parametrize("percent", [0, 40, 100])
def test_percent_positive_outside_the_nucleus(spot, stain, marker, percent):
    found = answer(spot(stain=stain, percent=percent, diameter_um=400), marker)
    assert found.scores.percent_positive == pytest.approx(percent, abs=5)


def test_the_hot_spot_is_that_of_a_plain_search():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 1000, (3000, 2))
    positive = rng.random(3000) < 0.1 + 0.6 * (np.hypot(*(points - 300).T) < 200)
    order = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)
    best = 100 * positive[order[:, :500]].mean(axis=1).max()
    assert hot_spot(points, positive) == pytest.approx(best, abs=1)
    assert hot_spot(points[:499], positive[:499]) is None


def test_names_of_one_marker():
    assert {marker_key(name) for name in ("HER-2", "her2/neu", "c-erbB-2")} == {"her2"}


def test_real_her2_is_within_one_level(data):
    given = pd.read_csv(data / "spots" / "her2_oesophagus_scores.csv", index_col="image").her2_score
    found = markers.answers(markers.data.spots("her2_oesophagus"), "her2")
    assert all(abs(found[name].scores.her2_score - level) <= 1 for name, level in given.items())
