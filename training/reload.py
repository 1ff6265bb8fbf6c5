"""A network as it was exported, turned back into one that can be trained."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn


def load_onnx(model: nn.Module, path: Path) -> None:
    """Give a model the file's convolutions, in 8 bits or not, with its batch norms folded in.

    Convolutions that the model lacks were added on export, and are passed over.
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
    for node in graph.node:
        steps = node.name.split("/")[1:]
        name = ".".join(step for step, below in pairwise(steps) if not below.startswith(step))
        if node.op_type == "Conv" and name in layers:
            kernel, bias = (torch.tensor(values[key]) for key in node.input[1:])
            layers[name].weight = nn.Parameter(kernel)
            layers[name].bias = nn.Parameter(bias)
