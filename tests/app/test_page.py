"""The desk's page in a real browser. Cells are fixed, so nothing depends on the networks."""

import re
import signal
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import arrayscore
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.upkeep import rewrite
from tests.app.running import delay_answers, wait_until
from tests.app.serving import serving
from tests.app.viewing import picture_box

MARKUP = "<img src=x onerror=alert(1)>"


def rest(page):
    """Wait until every key has had its turn."""
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def open_all_spots(page, address):
    page.goto(address)
    rest(page)
    page.select_option("#show", "all")
    rest(page)
    expect(page.locator("#name")).to_have_text("A-1")


def table_cell(page, heading):
    return page.locator(f"#details tr:has(td:text-is('{heading}')) td").nth(1)


def decided_rows(table, study):
    return [row for row in table(study).values() if row["source"] == "reader"]


def drag(page, *corners):
    """Drag through points that are given as shares of the picture's width and height."""
    box = picture_box(page)
    for number, (across, down) in enumerate(corners):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
        if number == 0:
            page.mouse.down()
    page.mouse.up()


@pytest.mark.parametrize("delay", [0, 150], ids=["at once", "delayed"])
def test_ten_spots_by_keyboard_survive_a_killed_server(study, page, table, delay):
    delay_answers(page, delay)
    with serving(study) as address:
        open_all_spots(page, address)
        page.keyboard.type(f"ta12.5\ni2 x nq3 s a7aac{MARKUP}\nta55\nu66\n")
        expect(page.locator("#details")).to_contain_text("66.0%")
        expect(page.locator("#stage[data-sharp=true]")).to_be_visible()
    page.keyboard.press("a")
    expect(page.locator("#message")).to_contain_text("Not saved")
    with serving(study):  # which brings the tables up to date
        wait_until(lambda: "66.0" in {row["percent_positive"] for row in table(study).values()})
        rows = decided_rows(table, study)
    assert len(rows) == 10
    assert {row["reader"] for row in rows} == {"ann"}
    percents = [rows[place]["percent_positive"] for place in (1, 2, 3, 6, 9)]
    assert percents == ["12.5", "", "", "7.0", "66.0"]
    classes = [rows[place]["tissue_class"] for place in (0, 2, 3, 4)]
    assert classes == ["tumour", "invalid", "normal", "stroma"]
    assert (rows[1]["quickscore_strength"], rows[8]["note"]) == ("2", MARKUP)


def test_typing_as_pathologists_do(study, page, table):
    with serving(study, stop=signal.SIGTERM) as address:
        open_all_spots(page, address)
        page.keyboard.type("<1\ncfirst\n ,5\nc\n l7h120\n")
        expect(page.locator(".history")).to_contain_text("ann gave H-score 120")
        page.keyboard.type("140\n")
        expect(page.locator("#message")).to_contain_text("Not saved: Percent positive")
        expect(page.locator("[data-field=percent_positive]")).to_have_value("")
        page.keyboard.type("33")
        page.keyboard.press("Escape")
        expect(page.locator("[data-field=percent_positive]")).to_have_value("")
        page.keyboard.press("m")
        page.fill("#patient", "SIM2")
        page.click("#reassign")
        expect(page.locator("#map-message")).to_contain_text("Did you mean SIM-2")
        expect(page.locator("#new-patient")).to_be_visible()
    first, second, third = decided_rows(table, study)
    assert (first["marker_status"], first["note"]) == ("negative", "first")
    assert (second["percent_positive"], second["note"]) == ("0.5", "")
    assert (third["allred"], third["h_score"], third["role"]) == ("7", "120.0", "control")


def test_a_key_means_what_it_means_on_the_spot_that_it_reaches(tmp_path, save, page, table):
    study = tmp_path / "study"
    for seed, (folder, marker) in enumerate([("a", "er"), ("b", "her2"), ("c", "ki67")]):
        image = save(f"{folder}/A-1.png", seed=seed)
        score_spots(image.parent, study, mpp=0.5, marker=marker, workers=1)
    delay_answers(page)
    with serving(study, stop=signal.SIGTERM) as address:
        open_all_spots(page, address)
        page.keyboard.type("3\ni1 3+i1")
        expect(page.locator("#message")).to_have_text(re.compile("HER2 A-1: you gave ISH ampl"))
        expect(page.locator("#scores .field")).to_contain_text(["HER2", "0+", "ISH"])
        expect(page.locator("#scores .field")).to_have_count(3)
        for percent in ("10", "100", "40"):  # typed by habit, and at a person's pace
            rest(page)
            page.keyboard.press("z")
            page.keyboard.type(f"{percent}\n", delay=300)
            expect(page.locator("#message")).to_contain_text("HER2 is one digit, not a percent")
            expect(page.locator("#details .headline b")).to_have_text("3+")
        rest(page)
        page.keyboard.press("i")
        page.keyboard.press("Delete")
        expect(page.locator("#message")).to_contain_text("you took back the ISH")
        page.keyboard.type("i1")
        page.keyboard.type(" l3\n")  # Ki-67 has no Allred, so L is no key here
        expect(page.locator("#message")).to_contain_text("Ki-67 A-1: you gave 3%")
    er, her2, ki67 = decided_rows(table, study)
    assert (er["percent_positive"], er["quickscore_strength"]) == ("3.0", "1")
    assert (her2["her2_score"], her2["ish"]) == ("3", "amplified")
    assert her2["percent_positive"] != "3.0"
    assert (ki67["percent_positive"], ki67["allred"]) == ("3.0", "")


