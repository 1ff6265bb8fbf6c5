import cv2
import numpy as np
import pytest

from arrayscore.tissue.export.wording import joined
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.measure.measurement import Extent, Measurement, measure
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.scales import Scores
from benchmarks import data as sets
from benchmarks import referral


def result(rgb, mpp=0.5):
    return assess(measure(rgb, mpp=mpp), marker_of("er")).answer


def test_empty_no_epithelium_and_negative_are_three_results(spot):
    empty, stroma, negative = (
        result(spot(kind=kind).rgb) for kind in ("empty", "stroma", "epithelial")
    )
    assert (empty.status, stroma.status, negative.status) == ("missing", "not_scored", "scored")
    assert empty.scores == stroma.scores == Scores()
    assert negative.scores.percent_positive < 1 and negative.scores.marker_status == "negative"


def test_a_field_without_glass_scores_like_its_disc(spot):
    rgb = spot(percent=60).rgb
    assert result(rgb[140:500, 140:500]).scores.percent_positive == pytest.approx(60, abs=10)


def test_a_neighbour_at_the_edge_is_left_out(spot):
    alone = np.pad(spot().rgb, ((0, 0), (0, 120), (0, 0)), mode="edge")
    crowded = alone.copy()
    crowded[:, -150:] = spot(percent=100).rgb[:, :150]
    assert result(crowded).scores.percent_positive < 1


def test_a_spot_blurred_beyond_reading_is_never_passed_as_stroma_or_empty(spot):
    found = result(spot(percent=30, blur_um=8).rgb)
    assert found.refer
    assert found.tissue_class not in ("stroma", "fat")
    assert "Blur" in joined(found.reasons)


def test_greyscale_is_named(spot):
    grey = cv2.cvtColor(spot(percent=50).rgb, cv2.COLOR_RGB2GRAY)
    found = result(np.dstack([grey] * 3))
    assert (found.status, found.scores) == ("not_scored", Scores())
    assert "greyscale" in joined(found.reasons)


@pytest.mark.parametrize("colour", [(0, 0, 1), (0, 1, 0), (1, 0, 0), (0.1, 0.6, 1)])
def test_fluorescence_is_named(spot, colour):
    glow = np.maximum(235.0 - spot(percent=50).rgb[..., 2:], 0) * colour
    assert "fluorescence" in joined(result(glow.astype(np.uint8)).reasons)


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ([(900, 1, 1, 0.9), (100, 1, 0, 0)], None),
        ([(1000, 1, 0, 0)], None),
        ([(30, 1, 1, 0.9), (30, 1, 0, 0)], "Too few nuclei"),
        ([(100, 1, 1, 0.9), (900, 1, 0, 0)], "crosses the cut-off at 10%"),
        (
            [(300, 1, 1, 0.3), (300, 1, 0.6, 0.2), (300, 1, 0.35, 0.1), (100, 1, 0, 0)],
            "score is uncertain",
        ),
    ],
)
def test_reasons_for_referral(nuclei, groups, words):
    found = assess(
        Measurement(0.5, extent=Extent(0.28), nuclei=nuclei(*groups)), marker_of("er")
    ).answer
    assert found.refer == bool(words)
    assert [words in joined([reason]) for reason in found.reasons] == ([True] if words else [])


@pytest.mark.parametrize(
    ("name", "modality"), [("brca_m2c", "he"), ("endonuke", "dab"), ("bcdata", "dab")]
)
def test_real_stains_are_named(data, name, modality):
    assert {measure(case.rgb, mpp=case.mpp).modality for case in sets.marked(name)} == {modality}


def test_real_fluorescence_is_named(data):
    [path] = (data / "overviews" / "other").glob("fluorescence*")
    assert measure(read_rgb(path), mpp=0.5).modality == "fluorescence"


def test_real_empty_positions_and_unstained_spots(data):
    found = [result(case.rgb) for case in sets.spots("breast_pd1")]
    assert [index for index, one in enumerate(found) if one.status != "missing"] == [2, 3, 4, 5, 7]
    assert found[2].tissue_class == "epithelial"
    assert all(one.refer or (one.scores.percent_positive or 0) < 1 for one in found)


def test_faults_in_real_spots_are_found(data):
    cases = list(sets.spots("ki67_prostate"))[::3]
    for faulty, words in (
        (referral.blurred(cases, 1.5), "Blur"),
        (referral.folded(cases), "Folds"),
    ):
        assert all(words in joined(result(case.rgb, case.mpp).reasons) for case in faulty)


def test_swapped_colours_are_not_a_confident_positive(data):
    for case in list(sets.spots("ki67_prostate"))[::5]:
        assert result(case.rgb[..., ::-1].copy(), case.mpp).refer


def test_a_tiny_field_of_tissue_is_not_an_empty_position(spot):
    assert result(spot().rgb[300:340, 300:340]).status != "missing"


def test_a_very_pale_section_is_tissue_and_noisy_shaded_glass_is_not(spot):
    pale = (241 - (241.0 - spot().rgb) * 0.2).astype(np.uint8)
    assert result(pale).scores.epithelial_nuclei > 150
    glass = spot(kind="empty").rgb * np.linspace(0.9, 1, len(pale))[:, None]
    noisy = glass + np.random.default_rng(0).normal(0, 4, (*glass.shape[:2], 1))
    assert result(np.clip(noisy, 0, 255).astype(np.uint8)).status == "missing"


def test_real_grey_tiles_are_named(data):
    paths = sorted((data / "classes" / "colorectal").rglob("*.png"))[::25]
    assert {measure(read_rgb(path), mpp=0.58).modality for path in paths} == {"greyscale"}
