"""The page of a map, on simulated slides that were added but never analysed."""

import shutil

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import upkeep
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.runs import propose_run
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study
from tests.app.running import delay_answers

# A full block, so that no gap tells how it lies.
IDS = np.array([f"P{100 + number}" for number in range(20)], object).reshape(4, 5)
IDS[0, 0] = "Lever"
IDS[3, 4] = "<b>Ek</b>"


def add(folder, name, **options):
    """Do all that `tissue score` does before it analyses."""
    with open_live(folder / "study", create=True) as live:
        plan = make_plan(ScoreOptions(inputs=folder / name, **options), live.study, 1)
        apply(live, propose_run(live, Sitting("ann"), plan).change)


def slides_of(folder):
    with open_study(folder / "study") as study:
        return {slide.path.stem: slide for slide in study.slides.current().values()}


def patients_on(folder, name):
    slide_id = slides_of(folder)[name].id
    with open_study(folder / "study") as study:
        spots = [spot for spot in study.spots.every().values() if spot.slide_id == slide_id]
    return {spot.name: spot.core.patient or spot.core.role for spot in spots}


@pytest.fixture(scope="module")
def sections(tmp_path_factory, spot):
    """Block 1's "er" is mirrored, and its "pr" turned over. "ki67" is of another block."""
    folder = tmp_path_factory.mktemp("sections")
    for name, first_seed, axes in (("er", 100, 1), ("pr", 100, (0, 1)), ("ki67", 200, ())):
        seeds = np.flip(first_seed + np.arange(20).reshape(4, 5), axes)
        images = {}
        for place, seed in np.ndenumerate(seeds):
            image = spot(epithelium=0.6, diameter_um=150, percent=20, seed=int(seed)).rgb
            images[place] = np.ascontiguousarray(np.flip(image, axes))
        write_slide(folder / f"{name}.tif", images, mpp=0.5)
        add(folder, f"{name}.tif", marker=name, block="1")

    book = openpyxl.Workbook()
    book.active.append(["Cut on Monday"])
    sheet = book.create_sheet("Cores")
    for title in ("Block 1", "Block 2"):
        sheet.append([title])
        for row in IDS:
            sheet.append([*row, "Leeg"])
    book.save(folder / "blocks.xlsx")
    (folder / "map.csv").write_text("\n".join(",".join(row) for row in IDS))
    return folder


@pytest.fixture
def lab(sections, tmp_path):
    return shutil.copytree(sections, tmp_path / "lab")


def cell(page, name):
    return page.locator(f"#sheet [data-cell={name}]")


def point_at(page, name):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    corner = page.evaluate(
        "name => document.querySelector(`[data-cell=${name}]`).getBoundingClientRect()", name
    )
    page.mouse.move(corner["x"] + 10, corner["y"] + 10)


