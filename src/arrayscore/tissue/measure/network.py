"""Running the built-in nucleus network."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import DENSITY_OF_LEVEL
from arrayscore.tissue.measure.outlines import RAYS

WEIGHTS = Path(__file__).with_name("nuclei.onnx")
TISSUE_WEIGHTS = WEIGHTS.with_name("tissue.onnx")
MPP = 0.5
STRIDE = 2  # input pixels per output pixel
OUTPUTS = ("centre", "epithelial", "positive", "fold")  # as log-odds; the radii follow them
RADIUS_STEP_UM = 0.1

GRAIN = 16  # the network's coarsest step; sizes and tile offsets are multiples of it
TILE = 1280  # pixels that the network takes at once
SHARE_OF_TILE = 0.7  # in an image over two tiles wide, whose own pixels fill memory
MARGIN = 64  # pixels by which tiles overlap, so that they leave no seams

# A logarithm of density gives a pale counterstain as much range as near-black DAB.
_INPUT_OF_LEVEL = np.log1p(np.minimum(DENSITY_OF_LEVEL, 2) / 0.15).astype(np.float32)


@dataclass(frozen=True)
class Maps:
    """What the network sees, at half the size of its input."""

    chances: NDArray[np.float32]  # a map of probabilities for each name in ``OUTPUTS``
    radii: NDArray[np.uint8]  # a map for each ray of an outline, in steps of ``RADIUS_STEP_UM``

    def of(self, output: str) -> NDArray[np.float32]:
        """Return the probabilities of one of ``OUTPUTS``."""
        return np.asarray(self.chances[OUTPUTS.index(output)])


def network_input(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Turn a white-balanced image into the network's (3, height, width) input. Glass is 0."""
    planes = np.empty((3, *rgb.shape[:2]), np.float32)
    for channel, plane in zip(cv2.split(rgb), planes, strict=True):
        cv2.LUT(channel, _INPUT_OF_LEVEL, dst=plane)
    return planes


@cache
def weights_fingerprint() -> str:
    """Return the SHA-256 of the built-in weights."""
    return hashlib.sha256(WEIGHTS.read_bytes() + TISSUE_WEIGHTS.read_bytes()).hexdigest()


@cache
def session(weights: Path) -> Any:
    """Load a network, once."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # spots run in parallel, one to a core
    options.enable_mem_pattern = False  # would keep a buffer for every image size
    if not session.cache_info().currsize:  # both networks work in the same memory
        memory = onnxruntime.OrtMemoryInfo(
            "Cpu",
            onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR,
            0,
            onnxruntime.OrtMemType.DEFAULT,
        )
        onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(
        weights.read_bytes(), options, providers=["CPUExecutionProvider"]
    )


def predict_maps(rgb: NDArray[np.uint8], wanted: NDArray[np.bool_] | None = None) -> Maps:
    """Run the nucleus network.

    ``rgb`` is white-balanced and at ``MPP``. It runs in overlapping tiles. Given a mask of the
    ``wanted`` pixels, at any size, each band of tiles is cropped to them and the rest is 0.
    """
    height, width = rgb.shape[:2]
    shape = ceil(height / GRAIN) * GRAIN // STRIDE, ceil(width / GRAIN) * GRAIN // STRIDE
    chances = np.zeros((len(OUTPUTS), *shape), np.float32)
    radii = np.zeros((RAYS, *shape), np.uint8)
    if wanted is None:
        wanted = np.ones((1, 1), bool)
    for rows in _spans(*_stretch(wanted.any(axis=1), height)):
        first = rows.target.start * STRIDE * len(wanted) // height
        last = rows.target.stop * STRIDE * len(wanted) // height
        wanted_columns = wanted[first : last + 1].any(axis=0)
        for columns in _spans(*_stretch(wanted_columns, width)):
            tile = network_input(_with_whole_grains(rgb[rows.read, columns.read]))[None]
            outputs = session(WEIGHTS).run(None, {"image": tile})[0][0, :, rows.kept, columns.kept]
            chances[:, rows.target, columns.target] = _logistic(outputs[: len(OUTPUTS)])
            for ray, radius_um in enumerate(outputs[len(OUTPUTS) :]):
                steps = cv2.convertScaleAbs(radius_um, alpha=1 / RADIUS_STEP_UM)
                radii[ray, rows.target, columns.target] = steps
    unpadded = np.s_[:, : ceil(height / STRIDE), : ceil(width / STRIDE)]
    return Maps(chances=chances[unpadded], radii=radii[unpadded])


def _with_whole_grains(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Add glass to a tile at the image's edge, up to a multiple of ``GRAIN``."""
    height, width = rgb.shape[:2]
    return np.pad(rgb, ((0, -height % GRAIN), (0, -width % GRAIN), (0, 0)), constant_values=255)


def _logistic(odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """It is several times faster than SciPy's `expit`."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))


@dataclass(frozen=True)
class _Span:
    """One side of a tile."""

    read: slice  # of the image
    kept: slice  # of the network's output for that
    target: slice  # of the maps


def _stretch(wanted: Any, length: int) -> tuple[int, int]:
    """Return the multiples of ``GRAIN`` that enclose the wanted part of a side."""
    (places,) = np.nonzero(wanted)
    if not len(places):
        return 0, 0
    start, stop = np.array([places[0], places[-1] + 1]) * length / len(wanted) / GRAIN
    return int(start) * GRAIN, ceil(stop) * GRAIN


def _spans(begin: int, end: int) -> list[_Span]:
    """Split a stretch into tiles of equal size."""
    longest = TILE if end - begin <= 2 * TILE else SHARE_OF_TILE * TILE
    count = max(1, ceil((end - begin) / longest))
    step = max(1, ceil((end - begin) / (count * GRAIN))) * GRAIN
    spans = []
    for start in range(begin, end, step):
        stop = min(start + step, end)
        # Beyond the stretch there is only glass, which the network's own padding stands for.
        first = max(start - MARGIN, begin - GRAIN, 0)
        last = min(stop + MARGIN, end + GRAIN)
        spans.append(
            _Span(
                read=slice(first, last),
                kept=slice((start - first) // STRIDE, (stop - first) // STRIDE),
                target=slice(start // STRIDE, stop // STRIDE),
            )
        )
    return spans
