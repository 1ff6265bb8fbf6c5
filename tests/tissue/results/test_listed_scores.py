"""A marker's list of scores decides what is shown, and what a reader may give."""

from dataclasses import replace

import pytest

from arrayscore.errors import InputError
from arrayscore.files.rows import read_sheets
from arrayscore.tissue.export.workbook import write_workbook
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.score.kinds import SCALES
from arrayscore.tissue.score.markers import MARKERS, MarkerSettings, marker_of, read_scales
from tests.tissue.results.memory_study import ANN, MemoryStudy, shown

OPTIONAL = ("quickscore_proportion", "quickscore_strength", "allred", "irs")


def one_patient(marker, value=60):
    return MemoryStudy().add_slide(marker, ["P1", "P1"], [value, value]).start()


@pytest.mark.parametrize(
    ("marker", "value", "expected"),
    [
        ("er", 60, (5, 3, 7, 9)),
        (None, 60, (5, 3, 7, 9)),
        ("ar", 60, (None, 3, 7, 9)),
        ("pdl1", 60, (None,) * 4),
        ("ki67", 60, (None,) * 4),
        ("cd8", 60, (None,) * 4),
        ("her2", 3, (None,) * 4),
    ],
)
def test_a_scale_that_is_not_listed_is_empty(marker, value, expected):
    study = one_patient(marker, value)
    assert (
        shown(study.row(1), *OPTIONAL) == shown(study.patient("P1", marker), *OPTIONAL) == expected
    )
    assert study.row(1)["machine_allred"] == expected[2]


def test_a_lab_can_ask_for_any_scale():
    study = one_patient("ki67")
    with pytest.raises(InputError, match="--scores quickscore"):
        study.give(ANN, 1, quickscore_proportion=2)
    study.settings["ki67"] = MarkerSettings(scores=read_scales("Quickscore"))
    assert shown(study.start().row(1), *OPTIONAL) == (5, 3, None, None)
    assert study.give(ANN, 1, quickscore_proportion=2)["quickscore_proportion"] == 2


def test_the_text_that_asks_for_scales():
    assert read_scales("allred, H score,allred") == ("allred", "h-score")
    assert (read_scales("default"), read_scales("none")) == (None, ())
    for text in ("alred", "", "default,allred"):
        with pytest.raises(InputError, match="is not known"):
            read_scales(text)


@pytest.mark.parametrize("key", MARKERS)
def test_no_two_scores_share_a_key(key):
    scores = marker_of(key, MarkerSettings(scores=tuple(SCALES))).scores
    keys = [kind.key for kind in scores if kind.key]
    assert len(keys) == len(set(keys)) > 0


def test_a_readers_score_on_an_unlisted_scale_stays(tmp_path):
    study = one_patient("ki67")
    assert study.put(ANN, 1, "allred", 5)["allred"] == 5
    assert study.row(2)["allred"] is None and study.patient("P1", "ki67")["allred"] == 6
    write_workbook(tmp_path, study.results)
    sheets = {name: list(rows) for name, rows in read_sheets(tmp_path / "scores.xlsx")}
    headings, values = sheets["Patients"]
    assert values[headings.index("Ki-67 Allred")] == "6"
    assert study.give(ANN, 1, allred=None)["allred"] is None


def test_a_trained_models_quickscore_stays():
    study = one_patient("ki67")
    assessment = study.assessments[1].machine
    scores = replace(assessment.answer.scores, quickscore_proportion=4, mapped=(OPTIONAL[0],))
    mapped = replace(assessment, answer=replace(assessment.answer, scores=scores))
    study.results.reassess(dict.fromkeys((1, 2), SpotAssessments(machine=mapped, measured=mapped)))
    assert study.row(1)[OPTIONAL[0]] == study.patient("P1", "ki67")[OPTIONAL[0]] == 4


@pytest.mark.parametrize(
    ("marker", "values", "words"),
    [
        ("her2", {"percent_positive": 30.0}, "HER2 is not scored by percent; give its HER2 score"),
        ("her2", {"her2_score": 4}, r"give one of 0, 1\+"),
        ("her2", {"ish": "maybe"}, "ISH cannot be maybe"),
        ("er", {"her2_score": 2}, "ER has no HER2 score"),
        ("er", {"allred": 1}, "Allred cannot be 1"),
        ("er", {"percent_positive": float("nan")}, "from 0 to 100"),
        ("er", {"irs": 4}, "worked out"),
        ("er", {"marker_status": "high"}, "not a status"),
        ("er", {"grade": 2}, "nothing that a reader can give"),
        ("er", {"percent_positive": 0.0, "quickscore_strength": 2}, "contradicts"),
    ],
)
def test_what_a_reader_cannot_give(marker, values, words):
    with pytest.raises(InputError, match=words):
        one_patient(marker, 2).give(ANN, 1, **values)


def test_a_sheet_is_held_to_the_same_list(tmp_path):
    with pytest.raises(InputError, match=r"s\.csv: for slide1: HER2 is not scored by Allred"):
        one_patient("her2", 2).load(ANN, tmp_path / "s.csv", "spot,allred\nA1,5")
