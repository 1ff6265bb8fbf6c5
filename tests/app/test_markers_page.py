"""PD-L1 and p53 in a real browser: the settings, the desk, the gallery and a pack."""

from playwright.sync_api import expect

from arrayscore.tissue import score_spots
from arrayscore.tissue.packs import import_pack_scores
from arrayscore.tissue.upkeep import rewrite
from tests.app.running import wait_until
from tests.app.test_page import open_all_spots, rest
from tests.app.test_slides import agree
from tests.tissue.packs.test_pack_page import downloaded, open_pack, press


def test_pd_l1_and_p53_from_the_settings_to_a_pack(page, app, save, table, tmp_path):
    def first_spot(*names):
        return tuple(table(study)["spots/A-1"][name] for name in names)

    study = tmp_path / "study"
    image = save("spots/A-1.png", percent=40, dab=0.3)
    score_spots([image], study, marker="PD-L1", mpp=0.5, workers=1)
    address = app.open(study)
    page.goto(address + "slides")
    page.get_by_role("button", name="Change PD-L1").press("Enter")
    page.get_by_label("Cut-off").fill("CPS 1, 20")
    page.keyboard.press("Enter")
    agree(page, "negative, low, high")
    expect(page.locator("#markers")).to_contain_text("Your cut-off of CPS 1 and CPS 20")

    open_all_spots(page, address + "desk")
    press(page, "2 5 Enter k 5 Enter")
    rest(page)
    expect(page.locator("#details .headline")).to_contain_text("high")
    names = ("cps", "percent_positive", "marker_status")
    wait_until(lambda: first_spot(*names) == ("25.0", "5.0", "high"))

    score_spots([image], study, marker="p53", workers=1)
    open_all_spots(page, address + "desk")
    press(page, "2")
    expect(page.locator("#details .headline")).to_contain_text("overexpressed")
    page.goto(address + "gallery")
    rest(page)
    expect(page.locator(".card .score")).to_have_attribute("placeholder", "overexpressed")
    press(page, "0 Enter")
    wait_until(lambda: first_spot("marker_status") == ("null pattern",))

    rewrite(study, scores="loss")
    open_pack(page, study, tmp_path / "pack", names=["A-1"])
    press(page, "0")
    import_pack_scores(study, downloaded(page, page.locator("#save").click, tmp_path))
    assert first_spot("marker_status") == ("lost",)
