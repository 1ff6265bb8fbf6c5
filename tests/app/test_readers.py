"""Readers' decisions in a stored study, and what agreement and training make of them."""

import pytest

from arrayscore.app import views
from arrayscore.errors import InputError
from arrayscore.tissue import score_spots
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.teach import evaluate, train
from arrayscore.tissue.upkeep import import_scores

SCORED = ["A-1", "A-2", "B-1", "B-3", "B-5", "C-4", "C-5", "D-2"]


def test_names_match_in_any_case_and_idle_keys_use_up_no_undo(sit):
    sit("Ann").give("B-5", percent_positive=40.0)
    ann = sit("ann")
    ann.give("B-5", percent_positive=40.0), ann.give("B-5", note=None)
    ann.move("B-5", None), ann.undo(), ann.undo()
    assert ann.row("B-5")["source"] == "machine"
    assert ann.give("B-5", tissue_class="tumour")["class_reader"] == "Ann"


def test_blind_sittings_hide_the_machine_and_alone_count_against_it(sit, study, tmp_path):
    sit("bo").accept("A-1")
    for sitting, percent in (("1", 60.0), ("2", 50.0)):
        desk = sit("ann", sitting, blind=True, sample=3).desk
        assert list(desk.sample.values()).count("random sample") == 3
        for key in [line["id"] for line in views.queue_view(desk)]:
            assert not {"percent_positive", "reasons", "status"} & set(views.spot_view(desk, key))
            desk.give(key, {"percent_positive": percent})
        assert views.queue_view(desk) == []
    out = tmp_path / "a"
    with pytest.raises(InputError, match="inflates"):
        agreement(f"{study}:bo", f"{study}:machine", out)
    assert len(agreement(f"{study}:bo", f"{study}:machine", out, all_decisions=True)[0])
    assert "patient_status" in set(agreement(f"{study}:ann", f"{study}:machine", out)[0].score)
    result = agreement(f"{study}:ann@1", f"{study}:ann@2", out)[0].set_index(["score", "measure"])
    assert result.value["percent_positive", "mean_difference"] == -10
    result, notes = agreement(f"{study}:ann", f"{study}:ann@2", out)
    assert -10 in result.value.tolist() and "the first counts" in notes[0]


def test_later_open_decisions_leave_the_blind_agreement(sit, study, tmp_path):
    for name, step in (("ann", 3.0), ("ben", 11.0)):
        reader = sit(name, blind=True)
        for number, spot in enumerate(SCORED):
            reader.give(spot, percent_positive=number * step)
    before = agreement(f"{study}:ann", f"{study}:ben", tmp_path / "a")[0]
    ann = sit("ann")
    for number, spot in enumerate(SCORED):
        ann.give(spot, percent_positive=number * 11.0)
    assert agreement(f"{study}:ann", f"{study}:ben", tmp_path / "a")[0].equals(before)


def test_an_imported_class_does_not_make_an_open_percent_blind(sit, study, tmp_path):
    sit("ann").give("B-5", percent_positive=40.0)
    (sheet := tmp_path / "classes.csv").write_text("slide,spot,class\nslide,B-5,tumour")
    sit(), import_scores(study, ScoreSheet(sheet), Sitting("ann", blind=True))
    scores = set(agreement(f"{study}:ann", f"{study}:machine", tmp_path / "a")[0].score)
    assert "tissue_class" in scores and "percent_positive" not in scores


def test_accepted_scores_are_no_labels(sit, study, tmp_path):
    ann = sit("ann")
    for name in SCORED:
        ann.accept(name)
    with pytest.raises(InputError, match=r"[Aa]ccepted"):
        evaluate(study, tmp_path / "out", workers=1)


def test_decisions_and_the_model_outlive_another_analysis(sit, study, tmp_path):
    ann, slide = sit("ann"), study / "simulated/slide.tif"
    for number, name in enumerate(SCORED):
        ann.give(name, tissue_class=("tumour", "normal")[number % 2]), ann.accept(name)
    sit(), train(study, tmp_path / "model", workers=1)
    before = score_spots(slide, study).spots.query("source == 'reader'")
    after = score_spots(slide, study, model=tmp_path / "model").spots
    columns = ["tissue_class", "percent_positive", "quickscore_proportion", "patient"]
    assert after.loc[before.index, columns].equals(before[columns]) and len(before) == 8
    assert set(after.machine_tissue_class[before.index]) <= {"tumour", "normal"}
    (tmp_path / "model").unlink()
    assert score_spots(slide, study).spots.equals(after)
    assert "epithelial" in set(score_spots(slide, study, model="none").spots.machine_tissue_class)
