"""Readers who contradict each other, or the machine."""

import pytest

from arrayscore.tissue.results.disagreements import blind_disagreement
from arrayscore.tissue.results.spots import further_reasons
from arrayscore.tissue.score.reasons import Why
from tests.tissue.results.memory_study import ANN, BEN, BLIND_BEN, MemoryStudy, shown


@pytest.fixture
def her2():
    return MemoryStudy().add_slide("her2", ["P1", "P1", "P2"], [2, 2, 2]).start()


def outcome(study):
    return shown(study.patient("P1", "her2"), "ish", "marker_status", "refer")


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("amplified", ("amplified", "positive", False)),
        ("not amplified", ("not amplified", "negative", False)),
        (None, (None, "equivocal", True)),
    ],
)
def test_contradicting_ish_results_refer_her_until_a_reader_decides(her2, tmp_path, word, expected):
    her2.give(ANN, 1, ish="amplified")
    her2.load(BEN, tmp_path / "ish.csv", "patient,ish\nP1,not amplified")
    patient = her2.patient("P1", "her2")
    assert patient["refer"] and patient["status_in_doubt"]
    assert "(ann gave amplified, ben gave not amplified)" in patient["reason"]
    assert her2.accept(ANN, 1)["refer"] and her2.row(2)["refer"]
    her2.give(BEN, 2, ish=word)
    assert outcome(her2) == expected
    assert "contradict" not in her2.patient("P1", "her2")["reason"]
    her2.undo()
    assert outcome(her2) == ("not amplified", "negative", True)


def test_a_reader_may_correct_their_own_result_and_a_blind_one_ends_no_dispute(her2):
    her2.give(ANN, 1, ish="not amplified")
    her2.give(ANN, 1, ish="amplified")
    assert outcome(her2) == ("amplified", "positive", False)
    her2.give(BLIND_BEN, 1, ish="not amplified")
    her2.give(BLIND_BEN, 2, ish="not amplified")
    assert outcome(her2) == ("amplified", "positive", True)


def test_a_patient_repeats_no_reason_of_the_spot_on_screen(her2):
    patient = her2.results.patients["P1", "her2"]
    assert [reason.why for reason in patient.reasons] == [Why.NEEDS_ISH]
    assert further_reasons(patient, her2.results.spots[1]) == []
    her2.accept(ANN, 1)  # the spot has no reason left, so hers is news
    patient = her2.results.patients["P1", "her2"]
    assert further_reasons(patient, her2.results.spots[1]) == list(patient.reasons)


@pytest.mark.parametrize(
    ("values", "is_at_odds"),
    [
        ({"percent_positive": 60.0}, False),
        ({"tissue_class": "tumour"}, False),
        ({"percent_positive": 90.0}, True),
        ({"percent_positive": 0.0}, True),
        ({"tissue_class": "stroma"}, True),
    ],
)
def test_a_blind_score_is_compared_with_the_machine(values, is_at_odds):
    study = MemoryStudy().add_slide("er", ["P1", "P2"], [50, 50]).start()
    study.give(BLIND_BEN, 1, **values)
    study.give(BEN, 2, **values)
    assert bool(blind_disagreement(study.results.spots[1])) == is_at_odds
    assert not blind_disagreement(study.results.spots[2])


def test_a_blind_score_is_compared_with_other_readers(her2):
    her2.give(BLIND_BEN, 1, her2_score=2)
    assert not blind_disagreement(her2.results.spots[1])
    her2.give(ANN, 1, her2_score=3)
    opinions = blind_disagreement(her2.results.spots[1])
    levels = [(opinion.reader, opinion.answer.scores.her2_score) for opinion in opinions]
    assert levels == [(None, 2), ("ben", 2), ("ann", 3)]


def test_a_score_that_two_readers_typed_is_both_theirs():
    study = MemoryStudy().add_slide("er", ["P1"], [50]).start()
    study.give(ANN, 1, percent_positive=40.0)
    row = study.give(BEN, 1, percent_positive=40.0)
    assert shown(row, "score_reader", "disagreement") == ("ben, ann", None)
    row = study.give(BEN, 1, percent_positive=60.0)
    assert shown(row, "score_reader", "disagreement") == ("ben", "ann gave 40%")
