"""A pack's page, opened from the disk in a real browser, and its file imported."""

import shutil
import zipfile

import pandas as pd
from playwright.sync_api import expect

from arrayscore.tissue.packs import import_pack_scores, write_pack
from arrayscore.tissue.packs.writer import PAGE
from arrayscore.tissue.scoring import score_spots
from tests.app.running import LAPTOP

NO_STORAGE = "Storage.prototype.setItem = () => { throw new DOMException('full'); };"


def open_pack(page, study, folder, **options):
    written = write_pack(study, folder.with_suffix(".zip"), "<b>Ben</b>", **options)
    with zipfile.ZipFile(written.path) as archive:
        archive.extractall(folder)
    page.set_viewport_size(LAPTOP)
    page.goto((folder / PAGE).as_uri())
    expect(page.get_by_role("heading", name="How to score")).to_be_visible()
    page.keyboard.press("Enter")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def downloaded(page, action, folder):
    with page.expect_download() as download:
        action()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def test_the_round_trip_by_keyboard_with_a_reload(browser_page, study, tmp_path):
    page = browser_page
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    machine = pd.read_csv(study / "spots.csv").set_index("spot")
    names = ["A-1", "B-5", "C-4", "A-2", "B-2"]
    open_pack(page, study, tmp_path / "pack é #1", names=names)
    expect(page.locator("header")).to_contain_text("Spots for <b>Ben</b>")
    page.wait_for_function("() => [...canvas.children].every((layer) => layer.naturalWidth > 0)")
    width = page.locator("#canvas").bounding_box()["width"]
    press(page, "+")
    assert page.locator("#canvas").bounding_box()["width"] > width
    press(page, "o")
    expect(page.locator(".overlay")).to_be_hidden()

    press(page, "t a 1 2 0 ArrowRight")
    expect(page.locator("#message")).to_contain_text("Not saved")
    expect(page.locator("#name")).to_have_text("Spot 2")
    press(page, "1 2 , 5 i 2 c")
    page.keyboard.type("<i>a fold</i>")
    press(page, "Enter Enter 3 0 Enter x")

    page.reload()
    expect(page.locator("#name")).to_have_text("Spot 3")
    expect(page.locator("#count")).to_have_text("3 of 5 scored")
    expect(page.get_by_label("Percent")).to_have_value("")
    press(page, "u")
    expect(page.get_by_label("Percent")).to_have_value("30")
    press(page, "Shift+U ArrowRight < 1 ArrowRight ArrowRight")
    expect(page.locator("#end")).to_contain_text("1 spot still to score")
    returned = downloaded(page, lambda: press(page, "Enter"), tmp_path)
    assert returned.stat().st_size < 1000
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)

    assert import_pack_scores(study, returned).changed == 4
    table = pd.read_csv(study / "spots.csv").set_index("spot")
    assert list(table.reader[names].fillna("")) == ["<b>Ben</b>"] * 4 + [""]
    assert table.tissue_class["A-1"] == "tumour"
    assert table.percent_positive["A-1"] == machine.percent_positive["A-1"]
    assert table.percent_positive["B-5"] == 12.5 and table.quickscore_strength["B-5"] == 2
    assert table.note["B-5"] == "<i>a fold</i>"
    assert table.tissue_class["C-4"] == "invalid"
    assert table.marker_status["A-2"] == "negative"


def test_a_blind_her2_pack_in_a_browser_that_keeps_nothing(browser_page, save, tmp_path):
    page = browser_page
    study = tmp_path / "study"
    score_spots([save("spots/A-1.png", percent=40)], study, marker="HER2", mpp=0.5, workers=1)
    page.add_init_script(NO_STORAGE)
    open_pack(page, study, tmp_path / "pack", names=["A-1"], blind=True)
    expect(page.get_by_role("alert")).to_contain_text("will not keep your work")
    expect(page.locator("#scores > *")).to_have_count(2)
    press(page, "a 3 0")  # a percent, by habit
    expect(page.locator("#count")).to_have_text("0 of 1 scored")
    press(page, "z 0 +")
    expect(page.get_by_role("button", name="Yes")).to_have_attribute("aria-pressed", "true")
    press(page, "z 2 +")
    save = page.locator("#save").click
    returned = downloaded(page, save, tmp_path)

    page.reload()
    page.locator("#saved-file").set_input_files(returned)
    expect(page.get_by_role("button", name="2+")).to_have_attribute("aria-pressed", "true")
    import_pack_scores(study, downloaded(page, save, tmp_path))
    assert pd.read_csv(study / "spots.csv").set_index("spot").her2_score["A-1"] == 2

    shutil.rmtree(next((tmp_path / "pack").glob("pictures-*")))  # as when a zip is not unpacked
    page.reload()
    expect(page.locator("#no-picture")).to_be_visible()
    press(page, "Enter 1")
    expect(page.locator("#message")).to_contain_text("without its picture")


def test_a_pack_takes_the_cps_and_the_tps(browser_page, save, tmp_path):
    page = browser_page
    study = tmp_path / "study"
    images = [
        save(f"spots/A{seed}.png", stain="membrane", percent=30, seed=seed) for seed in (0, 1)
    ]
    score_spots(images, study, marker="PD-L1", cutoff="cps:10", mpp=0.5, workers=1)
    open_pack(page, study, tmp_path / "pack", names=["A0", "A1"])
    expect(page.locator(".headline")).to_contain_text("CPS")
    press(page, "1 5 Enter k 5 Enter ArrowRight < 1 Enter")
    expect(page.locator("#count")).to_have_text("2 of 2 scored")
    import_pack_scores(study, downloaded(page, page.locator("#save").click, tmp_path))
    spots = pd.read_csv(study / "spots.csv").set_index("marker_status")
    scored = spots[spots.source == "reader"]
    assert scored.loc["positive", ["cps", "percent_positive"]].tolist() == [15, 5]
    assert pd.isna(scored.cps["negative"]) and scored.cps_high["negative"] < 1

    written = page.evaluate(
        """import("shared/words.js").then(({ percent }) =>
            [17.04, 9.97, 10.04, 10, 9.998, 0.04].map((value) => percent(value, [10])))"""
    )
    assert written == ["17.0", "9.97", "10.04", "10.0", "9.998", "0.04"]
