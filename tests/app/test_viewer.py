import json
import os
from urllib.error import HTTPError
from urllib.request import urlopen

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from arrayscore.app.addresses import Rights
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.images.slide import open_slide
from arrayscore.tissue.score.regions import points_on_image
from tests.app.running import delay_answers
from tests.app.viewing import SHOWN, on_screen

SCALE = "(stage) => stage.viewer.scale"


def fetched(url):
    try:
        with urlopen(url) as answer:
            return answer.read()
    except HTTPError as refusal:
        refusal.close()
        return None


def spots_by_name(study):
    with open_live(study) as live:
        return {result.spot.name: result.spot for result in live.results.spots.values()}


def open_desk(page, address, spot):
    page.goto(f"{address}desk#spot={spot.id}")
    page.wait_for_selector(f"{SHOWN}[data-spot='{spot.id}']")


def test_tiles_are_the_scans_own_pixels_and_never_those_of_another_file(app, study):
    spot = spots_by_name(study)["C-3"]
    address = app.open(study, Rights.BLIND)
    image = json.loads(fetched(f"{address}viewer/spots/{spot.id}"))
    side = image["tiles"]["side"]
    column, row = (int(value) // side for value in (spot.position.x, spot.position.y))
    tiles = address + image["tiles"]["address"]
    tile = cv2.imdecode(np.frombuffer(fetched(f"{tiles}/0/{column}/{row}"), np.uint8), 1)
    with open_slide(spot.path) as slide:
        pixels = slide.read((column * side, row * side, side, side), (side, side))
    assert np.abs(tile[..., ::-1] - pixels.astype(int)).mean() < 3 < pixels.std()
    assert not fetched(f"{tiles}/40/0/0")
    assert not fetched(f"{address}viewer/spots/{spot.id}/cells")
    (study / "pictures/slide-1-mirrored.jpg").write_bytes(b"a fit, with the ids of patients")
    assert not fetched(f"{address}pictures/slide-1-mirrored.jpg")
    assert fetched(f"{app.open(study)}pictures/slide-1-mirrored.jpg")

    os.utime(spot.path, (1, 1))  # as a copy does
    assert fetched(f"{tiles}/0/0/0")
    with spot.path.open("r+b") as file:
        file.seek(spot.path.stat().st_size // 2)
        file.write(b"another scan of the same size")
    assert not fetched(f"{tiles}/0/0/0")
    assert all(fetched(address + picture["address"]) for picture in image["pictures"])


def test_without_the_scan_the_stored_pictures_are_shown(app, study, page):
    spot = spots_by_name(study)["C-3"]
    spot.path.unlink()
    open_desk(page, app.open(study), spot)
    shown = cv2.imdecode(np.frombuffer(page.locator("#stage").screenshot(), np.uint8), 1)
    height, width = shown.shape[:2]
    middle = shown[height // 3 : -height // 3, width // 3 : -width // 3]
    assert middle.mean() > 120 and middle.std() > 10


@pytest.mark.parametrize("delay", [0, 150])
def test_a_reader_corrects_cells_and_goes_to_a_neighbour(app, study, page, delay):
    spots = spots_by_name(study)
    spot = spots["C-3"]
    with open_live(study) as live:
        measurement = live.assessor.taught_cells(spot)
    cells = measurement.nuclei
    points = points_on_image(measurement, spot.corner)
    negative = points[cells.epithelial & ~cells.positive]
    stromal = points[~cells.epithelial]
    bare = (spot.position.x, points[:, 1].max() + 25)
    delay_answers(page, delay)
    open_desk(page, app.open(study), spot)
    legend = page.locator(".viewer-legend")
    message = page.locator("#message")
    stage = page.locator("#stage")
    expect(legend).to_contain_text("500 cells counted")

    def click(keys, point, said):
        page.keyboard.type(keys)
        expect(page.locator("#correcting [aria-pressed=true]")).to_contain_text(keys[-1])
        page.mouse.click(*on_screen(page, point))
        expect(message).to_contain_text(said)

    click("v1", negative[0], "called a cell positive")
    click("1", negative[0], "called a cell negative")
    click("1", stromal[0], "not counted")
    click("2", negative[1], "there already")
    click("2", bare, "added a positive cell")
    expect(legend).to_contain_text("501 cells counted")
    click("4", negative[2], "deleted a cell")
    expect(legend).to_contain_text("500 cells counted")
    page.keyboard.type("uv")
    expect(legend).to_contain_text("501 cells counted")

    weak = legend.locator("div", has_text="weak")
    expect(weak).to_have_text("weak0%")
    page.keyboard.press("g")
    page.locator("#cut-moderate").fill("1.2")
    expect(legend.locator("div", has_text="strong")).to_have_text("strong0%")
    expect(weak).not_to_have_text("weak0%")
    page.locator("#cut-moderate").blur()
    page.keyboard.press("Escape")
    expect(weak).to_have_text("weak0%")

    fitted = stage.evaluate(SCALE)
    page.keyboard.press("Shift+Z")
    page.wait_for_function("fitted => stage.viewer.scale < fitted / 2", arg=fitted)
    neighbour = spots["C-4"]
    centre = neighbour.position.x, neighbour.position.y
    page.wait_for_function("point => stage.viewer.onHover(point)", arg=list(centre))
    page.mouse.click(*on_screen(page, centre))
    expect(stage).to_have_attribute("data-spot", str(neighbour.id))

    page.keyboard.type("++")
    page.wait_for_function("fitted => stage.viewer.scale > 2 * fitted", arg=fitted)
    zoomed = stage.evaluate(SCALE)
    page.keyboard.press("u")  # which leads back to the spot whose correction it takes back
    expect(stage).to_have_attribute("data-spot", str(spot.id))
    assert stage.evaluate(SCALE) == pytest.approx(zoomed)


def test_a_correction_reopens_an_accepted_score(sit):
    ann = sit("ann")
    ben = sit("ben")
    accepted = ann.accept("C-3")
    spot = ben.desk.spot(ben.key("C-3")).spot
    measurement = ben.desk.live.assessor.taught_cells(spot)
    point = points_on_image(measurement, spot.corner)[measurement.nuclei.positive][0]
    ben.desk.correct(spot.id, "flip", tuple(point))
    row = ann.row("C-3")
    assert row["positive_nuclei"] == accepted["positive_nuclei"] - 1
    assert (row["reviewed"], row["score_reader"]) == ("cells", "ben")
    ben.undo()
    assert ann.row("C-3") == accepted
