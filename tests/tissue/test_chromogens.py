"""Red chromogens."""

import numpy as np
import pytest
from PIL import Image

from arrayscore.errors import InputError
from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.images.chromogens import AEC, FAST_RED, as_dab
from arrayscore.tissue.images.stains import DAB
from arrayscore.tissue.images.view import View
from arrayscore.tissue.inputs.manifest import read_manifest
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.scoring import score_spots
from arrayscore.tissue.upkeep import undo

EOSIN = np.array([0.07, 0.99, 0.11])


def drawn(hue=DAB, percent=50, seed=0):
    return draw_spot(percent=percent, diameter_um=260, epithelium=0.7, hue=hue, seed=seed).rgb


def saved(path, rgb):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(rgb).save(path)
    return path


@pytest.mark.parametrize("hue", [FAST_RED, AEC])
def test_a_red_stain_becomes_the_same_stain_in_dab(hue):
    brown = View(drawn(), MPP).image.astype(int)
    red = View(drawn(hue), MPP).image
    stained = np.abs(red - brown).max(axis=2) > 10
    assert np.abs(as_dab(red) - brown)[stained].mean() < 4


@pytest.mark.parametrize("percent", [5, 90])
def test_the_wrong_chromogen_is_noticed_either_way(percent):
    assert View(drawn(FAST_RED, percent), MPP).modality == "red"
    assert View(drawn(DAB, percent), MPP, chromogen="red").modality == "brown"
    assert View(drawn(AEC, percent), MPP, chromogen="red").modality == "dab"


def test_eosin_is_not_taken_for_a_red_chromogen():
    unstained = drawn(percent=0)
    tissue = unstained.min(axis=2, keepdims=True) < 230
    pink = (unstained * 10 ** (-0.35 * tissue * EOSIN)).astype(np.uint8)
    assert View(pink, MPP).modality == "he"


def test_red_is_proposed_scored_remembered_and_undone(tmp_path):
    study = tmp_path / "study"
    red = saved(tmp_path / "red/a.png", drawn(FAST_RED))
    brown = saved(tmp_path / "brown/b.png", drawn())
    first = score_spots([red, brown], study, marker="ki67", mpp=MPP, workers=1)
    spots = first.spots.set_index("spot")
    assert "red chromogen" in spots.reason["a"]
    assert "H&E" not in spots.reason["a"]
    assert any("--chromogen to red" in notice for notice in first.notices)

    second = score_spots(red, study, chromogen="red", workers=1)
    spots = second.spots.set_index("spot")
    assert second.analysed == 1
    for column in ("percent_positive", "tumour_stained_area_percent"):
        assert spots[column]["a"] == pytest.approx(spots[column]["b"], abs=4)
    again = score_spots(red, study, dry_run=True, workers=1)
    assert again.spots.set_index("spot").chromogen["a"] == "red"

    undo(study)
    last = score_spots(red, study, workers=1)
    assert last.analysed == 0
    assert last.spots.set_index("spot").status["a"] == "not_scored"


def test_a_manifest_names_chromogens(tmp_path):
    (tmp_path / "a.png").touch()
    manifest = tmp_path / "slides.csv"
    manifest.write_text("path,chromogen\na.png,Red\n")
    rows, _ = read_manifest(manifest, ImageOptions())
    assert rows[0].settings.chromogen == "red"
    manifest.write_text("path,chromogen\na.png,green\n")
    with pytest.raises(InputError, match="dab, red"):
        read_manifest(manifest, ImageOptions())