def agree(page):
    expect(page.locator("#preview")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Saved")


def test_from_a_refused_workbook_to_a_settled_block(app, page, lab):
    delay_answers(page)
    page.goto(app.open(lab / "study") + "map?slide=1")
    page.get_by_role("button", name="blocks.xlsx").click()
    expect(page.locator("#refusal")).to_contain_text("Choose the tab")
    page.get_by_role("button", name="Cores", exact=True).click()
    expect(page.locator("#refusal")).to_contain_text("Drag over this block's")
    expect(cell(page, "E5")).to_have_text("<b>Ek</b>")

    point_at(page, "A2")
    page.mouse.down()
    point_at(page, "F5")
    page.mouse.up()
    expect(page.locator("#cell")).to_contain_text("Lever was not understood")
    for key in "cgp":  # typed ahead: each meets the next odd cell
        page.keyboard.press(key)
    expect(page.locator("#legend")).to_contain_text("19 patients in 19 cores")
    expect(cell(page, "F3")).to_have_class("gap")

    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("First pick how the map lies")
    page.click("#ways [data-label='same:1']")
    for key in "rrmrr":
        page.keyboard.press(key)
    expect(page.locator("#ways [aria-pressed=true]")).to_have_attribute("data-label", "mirror:1")
    spot = page.evaluate(
        """async () => {
            const { spots } = await (await fetch("map/slides/1")).json();
            const { x, y } = spots.find((spot) => spot.name === "A-1");
            return document.getElementById("slide").viewer.toScreen([x, y]);
        }"""
    )
    page.hover("#slide", position={"x": spot[0], "y": spot[1]})
    expect(page.locator("#sheet .lit")).to_have_text("P104")
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("pr shows the map turned 180°")
    assert not slides_of(lab)["er"].array_map
    agree(page)

    er = patients_on(lab, "er")
    assert (er["A-1"], er["A-5"], er["D-1"]) == ("P104", "control", "<b>Ek</b>")
    assert patients_on(lab, "pr")["D-1"] == "P104"
    file = slides_of(lab)["pr"].map_file
    assert (file.range, file.controls, file.gaps) == ("A2:F5", ("Lever",), ("Leeg",))

    # The slide of the other block is next, beside the settled one, and Enter is not enough.
    expect(page.locator("#slides")).to_have_value("3")
    expect(page.locator("#reference")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("does not look like “er”")
    expect(page.locator("#confirm")).to_be_disabled()

    add(lab, "er.tif")  # a command reads the sheet again as the page did
    assert patients_on(lab, "er") == er


def test_only_what_was_shown_is_saved_and_a_map_can_be_replaced_or_taken_away(app, page, lab):
    add(lab, "er.tif", map=lab / "map.csv", orientation="mirror:1", gaps="nil", controls="Lever")
    page.goto(app.open(lab / "study") + "map?slide=1")
    expect(cell(page, "A1")).to_have_class("control")
    text = (lab / "map.csv").read_text()
    (lab / "map.csv").write_text(text.replace("P104", "P904"))
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("has changed since it was shown")
    expect(cell(page, "E1")).to_have_text("P904")
    assert patients_on(lab, "er")["A-1"] == "P104"
    page.keyboard.press("Enter")
    agree(page)
    assert patients_on(lab, "er")["A-1"] == patients_on(lab, "pr")["D-1"] == "P904"

    # Quite another map, whose place on the sheet is given by keyboard
    (lab / "map.csv").unlink()
    (lab / "other.csv").write_text(text.replace("P1", "Q") + "\nQ77,Q78,Q79")
    page.select_option("#slides", "1")
    expect(page.locator("#verdict")).to_contain_text("map.csv is no longer there")
    page.click("#choose-file")
    page.locator("#chooser-entries").get_by_text("other.csv").dblclick()
    expect(cell(page, "A5")).to_have_text("Q77")
    expect(page.locator("#sheet")).to_be_focused()
    page.keyboard.down("Shift")
    for key in ["ArrowRight"] * 4 + ["ArrowDown"] * 3:
        page.keyboard.press(key)
    page.keyboard.up("Shift")
    expect(page.locator("#whole-sheet")).to_contain_text("A1:E4")
    page.click("#ways [data-label='mirror:1']")
    page.keyboard.press("Enter")
    agree(page)
    assert patients_on(lab, "pr")["D-1"] == "Q04"

    page.click("#remove")
    agree(page)
    expect(page.locator("#choose-first")).to_be_visible()
    assert not any(slide.array_map for slide in slides_of(lab).values())
    upkeep.undo(lab / "study", reader="ann")
    assert patients_on(lab, "pr")["D-1"] == "Q04"

    add(lab, "er.tif", map="none")
    assert set(patients_on(lab, "pr").values()) == {"unassigned"}


def test_a_map_that_leaves_tissue_in_a_gap_is_warned_of_before_and_after(app, page, lab):
    (lab / "map.csv").write_text((lab / "map.csv").read_text().replace("P107", ""))
    address = app.open(lab / "study")
    page.goto(address + "map?slide=1")
    page.get_by_role("button", name="map.csv").click()
    expect(page.locator("#cell")).to_contain_text("Lever was not understood")
    for key in "cp":
        page.keyboard.press(key)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.click("#ways [data-label='mirror:1']")
    page.keyboard.press("Enter")
    expect(page.locator("#preview .warn")).to_contain_text("no core for the tissue at B-3")
    agree(page)
    page.goto(address + "slides")
    expect(page.locator(".notice.warn").first).to_contain_text("no core for the tissue at B-3")


def test_spot_files_get_their_patients_from_a_long_table(app, page, save, tmp_path):
    for name in ("a1", "a2", "b7"):
        save(f"spots/{name}.png", percent=ord(name[1]))
    add(tmp_path, "spots", marker="er", mpp=0.5)
    others = [f"other{number}.png,C{number + 10}" for number in range(900)]
    (tmp_path / "files.csv").write_text("\n".join(["image,core", *others, "A1,C1", "A2,C2"]))
    (tmp_path / "cores.csv").write_text("core,patient\nC1,Ada\nC2,Bea\n")
    page.goto(app.open(tmp_path / "study") + "map")
    page.get_by_role("button", name="files.csv").click()
    expect(page.locator("#mismatches")).to_have_text("1 file not in the map")
    page.click("#choose-table")
    page.locator("#chooser-entries").get_by_text("cores.csv").dblclick()
    page.get_by_role("cell", name="Bea").hover()
    expect(page.locator("#sheet .lit")).to_have_text(["A2", "C2"])
    assert page.locator("#sheet [data-cell]").count() < 100
    page.keyboard.press("Enter")
    agree(page)
    assert patients_on(tmp_path, "spots") == {"a1": "Ada", "a2": "Bea", "b7": "unassigned"}
    expect(page.locator("#back")).to_be_focused()
