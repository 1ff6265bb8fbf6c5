"""The page of readers, in a real browser, and what a blind address can learn."""

import json
import re
import threading
import zipfile
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd
from playwright.sync_api import expect

from arrayscore.app.addresses import Rights
from arrayscore.app.pack_writing import pack_writing_of
from arrayscore.tissue import upkeep
from arrayscore.tissue.images.source import Source
from arrayscore.tissue.packs.writer import PAGE
from tests.app.running import delay_answers, wait_until
from tests.app.test_rights import FOR_BLIND_READERS


def fetch(url, body=None):
    """Return an answer's status and content."""
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(url, data, {"Content-Type": "application/json"})) as answer:
            return answer.status, answer.read()
    except HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read()


def score_first_spots(address, percent, count):
    """Return the ids of those that were scored."""
    lines = json.loads(fetch(f"{address}queue?show=all")[1])[:count]
    for line in lines:
        status = None
        while status != 200:  # another reader may have been at it meanwhile
            seen = json.loads(fetch(f"{address}spots/{line['id']}")[1])["state"]
            body = {"seen": seen, "values": {"percent_positive": percent}}
            status, answer = fetch(f"{address}spots/{line['id']}/values", body)
            assert status == 200 or b"SPOT_CHANGED" in answer
    return [line["id"] for line in lines]


def invite(page, name, *, blind=False):
    page.get_by_role("button", name="Give an address").press("Enter")
    page.keyboard.type(name)
    page.locator("#inviting [name=blind]").set_checked(blind)
    if blind:
        page.locator("#inviting [name=sample]").fill("3")
    page.keyboard.press("Enter")


def test_two_readers_and_the_owner_work_at_once(app, page, study):
    delay_answers(page)
    owners = app.open(study)
    page.goto(f"{owners}readers")
    expect(page.locator("main")).to_contain_text("only on this computer")
    invite(page, "<b>Ben</b>", blind=True)
    expect(page.get_by_label("Copy <b>Ben</b>'s address")).to_be_focused()
    invite(page, "ANN")
    expect(page.locator("#inviting [role=status]")).to_contain_text("has an address for that")
    page.keyboard.press("Escape")
    invite(page, "Carl")
    bens = page.get_by_label("Open <b>Ben</b>'s address").get_attribute("href")
    carls = page.get_by_label("Open Carl's address").get_attribute("href")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Copy Carl's address").press("Enter")
    expect(page.locator("#message")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == carls

    work = [(owners, "10", 4), (bens, "20", 3), (carls, "30", 2)]
    threads = [threading.Thread(target=score_first_spots, args=own_work) for own_work in work]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    page.reload()
    rows = page.locator("#sittings tbody tr")
    expect(rows.filter(has_text="ann")).to_contain_text("4 spots")
    expect(rows.filter(has_text="Ben")).to_contain_text(re.compile(r"Blind3 of \d+"))
    expect(rows.filter(has_text="Carl")).to_contain_text("2 spots")
    assert fetch(f"{carls}readers/list")[0] == 403

    page.get_by_label("Withdraw Carl's address").press("Enter")
    expect(rows.filter(has_text="Carl")).to_contain_text(re.compile("2 spots.*None"))
    assert fetch(f"{carls}desk")[0] == 403
    assert fetch(f"{bens}desk")[0] == 200


def test_nothing_at_a_blind_address_depends_on_an_answer_or_names_a_patient(app, study):
    address = app.open(study, Rights.BLIND, "ben", sample=3)
    spot_ids = [line["id"] for line in json.loads(fetch(f"{address}queue")[1])]
    paths = [f"queue?show={show}" for show in ("all", "reviewed", "teach", "ish", "disagreements")]
    paths += ["queue?search=SIM", "queue?search=blur"]
    for route in FOR_BLIND_READERS - {"/revision"}:
        for number in [1, *spot_ids] if "{spot_id}" in route else [1]:
            paths.append(re.sub(r"\{[^}]*\}", str(number), route[1:]))

    def everything():
        answers = {path: fetch(address + path)[1].decode() for path in paths}
        return {path: re.sub(r'"revision\w*":"[^"]*"', "", text) for path, text in answers.items()}

    before = everything()
    patients = set(pd.read_csv(study / "spots.csv").patient.dropna())
    assert patients and not [name for name in patients if name in "".join(before.values())]
    update = upkeep.rewrite(study, marker="er", threshold=1.4)
    assert update.effects.patients
    score_first_spots(app.open(study), "77", 6)
    assert everything() == before

    (study / "pictures" / "slide-1-mirror.jpg").write_bytes(b"a fit, with the map's ids")
    for picture in (study / "pictures").iterdir():
        is_tissue_alone = re.fullmatch(r"(slide-\d+|\d+-\d+(-small)?)\.jpg", picture.name)
        status, _ = fetch(f"{address}pictures/{picture.name}")
        assert status == (200 if is_tissue_alone else 404), picture.name


def test_a_pack_is_written_and_its_scores_are_imported(app, page, study, tmp_path, monkeypatch):
    may_read = threading.Event()
    read = Source.read

    def slowly(*arguments, **options):
        may_read.wait(60)
        return read(*arguments, **options)

    monkeypatch.setattr(Source, "read", slowly)
    delay_answers(page)
    owners = app.open(study)
    page.goto(f"{owners}readers")
    page.get_by_role("button", name="Write a pack").press("Enter")
    page.keyboard.type("Dr Ben")
    page.locator("#packing [name=spots]").select_option(label="Those that I name")
    page.get_by_label("Their names").fill("A-1, Z-9")
    page.keyboard.press("Enter")
    expect(page.locator("#packing [role=status]")).to_contain_text("no spot Z-9")
    page.get_by_label("Their names").fill("A-1, B-5")
    page.keyboard.press("Enter")
    expect(page.locator("#writing")).to_contain_text("0 of 2 spots")
    assert score_first_spots(owners, "10", 1)  # the study is free meanwhile
    may_read.set()
    expect(page.locator("#outcome")).to_contain_text("Spots for Dr Ben.zip")
    expect(page.locator("#packs")).to_contain_text("Not back yet")

    with zipfile.ZipFile(tmp_path / "Spots for Dr Ben.zip") as archive:
        pack_id = re.search(r'"id":"(\w+)"', archive.read(PAGE).decode())[1]
    spots = [{"number": 2, "values": {"percent_positive": "0"}, "accepted": False}]
    content = {"arrayscore_pack": 1, "pack": pack_id, "saved": "2026-03-01T09:00:00Z"}
    (tmp_path / "back.json").write_text(json.dumps(content | {"spots": spots}))
    page.get_by_role("button", name="Import scores").press("Enter")
    expect(page.get_by_label("Folder", exact=True)).not_to_have_value("")
    page.get_by_label("Folder", exact=True).fill(str(tmp_path))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="back.json").dblclick()
    expect(page.locator("#preview")).to_contain_text("has decided on 1 of the pack's 2 spots")
    page.keyboard.press("Enter")
    expect(page.locator("#packs")).to_contain_text("1 of 2")
    assert upkeep.history(study).reader.iloc[-1] == "Dr Ben"

    may_read.clear()
    page.get_by_role("button", name="Write a pack").click()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Stop").click()
    wait_until(pack_writing_of(app.app.studies.open(study))._stop.is_set)
    may_read.set()
    expect(page.locator("#writing")).to_be_hidden()
    assert [path.name for path in tmp_path.glob("*Spots for*")] == ["Spots for Dr Ben.zip"]
