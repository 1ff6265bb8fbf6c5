import cv2
import numpy as np
import pytest

from arrayscore.simulate.spots import GLASS
from arrayscore.tissue.images.stains import DAB
from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why, has_any


def answer(rgb):
    return assess(measure(np.uint8(rgb), mpp=0.5), marker_of("pr")).answer


@pytest.mark.parametrize("density", [0.2, 0.6, 1.0])
def test_a_brown_ground_is_no_confident_positive(spot, density):
    rgb = spot(percent=0).rgb
    tissue = cv2.blur(rgb[..., 0], (5, 5)) < 230
    found = answer(rgb * 10 ** (-density * tissue[..., None] * DAB))
    assert found.refer and (found.scores.percent_positive or 0) < 5


def test_carbon_is_not_dab_but_black_dab_is(spot):
    rgb, rng = spot(percent=0).rgb.copy(), np.random.default_rng(0)
    for centre in rng.integers(170, 470, (60, 2)).tolist():
        cv2.circle(rgb, centre, int(rng.integers(3, 9)), (22, 22, 24), -1)
    assert answer(cv2.GaussianBlur(rgb, (0, 0), 0.7)).scores.percent_positive < 1
    assert answer(spot(percent=40, dab=4).rgb).scores.percent_positive == pytest.approx(40, abs=4)


@pytest.mark.parametrize("percent", [3, 40])
def test_weak_stain_is_still_positive(spot, percent):
    scores = answer(spot(percent=percent, dab=0.15).rgb).scores
    assert scores.percent_positive == pytest.approx(percent, rel=0.3)
    assert scores.quickscore_strength == 1


@pytest.mark.parametrize("fading", [0.12, 0.2, 0.3])
def test_pale_epithelium_is_never_passed_as_stroma(spot, fading):
    found = answer(GLASS * (spot(percent=0).rgb / GLASS) ** fading)
    assert found.tissue_class == "epithelial" or found.refer


def test_membrane_stain_under_a_nuclear_marker_is_named(spot):
    found = answer(spot(percent=90, stain="membrane").rgb)
    assert has_any(found.reasons, Why.STAIN_OUTSIDE_NUCLEI)
    assert not has_any(
        answer(spot(percent=90, dab=1.2).rgb).reasons, Why.STAIN_OUTSIDE_NUCLEI, Why.BROWN_GROUND
    )
