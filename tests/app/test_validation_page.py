"""The way through a validation, in a real browser."""

import csv
import io

from playwright.sync_api import expect

from tests.app.test_results import SLOW, agree


def test_a_marker_is_sampled_scored_blind_compared_and_calibrated(app, page, study, sit):
    address = app.open(study)
    page.goto(address + "validation")
    expect(page.locator("#standing")).to_contain_text("a rough guess")
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    page.get_by_label("Spots").fill("14")
    page.keyboard.press("Enter")
    agree(page, "ER: 14 of its")
    expect(page.locator("#draw .state")).to_contain_text("14 of")

    page.get_by_label("Who scores").fill("Cy")
    with page.expect_popup() as opened:
        page.keyboard.press("Enter")
    expect(opened.value.locator("#count")).to_have_text("0 of 14 done")
    expect(opened.value.locator("#expected")).to_be_hidden()
    opened.value.close()

    listed = page.request.get(address + "validation/sample.csv?marker=er").body()
    cy = sit("Cy", blind=True, sample=None)
    for row in csv.DictReader(io.StringIO(listed.decode("utf-8-sig"))):
        percent = cy.row(row["spot"])["machine_percent_positive"] or 0
        cy.give(row["spot"], percent_positive=round(0.9 * percent))
    page.reload()
    expect(page.locator("#score .state")).to_have_text("Cy: 14 of 14")
    page.get_by_role("button", name="Compare").press("Enter")
    expect(page.locator("#answer")).to_contain_text("Cy and machine", timeout=SLOW)
    page.get_by_role("button", name="Preview the calibration").press("Enter")
    agree(page, "fitted to the blind scores of Cy")
    expect(page.locator("#calibrate .state")).to_contain_text("The intervals are fitted")
    expect(page.locator("#standing")).not_to_contain_text("guess")

    page.goto(address + "desk")
    expect(page.locator("#expected")).to_contain_text("If you stop now: about")
    page.goto(address + "readers")
    page.get_by_role("button", name="Give an address").first.click()
    page.locator("#inviting [name=blind]").check()
    expect(page.locator("#inviting .sample")).to_have_text("The validation sample: 14 spots")
