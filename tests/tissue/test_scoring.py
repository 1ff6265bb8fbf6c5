import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from PIL import Image

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots
from arrayscore.tissue.measure import measurement
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.upkeep import rewrite


@pytest.fixture
def run(tmp_path):
    def score(inputs="in", study="study", **options):
        return score_spots(
            tmp_path / inputs,
            tmp_path / study,
            **{"mpp": 0.5, "marker": "er", "workers": 1, **options},
        )

    return score


def test_a_second_run_repeats_nothing(tmp_path, save, run):
    save("in/A1.png", percent=50)
    assert run().analysed == 1
    first = (tmp_path / "study/spots.csv").read_bytes()
    assert run().analysed == 0
    assert (tmp_path / "study/spots.csv").read_bytes() == first
    save("in/A2.png")
    again = run()
    assert (again.analysed, again.reused) == (1, 1)


def test_an_interrupted_run_resumes_to_the_table_of_a_parallel_one(tmp_path, save, run):
    def interrupt(done, _):
        if done == 1:
            raise KeyboardInterrupt

    for percent in (0, 50, 100):
        save(f"in/{percent}.png", percent=percent)
    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    assert run().analysed == 2
    run(study="other", workers=2)
    assert (tmp_path / "study/spots.csv").read_bytes() == (
        tmp_path / "other/spots.csv"
    ).read_bytes()


def test_a_changed_image_replaces_its_row_and_can_come_back(save, run):
    save("in/A1.png")
    run()
    save("in/A1.png", percent=100)
    assert run().spots.marker_status.tolist() == ["positive"]
    save("in/A1.png")
    back = run()
    assert (back.analysed, back.spots.marker_status.tolist()) == (0, ["negative"])


def test_results_follow_the_pixels_when_names_are_swapped(save, run):
    save("in/A1.png"), save("in/A2.png", percent=100)
    run()
    save("in/A2.png"), save("in/A1.png", percent=100)
    swapped = run()
    assert (swapped.analysed, swapped.spots.marker_status.tolist()) == (0, ["positive", "negative"])


def test_another_pixel_size_is_analysed_afresh(save, run):
    save("in/A1.png")
    first, second = run().spots, run(mpp=0.6).spots
    assert second.tissue_mm2[0] == pytest.approx(first.tissue_mm2[0] * 1.44, rel=0.05)
    assert run().spots.equals(first)


def test_only_a_mixture_of_detectors_within_a_marker_is_referred(tmp_path, save, run, monkeypatch):
    save("in/A1.png", percent=100), save("old/A1.png", percent=50), save("pr/A1.png", percent=60)
    run(), run("old"), run("pr", marker="pr")
    monkeypatch.setattr(measurement, "METHOD", measurement.METHOD + 1)
    assert rewrite(tmp_path / "study").counts["referred"] == 0
    outcome = run()
    assert outcome.analysed == 1
    assert ["another model" in reason for reason in outcome.spots.reason] == [False, True, False]


def test_a_dry_run_foresees_a_mixture_of_detectors(save, run, monkeypatch):
    save("old/A1.png", percent=50), save("in/A1.png", percent=100)
    run("old")
    monkeypatch.setattr(measurement, "METHOD", measurement.METHOD + 1)
    preview = run(dry_run=True).update
    assert preview.effects.spots == ("old/A1",)
    assert preview.preview[-1].endswith("before the analysis.")
    done = run().update
    assert done.effects.spots == ("old/A1",)
    for update in (preview, done):
        assert any("on old. Score those again" in note for note in update.notes)
    assert not any("Score those again" in note for note in run("old").update.notes)


def test_a_marker_and_a_pixel_size_are_remembered(save, run):
    save("in/A1.png", percent=50)
    assert run().spots.equals(run(marker=None, mpp=None).spots)


def test_a_new_cutoff_needs_no_analysis_and_covers_the_marker(save, run):
    save("in/A1.png", percent=50), save("more/A1.png", percent=40)
    run(), run("more")
    outcome = run(cutoff=80)
    assert (outcome.analysed, outcome.spots.marker_status.tolist()) == (0, ["negative"] * 2)
    kept = run("more")
    assert kept.spots.equals(outcome.spots)
    assert "cut-off of 80%" in kept.notices[0]
    assert run(cutoff="guideline").spots.marker_status.tolist() == ["positive"] * 2


