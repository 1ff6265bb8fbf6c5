"""Referral where many brown nuclei are left out of the percent."""

import pytest

from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why, because, has_any


def reasons_for(nuclei, marker, positive, uncounted, p_tumour):
    cells = nuclei(
        (positive, 0.98, 1, 0.8),
        (1000 - positive, 0.98, 0, 0),
        (uncounted, p_tumour, 1, 0.8),
        (600, 0.02, 0, 0),
    )
    spot = Measurement(0.5, 1200, 1200, extent=Extent(0.28), nuclei=cells)
    return assess(spot, marker_of(marker)).answer.reasons


def test_the_reason_gives_the_percent_with_them(nuclei):
    assert because(Why.UNCOUNTED_STAIN, 250, 60.0) in reasons_for(nuclei, "ki67", 500, 250, 0.3)


@pytest.mark.parametrize(
    ("marker", "positive", "uncounted", "p_tumour"),
    [
        ("ki67", 500, 250, 0.01),  # they are plainly not tumour
        ("ki67", 500, 100, 0.3),  # they are few beside those counted
        ("er", 950, 500, 0.3),  # the percent would hardly move
        ("mlh1", 500, 250, 0.3),  # other cells are meant to be stained
    ],
)
def test_uncounted_stain_that_raises_no_doubt(nuclei, marker, positive, uncounted, p_tumour):
    reasons = reasons_for(nuclei, marker, positive, uncounted, p_tumour)
    assert not has_any(reasons, Why.UNCOUNTED_STAIN)
