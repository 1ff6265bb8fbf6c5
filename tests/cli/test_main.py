import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in", "A1.png: no pixel size is recorded; give the pixel size in µm with --mpp"),
        ("in --mpp 352.8", "--spot-diameter"),
        ("in --mpp 0", "outside the usable"),
        ("in --mpp nan", "outside the usable"),
        ("in --mpp 0.5 --spot-diameter 0.6", "only one"),
        ("in --spot-diameter 600", "millimetres"),
        ("in --mpp 0.5 --marker hre2", "Did you mean HER2"),
        ("in --mpp 0.5 --cutoff 120", "--cutoff"),
        ("nowhere --mpp 0.5", "nowhere: no such"),
        ("bare --mpp 0.5", "bare: holds no spot image"),
        ("slide.svs --mpp 0.5", "slide.svs: damaged"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, save, command, arguments, words):
    save("in/A1.png")
    (tmp_path / "bare").mkdir()
    (tmp_path / "slide.svs").touch()
    status, error = command(f"tissue score {arguments} -o study")
    assert (status, error.count("\n")) == (2, 1)
    assert words in error
    assert not (tmp_path / "study").exists()


def test_an_unreadable_image_fails_alone(tmp_path, save, command, table):
    save("in/A1.png", percent=100)
    (tmp_path / "in/A2.jpg").write_bytes(b"\xff\xd8\xff")
    status, error = command("tissue score in --mpp 0.5 --workers 1 -o study")
    assert status == 1
    assert "A2.jpg: damaged" in error
    good, bad = table(tmp_path / "study").values()
    assert (good["status"], good["allred"], good["refer"]) == ("scored", "8", "false")
    assert (bad["status"], bad["allred"], bad["percent_positive"]) == ("failed", "", "")


def test_the_table_can_be_written_again_without_images(tmp_path, save, command):
    image = save("in/A1.png", percent=50)
    assert command("tissue score in --mpp 0.5 -o study")[0] == 0
    before = (tmp_path / "study/spots.csv").read_bytes()
    image.unlink(), (tmp_path / "study/spots.csv").unlink()
    assert command("tissue report study")[0] == 0
    assert (tmp_path / "study/spots.csv").read_bytes() == before


def test_removed_spots_leave_the_table_and_can_return(tmp_path, save, command, table):
    save("in/A1.png"), save("in/A2.png", kind="empty")
    command("tissue score in --mpp 0.5 --workers 1 -o study")
    assert command("tissue remove study in/A2.png typo")[0] == 2
    assert command("tissue remove study in/A1.png")[0] == 0
    assert list(table(tmp_path / "study")) == ["in/A2"]
    assert command("tissue remove study in")[0] == 0
    assert table(tmp_path / "study") == {}
    command("tissue score in --mpp 0.5 -o study")
    assert len(table(tmp_path / "study")) == 2


def test_help_loads_nothing_heavy():
    probe = "import sys, arrayscore.cli.main; print({'numpy', 'cv2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_real_prostate_spots_follow_the_pathologist(tmp_path, data):
    folder = data / "spots" / "ki67_prostate"
    options = ["--mpp", "0.23", "--marker", "ki67", "-o", tmp_path]
    subprocess.run(
        [sys.executable, "-m", "arrayscore", "tissue", "score", folder, *options], check=True
    )
    spots = pd.read_csv(tmp_path / "spots.csv", index_col="spot")
    truth = pd.read_csv(f"{folder}_scores.csv")
    scored = spots.percent_positive[truth.image.str.removesuffix(".jpg")].to_numpy()
    errors = np.abs(scored - truth.percent_positive.to_numpy())
    assert errors.mean() < 10
    assert spots.refer[truth.image.str.removesuffix(".jpg")][errors > 10].all()
    assert set(spots.slide) == {"ki67_prostate"}
