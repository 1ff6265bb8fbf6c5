"""What two readers do to each other's decisions, and who is named for what."""

import pytest

from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import REGIONS, Between, Drawing, Sitting
from tests.tissue.results.memory_study import ANN, BEN, BLIND_BEN, MemoryStudy, machine, shown

RING = ((0, 0), (9, 0), (9, 9))


@pytest.fixture
def er():
    return MemoryStudy().add_slide("er", ["P1", "P1", "P2"], [60, 60, 0.4]).start()


def test_a_note_does_not_bring_back_an_overruled_score(er):
    er.give(ANN, 1, percent_positive=40.0)
    er.give(BEN, 1, percent_positive=0.0)
    row = er.give(ANN, 1, note="odd")
    assert shown(row, "percent_positive", "score_reader", "note") == (0, "ben", "ann: odd")


def test_two_notes_are_both_named(er):
    er.give(ANN, 1, note="fold")
    assert er.give(BEN, 1, percent_positive=5.0, note="weak")["note"] == "ann: fold; ben: weak"


@pytest.mark.parametrize(
    ("name", "reader"), [("invalid", None), ("stroma", None), ("normal", "ann")]
)
def test_a_class_that_takes_a_score_away_overrules_it(er, name, reader):
    er.give(ANN, 1, percent_positive=55.0)
    er.accept(ANN, 2)
    row = er.give(BEN, 1, tissue_class=name)
    assert shown(row, "disagreement", "score_reader", "used") == ("ann gave 55%", reader, False)
    assert row["class_reader"] == "ben"
    assert "ann accepted" in er.give(BEN, 2, tissue_class=name)["disagreement"]
    assert er.give(BEN, 1, tissue_class="tumour")["disagreement"] is None


def test_a_strength_leaves_an_accepted_percent_with_its_reader(er):
    er.accept(ANN, 1)
    row = er.give(BEN, 1, quickscore_strength=1)
    assert shown(row, "percent_positive", "score_reader", "disagreement") == (60, "ben, ann", None)
    row = er.give(BEN, 1, percent_positive=30.0)
    assert shown(row, "score_reader", "disagreement") == ("ben", "ann accepted the machine's 60.0%")


def test_agreeing_takes_nobodys_score_over(er):
    er.give(ANN, 1, percent_positive=40.0)
    row = er.accept(BEN, 1)
    assert shown(row, "percent_positive", "score_reader", "disagreement") == (40, "ann", None)
    stored = len(er.log)
    er.accept(BEN, 1)
    assert len(er.log) == stored
    assert "ben accepted 40%" in er.give(ANN, 1, percent_positive=10.0)["disagreement"]


@pytest.mark.parametrize("percent", [Between(0, 0.999), 40.0])
def test_accepting_stores_only_what_is_shown(er, percent):
    columns = ("percent_positive", "percent_high", "quickscore_strength", "allred", "marker_status")
    before = er.give(ANN, 3, percent_positive=percent)
    assert shown(er.accept(ANN, 3), *columns) == shown(before, *columns)
    assert before["quickscore_strength"] is None
    row = er.give(ANN, 3, percent_positive=None)
    assert shown(row, "percent_positive", "source") == (0.4, "machine")


def test_accepting_gives_the_machines_percent_where_a_reader_gave_none(er):
    assert er.give(ANN, 1, quickscore_strength=1)["refer"]
    assert shown(er.accept(ANN, 1), "percent_positive", "allred", "refer") == (60, 5, False)


def test_older_scores_that_together_contradict_a_newer_one_are_set_aside(er):
    er.give(BEN, 1, quickscore_strength=1, allred=3)
    row = er.give(Sitting("cy"), 1, marker_status="negative")
    assert shown(row, "allred", "refer", "score_reader") == (2, False, "cy, ben")


def test_a_corrected_percent_leaves_a_benign_spot_benign(er):
    er.give(ANN, 1, tissue_class="normal")
    row = er.give(BEN, 1, percent_positive=90.0)
    assert shown(row, "tissue_class", "used", "disagreement") == ("normal", False, None)
    assert er.patient("P1")["percent_positive"] == 60


def test_accepting_takes_both_readers_scores(er):
    er.give(ANN, 1, percent_positive=30.0)
    er.give(BEN, 1, quickscore_strength=1)
    assert shown(er.accept(BEN, 1), "percent_positive", "allred") == (30, 4)


def test_what_a_decision_contradicts_or_leaves_open_is_empty(er):
    row = er.give(ANN, 1, quickscore_proportion=2)  # 5 to 19%, across ER's 10%
    assert shown(row, "percent_positive", "marker_status", "allred") == (None,) * 3
    assert row["refer"] and er.patient("P1")["source"] == "mixed"
    row = er.give(ANN, 1, percent_positive=40.0)
    assert shown(row, "quickscore_proportion", "h_score", "refer") == (4, None, False)
    assert er.patient("P1")["percent_positive"] == (40 + 60) / 2
    assert er.give(ANN, 1, tissue_class="invalid")["status"] == "not_scored"
    er.undo()
    assert er.row(1) == row


def test_a_blind_sitting_changes_nothing_that_was_decided(er):
    er.give(ANN, 1, tissue_class="tumour")
    before = er.accept(ANN, 1)
    row = er.give(BLIND_BEN, 1, tissue_class="normal", percent_positive=80.0)
    assert row | {"disagreement": None} == before and "ben" in row["disagreement"]


def test_a_drawn_region_is_credited_to_its_reader(er):
    row = er.put(ANN, 1, REGIONS, Drawing((Region("score", (RING,)),)))
    columns = ("source", "reader", "score_reader", "reviewed")
    assert shown(row, *columns) == ("reader", "ann", "ann", "regions")
    assert er.patient("P1")["source"] == "mixed"
    assert shown(er.put(BEN, 1, REGIONS, Drawing((), "all")), *columns) == ("machine", *[None] * 3)


def test_a_spot_that_imported_regions_pass_over_waits_for_a_reader(er):
    row = er.put(ANN, 1, REGIONS, Drawing((), "imported", passed_over=True), "imported")
    assert shown(row, "refer", "used") == (True, False) and er.patient("P1")["spots_used"] == 1
    assert shown(er.accept(ANN, 1), "refer", "used") == (False, True)


def test_marks_do_not_shift_the_pooling_of_typed_percents():
    study = MemoryStudy().add_slide("ki67", ["P1", "P1"], [20, 40]).start()
    study.give(ANN, 1, percent_positive=15.0)
    study.give(ANN, 2, percent_positive=42.0)
    study.results.reassess({1: machine("ki67", 20, cells=150, untaught=500)})
    row = study.patient("P1", "ki67")
    assert shown(row, "percent_positive", "marker_status") == (28.5, "indeterminate")
