import csv
import io
import math
import os
import re
import shutil

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from arrayscore.tissue import score_spots
from arrayscore.tissue.upkeep import rewrite, share_report

MARKUP = "<img src=x onerror=alert(1)><!--<script>"


@pytest.fixture
def page(tmp_path, save, browser_page):
    save("in/A1.png", percent=100), save("in/A2.png", kind="empty"), save("in/A3.png", percent=10)
    (tmp_path / "in/A4.jpg").write_text("x")
    study = tmp_path / ("study" if os.name == "nt" else MARKUP)
    score_spots(tmp_path / "in", study, mpp=0.5, marker="er", block=f"</script>{MARKUP}", workers=1)
    page, problems = browser_page, []
    page.on("requestfailed", lambda request: problems.append(request))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request))
    page.goto((study / "report.html").as_uri())
    yield page
    assert problems == []


def test_the_gallery_sorts_and_filters(page):
    names = page.locator(".card .name")
    expect(names).to_have_text(["A3", "A4", "A1", "A2"])
    page.select_option("#sort", "-percent_positive")
    expect(names).to_have_text(["A1", "A3", "A2", "A4"])
    page.select_option("#only-classes", "epithelial")
    expect(names).to_have_text(["A1", "A3"])
    page.select_option("#only-classes", "")
    page.click("[data-show=referred]")
    expect(names).to_have_text(["A3", "A4"])
    page.fill("#search", "damaged")
    expect(names).to_have_text(["A4"])
    expect(page.locator(".card")).to_contain_text(f"block </script>{MARKUP}")


def test_the_viewer_works_by_keyboard(page):
    page.click(".card")
    expect(page.locator("#details")).to_contain_text("crosses the cut-off")
    for layer in page.locator("#canvas img").all():
        assert layer.evaluate("async image => (await image.decode(), image.naturalWidth)") > 0
    width = page.locator("#canvas").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#canvas").bounding_box()["width"] == pytest.approx(1.5 * width, abs=1)
    page.keyboard.press("n")
    expect(page.locator("#canvas .overlay")).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#name")).to_have_text("A4")


def test_the_slide_and_its_patients_lead_to_their_spots(fixed_demo, browser_page):
    browser_page.goto((fixed_demo / "report.html").as_uri())
    expect(browser_page.locator("#slide")).to_contain_text("Tonsil (A-5)")
    browser_page.click("[data-spot=B-5]")
    expect(browser_page.locator("#details")).to_contain_text("SIM-2")
    browser_page.keyboard.press("Escape")
    browser_page.click("#patients >> text=Replicates disagree")
    expect(browser_page.locator(".card .counted")).to_have_text(["Counted"] * 2)


def printed(page):
    """Return the text of a real PDF, and the size of its smallest letter in points."""
    sizes = []

    def note_size(text, page_matrix, text_matrix, _, size):
        if text.strip():
            sizes.append(size * math.hypot(*text_matrix[2:4]) * math.hypot(*page_matrix[2:4]))

    pages = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = " ".join(sheet.extract_text(visitor_text=note_size) for sheet in pages)
    return " ".join(text.split()), min(sizes)


def test_the_report_prints_legibly_with_its_key_and_as_filtered(study, browser_page):
    rewrite(study)
    browser_page.goto((study / "report.html").as_uri())
    text, smallest = printed(browser_page)
    assert all(text.count(f"SIM-{number}") >= 3 for number in range(1, 9))
    assert all(f"{row}-{column}" in text for row in "ABCD" for column in range(1, 6))
    assert "blue (negative) to brown (positive)" in text and "Filtered" not in text
    assert "ER: percent positive" in text and smallest >= 9

    browser_page.fill("#patient-search", "ER negative")
    with (study / "patients.csv").open(encoding="utf-8-sig") as table:
        statuses = {row["patient"]: row["marker_status"] for row in csv.DictReader(table)}
    negative = {patient for patient, status in statuses.items() if status == "negative"}
    text, smallest = printed(browser_page)
    assert negative and set(re.findall(r"SIM-\d", text)) == negative
    assert "Filtered, by patients: ER negative" in text and smallest >= 9
    expect(browser_page.locator("#patient-search")).to_have_value("ER negative")


def test_a_shared_report_has_no_dead_link(demo, tmp_path, browser_page):
    share_report(demo[0], tmp_path / "a.zip")
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "sent")
    (report,), failed = (tmp_path / "sent").rglob("report.html"), []
    browser_page.on("requestfailed", lambda request: failed.append(request.url))
    browser_page.goto(report.as_uri())
    browser_page.click(".card")
    browser_page.wait_for_load_state("networkidle")
    links = browser_page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    assert links and all((report.parent / link).exists() for link in links) and not failed
