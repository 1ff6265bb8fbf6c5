"""Carrying regions and classes between a core's sections: from Python, a command and the desk."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.carrying import Hindrance
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.sections import carry_over
from arrayscore.tissue.study.log import Drawing
from tests.app.viewing import SHOWN
from tests.built_once import built_once

LEFT = (150, 200, 300, 400)  # a box's left, top, right and bottom on the ER section
RIGHT = (470, 270, 540, 370)  # where the Ki-67 section has other tissue


@pytest.fixture(scope="module")
def scored(tmp_path_factory, spot):
    """One core. PR lies with x and y swapped, Ki-67 is torn, and HER2 is of another core."""

    def build(folder):
        torn = spot(percent=20).rgb.copy()
        torn[:, 400:] = spot(seed=1).rgb[:, 400:]
        swapped = spot(percent=70).rgb.swapaxes(0, 1)
        images = {"er": spot().rgb, "pr": swapped, "ki67": torn, "her2": spot(seed=2).rgb}
        for marker, rgb in images.items():
            (folder / marker).mkdir()
            Image.fromarray(rgb).save(folder / marker / "A1.png", compress_level=1)
        (folder / "map.csv").write_text("image,patient\nA1,P101\n")
        rows = [{"path": marker, "marker": marker, "map": "map.csv"} for marker in images]
        pd.DataFrame(rows).to_csv(folder / "all.csv", index=False)
        score_spots([], folder / "study", manifest=folder / "all.csv", mpp=0.5, workers=1)
        return folder

    return built_once(tmp_path_factory, "sections", build)


@pytest.fixture
def study(scored, tmp_path):
    return shutil.copytree(scored, tmp_path / "copy") / "study"


def draw(reader, name, kind, box):
    left, top, right, bottom = box
    ring = (left, top), (right, top), (right, bottom), (left, bottom)
    reader.desk.draw(reader.key(name), Drawing((Region(kind, (ring,)),)))


def verdicts(study):
    with open_live(study) as live:
        return {result.slide: result.verdict for result in live.results.spots.values()}


def kinds(study):
    return {name: [one.kind for one in found.regions] for name, found in verdicts(study).items()}


def hindered(update):
    notes = [note.values for note in update.notes if "hindrance" in getattr(note, "values", {})]
    return {note["hindrance"].code: note["spots"] for note in notes}


def test_a_region_and_a_class_go_to_the_aligned_sections_once_and_can_be_undone(sit, study):
    ann = sit("ann")
    draw(ann, "er/A1", "skip", LEFT)
    ann.give("er/A1", tissue_class="dcis")
    upkeep.rewrite(study)
    before = (study / "spots.csv").read_bytes()
    assert carry_over(study, "er", dry_run=True).changed == 2
    assert (study / "spots.csv").read_bytes() == before

    update = carry_over(study, "er", reader="ben")
    assert hindered(update) == {Hindrance.NOT_ALIGNED: "her2/A1"}
    after = verdicts(study)
    assert (after["her2"].regions, after["her2"].tissue_class) == ((), None)
    assert (after["pr"].tissue_class, after["ki67"].tissue_class) == ("dcis", "dcis")
    ring = np.array(after["pr"].regions[0].rings[0])
    assert [*ring.min(axis=0), *ring.max(axis=0)] == pytest.approx([200, 150, 400, 300], abs=5)
    assert "from er/A1 to" in upkeep.history(study).change.iloc[-1]

    assert carry_over(study, "er").changed == carry_over(study, "pr").changed == 0
    upkeep.undo(study)
    assert (study / "spots.csv").read_bytes() == before


def test_nothing_goes_where_the_tissue_differs_nor_half_of_the_regions_to_score(sit, study):
    ann = sit("ann")
    for kind, box in (("score", LEFT), ("score", RIGHT), ("skip", (200, 250, 250, 300))):
        draw(ann, "er/A1", kind, box)
    update = carry_over(study, "er", to="PR, Ki-67")
    assert hindered(update) == {Hindrance.DIFFERS_THERE: "ki67/A1"}
    assert kinds(study)["pr"] == ["score", "score", "skip"]
    assert kinds(study)["ki67"] == ["skip"]


def test_what_readers_gave_on_the_other_sections_stays(sit, study):
    ann = sit("ann")
    draw(ann, "er/A1", "score", LEFT)
    ann.give("er/A1", tissue_class="stroma")
    ben = sit("ben")
    draw(ben, "pr/A1", "score", RIGHT)
    ben.give("pr/A1", tissue_class="tumour")
    ben.give("ki67/A1", percent_positive=20.0)
    assert hindered(carry_over(study, "er", spot="p101")) == {
        Hindrance.HAS_OWN_REGIONS: "pr/A1",
        Hindrance.HAS_OWN_CLASS: "pr/A1",
        Hindrance.HAS_SCORES: "ki67/A1",
        Hindrance.NOT_ALIGNED: "her2/A1",
    }
    after = verdicts(study)
    assert (len(after["pr"].regions), after["pr"].tissue_class) == (1, "tumour")
    assert after["ki67"].tissue_class is None


def test_the_command_and_its_refusals(sit, study, command):
    ann = sit("ann")
    ann.give("er/A1", tissue_class="invalid")  # which is a fault of this section alone
    with pytest.raises(InputError, match="nothing to carry"):
        carry_over(study, "er")
    ann.give("er/A1", tissue_class="normal")
    draw(ann, "er/A1", "skip", LEFT)
    carry = "tissue carry copy/study"
    for options in ("", "--marker er --spot Z9", "--marker er --only all", "--slide er --to p53"):
        status, error = command(f"{carry} {options}")
        assert (status, error.count("\n")) == (2, 1)

    for picture in (study / "pictures").glob(f"{ann.key('ki67/A1')}-*-small.jpg"):
        picture.unlink()
    status, notes = command(f"{carry} --slide er --only class")
    assert status == 0
    assert "ki67/A1: not aligned" in notes
    assert (verdicts(study)["pr"].tissue_class, kinds(study)["pr"]) == ("normal", [])


def test_the_sections_move_together_and_get_what_is_ticked(app, page, sit, study):
    ann = sit("ann")
    draw(ann, "er/A1", "skip", LEFT)
    ann.give("er/A1", tissue_class="dcis")
    page.goto(f"{app.open(study)}desk#spot={ann.key('er/A1')}")
    page.wait_for_selector(SHOWN)
    page.keyboard.press("j")
    figures = page.locator("#sections figure")
    er, pr, ki67, her2 = (
        figures.filter(has=page.get_by_text(name, exact=True))
        for name in ("ER", "PR", "Ki-67", "HER2")
    )
    expect(her2).to_contain_text("Could not be aligned")

    def centre(figure):
        return figure.locator(".viewer").evaluate("(frame) => frame.viewer.centre")

    page.keyboard.press("+")
    pr.locator(".glass").hover()
    page.mouse.down()
    pr.locator(".glass").hover(position={"x": 80, "y": 200})
    page.mouse.up()
    x, y = centre(er)
    assert x > 380 and y > 350
    assert centre(pr) == pytest.approx([y, x], abs=4)
    assert centre(her2) == [320, 320]
    turned = "(frame) => new DOMMatrix(frame.style.transform).transformPoint({x: 1, y: 0}).y"
    assert pr.locator(".viewer").evaluate(turned) == pytest.approx(1, abs=0.01)

    page.get_by_label("The class dcis", exact=True).uncheck()
    ki67.get_by_label("Gets 1 region", exact=True).uncheck()
    page.click("#sections-carry")
    page.click("#preview-apply")
    expect(page.locator("#message")).to_contain_text("Saved")
    assert kinds(study) == {"er": ["skip"], "pr": ["skip"], "ki67": [], "her2": []}
    assert verdicts(study)["pr"].tissue_class is None

    page.keyboard.press("u")
    page.click("#preview-apply")
    expect(page.locator("#message")).to_contain_text("Undo")
    assert kinds(study)["pr"] == []
