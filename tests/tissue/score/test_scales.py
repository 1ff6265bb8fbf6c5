import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.tissue.score.markers import MarkerSettings, marker_of
from arrayscore.tissue.score.scales import clinical_scores
from arrayscore.tissue.score.statuses import Cutoffs


@pytest.mark.parametrize(
    ("positive", "quickscore", "allred", "irs"),
    [
        (0, 1, 0, 0),
        (2, 1, 1, 1),
        (3, 1, 2, 1),
        (14, 1, 2, 1),
        (15, 2, 2, 1),
        (30, 2, 2, 2),
        (31, 2, 3, 2),
        (60, 3, 3, 2),
        (100, 3, 3, 2),
        (101, 3, 4, 2),
        (120, 4, 4, 2),
        (150, 4, 4, 2),
        (151, 4, 4, 3),
        (180, 5, 4, 3),
        (200, 5, 4, 3),
        (201, 5, 5, 3),
        (240, 6, 5, 3),
        (241, 6, 5, 4),
    ],
)
def test_published_proportion_levels_at_their_borders(positive, quickscore, allred, irs):
    scores = clinical_scores([0.5] * positive, 300)
    assert scores.quickscore_proportion == quickscore
    assert scores.allred == allred + (2 if positive else 0)
    assert scores.irs == irs * 2


def test_h_score_weighs_the_three_grades():
    scores = clinical_scores([0.1] * 10 + [0.4] * 20 + [0.6] * 30, 100)
    assert (scores.h_score, scores.quickscore_strength) == (10 + 40 + 90, 2)


@pytest.mark.parametrize(
    ("marker", "cutoff", "expected"),
    [
        ("er", None, {0.99: "negative", 1: "low positive", 10: "low positive", 10.1: "positive"}),
        ("pr", None, {0.99: "negative", 1: "positive"}),
        ("ki67", None, {5: "low", 5.1: "indeterminate", 29.9: "indeterminate", 30: "high"}),
        ("ki67", 20, {19.9: "low", 20: "high"}),
        ("p53", 10, {9.9: "negative", 10: "positive"}),
    ],
)
def test_status(marker, cutoff, expected):
    assert {
        percent: marker_of(marker, MarkerSettings(cutoff and Cutoffs((cutoff,)))).status.level(
            percent
        )
        for percent in expected
    } == expected


def test_p53_has_no_status_by_default():
    assert marker_of("p53").status is None


@given(st.lists(st.floats(0, 3), max_size=40), st.integers(1, 4000))
def test_scores_stay_on_their_scales(dab, negatives):
    scores = clinical_scores(dab, len(dab) + negatives)
    assert scores.allred in (0, *range(2, 9))
    assert scores.irs in (0, 1, 2, 3, 4, 6, 8, 9, 12)
    assert scores.percent_positive <= scores.h_score <= 3 * scores.percent_positive + 1e-9
    assert (scores.quickscore_strength == 0) == (not dab)
