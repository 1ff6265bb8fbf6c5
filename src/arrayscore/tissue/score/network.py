"""Running the built-in nucleus network."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from arrayscore.tissue.images.stains import DENSITY_OF_LEVEL

WEIGHTS = Path(__file__).with_name("nuclei.onnx")
MPP = 0.5
STRIDE = 2  # input pixels per output pixel
OUTPUTS = ("centre", "epithelial", "positive", "fold")

GRAIN = 16  # the network's coarsest step; sizes and tile offsets are multiples of it
TILE = 1280
MARGIN = 64

# A logarithm of density gives a pale counterstain as much range as near-black DAB.
_INPUT_OF_LEVEL = np.log1p(np.minimum(DENSITY_OF_LEVEL, 2) / 0.15).astype(np.float32)


def network_input(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Turn a white-balanced image into the network's (3, height, width) input. Glass is 0."""
    return np.array([cv2.LUT(channel, _INPUT_OF_LEVEL) for channel in cv2.split(rgb)], np.float32)


@cache
def weights_fingerprint() -> str:
    """Return the SHA-256 of the built-in weights."""
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()


@cache
def _session(weights: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # spots run in parallel, one to a core
    options.enable_mem_pattern = False  # would keep a buffer for every image size
    return onnxruntime.InferenceSession(
        weights.read_bytes(), options, providers=["CPUExecutionProvider"]
    )


def predict_maps(rgb: NDArray[np.uint8], weights: Path = WEIGHTS) -> NDArray[np.float32]:
    """Return one probability map per name in ``OUTPUTS``, at half the size of ``rgb``.

    ``rgb`` is white-balanced and at ``MPP``. Large images run in overlapping tiles.
    """
    height, width = rgb.shape[:2]
    padded = np.pad(rgb, ((0, -height % GRAIN), (0, -width % GRAIN), (0, 0)), constant_values=255)
    maps = np.empty((len(OUTPUTS), *(side // STRIDE for side in padded.shape[:2])), np.float32)
    for rows, kept_rows, out_rows in _spans(padded.shape[0]):
        for columns, kept_columns, out_columns in _spans(padded.shape[1]):
            tile = network_input(padded[rows, columns])[None]
            result = _session(weights).run(None, {"image": tile})[0][0]
            maps[:, out_rows, out_columns] = expit(result[:, kept_rows, kept_columns])
    return maps[:, : -(-height // STRIDE), : -(-width // STRIDE)]


def _spans(length: int) -> list[tuple[slice, slice, slice]]:
    """Split a side into tiles: the input to read, the output to keep, and where that goes."""
    count = -(-length // TILE)
    step = -(-length // (count * GRAIN)) * GRAIN
    spans = []
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(start - MARGIN, 0)
        kept = slice((start - first) // STRIDE, (stop - first) // STRIDE)
        spans.append((slice(first, stop + MARGIN), kept, slice(start // STRIDE, stop // STRIDE)))
    return spans
