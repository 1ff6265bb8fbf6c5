"""The gallery, in a browser and from Python."""

import pytest
from playwright.sync_api import expect

from arrayscore.app.addresses import Rights
from arrayscore.errors import InputError
from arrayscore.tissue.gallery import accept_spots, gallery
from arrayscore.tissue.study.log import Move
from arrayscore.tissue.upkeep import history, undo
from tests.app.running import delay_answers


def rest(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def test_a_page_is_corrected_accepted_and_undone_by_keyboard(app, study, page, sit):
    delay_answers(page, 50)
    page.goto(app.open(study, Rights.READER) + "gallery")
    cards = page.locator(".card")
    expect(cards).to_have_count(12)
    expect(page.locator(".divider")).to_have_text(
        ["Negative", "Low positive, from 1%", "Positive, over 10%"]
    )
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    names = cards.evaluate_all("cards => cards.map(card => card.dataset.spot)")
    held = page.locator(".card:has(a.mark)").evaluate_all("c => c.map(one => one.dataset.spot)")
    assert {"D-5", "C-3"} <= set(held)  # blurred; and benign ducts could explain it

    page.keyboard.type("140\n")
    expect(page.locator("#message")).to_contain_text("Percent positive")
    rest(page)
    page.keyboard.type("0,5")
    page.keyboard.press("ArrowRight")
    page.keyboard.type(" a")
    count = 12 - len(held) - 2
    expect(page.locator("#preview-title")).to_contain_text(f"{count} spots")
    expect(page.locator("#preview-body")).to_contain_text("patient")
    expect(cards.first.locator(".score")).to_have_attribute("placeholder", "0.5%")
    page.keyboard.type("x")  # no key passes the dialog

    ben = sit("ben")
    changed = next(name for name in names[2:] if name not in held)
    ben.give(changed, tissue_class="tumour")
    page.keyboard.press("Enter")
    expect(page.locator("#preview-message")).to_contain_text(f"{changed} has changed")
    page.keyboard.press("Escape")
    expect(page.locator("#preview")).to_be_hidden()
    expect(page.locator(f"[data-spot={changed}] .others")).to_contain_text("tumour")
    rest(page)
    page.keyboard.press("a")
    expect(page.locator("#preview")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text("13–")
    accepted = [name for name in names if "accepted" in (ben.row(name)["reviewed"] or "")]
    assert accepted == [name for name in names[2:] if name not in held]
    assert ben.row(names[0])["percent_positive"] == 0.5

    page.keyboard.press("u")
    expect(page.locator("#message")).to_contain_text(f"Undone: you accepted {count} spots")
    expect(page.locator("#count")).to_contain_text("1–12")
    assert not any("accepted" in (ben.row(name)["reviewed"] or "") for name in names)

    chosen = page.locator(".card[aria-current=true]").get_attribute("data-spot")
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text(chosen)
    rest(page)
    page.keyboard.press("Backspace")
    expect(page.locator(".card[aria-current=true]")).to_have_attribute("data-spot", chosen)
    expect(page.locator(".left-out")).to_have_attribute("data-spot", names[1])


def test_python_accepts_what_it_was_shown_and_no_doubtful_place(study, sit):
    ann = sit("ann")
    ann.move("B-1", Move(ann.key("A-2")))
    spots = gallery(study)
    assert spots.percent_positive.dropna().is_monotonic_increasing
    with pytest.raises(InputError, match=r"A-2 has a doubt .* was moved there"):
        accept_spots(study, spots[spots.spot == "A-2"], reader="ann")

    plain = spots[spots.doubts == ""]
    update = accept_spots(study, plain, reader="ann")
    assert update.changed == len(plain)
    assert history(study).change.iloc[-1] == f"accepted {len(plain)} spots in the gallery"
    after = gallery(study).set_index("spot")
    assert after.is_read[plain.spot].all() and after.is_read.sum() == len(plain)
    assert (
        after.allred[plain.spot].reset_index(drop=True).equals(plain.allred.reset_index(drop=True))
    )
    with pytest.raises(InputError, match="has changed since you saw it"):
        accept_spots(study, plain, reader="ben")
    undo(study)
    assert not gallery(study).is_read.any()
