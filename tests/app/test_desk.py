"""The queue, regions and places."""

import openpyxl
import pandas as pd
import pytest

from arrayscore.app import proposals, replies, views
from arrayscore.app.offers import Offers
from arrayscore.app.patient_ids import move_to_patient
from arrayscore.errors import InputError
from arrayscore.tissue import score_spots
from arrayscore.tissue.dearraying import dearray
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.log import Move
from arrayscore.tissue.upkeep import rewrite


def queued(reader):
    return [line["name"] for line in views.queue_view(reader.desk)]


def test_the_queue_starts_with_what_could_change_a_status(sit):
    lines = views.queue_view(sit("ann").desk)
    assert [line["rank"] for line in lines] == sorted(line["rank"] for line in lines)
    assert {line["name"] for line in lines if line["rank"] == 0} >= {"C-3", "C-4", "D-4", "D-5"}
    assert "A-1" not in [line["name"] for line in lines]


def test_the_queue_follows_a_decision_that_refers_a_patient(sit):
    ann = sit("ann")
    ann.give("A-1", percent_positive=0.0)
    assert "A-2" in queued(ann) and ann.patient("SIM-1")["refer"]
    ann.undo()
    assert "A-2" not in queued(ann)


def test_accepting_says_which_key_would_clear_the_spot(sit):
    ann = sit("ann")
    ann.accept("C-3"), ann.accept("C-4")
    assert "press T" in views.spot_view(ann.desk, ann.key("C-4"))["hint"]
    ann.give("C-3", tissue_class="tumour"), ann.give("C-4", tissue_class="tumour")
    patient = ann.patient("SIM-5")
    assert patient["tumour_confirmed"] and not patient["refer"] and "C-4" not in queued(ann)


def test_review_brings_back_a_blurred_spot(sit):
    ann = sit("ann")
    assert ann.give("D-5", note="look again")["excluded_because"] == "poor image"
    assert ann.accept("D-5")["used"] and ann.patient("SIM-7")["spots_used"] == 1


def test_regions_change_scores_and_undo_takes_them_back(sit):
    ann = sit("ann")
    before, counts = ann.accept("B-5"), []
    for kind in ("skip", "score"):
        counts.append(ann.draw("B-5", kind)["epithelial_nuclei"])
        ann.undo()
    assert min(counts) > 0 and sum(counts) == before["epithelial_nuclei"]
    assert ann.row("B-5") == before


def test_a_region_reopens_accepted_scores_and_not_typed_ones(sit):
    ann = sit("ann")
    ann.accept("B-5"), ann.give("A-1", percent_positive=20.0)
    ben = sit("ben")
    assert ben.draw("B-5")["percent_positive"] == 100
    assert ben.draw("A-1")["percent_positive"] == 20


def test_a_small_region_in_tumour_has_too_few_cells(sit):
    row = sit("ann").draw("A-1", left=-25, right=25, height=25)
    assert row["refer"] and "Too few nuclei" in row["reason"] and row["tissue_class"] != "stroma"
    assert row["tissue_mm2"] < 0.01


def test_a_moved_spot_stays_moved_when_its_place_is_confirmed(sit):
    ann = sit("ann")
    ann.move("C-3", Move(ann.key("C-2")))
    ann.move("C-3", None)
    assert [ann.patient(name)["spots_used"] for name in ("SIM-5", "SIM-6")] == [1, 2]
    assert ann.row("C-3")["moved"] == "ann moved it to C-2; the map has SIM-5 at its own place"


def test_a_place_holds_one_spot(sit):
    ann = sit("ann")
    ann.move("C-3", Move(ann.key("C-1")))
    assert "was moved there" in ann.row("C-1")["reason"] and not ann.row("C-1")["used"]
    with pytest.raises(InputError, match="C-3 was moved to that place"):
        ann.move("C-4", Move(ann.key("C-1")))
    with pytest.raises(InputError, match="empty"):
        ann.move("C-2", Move(ann.key("A-1")))


def test_a_new_patient_is_asked_about_and_shows_in_the_workbook(sit, study):
    ann = sit("ann")
    with pytest.raises(InputError, match="Did you mean SIM-2"):
        move_to_patient(ann.desk.results, 1, "SIM2", new=False)
    ann.move("A-1", move_to_patient(ann.desk.results, 1, "sim-2", new=False))
    assert ann.patient("SIM-2")["spots_used"] == 2
    sit(), rewrite(study)
    sheet = openpyxl.load_workbook(study / "scores.xlsx")["slide"]
    assert "SIM-2 (moved)" in [cell.value for cell in sheet[2]]


def test_undo_takes_back_an_orientation(sit, study):
    score_spots(study / "simulated/slide.tif", study, orientation="turn180")
    ann = sit("ann")
    ann.give("A-1", percent_positive=20.0)
    ann.orient(1, ann.desk.results.slides[1].fit.candidates[0])
    assert any(own.place.core.patient for own in ann.desk.results.spots.values())
    ann.undo()
    assert ann.row("A-1")["percent_positive"] == 20
    assert not any(own.place.core.patient for own in ann.desk.results.spots.values())


