"""An ISH result is its patient's."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.results import actions
from arrayscore.tissue.study.log import PLACE, Move, PatientName
from arrayscore.tissue.study.store import open_study
from tests.tissue.results.memory_study import ANN, BEN, BLIND_BEN, MemoryStudy, shown

SHEETS = {
    "spot": "slide,spot,ish\nslide1,A-1,amplified",
    "spot and patient": "spot,patient,ish\nA-1,P1,amplified",
    "core": "core,ish\nP1,amplified",
    "patient": "patient,ish\nP1,amplified",
}


@pytest.fixture
def her2():
    """P1 and P2 are 2+, and P3 is 0."""
    return MemoryStudy().add_slide("her2", ["P1", "P1", "P2", "P3"], [2, 2, 2, 0]).start()


def outcome(study, patient):
    return shown(study.patient(patient, "her2"), "ish", "marker_status", "refer")


@pytest.mark.parametrize("how", ["typed", *SHEETS])
def test_it_stays_hers_whatever_happens_to_maps_and_places(her2, tmp_path, how):
    if how == "typed":
        her2.give(ANN, 1, ish="amplified")
    else:
        assert her2.load(ANN, tmp_path / "ish.csv", SHEETS[how]) == 1
        assert her2.load(ANN, tmp_path / "ish.csv", SHEETS[how]) == 0
    assert not her2.row(2)["refer"]
    her2.remap(1, ["P2", "P2", "P1", "P3"])
    assert outcome(her2, "P1") == ("amplified", "positive", False)
    assert outcome(her2, "P2") == (None, "equivocal", True)
    her2.put(BEN, 3, PLACE, Move(patient="P4"))  # her only spot
    assert outcome(her2, "P1") == ("amplified", "positive", False)
    assert outcome(her2, "P4") == (None, "equivocal", True)
    her2.undo()
    her2.remap(1, ["P2", "P2", "p1", "P3"])
    assert outcome(her2, "p1")[0] == "amplified"
    her2.remap(1, ["P2", "P2", "P9", "P3"])
    assert outcome(her2, "P9")[0] is None and her2.results.stranded == ["patient P1"]


def test_a_number_means_nothing_in_another_block():
    study = MemoryStudy().add_slide("her2", ["1"], [2], block="a", numbered=True).start()
    study.give(ANN, 1, ish="amplified")
    study.add_slide("her2", ["1"], [2], block="b", numbered=True).start()
    assert (outcome(study, "a/1")[0], outcome(study, "b/1")[0]) == ("amplified", None)
    study.remove(1)
    assert outcome(study, "1")[0] is None and study.results.stranded == ["patient a/1"]


def test_a_blind_result_only_fills_a_gap(her2):
    her2.give(ANN, 1, ish="amplified")
    her2.give(BLIND_BEN, 2, ish="not amplified")
    her2.give(BLIND_BEN, 3, ish="not amplified")
    assert outcome(her2, "P1")[:2] == ("amplified", "positive")
    assert outcome(her2, "P2")[:2] == ("not amplified", "negative")
    assert her2.row(1)["disagreement"] == "ben gave ISH not amplified"
    seen = actions.seen_by(her2.results.spots[1].entries, BLIND_BEN, None)
    assert seen.patient_scores == {"ish": "not amplified"}


@pytest.mark.parametrize("remedy", ["clear", "accept", "score"])
def test_a_stray_result_on_a_0_is_questioned(her2, remedy):
    her2.accept(ANN, 4)
    her2.give(ANN, 4, her2_score=0)
    assert "ISH is amplified" in her2.give(ANN, 4, ish="amplified")["reason"]
    assert outcome(her2, "P3") == ("amplified", "positive", True)
    if remedy == "accept":
        her2.accept(ANN, 4)
    else:
        her2.give(ANN, 4, **({"ish": None} if remedy == "clear" else {"her2_score": 0}))
    assert outcome(her2, "P3")[1:] == ("negative" if remedy == "clear" else "positive", False)
    assert not her2.row(4)["refer"]


def test_of_a_sheets_cores_the_amplified_one_counts(her2, tmp_path):
    text = "slide,spot,ish\nslide1,A-1,amplified\nslide1,A-2,not amplified"
    assert [her2.load(ANN, tmp_path / "ish.csv", text) for _ in range(2)] == [1, 0]
    assert outcome(her2, "P1")[0] == "amplified"


def test_a_score_by_patient_is_refused_if_she_has_two_cores(her2, tmp_path):
    words = r"P1 fits 2 spots \(slide1/A-1, slide1/A-2\), and each has its own HER2 score"
    with pytest.raises(InputError, match=words):
        her2.load(ANN, tmp_path / "ish.csv", "patient,her2,ish\nP1,2+,amplified")


def test_an_old_studys_results_are_given_to_their_patients(tmp_path):
    script = Path(__file__).parents[2] / "fixtures" / "reviewed-v2" / "study.sql"
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as sql, sql:
        sql.executescript(script.read_text(encoding="utf-8"))
        old_entries = [
            (2, "place", '{"to": null, "patient": "X"}', None),
            (3, "place", '{"to": null, "patient": "X"}', None),
            (2, "ish", '"amplified"', None),
            (3, "ish", '"not amplified"', None),
            (None, "ish", '"amplified"', '{"core": "q7", "by_patient": true}'),
        ]
        for action_id, (spot_id, field, value, core) in enumerate(old_entries, 100):
            sql.execute("INSERT INTO actions VALUES (?, 'cy', '1', 0, '', '', NULL)", (action_id,))
            sql.execute(
                "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, 'typed')",
                (action_id, spot_id, 1 if core else None, core, field, value),
            )
    with open_study(tmp_path) as study:
        entries = [entry for entry in study.contents().log if entry.field == "ish"]
    assert [(entry.core.patient, entry.value) for entry in entries] == [
        (PatientName("X"), "amplified"),
        (PatientName("X"), "not amplified"),
        (PatientName("q7"), "amplified"),
        (PatientName("X"), "amplified"),  # restated, since any amplified core made her so
    ]