def test_a_block_is_remembered_and_a_changed_marker_is_announced(save, run):
    save("in/A1.png")
    run(block="B1")
    outcome = run(marker="pr")
    assert outcome.spots.block.tolist() == ["B1"]
    assert ["another marker" in notice for notice in outcome.notices] == [True]


def test_an_export_in_another_format_is_never_counted_twice_unnoticed(save, run):
    old = save("in/A1.png", percent=100)
    run()
    save("in/A1.tif", percent=100)
    assert all("Duplicate name" in reason for reason in run().spots.reason)
    old.unlink()
    assert run().spots[["image", "refer"]].values.tolist() == [["../in/A1.tif", False]]


def test_the_same_name_in_two_folders_is_two_spots(tmp_path, save, run, table):
    save("in/ER/A1.png", percent=100), save("in/PR/A1.png")
    run("in/ER"), run("in/PR", marker="PR")
    found = {
        key: (row["marker"], row["marker_status"]) for key, row in table(tmp_path / "study").items()
    }
    assert found == {"ER/A1": ("er", "positive"), "PR/A1": ("pr", "negative")}


def test_files_of_one_folder_can_have_different_markers(save, run):
    save("in/a.png"), save("in/b.png", percent=50)
    run("in/a.png")
    assert run("in/b.png", marker="Ki-67").spots.marker.tolist() == ["er", "ki67"]


def test_copies_stay_two_spots_and_are_flagged(save, run):
    save("in/a.png", percent=100), save("in/b.png", percent=100)
    spots = run().spots
    assert spots.duplicate_of.tolist() == ["in/b.png", "in/a.png"]
    assert spots.refer.all()


def test_a_study_moves_with_its_images_and_stores_no_absolute_path(tmp_path, save, run):
    save("first/in/A1.png")
    run("first/in", "first/study")
    shutil.move(tmp_path / "first", tmp_path / "second é")
    assert run("second é/in", "second é/study").reused == 1
    with closing(sqlite3.connect(tmp_path / "second é/study/study.sqlite")) as database:
        assert database.execute("SELECT path FROM spots").fetchall() == [("../in/A1.png",)]


def test_clutter_and_the_studys_own_pictures_are_not_spots(tmp_path, save, run):
    save("in/A1.PNG")
    for name in ("Thumbs.db", ".DS_Store", "._A1.PNG", "notes.txt"):
        (tmp_path / "in" / name).write_text("x")
    run(study="in/study")
    assert run(study="in/study").spots.spot.tolist() == ["A1"]


def test_lost_pictures_are_drawn_again(tmp_path, save, run):
    save("in/A1.png")
    run()
    shutil.rmtree(tmp_path / "study/pictures")
    run()
    assert len(list((tmp_path / "study/pictures").iterdir())) == 3


def test_a_failed_row_goes_with_its_file_but_a_score_stays(tmp_path, save, run):
    good = save("in/A1.png")
    save("in/A3.png", percent=50)
    (tmp_path / "in/A2.jpg").write_text("x")
    assert run().spots.status.tolist() == ["scored", "failed", "scored"]
    (tmp_path / "in/A2.jpg").unlink()
    good.unlink()
    assert run().spots.spot.tolist() == ["A1", "A3"]


def test_only_files_that_record_a_credible_size_are_scored_without_one(tmp_path, spot, run):
    (tmp_path / "in").mkdir()
    for name, dpi in (("a.tif", 50800), ("b.tif", 72)):
        Image.fromarray(spot().rgb).save(tmp_path / "in" / name, dpi=(dpi, dpi))
    spots = run(mpp=None).spots
    assert (spots.status.tolist(), spots.mpp[0]) == (["scored", "failed"], 0.5)
    assert "--mpp" in spots.reason[1]


def test_added_files_do_not_shift_a_scale_taken_from_the_diameter(save, run):
    save("in/a.png")
    run(mpp=None, spot_diameter=0.26)
    save("in/b.png", diameter_um=275)
    outcome = run(mpp=None, spot_diameter=0.26)
    assert (outcome.reused, outcome.spots.mpp.nunique()) == (1, 1)


