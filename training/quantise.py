"""Turn the network's convolutions to 8 bits: ``python -m training.quantise TILES IN OUT``."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from arrayscore.tissue.measure.network import network_input
from training.prepare import load_prepared
from training.train import draw

CROPS = 100


class Crops(quantization.CalibrationDataReader):
    """Training crops, on which the range of each layer is measured."""

    def __init__(self, inputs: Iterator[np.ndarray]) -> None:
        self.inputs = inputs

    def get_next(self) -> dict[str, np.ndarray] | None:
        """Return the next input, or None at the end."""
        image = next(self.inputs, None)
        return None if image is None else {"image": image[None]}


def to_8_bits(source: Path, target: Path, inputs: Iterator[np.ndarray], kept: list[str]) -> None:
    """Quantise all but the nodes named in ``kept``."""
    quantization.quantize_static(
        source,
        target,
        Crops(inputs),
        per_channel=True,
        reduce_range=True,  # or sums overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod.Percentile,
        nodes_to_exclude=kept,
    )


def quantise(tiles: Path, source: Path, target: Path, seed: int = 0) -> None:
    """Keep the first and last layers in floating point, where pale nuclei need the precision."""
    names = [node.name for node in onnx.load(source).graph.node]
    first = next(name for name in names if name.endswith("/Conv"))
    last = names[names.index("/maps/Conv") :]
    rng, sets = np.random.default_rng(seed), load_prepared(tiles, "train")
    inputs = (network_input(draw(rng, sets)[0].rgb) for _ in range(CROPS))
    to_8_bits(source, target, inputs, kept=[first, *last])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tiles", "source", "target"):
        parser.add_argument(name, type=Path)
    quantise(**vars(parser.parse_args()))
