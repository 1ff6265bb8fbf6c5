"""The first page, in a real browser."""

import re

from playwright.sync_api import expect

from tests.app.running import delay_answers


def test_a_study_is_found_on_the_disk_by_keyboard_and_then_remembered(app, page, study):
    delay_answers(page)
    page.goto(app.home)
    page.get_by_label("Your name").fill("<b>Ann</b>")
    page.get_by_role("button", name="Open a study").press("Enter")
    expect(page.get_by_label("Folder", exact=True)).not_to_have_value("")
    page.get_by_label("Folder", exact=True).fill(str(study / "missing"))
    page.keyboard.press("Enter")
    expect(page.locator("#chooser [role=status]")).to_contain_text("cannot be opened")
    page.get_by_label("Folder", exact=True).fill(str(study.parent))
    page.keyboard.press("Enter")
    page.get_by_role("button", name=study.name).press("Enter")
    expect(page).to_have_url(re.compile("/desk$"))
    expect(page.locator(".who")).to_have_text("<b>Ann</b>")
    page.get_by_role("link", name="All studies").click()
    expect(page.get_by_label("Your name")).to_have_value("<b>Ann</b>")
    expect(page.locator(".recent")).to_contain_text(str(study))
    page.get_by_role("button", name="off this list").click()
    expect(page.locator(".recent .open")).to_have_count(0)
    assert (study / "study.sqlite").exists()


def test_a_new_study_overwrites_nothing(app, page, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes.txt").write_text("mine")
    page.goto(app.home)
    page.get_by_role("button", name="New study").click()
    page.get_by_label("Keep its results in").fill(str(tmp_path))
    for name, words in (("taken", "is there already"), ("../up", "a name without")):
        page.get_by_label("Name", exact=True).fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#naming [role=status]")).to_contain_text(words)
    page.get_by_label("Name", exact=True).fill("Cohort é")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/slides$"))
    assert (tmp_path / "Cohort é" / "study.sqlite").exists()
    assert [path.name for path in (tmp_path / "taken").iterdir()] == ["notes.txt"]
