"""The results, what is reached from them, and the history, in a real browser."""

import csv
import re
import threading
import zipfile
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from arrayscore.app.addresses import Rights
from arrayscore.app.pages import history
from arrayscore.tissue import upkeep
from arrayscore.tissue.export.standing import need_a_pathologist, spots_and_patients
from arrayscore.tissue.outcomes import command
from tests.app.running import delay_answers

SLOW = 90_000  # ms, for a report on a busy machine


def rows(path):
    with path.open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def choose_file(page, button, path):
    button.press("Enter")
    expect(page.get_by_label("Folder", exact=True)).not_to_have_value("")
    page.get_by_label("Folder", exact=True).fill(str(path))
    page.keyboard.press("Enter")
    expect(page.locator("#chooser [aria-pressed=true]")).to_contain_text(path.name)
    page.locator("#chooser-choose").press("Enter")


def agree(page, words):
    expect(page.locator("#preview[open]")).to_contain_text(words)
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_be_hidden()


def test_patients_are_filtered_counted_opened_and_downloaded(app, page, study, tmp_path):
    upkeep.rewrite(study)
    patients = rows(study / "patients.csv")
    positive = [row["patient"] for row in patients if "positive" in row["marker_status"]]
    settled = [row["patient"] for row in patients if row["refer"] == "false"]
    delay_answers(page)
    page.goto(app.open(study, Rights.MANAGER) + "results")
    names = page.locator("#patient-rows button")
    expect(names).to_have_count(8)
    for typed in ("ER positive", "er-pos", "ER+"):
        page.get_by_label("Search patients").fill(typed)
        expect(names).to_have_text(positive)
    both = [patient for patient in positive if patient in settled]
    assert 0 < len(both) < len(positive)
    page.get_by_role("button", name=f"settled {len(both)}").press("Enter")
    expect(names).to_have_text(both)
    expect(page.locator("#patient-count")).to_have_text(f"{len(both)} of 8 patients")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").press("Enter")
    download.value.save_as(tmp_path / "chosen.csv")
    chosen = rows(tmp_path / "chosen.csv")
    assert [row["Patient"] for row in chosen] == both
    assert all("positive" in row["ER status"] for row in chosen)

    names.first.press("Enter")
    expect(page.locator("#patient-name")).to_have_text(both[0])
    page.keyboard.press("ArrowRight")
    expect(page.locator("#patient-name")).to_have_text(both[1])
    page.locator("a.spot").first.press("Enter")
    expect(page).to_have_url(re.compile(r"/desk#.*spot=\d+"))
    expect(page.locator("main")).to_contain_text(both[1])
    page.go_back()
    expect(names).to_have_text(both)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show all").press("Enter")
    page.get_by_label("Search patients").fill("ER-")
    expect(names).to_have_count(sum(row["marker_status"] == "negative" for row in patients))


def test_the_way_to_the_outcomes_report_gives_one_count(app, page, study, monkeypatch):
    counts = upkeep.rewrite(study).counts
    spots = sum(row["refer"] == "true" for row in rows(study / "spots.csv"))
    patients = sum(row["refer"] == "true" for row in rows(study / "patients.csv"))
    assert (counts["referred"], counts["referred_patients"]) == (spots, patients)
    sentence = need_a_pathologist(spots, patients)
    assert sentence in (study / "report.html").read_text()
    sheet = study / "my clinical.csv"
    lines = [f"SIM-{number},{9 * number},{1 + number % 2},{50 + number}" for number in range(1, 9)]
    lines[-1] = lines[-1].replace(",58", ",999")
    sheet.write_text("\n".join(["Follow-up", 'Lab no,Months,State,"Age, years"', *lines]))

    delay_answers(page)
    address = app.open(study)
    page.goto(address + "results")
    expect(page.locator("#standing")).to_have_text(sentence)
    expect(page.locator("#next")).to_have_text(f"Review {spots} spots")
    page.get_by_role("link", name="Outcomes").press("Enter")
    page.wait_for_url("**/outcomes")  # and for its scripts
    page.get_by_role("button", name="Use simulated/clinical.csv").press("Enter")
    expect(page.locator("#first-rows")).to_contain_text("SIM-1", timeout=SLOW)
    choose_file(page, page.locator("#browse"), sheet)
    expect(page.locator("#headings")).to_contain_text("State")
    expect(page.locator("[name=patient]")).to_have_value("Lab no")  # by its ids
    page.select_option("[name=time]", "Months")
    page.select_option("[name=event]", "State")
    page.locator("#adjust").get_by_label("Age, years", exact=True).check()
    page.get_by_label("Endpoint").fill("Overall survival")
    expect(page.locator("[name=time_unit]")).to_have_value("months")  # by its heading
    page.get_by_role("button", name="Make the report").press("Enter")
    expect(page.get_by_label("State: 1")).to_be_focused()  # nothing is sent until it is said
    page.get_by_label("State: 1").select_option("No event")
    page.get_by_label("State: 2").select_option("Event")
    expect(page.get_by_label("Age, years: 999")).to_have_value("")
    page.get_by_label("Age, years: 999").select_option("Unknown")
    page.get_by_label("Age, years: its name in the paper").fill("Age at surgery")

    # A reader is served while the report is made.
    was_served = threading.Event()
    write_report = command.write_report

    def write_after_a_request(*arguments):
        with urlopen(address + "results/patients", timeout=60):
            was_served.set()
        write_report(*arguments)

    monkeypatch.setattr(command, "write_report", write_after_a_request)
    page.get_by_role("button", name="Make the report").press("Enter")
    expect(page.locator("#answer")).to_contain_text(sentence, timeout=SLOW)
    assert was_served.is_set()
    with page.expect_popup() as popup:
        page.keyboard.press("Enter")
    expect(popup.value.locator(".answer")).to_contain_text(sentence)
    for link in popup.value.locator("a[href]").all():
        assert page.request.get(link.evaluate("link => link.href")).ok
    methods = (study / "outcomes" / "methods.md").read_text()
    assert f"referred {spots_and_patients(spots, patients)} to a pathologist" in methods
    assert "adjusted for Age at surgery" in methods
    assert "The endpoint was overall survival, in months." in methods
    cohort = {row["patient"]: row for row in rows(study / "outcomes" / "cohort.csv")}
    assert [float(cohort[name]["event"]) for name in ("SIM-1", "SIM-2")] == [1, 0]
    assert cohort["SIM-8"]["Age, years"] == ""
    flow = {row["step"]: int(row["count"]) for row in rows(study / "outcomes" / "flow.csv")}
    assert flow["Spots that need a pathologist"] == spots
    assert flow["Patients who need a pathologist"] == patients


