"""Write the tissue network in 8 bits: ``python -m training.tissue.export TILES RUN_DIR OUT``."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.prepare import load_prepared
from training.quantise import to_8_bits
from training.tissue.resnet import TissueNet
from training.tissue.samples import SIZE
from training.tissue.train import draw, start

CROPS = 320
FEATURES = 64


class Exported(nn.Module):
    """The two maps of log-odds, followed by the main components of the inner features."""

    def __init__(self, network: TissueNet, images: Tensor, near_cells: Tensor) -> None:
        super().__init__()
        self.network = network
        maps = torch.cat([network.features(batch) for batch in images.split(32)])
        rows = maps.permute(0, 2, 3, 1)[near_cells]
        mean, deviation = rows.mean(dim=0), rows.std(dim=0) + 0.01
        variances, axes = torch.linalg.eigh(torch.cov(((rows - mean) / deviation).T))
        # Halfway to whitening: the weaker components then survive being stored in 8 bits.
        projection = (axes / variances**0.25).flip(1)[:, :FEATURES].T / deviation
        self.components = nn.Conv2d(len(mean), FEATURES, 1)
        self.components.weight = nn.Parameter(projection[:, :, None, None])
        self.components.bias = nn.Parameter(-projection @ mean)

    def forward(self, image: Tensor) -> Tensor:
        """Return one pixel for 8 of the image."""
        features = self.network.features(image)
        return torch.cat([self.network.head(features), self.components(features)], dim=1)


@torch.no_grad()
def export(tiles: Path, run: Path, target: Path, weights: Path | None, seed: int = 0) -> None:
    """Find the components and each layer's range on training crops, and write the network."""
    network = start(weights).eval()
    saved = torch.load(run / "checkpoint.pt")["average"]
    network.load_state_dict({name: saved[f"module.{name}"] for name in network.state_dict()})
    rng, sets = np.random.default_rng(seed), load_prepared(tiles, "train")
    pairs = [draw(rng, sets) for _ in range(CROPS)]
    images = np.stack([pair.first.transpose(2, 0, 1) for pair in pairs]) / np.float32(255)
    cells = torch.from_numpy(np.stack([pair.weights[2] for pair in pairs]))
    model = Exported(network, torch.from_numpy(images), functional.avg_pool2d(cells, 2) > 0.5)
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, 3, SIZE, SIZE),),
        run / "tissue.onnx",
        input_names=["image"],
        output_names=["maps"],
        dynamic_axes={"image": {2: "height", 3: "width"}},
        dynamo=False,  # the newer exporter records source paths in the file
    )
    names = [node.name for node in onnx.load(run / "tissue.onnx").graph.node]
    kept = [n for n in names if "layer" not in n and not n.startswith(("/conv1", "/Relu", "/Max"))]
    to_8_bits(run / "tissue.onnx", target, iter(images[: CROPS // 4]), kept)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tiles", "run", "target"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--weights", type=Path, help="as given to training.tissue.train")
    torch.set_flush_denormal(True)
    export(**vars(parser.parse_args()))
