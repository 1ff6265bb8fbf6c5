import http.client
import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pandas as pd
import pytest
from playwright.sync_api import expect

from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots

MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def serving(study, *options, stop=None):
    """Run the desk, and end it by a signal or else kill it without warning."""
    command = [sys.executable, "-m", "arrayscore", "tissue", "review", study, "--no-browser"]
    with subprocess.Popen(
        [*command, "--reader", "ann", *options], stdout=subprocess.PIPE
    ) as server:
        try:
            yield [server.stdout.readline() for _ in range(2)][1].decode().strip()
        finally:
            server.send_signal(stop) if stop else server.kill()


def test_ten_spots_by_keyboard_survive_a_killed_server(study, browser_page, table):
    page = browser_page
    with serving(study) as address:
        page.goto(address)
        page.select_option("#show", "all")
        expect(page.locator("#name")).to_have_text("A-1")
        # Typed at full speed: each key must meet the spot that the last one left.
        page.keyboard.type(f"ta12.5\ni2 x nq3 s a7aac{MARKUP}\nta55\nu66\n")
        expect(page.locator("#details")).to_contain_text("66.0%")
        expect(page.locator("#canvas .full")).to_be_visible()
    page.keyboard.press("a")
    expect(page.locator("#message")).to_contain_text("Not saved")
    with serving(study):
        rows = [row for row in table(study).values() if row["source"] == "reader"]
    assert len(rows) == 10 and {row["reader"] for row in rows} == {"ann"}
    assert [rows[k]["percent_positive"] for k in (1, 2, 3, 6, 9)] == ["12.5", "", "", "7.0", "66.0"]
    assert [rows[k]["tissue_class"] for k in (0, 2, 3, 4)] == [
        "tumour",
        "invalid",
        "normal",
        "stroma",
    ]
    assert (rows[1]["quickscore_strength"], rows[8]["note"]) == ("2", MARKUP)


def test_drawing_moving_and_a_second_tab(study, browser_page):
    page = browser_page
    with serving(study) as address:
        page.goto(address)
        other = page.context.browser.new_page()
        other.goto(address)
        count = page.locator("tr:has-text('All nuclei') td").nth(1)
        before = count.inner_text()
        page.keyboard.press("e")
        page.mouse.move(300, 100)
        page.mouse.down()
        for x, y in ((570, 100), (570, 600), (300, 600)):
            page.mouse.move(x, y, steps=3)
        page.mouse.up()
        expect(count).not_to_have_text(before)
        page.keyboard.type("9\n")
        expect(page.locator("#details")).to_contain_text("9.0%")
        other.keyboard.press("t")
        expect(other.locator("#percent")).to_have_value("9")
        page.keyboard.press("m")
        page.click("#relocate")
        expect(page.locator("#map-hint")).to_contain_text("Click the place")
        page.click("[data-spot=C-2]")
        expect(page.locator("#map-spot")).to_contain_text("SIM-6")


def test_only_its_own_page_gets_in_and_only_pictures_get_out(study):
    with serving(study, "--blind") as address:
        parts = urlsplit(address)

        def status(path, body=None, **headers):
            with closing(http.client.HTTPConnection(parts.netloc)) as connection:
                headers["Content-Type"] = "application/json"
                connection.request(
                    "POST" if body else "GET", path, body and json.dumps(body), headers
                )
                return connection.getresponse().status

        secret, change = parts.path, {"percent_positive": 5}
        assert parts.hostname == "127.0.0.1"
        assert (
            status(f"{secret}spots/1/verdict", change) == status(f"{secret}pictures/1-1.jpg") == 200
        )
        assert status("/") == status("/wrong/queue") == status("/spots/1/verdict", change) == 403
        assert status(secret, Host="example.org") == 403
        assert status(f"{secret}spots/1/verdict", change, Origin="http://localhost:1") == 403
        assert status(f"{secret}spots/1/verdict", {"percent_positive": 101}) == 422
        assert status(f"{secret}spots/1/verdict", {"accept": True}) == 400
        for name in ("../study.sqlite", "..%2Fspots.csv", "1-1.svg"):
            assert status(f"{secret}pictures/{name}") == 404


