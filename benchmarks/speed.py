"""CPU time for a 0.6 mm spot beside the peer's, and a worker's memory for a 2 mm spot."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from threadpoolctl import threadpool_limits

import arrayscore
from arrayscore.tissue import detect_nuclei, score_spots
from benchmarks import data, peer
from benchmarks.measuring import cpu_seconds, peak_megabytes

MPP = 0.25
EARLIER = os.environ.get("ARRAYSCORE_EARLIER")  # the src/ folder of an earlier release
TURNS = 3
PEER = "HistomicsTK, detection alone"

# Prints the CPU time of the whole job, once the networks are loaded.
_JOB = f"""
import pathlib, sys, tempfile, time, cv2, threadpoolctl
from arrayscore.tissue import score_spots
cv2.setNumThreads(1)
threadpoolctl.threadpool_limits(1)
paths = sorted(pathlib.Path(sys.argv[1]).glob("*.jpg"))
for chosen in (paths[:1], paths):
    start = time.process_time()
    score_spots(chosen, tempfile.mkdtemp(dir=sys.argv[1]), mpp={MPP}, workers=1)
print((time.process_time() - start) / len(paths))
"""


@cache
def crops() -> list[NDArray[np.uint8]]:
    """Return the central 0.6 mm of the six prostate spots."""
    return [
        cv2.resize(case.rgb[245:2854, 245:2854], (2400, 2400), interpolation=cv2.INTER_CUBIC)
        for case in data.spots("ki67_prostate")
    ]


def _saved_crops(folder: str) -> list[Path]:
    paths = [Path(folder, f"{index}.jpg") for index in range(len(crops()))]
    for path, crop in zip(paths, crops(), strict=True):
        Image.fromarray(crop).save(path, quality=90)
    return paths


def beside_earlier() -> tuple[float, float]:
    """Return the least seconds a spot of this release and of ``EARLIER``, which take turns."""
    times = {str(Path(arrayscore.__file__).parents[1]): [], EARLIER: []}
    with tempfile.TemporaryDirectory() as folder:
        _saved_crops(folder)
        for source in list(times) * TURNS:
            command = [sys.executable, "-c", _JOB, folder]
            output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source})
            times[source].append(float(output.split()[-1]))
    now, earlier = map(min, times.values())
    return now, earlier


@cache
def peak_memory() -> dict[str, float]:
    """Return the megabytes for spots of 2.1 mm, by the files' ending. Needs Linux."""
    peaks = {}
    for suffix in ("jpg", "tif") if sys.platform == "linux" else ():
        with tempfile.TemporaryDirectory() as folder:
            large = Path(folder, "large")
            large.mkdir()
            for index in (2, 3):  # two, since a worker holds on to memory from its last spot
                tiled = np.tile(crops()[index], (4, 4, 1))[:8400, :8400]
                Image.fromarray(tiled).save(large / f"{index}.{suffix}")
            options = ["--mpp", MPP, "--workers", 1, "-o", Path(folder, "study")]
            peaks[suffix] = peak_megabytes("tissue", "score", large, *options)
    return peaks


def table() -> pd.DataFrame:
    """Time the crops on one thread, and tile two of them to 2 mm."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        paths = _saved_crops(folder)
        jobs = {
            "`detect_nuclei`": lambda: [detect_nuclei(crop, mpp=MPP) for crop in crops()],
            "Whole job: read, score, store, pictures, report": lambda: score_spots(
                paths, tempfile.mkdtemp(dir=folder), mpp=MPP, workers=1
            ),
        }
        if peer.INSTALLED:
            prepared = [peer.prepare(crop, MPP)[:2] for crop in crops()]
            jobs[PEER] = lambda: [peer.find_seeds(*pair) for pair in prepared]
        seconds = {job: cpu_seconds(work) / len(paths) for job, work in jobs.items()}
    rows = {}
    for job, value in seconds.items():
        rows[job] = {"Per spot": f"{value:.2f} s"}
        if peer.INSTALLED:
            rows[job]["Ratio to peer"] = f"{value / seconds[PEER]:.2f}"
    for suffix, peak in peak_memory().items():
        rows[f"Peak memory, 2.1 mm of tissue as .{suffix}"] = {"Per spot": f"{peak:.0f} MB"}
    return pd.DataFrame(rows).T.fillna("").rename_axis("Measure")
