"""Finding one's way at the desk: lists, links, thumbnails and dialogs."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from arrayscore.app import views
from arrayscore.app.addresses import Rights
from arrayscore.tissue.upkeep import rewrite
from tests.app.running import delay_answers


def rest(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def test_a_readers_way_round_the_desk(app, study, page, sit):
    ben = sit("ben", blind=True)
    ben.give("B-5", percent_positive=0.0)
    delay_answers(page, 50)
    address = app.open(study, Rights.READER)
    page.goto(f"{address}desk#spot={ben.key('D-5')}")
    name = page.locator("#name")
    expect(name).to_have_text("D-5")
    expect(page.locator("#details .reason", has_text="Blur")).to_have_count(1)
    expect(page.locator("#details")).not_to_contain_text(re.compile("awaits? review"))
    stage = page.locator("#stage").bounding_box()
    assert stage["height"] > 590 and stage["width"] > 750

    page.click("#details .others button")
    expect(name).to_have_text("D-4")
    expect(page.locator("#back")).to_contain_text("Back to ER D-5")
    page.keyboard.press("Backspace")
    expect(name).to_have_text("D-5")

    page.keyboard.type("<1\na")  # the machine's strength is no longer on screen
    expect(page.locator("#message")).to_contain_text("accepted")
    rest(page)
    row = ben.row("D-5")
    assert (row["marker_status"], row["quickscore_strength"], row["allred"]) == (
        "negative",
        None,
        None,
    )

    page.goto(f"{address}desk#show=disagreements")
    expect(page.locator("#queue button")).to_have_text(["B-5SIM-2 · ER"])
    expect(page.locator("#details")).to_contain_text("The machine: 70.0% · positive")
    expect(page.locator("#details")).to_contain_text("ben (blind): 0.0% · negative")
    expect(page.locator("#history")).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-key=a]")).to_be_in_viewport(ratio=1)

    expect(page.locator("[data-key=g], #thresholds")).to_have_count(0)  # a manager's
    page.keyboard.type("gm")
    page.click(".zoom-in")
    page.click("[data-spot=B-3]")
    expect(page.locator("#map-spot")).to_contain_text("B-3")
    assert page.locator(".slidemap").evaluate("map => map.style.width") == "150%"
    expect(page.locator(".choosing")).to_have_count(0)
    page.keyboard.type("xu")
    page.keyboard.press("Escape")
    page.keyboard.press("Space")  # at once, and not for a button of the closed dialog
    expect(name).to_have_text("B-5")
    expect(page.locator("#map")).to_be_hidden()
    assert ben.row("B-3")["source"] == "machine" and ben.row("D-5")["source"] == "reader"

    page.select_option("#show", "marked")
    expect(page.locator("#end")).to_contain_text("No spot has marks")
    page.keyboard.press("Enter")
    expect(page.locator("#show")).to_have_value("open")
    sit("cy").draw("A-1")
    page.select_option("#show", "marked")
    expect(name).to_have_text("A-1")


def test_an_accepted_value_stays_until_the_new_one_is_taken(app, study, page, sit):
    ben = sit("ben")
    ben.accept("B-5")
    assert views.queue_view(ben.desk, "outdated") == []
    rewrite(study, threshold=0.9)
    page.goto(app.open(study) + "desk#show=outdated")
    expect(page.locator(".headline")).to_contain_text("70.0%")
    expect(page.locator(".newer")).to_contain_text("has become 0.0% · negative")
    page.keyboard.press("Shift+A")
    expect(page.locator(".headline")).to_contain_text("0.0%")
    expect(page.locator(".newer")).to_have_count(0)
    assert (ben.row("B-5")["percent_positive"], ben.row("B-5")["score_reader"]) == (0, "ann")
    page.keyboard.press("u")
    expect(page.locator(".newer")).to_be_visible()


def test_spots_join_the_queue_as_they_are_scored(app, study, page, sit):
    def run(statement):
        with closing(sqlite3.connect(study / "study.sqlite")) as sql, sql:
            sql.execute(statement)

    def finish(name):
        run(f"INSERT INTO measurements SELECT * FROM later WHERE spot_id = {ids[name]}")

    ben = sit("ben")
    ids = {name: ben.key(name) for name in ("C-1", "D-5")}
    run("CREATE TABLE later AS SELECT * FROM measurements")
    run("DELETE FROM measurements")
    patient = sit("cy").patient("SIM-1")
    assert not patient["refer"] and "Not analysed yet" in patient["reason"]

    page.goto(app.open(study) + "desk")
    expect(page.locator("#end")).to_contain_text("Still to be scored: 16 spots")
    finish("C-1")
    expect(page.locator("#end")).to_contain_text("1 spot still to review")
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("C-1")
    finish("D-5")
    expect(page.locator("#queue b")).to_have_text(["C-1", "D-5"])
    expect(page.locator("#name")).to_have_text("C-1")
