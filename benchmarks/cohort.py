"""Whole cohorts: cores, growth with the number of spots, and a large slide."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from arrayscore.simulate.slides import write_slide
from arrayscore.simulate.spots import draw_spot
from arrayscore.tissue.measure.pictures import jpeg
from benchmarks import data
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
