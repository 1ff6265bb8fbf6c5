"""The first page, in a real browser."""

import re
import shutil

from playwright.sync_api import expect

from arrayscore.app import background, recent
from arrayscore.app.pages import home
from tests.app.running import delay_answers
from tests.tissue.study.test_migrations import files, restore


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
    page.wait_for_load_state()  # its buttons need its scripts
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


def test_an_old_study_is_upgraded_only_once_its_user_agrees(app, page, tmp_path):
    folder = tmp_path / "old"
    folder.mkdir()
    restore(folder, "reviewed-v2")
    before = files(folder)
    recent.remember(folder, "ann")
    page.goto(app.home)
    page.locator(".recent .open").press("Enter")
    expect(page.locator("#question")).to_contain_text("before-upgrade-from-format-2")
    page.keyboard.press("Enter")  # the key that opened it, once more
    expect(page.locator("#question")).to_be_hidden()
    assert files(folder) == before
    page.locator(".recent .open").press("Enter")
    page.get_by_role("button", name="Upgrade and open").press("Enter")
    expect(page.locator("header .study")).to_be_visible()
    assert (folder / "before-upgrade-from-format-2").is_dir()


def test_the_demo_is_scored_until_the_app_is_told_to_quit(app, page, study, tmp_path, monkeypatch):
    def copy_files(folder, progress):
        progress(1, 1)
        return shutil.copytree(study / "simulated", folder / "simulated") / "slides.csv"

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(home, "draw_demo_files", copy_files)
    page.goto(app.home)
    page.get_by_role("button", name="Try the demo").click()
    expect(page.get_by_role("heading", name="Scoring")).to_be_visible()
    expect(page.locator("#slides")).to_contain_text("8 patients")
    (scoring,) = map(background.scoring_of, background.studies_being_scored())
    page.goto(app.home)
    page.get_by_role("button", name="Quit").click()
    page.get_by_role("button", name="Stop and quit").click()
    expect(page.locator("body")).to_contain_text("arrayscore has stopped")
    app.app.studies.close()
    assert not scoring.standing.is_running
    assert scoring.standing.problem is None
    assert (tmp_path / "arrayscore studies" / "Demo" / "spots.csv").exists()