def test_typing_as_pathologists_do(study, browser_page, table):
    page = browser_page
    with serving(study, stop=signal.SIGTERM) as address:
        page.goto(address)
        page.select_option("#show", "all")
        expect(page.locator("#name")).to_have_text("A-1")
        page.keyboard.type("<1\ncfirst\n ,5\nc\n l7h120\n")
        expect(page.locator(".history")).to_contain_text("ann gave H-score 120")
        page.keyboard.press("m")
        page.fill("#patient", "SIM2")
        page.click("#reassign")
        expect(page.locator("#map-message")).to_contain_text("Did you mean SIM-2")
        expect(page.locator("#new-patient")).to_be_visible()
    first, second, third = [row for row in table(study).values() if row["source"] == "reader"]
    assert (first["marker_status"], first["note"]) == ("negative", "first")
    assert (second["percent_positive"], second["note"]) == ("0.5", "")
    assert (third["allred"], third["h_score"], third["role"]) == ("7", "120.0", "control")


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_closing_the_terminal_leaves_the_report_current(study, name):
    with serving(study, stop=getattr(signal, name)) as address:
        body, kind = b'{"note": "last words"}', {"Content-Type": "application/json"}
        urlopen(Request(f"{address}spots/1/verdict", body, kind)).close()
    assert "last words" in (study / "report.html").read_text(encoding="utf-8")
    assert "ann: last words" in set(pd.read_excel(study / "scores.xlsx", "Spots").Note)


def test_teaching_and_thresholds_change_the_score_and_can_be_undone(demo, browser_page, tmp_path):
    page = browser_page
    with serving(shutil.copytree(demo[0], tmp_path / "study")) as address:
        page.goto(address)
        page.select_option("#show", "all")
        expect(page.locator("#name")).to_have_text("A-1")
        count = page.locator("tr:has-text('Cells counted') td").nth(1)
        before, box = count.inner_text(), page.locator("#stage").bounding_box()
        page.keyboard.type("b3")
        page.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 3)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 1.5, box["y"] + box["height"] / 2, steps=4)
        page.mouse.up()
        expect(page.locator("#lesson")).to_contain_text("cells are marked")
        expect(page.locator("#details")).to_contain_text("after your teaching hardly any")
        page.keyboard.press("u")
        expect(count).to_have_text(before)
        page.keyboard.type("bg")
        page.locator("#cut-positive").fill("1.5")
        expect(page.locator("#preview")).to_contain_text(re.compile(r"Preview: \d\."))
        page.click("[data-scope=slide]")
        expect(page.locator("#details")).not_to_contain_text("Allred 8")
        page.keyboard.press("u")
        expect(page.locator("#details")).to_contain_text("Allred 8")


def test_one_key_settles_a_map(spot, browser_page, tmp_path):
    write_slide(tmp_path / "a.tif", {divmod(k, 3): spot().rgb for k in range(5)}, mpp=0.5)
    (tmp_path / "map.csv").write_text("Zoë1,Zoë2,Zoë3\nZoë4,Zoë5,", encoding="utf-8")
    score_spots(tmp_path / "a.tif", tmp_path / "s", map=tmp_path / "map.csv", workers=1)
    with serving(tmp_path / "s", stop=signal.SIGINT) as address:
        browser_page.goto(address)
        browser_page.click("#unsettled")
        expect(browser_page.locator("[data-spot=A-1]")).to_contain_text("Zoë1")
        browser_page.keyboard.press("Enter")
        expect(browser_page.locator("#unsettled")).to_be_hidden()
    assert pd.read_csv(tmp_path / "s" / "spots.csv").patient[0] == "Zoë1"