def test_no_script_and_no_page_names_a_marker():
    package = Path(arrayscore.__file__).parent
    for folder in ("app", "tissue/export/templates"):
        for pattern in ("*.js", "*.py", "*.html", "*.css"):
            for path in (package / folder).rglob(pattern):
                assert "her2" not in path.read_text(encoding="utf-8").lower(), path


def test_undo_and_redo_say_the_marker_and_the_value(app, study, page):
    open_all_spots(page, app.open(study) + "desk")
    page.keyboard.type("40\n u")
    expect(page.locator(".waiting")).to_have_count(0)
    expect(page.locator("#message")).to_have_text("Undone on ER A-1: you gave 40%")
    expect(page.locator("#name")).to_have_text("A-1")
    expect(page.locator("[data-field=percent_positive]")).to_have_value("")
    page.keyboard.press("Shift+U")
    expect(page.locator("#message")).to_have_text("Redone on ER A-1: you gave 40%")
    expect(page.locator("[data-field=percent_positive]")).to_have_value("40")
    page.keyboard.press("Shift+U")
    expect(page.locator("#message")).to_contain_text("nothing to redo")


def test_two_desks_and_a_command_work_at_once(study, page):
    bens = page.context.browser.new_page()
    with serving(study) as address, serving(study, reader="ben") as bens_address:
        open_all_spots(page, address)
        open_all_spots(bens, bens_address)
        bens.keyboard.type("9\n")
        expect(page.locator("#history")).to_contain_text("ben gave 9%")
        expect(page.locator("#details .status")).to_have_text("low positive")
        rewrite(study, cutoff=20)
        expect(page.locator("#details .status")).to_have_text("negative")

        expect(bens.locator("#details .status")).to_have_text("negative")
        page.route("**/revision", lambda route: route.abort())  # so ann's page falls behind
        page.wait_for_event("requestfailed")
        bens.keyboard.type("70\n")
        expect(bens.locator("#history")).to_contain_text("ben gave 70%")
        page.keyboard.press("a")
        expect(page.locator("#message")).to_contain_text("has changed since you saw it")
        expect(page.locator("[data-field=percent_positive]")).to_have_value("70")
        expect(page.locator(".history")).not_to_contain_text("ann")


def test_a_desk_follows_a_scoring_run(app, study, save, page):
    open_all_spots(page, app.open(study) + "desk")
    score_spots(save("new/Z9.png").parent, study, mpp=0.5, marker="ki67", workers=1)
    page.click("#queue >> text=Z9")
    expect(page.locator("#stain")).to_have_text("Ki-67")
    expect(page.locator("#marker")).to_contain_text("Ki-67")


def test_a_region_changes_the_counts(app, study, page):
    open_all_spots(page, app.open(study) + "desk")
    expect(table_cell(page, "Cells counted")).to_have_text("500")
    page.keyboard.press("e")
    drag(page, (0.02, 0.02), (0.5, 0.02), (0.5, 0.98), (0.02, 0.98))
    expect(table_cell(page, "Cells counted")).to_have_text(re.compile(r"^2[3-6]\d$"))
    page.keyboard.press("w")
    expect(table_cell(page, "Cells counted")).to_have_text("500")


def test_a_move_is_shown_before_it_is_made(app, study, page):
    open_all_spots(page, app.open(study) + "desk")
    page.keyboard.type("9\nm")
    for answer, patient in (("Escape", "SIM-1"), ("Enter", "SIM-6")):
        page.click("#relocate")
        expect(page.locator("#map-hint")).to_contain_text("Click the place")
        page.click("[data-spot=C-2]")
        expect(page.locator("#preview")).to_be_visible()
        expect(page.locator("#preview-body")).to_contain_text("by ann: from SIM-1 to SIM-6")
        page.keyboard.press(answer)
        expect(page.locator("#preview")).to_be_hidden()
        expect(page.locator("#map-spot")).to_have_text(f"A-1 · {patient}")