def test_an_orientation_outlives_a_corrected_grid(sit, study, tmp_path):
    slide = study / "simulated/slide.tif"
    score_spots(slide, study, orientation="turn180")
    ann = sit("ann")
    ann.orient(1, ann.desk.results.slides[1].fit.candidates[0])
    before = {name: ann.row(name)["patient"] for name in ("B-1", "B-5", "C-4")}
    sit(), dearray(slide, tmp_path / "grid")
    grid = pd.read_csv(path := tmp_path / "grid/grid.csv")
    grid.assign(present=grid.present & (grid.spot != "B-3")).to_csv(path, index=False)
    spots = score_spots(slide, study, grid=path).spots.set_index("spot")
    assert spots.patient[list(before)].to_dict() == before and spots.status["B-3"] == "missing"


def test_a_spot_shows_its_history_and_the_same_core_in_other_stains(sit, study):
    slide, other = study / "simulated/slide.tif", study / "simulated/pr.tif"
    other.write_bytes(slide.read_bytes() + b"other bytes")
    score_spots(other, study, marker="pr", block="1", workers=1, map=study / "simulated/map.csv")
    for name, percent in (("ann", 40.0), ("ben", 0.0)):
        (reader := sit(name)).give("B-5", percent_positive=percent, note=f"by {name}")
    view = views.spot_view(reader.desk, reader.key("B-5"))
    assert [[line["who"], line["what"]] for line in view["history"] if "%" in line["what"]] == [
        ["ben", "gave 0%"],
        ["ann", "gave 40%"],
    ]
    assert (view["disagreement"], view["note"]) == ("ann gave 40%", "ann: by ann; ben: by ben")
    assert [(own["spot"], own["marker"]) for own in view["stains"]] == [("B-5", "er")]
    move = proposals.propose_move(reader.desk, reader.key("B-5"), Move(reader.key("B-3")))
    displaced, others = move.change.notices
    assert "B-3 lies at that place" in displaced and "stays with SIM-2 on slide" in others


def test_a_second_blind_reader_gets_the_same_sample_though_the_referrals_have_changed(sit):
    first = sit("ann", blind=True, sample=3).desk
    sample = first.sample
    assert list(sample.values()).count("random sample") == 3
    cy = sit("cy")
    strict = Thresholds(0.9, 1.0, 1.1)
    cy.agree(proposals.propose_thresholds(cy.desk, cy.key("A-1"), strict, slide_only=False))
    first.follow()
    assert list(sit("ben", blind=True, sample=3).desk.sample.items()) == list(sample.items())
    assert first.sample == sample


def test_a_blind_sitting_is_shown_no_answer_and_no_patient(sit):
    sit("ann").give("B-5", percent_positive=41.0)
    ben = sit("ben", blind=True)
    desk = ben.desk
    spot_id = ben.key("B-5")
    shown = [replies.decision_reply(desk, spot_id, desk.give(spot_id, {"tissue_class": "tumour"}))]
    event = desk.to_undo()
    desk.reverse_at_once(event)
    shown += [replies.reversal_reply(desk, event), views.slide_view(desk, 1)]
    shown += [views.study_view(desk), views.queue_view(desk, "all")]
    for secret in ("SIM-", "41%", "'ann'", "'status'", "'reasons'", "'refer'"):
        assert secret not in repr(shown)


def test_a_blind_sitting_is_not_told_the_names_of_spot_files(sit, study, save):
    score_spots(save("Smith/P123_2.png").parent, study, mpp=0.5, marker="ki67", workers=1)
    ben = sit("ben", blind=True)
    desk = ben.desk
    spot_id = ben.key("P123_2")
    reply = replies.decision_reply(desk, spot_id, desk.give(spot_id, {"tissue_class": "tumour"}))
    shown = repr([reply, views.study_view(desk), views.queue_view(desk, "all")])
    assert f"Ki-67 Spot {spot_id}" in shown and "P123" not in shown and "Smith" not in shown
    assert views.queue_view(desk, "all", search="P123") == []


def test_a_move_names_the_patients_and_the_decisions_that_it_changes(sit):
    sit("ben").give("B-5", percent_positive=0.0)
    ann = sit("ann")
    proposal = proposals.propose_move(ann.desk, ann.key("B-5"), Move(patient="SIM-1"))
    preview = Offers().make(lambda: proposal)
    assert preview["title"] == "ER B-5 goes to SIM-1"
    assert "  slide/B-5, by ben: from SIM-2 to SIM-1" in preview["lines"]
    assert any(line.startswith("  SIM-1, ER:") for line in preview["lines"])
    assert ann.row("B-5")["patient"] == "SIM-2"


def test_the_usual_thresholds_return_for_the_slide_first_and_then_for_the_marker(sit):
    ann = sit("ann")
    spot_id = ann.key("A-1")
    for positive, slide_only in ((0.2, False), (0.3, True)):
        thresholds = Thresholds(positive)
        ann.agree(
            proposals.propose_thresholds(ann.desk, spot_id, thresholds, slide_only=slide_only)
        )
    for expected in (0.2, None):
        ann.agree(proposals.propose_usual_thresholds(ann.desk, spot_id))
        assert ann.row("A-1")["threshold"] == expected
