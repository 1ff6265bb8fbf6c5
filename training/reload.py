"""A network as it was exported, turned back into one that can be trained."""

from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from training.unet import OPPONENTS, UNet


def load_onnx(model: nn.Module, path: Path) -> list[str]:
    """Give a model the file's convolutions, in 8 bits or not, with its batch norms folded in.

    Convolutions that the model lacks were added on export, and are passed over. Returns the
    names of those that were loaded.
    """
    graph = onnx.load(path).graph
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            levels, scale, zero = (values[name].astype(np.float32) for name in node.input)
            values[node.output[0]] = ((levels.T - zero) * scale).T
    layers = dict(model.named_modules())
    for name, layer in layers.items():
        if isinstance(layer, nn.BatchNorm2d):
            model.set_submodule(name, nn.Identity())
    loaded = []
    for node in graph.node:
        steps = node.name.split("/")[1:]
        name = ".".join(step for step, below in pairwise(steps) if not below.startswith(step))
        if node.op_type == "Conv" and isinstance(layers.get(name), nn.Conv2d):
            kernel, bias = (torch.tensor(values[key]) for key in node.input[1:])
            layers[name].weight = nn.Parameter(kernel)
            layers[name].bias = nn.Parameter(bias)
            loaded.append(name)
    return loaded


@torch.no_grad()
def load_nucleus_network(model: UNet, path: Path, images: Tensor) -> None:
    """Make a model compute what the file does, with batch norms that are set on ``images``.

    Layers that the file lacks stay as they are.
    """
    folded = deepcopy(model)
    loaded = load_onnx(folded, path)
    first = folded.get_parameter("down.0.0.0.weight")  # the export folded the colours into it
    first.copy_(torch.einsum("ojhw,ji->oihw", first, torch.tensor(OPPONENTS).inverse()))
    moments = {}

    def record(layer: nn.Module, _: Tensor, output: Tensor) -> None:
        moments[layer] = torch.std_mean(output, dim=(0, 2, 3))

    for layer in folded.modules():
        if isinstance(layer, nn.Conv2d):
            layer.register_forward_hook(record)
    folded(images)

    norms = {}
    for (name, _), (_, following) in pairwise(model.named_modules()):
        if isinstance(following, nn.BatchNorm2d):
            norms[name] = following
    for name in loaded:
        source = folded.get_submodule(name)
        if name in norms:
            _unfold(source, model.get_submodule(name), norms[name], *moments[source])
        else:
            model.get_submodule(name).load_state_dict(source.state_dict())


def _unfold(
    source: nn.Module, convolution: nn.Module, norm: nn.Module, deviation: Tensor, mean: Tensor
) -> None:
    # A kernel's length does not alter the result, but it sets how fast the kernel learns.
    scale = 1 / (source.weight.flatten(1).norm(dim=1) + 1e-6)
    convolution.weight.copy_(source.weight * scale[:, None, None, None])
    norm.running_mean.copy_((mean - source.bias) * scale)
    norm.running_var.copy_((deviation * scale) ** 2)
    norm.weight.copy_(deviation)
    norm.bias.copy_(mean)
