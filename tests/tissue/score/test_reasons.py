from collections import Counter

from arrayscore.tissue.score.reasons import (
    FAULTS,
    MISPLACED,
    OF_PATIENTS_ONLY,
    REASONS_BY_DOUBT,
    REMARKS,
    Doubt,
    Why,
    because,
    gravest_doubt,
)


def test_every_reason_is_a_remark_or_one_sort_of_doubt():
    counts = Counter(REMARKS)
    for reasons in REASONS_BY_DOUBT.values():
        counts.update(reasons)
    assert [why for why in Why if counts[why] != 1] == [], "put each in REASONS_BY_DOUBT, once"


def test_doubts_about_a_status_are_of_the_score_and_faults_are_not():
    of_score = set(REASONS_BY_DOUBT[Doubt.SCORE])
    assert of_score >= OF_PATIENTS_ONLY
    assert not of_score & (FAULTS | MISPLACED)


def test_the_gravest_doubt_stands_for_them_all():
    reasons = [because(Why.SPOTS_LEFT_OUT), because(Why.CROSSES_CUTOFF), because(Why.SIMILAR_ID)]
    assert [gravest_doubt(reasons[:count]) for count in (1, 2, 3)] == [None, "score", "place"]
