"""Whole cohorts: cores, growth with the number of spots, a large slide, and the pages at scale."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import cv2
import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright

from arrayscore.simulate.demo import run_demo
from arrayscore.simulate.slides import write_slide
from arrayscore.simulate.spots import draw_spot
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.upkeep import rewrite
from benchmarks import data
from benchmarks.browser import find_chromium
from benchmarks.large_studies import multiply
from benchmarks.measuring import peak_megabytes, results

COMMAND = [sys.executable, "-m", "arrayscore"]


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
    """Return the seconds on the clock, and the result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def run(*arguments: object) -> None:
    """Run the command line."""
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def write_copies(folder: Path, images: list[np.ndarray], count: int) -> Path:
    """Fill a folder with JPEGs that differ only in a trailing number."""
    folder.mkdir()
    encoded = [jpeg(image) for image in images]
    for index in range(count):
        (folder / f"{index}.jpg").write_bytes(encoded[index % len(images)] + b"%d" % index)
    return folder


def scaling() -> pd.DataFrame:
    """Time the whole command."""
    real = [
        cv2.resize(case.rgb, (2600, 2600), interpolation=cv2.INTER_AREA)
        for case in data.spots("ki67_prostate")
    ]
    small = [draw_spot(percent=20 * k, diameter_um=160, seed=k).rgb for k in range(5)]
    rows = {"`--help`": f"{min(timed(run, '--help')[0] for _ in range(5)):.2f} s"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spots = write_copies(folder / "real", real, 120)
        one, two = (
            timed(
                run,
                "tissue",
                "score",
                spots,
                "--mpp",
                0.274,
                "--workers",
                n,
                "-o",
                folder / f"w{n}",
            )[0]
            for n in (1, 2)
        )
        rows["120 real spots on one core, and on two"] = (
            f"{one:.0f} s and {two:.0f} s: {one / two:.2f} times faster"
        )
        rows["The same for two unrelated runs at once: this machine's limit"] = _ceiling(spots, one)
        for count in (200, 2000):
            spots = write_copies(folder / str(count), small, count)
            seconds, peak = timed(
                peak_megabytes,
                "tissue",
                "score",
                spots,
                "--mpp",
                0.5,
                "--workers",
                1,
                "-o",
                folder / f"s{count}",
            )
            rows[f"{count:,} small simulated spots, one core"] = (
                f"{1000 * seconds / count:.0f} ms a spot, {peak:.0f} MB"
            )
        slide = folder / "slide.tif"
        write_slide(
            slide,
            {divmod(k, 20): real[k % 6] for k in range(200)},
            mpp=0.25,
            turn=2,
            glass=(231, 231, 233),
        )
        rows["`dearray` on a slide of 200 real spots at 0.25 µm, with start-up"] = (
            f"{timed(run, 'tissue', 'dearray', slide, '-o', folder / 'grid')[0]:.1f} s"
        )
        seconds, peak = timed(
            peak_megabytes, "tissue", "score", slide, "--workers", 1, "-o", folder / "slide"
        )
        scored = (pd.read_csv(folder / "slide" / "spots.csv").status == "scored").sum()
        rows["Scoring that slide on one core"] = f"{scored} spots in {seconds:.0f} s, {peak:.0f} MB"
    return results(rows)


def _ceiling(spots: Path, alone: float) -> str:
    halves = [sorted(spots.iterdir())[k::2] for k in (0, 1)]
    lines = [
        ["tissue", "score", *own, "--mpp", 0.274, "--workers", 1, "-o", f"{spots}{k}"]
        for k, own in enumerate(halves)
    ]
    with ThreadPoolExecutor() as pool:
        seconds, _ = timed(lambda: list(pool.map(lambda line: run(*line), lines)))
    return f"{alone / seconds:.2f} times faster"


def time_review(page: Page, address: str) -> dict[str, str]:
    """Time the desk's and the gallery's keys, from each key to the frame that shows its answer."""
    script = """async (key) => {
        const start = performance.now();
        document.dispatchEvent(new KeyboardEvent("keydown", { key }));
        do {
            await new Promise(requestAnimationFrame);
        } while (document.body.ariaBusy === "true");
        return performance.now() - start;
    }"""

    def time_key(key: str) -> str:
        times = []
        for _ in range(20):
            page.wait_for_timeout(500)  # a quick reader's look at the spot
            times.append(page.evaluate(script, key))
        return f"{np.median(times):.0f} ms; at worst {max(times):.0f} ms"

    def time_opening(name: str, shown: str) -> str:
        page.goto(urljoin(address, name))
        page.wait_for_selector(shown, timeout=120_000)
        return f"{page.evaluate('performance.now()'):.0f} ms"

    return {
        "Opening the desk": time_opening("desk", "#details .headline"),
        "The next spot": time_key("ArrowRight"),
        "Accepting, and the next spot": time_key("a"),
        "Opening the gallery": time_opening("gallery", ".card"),
        "The gallery's next page": time_key("PageDown"),
    }


def pages() -> pd.DataFrame:
    """Time the report and the desk in Chromium, on a study of 20,000 positions."""
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        study = Path(name)
        run_demo(study, markers=["er"])
        multiply(study, 1000)
        rows = {
            (
                "Writing the tables, workbook and report of 20,000 rows"
            ): f"{timed(rewrite, study)[0]:.0f} s"
        }
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.goto((study / "report.html").as_uri())
        expect(page.locator("#count")).to_contain_text("20000")
        opened = page.evaluate(
            "performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"
        )
        rows["Opening the report"] = f"{opened:.0f} ms"
        with subprocess.Popen(
            [*COMMAND, "tissue", "review", name, "--no-browser", "--reader", "a"],
            stdout=subprocess.PIPE,
        ) as server:
            address = next(line for line in server.stdout if line.startswith(b"http"))
            rows |= time_review(page, address.decode().strip())
            server.kill()
    return results(rows)