def test_marks_name_the_patients_whose_status_changes(app, study, page):
    """Only the marked cells change here. Without its positive ones, A-1 makes SIM-1 negative."""
    open_all_spots(page, app.open(study) + "desk")
    page.keyboard.type(" x")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("b3")
    rest(page)
    before = table_cell(page, "Cells counted").text_content()
    rows = [0.1 + 0.025 * row for row in range(33)]
    drag(page, *((side, down) for down in rows for side in (0.05, 0.95)))
    expect(page.locator("#lesson")).to_contain_text("cells are marked")
    expect(page.locator("#lesson")).to_contain_text("status of SIM-1 (ER positive to")
    page.locator("#spread").click()
    expect(page.locator("#preview")).to_contain_text("No patient's score, status or referral")
    page.keyboard.press("Enter")
    expect(page.locator("#spread")).to_be_hidden()
    page.keyboard.press("u")
    expect(page.locator("#preview")).to_contain_text("taught the study from the marks")
    page.keyboard.press("Enter")
    expect(page.locator("#spread")).to_be_visible()
    page.keyboard.press("u")
    expect(table_cell(page, "Cells counted")).to_have_text(before)


def test_thresholds_are_tried_shown_applied_and_undone(app, study, page):
    open_all_spots(page, app.open(study) + "desk")
    status = page.locator("#details .status")
    page.keyboard.press("g")
    page.locator("#cut-positive").fill("1.5")
    expect(page.locator("#thresholds output")).to_have_text(["1.5", "1.5", "1.5"])
    page.locator("#cut-positive").fill("0.01")
    expect(page.locator("#thresholds output")).to_have_text(["built-in", "0.4", "0.6"])
    page.locator("#cut-positive").fill("1.5")
    expect(page.locator("#trial")).to_contain_text("This spot: 0.0%")
    page.click("[data-key=arrowright]")
    expect(page.locator("#name")).to_have_text("A-2")
    page.dblclick("[data-scope=slide]")  # the trial has lasted
    expect(page.locator("#preview-title")).to_have_text(re.compile("1.5, 1.5, 1.5 for ER on"))
    expect(page.locator("#preview-body")).to_contain_text("SIM-1, ER: status positive to neg")
    expect(status).to_have_text("positive")
    page.keyboard.press("Enter")
    expect(status).to_have_text("negative")
    rest(page)
    page.keyboard.press("u")
    expect(page.locator("#preview-body")).to_contain_text("SIM-1, ER: status negative to pos")
    page.keyboard.press("Enter")
    expect(status).to_have_text("positive")


def test_a_preview_that_no_longer_holds_is_shown_again(app, study, page, sit):
    open_all_spots(page, app.open(study) + "desk")
    page.keyboard.press("m")
    page.click("#control")
    expect(page.locator("#preview-body")).not_to_contain_text("by ben")
    expect(page.locator("#preview")).to_be_visible()
    ben = sit("ben")
    ben.give("A-1", percent_positive=5.0)
    page.keyboard.press("Enter")
    expect(page.locator("#preview-message")).to_contain_text("changed meanwhile")
    expect(page.locator("#preview-body")).to_contain_text("by ben: from SIM-1 to no patient")
    assert ben.row("A-1")["role"] == "patient"


@pytest.mark.parametrize(("choice", "patient"), [(None, "Zoë1"), ("mirror:1", "Zoë3")])
def test_the_fit_that_is_shown_settles_a_map(spot, page, tmp_path, choice, patient):
    write_slide(tmp_path / "a.tif", {divmod(place, 3): spot().rgb for place in range(5)}, mpp=0.5)
    (tmp_path / "map.csv").write_text("Zoë1,Zoë2,Zoë3\nZoë4,Zoë5,", encoding="utf-8")
    score_spots(tmp_path / "a.tif", tmp_path / "s", map=tmp_path / "map.csv", workers=1)
    with serving(tmp_path / "s", stop=signal.SIGINT) as address:
        page.goto(address)
        page.click("#unsettled")
        if choice:
            page.click(f"[title='{choice}']")
        page.click("[data-spot=B-1]")
        expect(page.locator("#map-spot")).to_contain_text("B-1")
        expect(page.locator("[data-spot=A-1]")).to_contain_text(patient)
        page.keyboard.press("Enter")
        expect(page.locator("#preview-body")).to_contain_text("Zoë")
        page.keyboard.press("Enter")
        expect(page.locator("#unsettled")).to_be_hidden()
    assert pd.read_csv(tmp_path / "s" / "spots.csv").patient[0] == patient


def test_a_blind_sitting_has_no_keys_that_need_the_machine(study, page):
    with serving(study, "--blind", "--sample", "2") as address:
        page.goto(address)
        page.keyboard.type("ag40\n")
        expect(page.locator("#count")).to_contain_text("1 of")
        expect(page.locator("#history div")).to_have_count(1)
        expect(page.locator(".viewer-legend, .headline")).to_have_count(0)
        page.keyboard.press("m")
        expect(page.locator("#map-body")).to_contain_text("A-1")
        expect(page.locator("body")).not_to_contain_text("SIM-")
