"""CPU time for a 0.6 mm spot beside the peer's, and a worker's memory for a 2 mm spot."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from threadpoolctl import threadpool_limits

from arrayscore.tissue import detect_nuclei, score_spots
from benchmarks import data, peer
from benchmarks.measuring import cpu_seconds, peak_megabytes

MPP = 0.25


def table() -> pd.DataFrame:
    """Time the central 0.6 mm of the six prostate spots on one thread, and tile one to 2 mm."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    crops = [
        cv2.resize(case.rgb[245:2854, 245:2854], (2400, 2400), interpolation=cv2.INTER_CUBIC)
        for case in data.spots("ki67_prostate")
    ]
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = [folder / f"{index}.jpg" for index in range(len(crops))]
        for path, crop in zip(paths, crops, strict=True):
            Image.fromarray(crop).save(path, quality=90)
        jobs = {
            "`detect_nuclei`": lambda: [detect_nuclei(crop, mpp=MPP) for crop in crops],
            "Whole job: read, score, store, pictures, report": lambda: score_spots(
                paths, tempfile.mkdtemp(dir=folder), mpp=MPP, workers=1
            ),
        }
        if peer.INSTALLED:
            prepared = [peer.prepare(crop, MPP)[:2] for crop in crops]
            jobs["HistomicsTK, detection alone"] = lambda: [
                peer.find_seeds(*pair) for pair in prepared
            ]
        seconds = {job: cpu_seconds(work) / len(crops) for job, work in jobs.items()}
        for job, value in seconds.items():
            rows[job] = {"Per spot": f"{value:.2f} s"}
            if peer.INSTALLED:
                rows[job]["Ratio to peer"] = (
                    f"{value / seconds['HistomicsTK, detection alone']:.2f}"
                )
        for suffix in ("jpg", "tif") if sys.platform == "linux" else ():
            large = folder / f"large-{suffix}"
            large.mkdir()
            for index in (2, 3):  # two, since a worker holds on to memory from its last spot
                tiled = np.tile(crops[index], (4, 4, 1))[:8400, :8400]
                Image.fromarray(tiled).save(large / f"{index}.{suffix}")
            options = ["--mpp", MPP, "--workers", 1, "-o", folder / suffix]
            peak = peak_megabytes("tissue", "score", large, *options)
            rows[f"Peak memory, 2.1 mm of tissue as .{suffix}"] = {"Per spot": f"{peak:.0f} MB"}
    return pd.DataFrame(rows).T.fillna("").rename_axis("Measure")
