"""Correcting a grid, in a real browser."""

import re
import threading

from playwright.sync_api import expect

from arrayscore.tissue import score_spots, upkeep
from tests.app.running import delay_answers


def on_screen(page, row):
    point = [float(row["x"]), float(row["y"])]
    x, y = page.locator("#stage").evaluate("(stage, point) => stage.viewer.toScreen(point)", point)
    box = page.locator("#stage").bounding_box()
    return box["x"] + x, box["y"] + y


def patients_by_centre(rows):
    return {
        (row["x"], row["y"]): row["patient"] for row in rows.values() if row["status"] != "missing"
    }


def save(page):
    page.keyboard.press("s")
    expect(page.locator("#preview")).to_be_visible()
    preview = page.locator("#preview-body").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Saved")
    return preview


def test_edits_are_previewed_and_no_spot_changes_its_patient(app, page, study, table):
    upkeep.rewrite(study)
    before = table(study)
    delay_answers(page, 50)
    page.goto(app.open(study) + "grid?slide=1")
    expect(page.locator("#summary")).to_have_text("16 spots in 4 rows and 5 columns")

    page.mouse.click(*on_screen(page, before["slide/B-5"]))
    expect(page.locator("#chosen-name")).to_have_text("B-5")
    page.mouse.down()
    page.mouse.move(*on_screen(page, before["slide/B-4"]), steps=3)
    page.mouse.up()
    expect(page.locator("#message")).to_contain_text("would lie on B-4")

    for key in ("Delete", "Enter", "]", "Alt+ArrowLeft", "u", "u", "u"):  # all typed ahead
        page.keyboard.press(key)
    expect(page.locator("#chosen-name")).to_have_text("B-5: empty")
    page.get_by_role("button", name="Row above").click()
    page.get_by_role("button", name="Undo").click()
    page.keyboard.press("ArrowUp")
    page.get_by_role("button", name="Row above").click()
    expect(page.locator("#summary")).to_have_text("15 spots in 5 rows and 5 columns")
    assert "SIM-2" in save(page)

    upkeep.rewrite(study)
    kept = patients_by_centre(before)
    del kept[before["slide/B-5"]["x"], before["slide/B-5"]["y"]]
    assert patients_by_centre(table(study)) == kept
    upkeep.undo(study)
    assert table(study) == before


def test_patients_from_a_grid_file_stay_with_their_tissue(app, page, study, tmp_path, table):
    upkeep.export_study(study, tmp_path / "out")
    other = tmp_path / "other"
    grid = tmp_path / "out" / "slide-grid.csv"
    stopped = threading.Event()
    stopped.set()
    score_spots(study / "simulated/slide.tif", other, grid=grid, workers=1, cancel=stopped)
    before = patients_by_centre(table(other))
    page.goto(app.open(other) + "grid?slide=1")
    expect(page.locator("#summary")).to_contain_text("16 spots")
    page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Column left").click()
    save(page)
    upkeep.rewrite(other)
    assert "SIM-2" in before.values() and patients_by_centre(table(other)) == before


def test_an_array_is_outlined_and_a_slide_is_called_one_specimen(app, page, study, table):
    rows = table(study)
    page.goto(app.open(study) + "grid?slide=1")
    page.get_by_text("Not one array?").click()
    page.get_by_role("button", name="Outline this array").click()
    left, top = on_screen(page, rows["slide/B-1"])
    right, bottom = on_screen(page, rows["slide/D-5"])
    page.mouse.move(left - 75, top - 65)
    page.mouse.down()
    page.mouse.move(right + 75, bottom + 65, steps=3)
    page.mouse.up()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#summary")).to_contain_text("in 3 rows and 5 columns")
    page.get_by_role("button", name="one specimen").click()
    expect(page.locator("#preview")).to_contain_text("lose their row")
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile("/slides$"))
    assert upkeep.rewrite(study).counts["all"] == 1
