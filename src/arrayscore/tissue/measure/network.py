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
STRIDE = 2  # input pixels to one of a fine map
COARSE_STRIDE = 4  # and to one of a coarse map

GRAIN = 16  # the network's coarsest step; sizes and tile offsets are multiples of it
TILE = 1280  # pixels that the network takes at once
SHARE_OF_TILE = 0.7  # in an image over two tiles wide, whose own pixels fill memory
MARGIN = 64  # pixels by which tiles overlap, so that they leave no seams

# A logarithm of density gives a pale counterstain as much range as near-black DAB.
_INPUT_OF_LEVEL = np.log1p(np.minimum(DENSITY_OF_LEVEL, 2) / 0.15).astype(np.float32)


@dataclass(frozen=True)
class Maps:
    """What the network sees. Where it was not run, all is 0."""

    centre: NDArray[np.float32]  # the probability of a nucleus's centre; a fine map
    positive_odds: NDArray[np.float32]  # the log-odds that the nucleus is stained; fine
    fold: NDArray[np.float32]  # the probability of a fold; coarse
    epithelial_odds: NDArray[np.float32]  # coarse
    radii: NDArray[np.float32]  # a coarse map for each ray of an outline, in µm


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
    padded = ceil(height / GRAIN) * GRAIN, ceil(width / GRAIN) * GRAIN
    fine = np.zeros((2, padded[0] // STRIDE, padded[1] // STRIDE), np.float32)
    coarse = np.zeros((2 + RAYS, *np.floor_divide(padded, COARSE_STRIDE)), np.float32)
    if wanted is None:
        wanted = np.ones((1, 1), bool)
    for rows in _spans(*_stretch(wanted.any(axis=1), height)):
        first = rows.target.start * len(wanted) // height
        last = rows.target.stop * len(wanted) // height
        wanted_columns = wanted[first : last + 1].any(axis=0)
        for columns in _spans(*_stretch(wanted_columns, width)):
            tile = network_input(_with_whole_grains(rgb[rows.read, columns.read]))[None]
            own_fine, own_coarse = (maps[0] for maps in session(WEIGHTS).run(None, {"image": tile}))
            own_fine[0] = _logistic(own_fine[0])
            own_coarse[1] = _logistic(own_coarse[1])
            _paste(own_fine, fine, rows, columns, STRIDE)
            _paste(own_coarse, coarse, rows, columns, COARSE_STRIDE)
    fine = fine[:, : ceil(height / STRIDE), : ceil(width / STRIDE)]
    coarse = coarse[:, : ceil(height / COARSE_STRIDE), : ceil(width / COARSE_STRIDE)]
    return Maps(
        centre=fine[0],
        positive_odds=fine[1],
        epithelial_odds=coarse[0],
        fold=coarse[1],
        radii=coarse[2:],
    )


def _with_whole_grains(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Add glass to a tile at the image's edge, up to a multiple of ``GRAIN``."""
    height, width = rgb.shape[:2]
    return np.pad(rgb, ((0, -height % GRAIN), (0, -width % GRAIN), (0, 0)), constant_values=255)


def _logistic(odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """It is several times faster than SciPy's `expit`."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))


@dataclass(frozen=True)
class _Span:
    """One side of a tile, in the image's pixels."""

    read: slice
    target: slice  # the part of it whose maps are kept

    def on_maps(self, stride: int) -> tuple[slice, slice]:
        """Return where the kept part lies on the tile's maps, and on those of the image."""
        start, stop = self.target.start // stride, self.target.stop // stride
        offset = self.read.start // stride
        return slice(start - offset, stop - offset), slice(start, stop)


def _paste(
    of_tile: NDArray[Any], of_image: NDArray[Any], rows: _Span, columns: _Span, stride: int
) -> None:
    kept_rows, target_rows = rows.on_maps(stride)
    kept_columns, target_columns = columns.on_maps(stride)
    of_image[:, target_rows, target_columns] = of_tile[:, kept_rows, kept_columns]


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
        spans.append(_Span(read=slice(first, last), target=slice(start, stop)))
    return spans
