"""From one study's model to the next study's paler slide, in a real browser."""

from playwright.sync_api import expect

from arrayscore.app import background
from arrayscore.parallel import Machines
from arrayscore.tissue import score_spots
from tests.app.test_slides import agree, choose_folder


def test_a_model_is_made_and_used_and_a_pale_slide_is_corrected(
    app, page, painter, monkeypatch, tmp_path
):
    monkeypatch.setattr(background, "MACHINES", Machines(workers=1))
    first = tmp_path / "first"
    score_spots(study=first, marker="Sox10", stain="nuclear", cutoff=30, **painter.slide("a"))
    page.goto(app.open(first) + "export")
    page.get_by_role("button", name="Train a model").click()
    expect(page.locator("[data-export=model]")).to_contain_text("the cut-off 30%")

    pale = painter.slide("b", dab=0.5, counterstain=0.5)
    page.goto(app.open(tmp_path / "new", create=True))
    page.get_by_role("button", name="Choose slides").click()
    choose_folder(page, pale["inputs"])
    page.get_by_role("button", name="Use a model").click()
    field = page.get_by_label("Folder", exact=True)
    expect(field).to_have_value(str(pale["inputs"]))
    field.fill(str(first / "exports"))
    field.press("Enter")
    page.locator("#chooser-entries .file", has_text="trained.model").dblclick()
    expect(page.get_by_label("Marker of b")).to_have_value("Sox10")
    page.locator("#candidates .scale input").fill("0.5")
    page.get_by_role("button", name="Add 1").click()
    agree(page, "trained.model gives Sox10: nuclear stain; the cut-off 30%")
    page.locator("#next-actions button", has_text="Score").click()

    expect(page.locator("#slides")).to_contain_text("the slides that the model was made on")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("button", name="Correct the scanner")).to_be_focused()
    page.keyboard.press("Enter")
    agree(page, "multiplied by 2")
    expect(page.locator("#batches")).to_contain_text("Corrected by its counterstain, × 2")
    expect(page.locator("#slides")).not_to_contain_text("as dense as")
