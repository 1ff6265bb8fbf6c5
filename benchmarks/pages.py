"""How long a reader waits for the app's pages, in a study of 20,000 positions."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright

from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.outputs import write_only_tables
from benchmarks.browser import find_chromium
from benchmarks.large_studies import large_study
from benchmarks.measuring import results
from tests.app.running import LAPTOP, RunningApp, running_app

TRIES = 12
LOOKING_MS = 500  # a quick reader's look at a spot
PATIENCE_MS = 120_000

_TIME_KEY = """async (key) => {
    const start = performance.now();
    document.dispatchEvent(new KeyboardEvent("keydown", { key }));
    do {
        await new Promise(requestAnimationFrame);
    } while (document.body.ariaBusy === "true");
    return performance.now() - start;
}"""


def table() -> pd.DataFrame:
    """Time the app and the report in Chromium. The app is running, and has no study open."""
    study = large_study()
    with open_live(study) as live:
        write_only_tables(live)  # as a study's last use leaves them
    del live
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page(viewport=LAPTOP)
        page.set_default_timeout(PATIENCE_MS)
        with running_app() as app:
            rows = _in_the_app(app, page, study)
            page.goto("about:blank")
            start = time.perf_counter()
        rows["Closing: writing the tables, workbook and report"] = _since(start)
        start = time.perf_counter()
        page.goto((study / "report.html").as_uri())
        expect(page.locator("#count")).to_contain_text("20000", timeout=PATIENCE_MS)
        rows["Opening the report"] = _since(start)
    return results(rows)


def _in_the_app(app: RunningApp, page: Page, study: Path) -> dict[str, str]:
    rows = {}
    page.goto(app.home)
    start = time.perf_counter()
    address = app.open(study)
    rows["Opening the study"] = _since(start)
    page.goto(f"{address}desk")
    page.wait_for_selector("#details .headline")
    rows["From opening the study to a usable desk"] = _since(start)
    rows["The next spot"] = _time_key(page, "ArrowRight")
    start = time.perf_counter()
    page.goto(f"{address}gallery")
    page.wait_for_selector(".card")
    rows["Opening the gallery"] = _since(start)
    rows["The gallery's next page"] = _time_key(page, "PageDown")
    start = time.perf_counter()
    page.goto(f"{address}desk")
    page.wait_for_selector("#details .headline")
    rows["Back to the desk, with its queue"] = _since(start)
    # This comes last, since a decision has the tables written again in the background.
    rows["Accepting, and the next spot"] = _time_key(page, "a")
    return rows


def _time_key(page: Page, key: str) -> str:
    """Time a key, up to the frame that shows its answer."""
    times = []
    for _ in range(TRIES):
        page.wait_for_timeout(LOOKING_MS)
        times.append(page.evaluate(_TIME_KEY, key))
    return f"{np.median(times):.0f} ms; at worst {max(times):.0f} ms"


def _since(start: float) -> str:
    return f"{time.perf_counter() - start:.1f} s"
