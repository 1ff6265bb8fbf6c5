"""Referral for a marker that has no Quickscore or cut-off."""

import pytest

from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.score.referral import score_reasons
from arrayscore.tissue.score.scales import Scores


@pytest.mark.parametrize(
    ("marker", "high", "is_referred"),
    [("ar", 60, True), ("ar", 40, False), ("egfr", 60, False), ("ck7", 95, True)],
)
def test_a_very_wide_interval_is_referred_without_a_cutoff(marker, high, is_referred):
    scores = Scores(epithelial_nuclei=500, percent_low=10, percent_high=high)
    assert has_any(score_reasons(scores, {}, marker_of(marker)), Why.WIDE_INTERVAL) == is_referred
