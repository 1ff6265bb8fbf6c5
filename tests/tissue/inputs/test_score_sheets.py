import pytest
import tifffile

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.upkeep import import_scores, rewrite, undo_import

SHAPED = "Scores\n,1,2,3,4,5\nA,9,,,6,6\nB,5,x,3,x,1\nC,1,1,1,x,4\nD,4,4,5,3,\n"


@pytest.fixture
def load(study, tmp_path):
    def call(text, folder=study, **options):
        (path := tmp_path / "scores.csv").write_text(text)
        return import_scores(folder, ScoreSheet(path, **options), Sitting("ann"))

    return call


def test_a_long_table_is_imported_once_and_can_be_taken_back(load, study, tmp_path):
    before = (study / "spots.csv").read_bytes()
    text = "Spot;Percent;Class;Patient;Grade\nb5;12,5;T;SIM-2;2\nA1;x;;;\n"
    first, second = load(text), load(text)
    assert (first.changed, second.changed) == (1, 0) and "not read: Grade" in first.notes[1]
    undo_import(study, tmp_path / "scores.csv", Sitting("Ann"))
    assert (study / "spots.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("spot,percent,patient\nB1,70,SIM-2", "is patient SIM-4"),
        ("spot,percent\nB1,70", "shows the map mirrored"),
        ("marker,spot,percent\npr,B1,70", r"B1 \(marker pr\) is no spot"),
        ("spot,percent\n", "no scores below"),
        ("patient,percent\nSIM-1,70", "fits 2 spots"),
        ("slide,spot,proportion\nslide,B1,3", "could be Allred's"),
        ("slide,spot,allred\nslide,B1,1", "cannot be"),
    ],
)
def test_what_could_be_misread_is_refused(load, text, words):
    with pytest.raises(InputError, match=words):
        load(text)


@pytest.mark.parametrize("heading", ["ER %", "%", "Percent"])
def test_a_lone_column_holds_the_score_that_is_named(load, study, table, heading):
    assert load(f"Batch 2\nSlide,Spot,{heading}\nslide,B5,12\n", score="percent").changed == 1
    assert float(table(study)["slide/B-5"]["percent_positive"]) == 12


def test_a_lone_column_is_not_guessed_at(load):
    with pytest.raises(InputError, match="'ER score' names no known score; say which with --score"):
        load("slide,spot,ER score\nslide,B5,7")
    with pytest.raises(InputError, match="'Allred' names another score"):
        load("slide,spot,Allred\nslide,B5,7", score="percent")
    assert (
        load("Core,1 mm" + SHAPED.removeprefix("Scores"), score="proportion", unknown="9").changed
        == 13
    )


def test_a_sheet_in_the_maps_shape(load, study, table):
    assert load(SHAPED, score="proportion", unknown="9").changed == 13
    rows = table(study)
    assert [rows[f"slide/{n}"]["quickscore_proportion"] for n in ("A-1", "B-5", "D-2")] == [*"653"]
    with pytest.raises(InputError, match="same cells"):
        load(SHAPED.removeprefix("Scores\n"), score="proportion", unknown="9")


def test_scores_given_by_the_map_follow_their_cores(load, study):
    slide = study / "simulated/slide.tif"
    score_spots(slide, study, orientation="same:1")
    load(SHAPED.replace("6,6", "77,77"), score="percent", unknown="9")
    spots = score_spots(slide, study, orientation="mirror:1").spots
    assert spots.patient[spots.percent_positive == 77].tolist() == ["SIM-1"] * 2


def test_allred_and_h_score(load, study, table):
    load("slide,spot,proportion,intensity,allred,h_score\nslide,A1,5,3,8,250\nslide,A2,2,1,3,4")
    rows = [table(study)[f"slide/A-{n}"] for n in (1, 2)]
    assert [(r["allred"], r["h_score"]) for r in rows] == [("8", "250.0"), ("3", "4.0")]
    assert [r["marker_status"] for r in rows] == ["positive", "low positive"]


@pytest.mark.parametrize(("text", "percent"), [("<1", ""), ("< 1%", ""), (",5", "0.5")])
def test_under_one_percent_is_negative(load, study, table, text, percent):
    load(f"slide;spot;percent\nslide;A1;{text}")
    row = table(study)["slide/A-1"]
    assert (row["marker_status"], row["percent_positive"], row["refer"]) == (
        "negative",
        percent,
        "false",
    )


def test_a_study_of_one_spot_with_only_a_percent(load, save, tmp_path):
    score_spots(save("in/a.png", kind="stroma"), tmp_path / "s", mpp=0.5, marker="er")
    load("spot,percent\na,30", tmp_path / "s")
    assert rewrite(tmp_path / "s").counts["scored"] == 1


def test_decisions_outlive_a_files_new_tags_and_are_counted_if_its_pixels_change(
    load, study, save, tmp_path
):
    load("slide,spot,percent\nslide,A1,33")
    with tifffile.TiffFile(slide := study / "simulated/slide.tif", mode="r+b") as tiff:
        tiff.pages[0].tags["Software"].overwrite("another program")
    assert score_spots(slide, study).spots.percent_positive[0] == 33
    score_spots(save("in/a.png"), tmp_path / "s", mpp=0.5)
    load("spot,percent\na,30", tmp_path / "s")
    changed = score_spots(save("in/a.png", percent=90), tmp_path / "s")
    assert changed.spots.source[0] == "machine" and "decisions on 1 spot" in changed.notices[-1]
