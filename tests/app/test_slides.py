"""The Slides page, in a real browser."""

import shutil
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from arrayscore.app import background
from arrayscore.parallel import Machines
from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue import upkeep
from arrayscore.tissue.changes import analysis
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.worker import MeasuredSpot
from arrayscore.tissue.images.chromogens import FAST_RED
from arrayscore.tissue.measure.pictures import THUMBNAIL, VIEW
from arrayscore.tissue.scoring import score_spots
from tests.app.running import delay_answers, wait_until


class Analysis:
    """Stands in for the networks. Each spot waits for a ticket, and those in ``failing`` fail."""

    def __init__(self, study):
        with open_live(study) as live:
            spot = next(spot for spot in live.study.spots.every().values() if spot.measured)
            self.measurement, _ = live.study.measurements.get(spot)
        self.picture = next(study.glob(f"pictures/*{THUMBNAIL}")).read_bytes()
        self.tickets = threading.Semaphore(0)
        self.failing = set()
        self.names = []

    def __call__(self, task):
        assert self.tickets.acquire(timeout=60)
        self.names.append(task.spot.name)
        if task.spot.name in self.failing:
            return "the disk was away"
        pictures = dict.fromkeys((VIEW, THUMBNAIL), self.picture)
        return MeasuredSpot(self.measurement, pictures=pictures)


@pytest.fixture
def networks(study, monkeypatch):
    stand_in = Analysis(study)
    monkeypatch.setattr(analysis, "analyse", stand_in)
    monkeypatch.setattr(background, "MACHINES", Machines(workers=1))
    yield stand_in
    stand_in.tickets.release(1000)


def choose_folder(page, folder):
    field = page.get_by_label("Folder", exact=True)
    expect(field).not_to_have_value("")
    field.fill(str(folder))
    field.press("Enter")
    expect(page.locator("#chooser-entries .file, #chooser-entries .empty").first).to_be_visible()
    page.wait_for_function("path => sessionStorage['arrayscore.folder'] === path", arg=str(folder))
    page.get_by_role("button", name="Choose this folder").press("Enter")


def agree(page, words):
    expect(page.locator("#preview")).to_be_visible()
    expect(page.locator("#preview")).to_contain_text(words)
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_be_hidden()


