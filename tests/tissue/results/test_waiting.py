"""Who needs a pathologist."""

from dataclasses import replace

from arrayscore.tissue.export.standing import standing
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.score.assessment import Answer, Assessment
from arrayscore.tissue.score.reasons import Why, because
from tests.tissue.results.memory_study import ANN, MemoryStudy


def referred_ids(study):
    return [spot_id for spot_id in study.spots if study.row(spot_id)["refer"]]


def test_a_sure_spot_is_referred_for_as_long_as_it_could_settle_its_patient():
    study = MemoryStudy().add_slide("er", ["P1", "P1", "P2"], [20, 90, 50]).start()
    assert referred_ids(study) == [1, 2]
    assert study.row(1)["reason"] == "Its patient is referred" and not study.row(1)["machine_refer"]
    assert standing(study.results) == ["2 spots and 1 patient need a pathologist."]
    study.give(ANN, 1, percent_positive=85)
    assert referred_ids(study) == [] and not study.row(2)["reason"]
    assert study.results.unreviewed().waiting().spots == 2
    study.undo()
    assert referred_ids(study) == [1, 2]


def test_a_spot_that_awaits_analysis_is_counted_apart():
    study = MemoryStudy().add_slide("er", ["P1", "P2"], [50, 50])
    unseen = Assessment(Answer("not_scored", None, (because(Why.NOT_ANALYSED),)))
    study.assessments[2] = SpotAssessments(machine=unseen, measured=unseen)
    study.start()
    assert referred_ids(study) == [] and not study.patient("P2")["refer"]
    assert standing(study.results) == ["No spot needs a pathologist.", "1 spot is not scored yet."]
    assert +study.results.tally() == {"all": 2, "scored": 1, "unanalysed": 1}


def test_a_slide_of_doubtful_block_is_no_yardstick_for_the_stain():
    study = MemoryStudy()
    study.add_slide("er", [f"P{number}" for number in range(12)], [0] * 8 + [80] * 4)
    study.add_slide("er", [f"Q{number}" for number in range(12)], [80] * 12)
    assert study.afresh().warnings.keys() == {1}
    second = study.slides[2]
    study.slides[2] = replace(second, fit=replace(second.fit, unlike="slide1"))
    assert study.afresh().warnings == {}