def test_scores_are_imported_compared_and_taken_back(app, page, study, sit, tmp_path, monkeypatch):
    ben = sit("<b>ben</b>")
    for percent in (61, 62, 63):
        ben.give("B-5", percent_positive=percent)
    sheet = tmp_path / "lab.csv"
    sheet.write_text("slide,spot,percent\nslide,A-1,0\nslide,A-2,0\nslide,B-4,none\n")
    delay_answers(page)
    address = app.open(study)
    page.goto(address + "import")
    choose_file(page, page.locator("#scores .browse"), sheet)
    expect(page.get_by_label("Who scored")).to_be_focused()
    page.keyboard.type("Cy")
    page.keyboard.press("Enter")
    expect(page.locator("#scores .error")).to_contain_text("row 4")
    page.get_by_label("Codes for unknown").fill("none")
    page.keyboard.press("Enter")
    agree(page, "SIM-1, ER: status positive to negative")
    expect(page.get_by_role("link", name="See the patients")).to_be_focused()
    page.get_by_role("button", name="Fit the thresholds").press("Enter")
    expect(page.locator("#calibration .error")).to_contain_text("are needed")

    page.goto(address + "agreement")
    expect(page.locator("[name=first]")).to_have_value("Cy")  # who scored blind
    page.select_option("[name=first]", "<b>ben</b>")
    page.get_by_role("button", name="Make the report").press("Enter")
    expect(page.locator(".remedy")).to_contain_text("Use open decisions too", timeout=SLOW)
    page.select_option("[name=first]", "Cy")
    page.get_by_role("button", name="Make the report").press("Enter")
    expect(page.locator("#answer")).to_contain_text("Cy and machine", timeout=SLOW)
    assert page.request.get(address + "agreement/files/report.html").ok

    monkeypatch.setattr(history, "LINES_AT_A_TIME", 2)
    page.goto(address + "history")
    expect(page.locator("#lines .reader")).to_have_text(["Cy (blind)", "<b>ben</b>"])
    page.get_by_role("button", name="earlier").press("Enter")
    expect(page.locator("#lines .patients")).to_have_text(["SIM-1", *["SIM-2"] * 3])
    page.get_by_label("Search the history").fill("cy lab.csv")
    expect(page.locator("#lines tr")).to_have_count(1)
    page.get_by_role("button", name="Undo change").press("Enter")
    agree(page, "SIM-1, ER: status negative to positive")
    expect(page.get_by_role("button", name="Redo change")).to_be_focused()
    assert ben.patient("SIM-1")["marker_status"] == "positive"
    page.keyboard.press("Enter")
    agree(page, "SIM-1, ER: status positive to negative")
    expect(page.get_by_role("button", name="Undo change")).to_be_focused()
    assert ben.patient("SIM-1")["marker_status"] == "negative"


def test_exports_are_current_and_nothing_else_is_served(app, page, study, sit):
    address = app.open(study)
    page.goto(address + "export")
    sit("ben").give("A-1", percent_positive=12.5)
    with page.expect_download(timeout=SLOW) as download:
        page.get_by_role("link", name="spots.csv").press("Enter")
    assert rows(download.value.path())[0]["percent_positive"] == "12.5"
    page.get_by_role("button", name="Make the zip").press("Enter")
    with page.expect_download(timeout=SLOW) as download:
        page.get_by_role("link", name="Download report.zip").click(timeout=SLOW)
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "report/report.html" in archive.namelist()
    page.get_by_role("button", name="Write the files").press("Enter")
    expect(page.get_by_role("link", name="Download cells.csv.gz")).to_be_visible(timeout=SLOW)
    page.goto(address + "export/study/report.html")
    thumbnail = page.locator(".card img").first
    thumbnail.scroll_into_view_if_needed()
    assert thumbnail.evaluate("async image => (await image.decode(), image.naturalWidth)") > 0

    for path in (
        *("export/study/study.sqlite", "export/study/simulated/clinical.csv"),
        *("export/study/pictures/..%2Fstudy.sqlite", "export/files/..%2Ftruth.csv"),
        *("outcomes/files/..%2Fspots.csv", "agreement/files/report.html"),
    ):
        with pytest.raises(HTTPError) as refusal:
            urlopen(address + path)
        with refusal.value:
            assert refusal.value.code == 400
