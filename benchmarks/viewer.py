"""How long a reader waits for the viewer, on a 40x slide that is built from real spots."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from benchmarks import data
from benchmarks.browser import find_chromium
from benchmarks.measuring import results
from tests.app.running import LAPTOP, running_app

CELLS = 50_000
LOOKING_MS = 1000  # that a reader spends on a spot, while the next is fetched

_HELPERS = """() => {
    window.viewer = document.querySelector("#stage").viewer;
    window.nextFrame = () => new Promise(requestAnimationFrame);
    window.timeUntil = async (act, isDone) => {
        const start = performance.now();
        act();
        do {
            await nextFrame();
            if (performance.now() - start > 20000) throw new Error("The viewer never came to rest");
        } while (!isDone(viewer.frame.dataset));
        return performance.now() - start;
    };
}"""
_NEXT_SPOT = """() => {
    const before = viewer.frame.dataset.spot;
    const press = () => document.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
    const hasCells = () => document.querySelector(".viewer-legend b");
    return timeUntil(press, ({spot, sharp}) => spot && spot !== before && sharp === "true"
        && hasCells());
}"""
_ZOOM = """(scale) => {
    const [x, y, width, height] = viewer.image.box;
    const zoom = () => viewer.lookAt([x + width / 2, y + height / 2], scale);
    return timeUntil(zoom, ({sharp}) => sharp === "true");
}"""
# The spot's own cells are repeated over the slide.
_ADD_CELLS = """async (count) => {
    const { drawCells, unpackCells } = await import("./static/viewer/cells.js");
    const answer = await fetch(`viewer/spots/${viewer.frame.dataset.spot}/cells`);
    const cells = unpackCells(await answer.json());
    const [left, top, width, height] = viewer.image.bounds;
    for (const [name, column] of Object.entries(cells.columns)) {
        const repeated = (_, row) => column[row % column.length];
        cells.columns[name] = column.constructor.from({length: count}, repeated);
    }
    const {nuclei, directions} = cells.outlines;
    const repeatedRadius = (_, index) => nuclei[index % nuclei.length];
    cells.outlines.nuclei = Uint8Array.from({length: count * directions.length}, repeatedRadius);
    cells.columns.x = cells.columns.x.map((_, row) => left + width * (row * 0.618034 % 1));
    cells.columns.y = cells.columns.y.map((_, row) => top + height * row / count);
    viewer.addLayer((context, view) => drawCells(context, view, cells, viewer.image));
}"""
_PAN = """async (pxPerUm) => {
    viewer.fit(viewer.image.bounds);
    if (pxPerUm) viewer.lookAt(viewer.centre, pxPerUm * viewer.image.mpp);
    await timeUntil(() => {}, ({sharp}) => sharp === "true");
    const times = [];
    for (let step = 0; step < 60; step += 1) {
        times.push(await timeUntil(() => viewer.moveBy(step < 30 ? 3 : -3, 0), () => true));
    }
    return times;
}"""


def table() -> pd.DataFrame:
    """Time the desk in Chromium without a graphics card. A frame cannot take under 17 ms."""
    cases = list(data.spots("ki67_prostate"))
    mpp = cases[0].mpp
    with tempfile.TemporaryDirectory() as name:
        slide = Path(name) / "slide.tif"
        write_slide(slide, {divmod(n, 3): case.rgb for n, case in enumerate(cases)}, mpp=mpp)
        score_spots(slide, Path(name) / "study", marker="ki67", workers=1)
        return timings(Path(name) / "study", len(cases))


def timings(study: Path, spot_count: int) -> pd.DataFrame:
    """Go through a study's first spots, zoom in on each, and then move about among many cells."""
    with running_app() as app, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page(viewport=LAPTOP)
        page.goto(f"{app.open(study)}desk")
        page.locator("#show").select_option("all")
        page.locator("#show").blur()
        page.wait_for_selector(".viewer-legend b")
        page.evaluate(_HELPERS)
        next_spots = []
        zooms = []
        for _ in range(spot_count - 1):
            page.wait_for_timeout(LOOKING_MS)
            next_spots.append(page.evaluate(_NEXT_SPOT))
            page.wait_for_timeout(LOOKING_MS)
            zooms += [page.evaluate(_ZOOM, scale) for scale in (0.5, 1)]
            page.keyboard.press("z")
        rows = {
            "The next spot, sharp and with its cells": _worded(next_spots),
            "A sharp view after zooming a 40x slide": _worded(zooms),
        }
        return results(rows | _frames(page))


def _frames(page: Page) -> dict[str, str]:
    page.evaluate(_ADD_CELLS, CELLS)
    return {
        f"A frame with {CELLS:,} cells, all in view": _worded(page.evaluate(_PAN, 0)),
        "The same, zoomed in to outlines": _worded(page.evaluate(_PAN, 2)),
    }


def _worded(milliseconds: list[float]) -> str:
    return f"{np.median(milliseconds):.0f} ms; at worst {max(milliseconds):.0f} ms"


if __name__ == "__main__":
    print(table().to_string())