def test_a_strangers_table_is_not_overwritten(tmp_path, save, run):
    save("in/A1.png")
    (tmp_path / "in/spots.csv").write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        run(study="in")
    assert (tmp_path / "in/spots.csv").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf_8_costs_only_its_file(save, run):
    save("in/a.png"), save(os.fsdecode(b"in/b\xe9.png"), percent=50)
    outcome = run()
    assert "scored" in outcome.spots.status.tolist()
    assert "rename" in " ".join(outcome.failures + outcome.notices)


@pytest.mark.parametrize(("mpp", "doubted"), [(0.5, False), (1.0, True)])
def test_a_pixel_size_that_is_twice_too_large_is_noticed(save, run, mpp, doubted):
    save("in/a.png", percent=30)
    assert run(mpp=mpp).spots.reason.str.contains("pixel size may be wrong").any() == doubted


@pytest.fixture
def run_manifest(tmp_path, run):
    def score(*rows, header="path,threshold"):
        (tmp_path / "manifest.csv").write_text("\n".join([header, *rows]))
        options = {"mpp": 0.5, "marker": "er", "workers": 1}
        return score_spots([], tmp_path / "study", manifest=tmp_path / "manifest.csv", **options)

    return score


def test_each_folder_of_a_manifest_has_its_own_threshold(save, run_manifest):
    save("low/a.png", percent=90), save("high/a.png", percent=90, seed=1)
    spots = run_manifest("low,0.1", "high,2.5").spots.set_index("slide")
    assert spots.marker_status.to_dict() == {"low": "positive", "high": "negative"}


@pytest.mark.parametrize("second_row", ["in/b.png,0.8", "in/b.png,"])
def test_two_thresholds_in_one_folder_are_refused(save, run_manifest, second_row):
    save("in/a.png"), save("in/b.png", percent=50)
    with pytest.raises(InputError, match=r"a\.png and b\.png would have different thresholds"):
        run_manifest("in/a.png,0.1", second_row)


def test_a_rows_threshold_does_not_reach_a_file_that_was_scored_before(save, run_manifest):
    save("in/a.png"), save("in/b.png", percent=50)
    run_manifest("in/a.png,0.1")
    with pytest.raises(InputError, match="different thresholds"):
        run_manifest("in/b.png,0.8")
    assert len(run_manifest("in/b.png,0.1").spots) == 2


def test_a_lab_asks_for_scales_by_option_or_manifest(tmp_path, save, run, run_manifest):
    def lists_allred():
        with open_study(tmp_path / "study") as study:
            return study.contents().marker("er").lists("allred")

    save("in/a.png", percent=50)
    run(scores="quickscore")
    run()
    assert not lists_allred()
    run_manifest("in,default", header="path,scores")
    assert lists_allred()
    with pytest.raises(InputError, match="row 2: scores"):
        run_manifest("in,alred", header="path,scores")


def test_removed_spot_files_return_as_they_were(tmp_path, save, run, command):
    save("in/A1.png", percent=90), save("other/A1.png")
    (tmp_path / "map.csv").write_text("image,patient\nA1,P1")
    run("other", marker="pr")
    before = run(block="B1", map=tmp_path / "map.csv", mpp=0.55)
    assert command("tissue remove study in")[0] == 0
    after = run(marker=None, mpp=None)
    assert after.analysed == 0
    assert after.spots.equals(before.spots) and after.patients.patient.tolist() == ["P1"]


def test_another_image_under_a_removed_name_gets_no_patient(tmp_path, save, run, command):
    save("in/A1.png", percent=90)
    (tmp_path / "map.csv").write_text("image,patient\nA1,P1")
    run(block="B1", map=tmp_path / "map.csv")
    assert command("tissue remove study in")[0] == 0
    save("in/A1.png", percent=10)
    assert run(marker=None).spots[["marker", "block", "patient"]].isna().all(axis=None)


def test_a_manifests_unknown_column_is_named(save, run_manifest):
    save("in/a.png")
    notices = run_manifest("in,0.3", header="path,thresold").notices
    assert "manifest.csv: these columns were not used: thresold" in notices