def test_the_demos_slide_is_added_scored_stopped_and_resumed(app, networks, page, study, tmp_path):
    delay_answers(page, 50)
    address = app.open(tmp_path / "new", create=True)
    page.goto(address)
    expect(page.get_by_role("button", name="Choose slides")).to_be_focused()
    page.keyboard.press("Enter")
    choose_folder(page, study / "simulated")
    expect(page.get_by_label("Marker of slide.tif")).to_have_value("ER")  # by the manifest
    expect(page.locator("#candidates")).to_contain_text("16 spots")
    page.get_by_role("button", name="Add 1").press("Enter")
    agree(page, "Add 1 slide")
    expect(page.get_by_role("heading", name="16 spots to score")).to_be_visible()
    expect(page.locator("#slides")).to_contain_text("8 patients")
    assert networks.names == []

    networks.failing = {"B-1"}
    networks.tickets.release(4)
    expect(page.get_by_role("button", name="Score", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#next-words")).to_contain_text("4 of 16 spots, under a minute left")
    page.goto(address + "desk")
    expect(page.locator("#scoring")).to_have_text("Scoring 4 of 16")
    page.goto(app.home)
    page.get_by_role("button", name="Quit").click()
    expect(page.locator("#question")).to_contain_text("new is being scored")
    page.keyboard.press("Escape")

    page.goto(address + "slides")
    page.get_by_role("button", name="Stop").click()
    (scoring,) = map(background.scoring_of, background.studies_being_scored())
    wait_until(scoring._cancel.is_set)
    networks.tickets.release(1)  # a spot that has begun in this process is left to finish
    expect(page.get_by_role("heading", name="11 spots to score")).to_be_visible()
    networks.tickets.release(100)
    page.get_by_role("button", name="Score the rest").click()
    expect(page.locator("#slides")).to_contain_text("1 failed")
    expect(page.locator("#slides")).to_contain_text("B-1: the disk was away")
    expect(page.locator("#outcome")).to_contain_text("patients change")
    networks.failing = set()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#slides .chip.good")).to_have_text("All")
    expect(page.locator("#scoring")).to_be_hidden()
    assert len(networks.names) == 17
    assert len(set(networks.names)) == 16


def test_what_is_unknown_is_asked_for_and_a_bad_file_stops_no_other(
    app, page, study, save, tmp_path
):
    scans = tmp_path / "scans"
    for seed in range(2):
        save(f"scans/cores/{seed}.png", seed=seed)
    shutil.copy(study / "simulated" / "slide.tif", scans / "TMA2_<b>Ki-67.tif")
    (scans / "TMA2_PR.svs").write_bytes(b"cut short")
    page.goto(app.open(tmp_path / "new", create=True))
    page.get_by_role("button", name="Choose slides").click()
    choose_folder(page, scans)
    expect(page.get_by_label("Marker of TMA2_<b>Ki-67.tif")).to_have_value("Ki-67")
    expect(page.get_by_label("Block of TMA2_<b>Ki-67.tif")).to_have_value("TMA 2")
    expect(page.locator("tr", has_text="TMA2_PR.svs")).to_contain_text("damaged")
    page.get_by_role("button", name="Add 2").click()
    expect(page.locator("#message")).to_contain_text("Fill in the marked fields")
    expect(page.get_by_label("Marker of cores")).to_be_focused()
    page.get_by_label("Marker of cores").select_option("Another…")
    page.get_by_label("Name").fill("SOX10")
    page.get_by_label("Where it stains").select_option("Nuclei")
    page.get_by_role("button", name="Use it").click()
    page.get_by_label("Scale of cores").fill("50")
    page.get_by_role("button", name="Add 2").click()
    agree(page, "Add 1 slide")
    expect(page.locator("#candidates tr", has_text="cores")).to_contain_text("is outside")
    expect(page.locator("#candidates")).not_to_contain_text("--")
    page.get_by_label("Scale of cores").fill("0,5")
    page.get_by_role("button", name="Add 1").click()
    agree(page, "Add 2 images")
    expect(page.get_by_role("link", name="Give the map")).to_be_visible()
    with open_live(tmp_path / "new") as live:
        settings = [slide.settings for slide in live.results.slides.values()]
    assert [(given.marker, given.mpp_given) for given in settings] == [
        ("ki67", False),
        ("sox10", True),
    ]


def test_a_slide_is_changed_found_again_and_removed(app, page, study, tmp_path):
    delay_answers(page, 50)
    (tmp_path / "archive").mkdir()
    moved = (study / "simulated" / "slide.tif").rename(tmp_path / "archive" / "renamed.tif")
    page.goto(app.open(study) + "slides")
    page.get_by_role("button", name="Find them").click()
    choose_folder(page, moved.parent)
    agree(page, "No patient's score")
    expect(page.locator("#troubles")).to_be_empty()
    expect(page.locator("#slides .chip.good")).to_have_text("All")

    page.get_by_role("button", name="Change ER").press("Enter")
    page.get_by_label("Cut-off").fill("80")
    page.keyboard.press("Enter")
    agree(page, "SIM-2, ER")
    expect(page.locator("#markers")).to_contain_text("Your cut-off of 80%")

    page.get_by_role("button", name="Change renamed").press("Enter")
    page.get_by_label("Marker of renamed").select_option("PR")
    page.get_by_role("button", name="Save").press("Enter")
    agree(page, "get a row for PR")
    assert "with the marker pr" in upkeep.history(study).change.iloc[-1]
    expect(page.locator("#slides .chip.good")).to_have_text("All")

    page.get_by_role("button", name="Change renamed").press("Enter")
    page.get_by_role("button", name="Remove from study").press("Enter")
    agree(page, "leave the tables")
    expect(page.get_by_role("heading", name="Add your slides")).to_be_visible()
    assert moved.exists()


def test_a_slide_that_looks_red_is_offered_as_red(app, page, tmp_path):
    Image.fromarray(draw_spot(percent=50, diameter_um=260, hue=FAST_RED).rgb).save(
        tmp_path / "a.png"
    )
    score_spots(tmp_path / "a.png", tmp_path / "red", marker="ki67", mpp=MPP, workers=1)
    page.goto(app.open(tmp_path / "red") + "slides")
    page.get_by_role("button", name="Score as red").click()
    agree(page, "stained red")
    expect(page.get_by_role("button", name="Score as red")).to_be_hidden()
    page.locator("#slides").get_by_role("button", name="Change").click()
    expect(page.get_by_label("Chromogen of")).to_have_value("red")
