"""The nucleus network: a U-Net that does little at the sizes where convolutions cost most."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.rays import RAYS

WIDTHS = (24, 40, 64, 96)

# Brightness and two amplified colour differences: the three channels alone are nearly collinear.
OPPONENTS = [[1 / 3, 1 / 3, 1 / 3], [2.0, 0.0, -2.0], [-1.5, 3.0, -1.5]]
BLOCK = 4  # pixels of a fine map to one of a coarse map
FIRST_FINE = [-2.5] * BLOCK + [0.0] * BLOCK  # the log-odds of a centre, and of positive
FIRST_COARSE = [0.0, -3.0] + [3.5] * RAYS  # those of epithelial and of a fold, and radii in µm


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    """Two convolutions added to their input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(width, width), *_conv(width, width)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class UNet(nn.Module):
    """Maps (batch, 3, H, W) to fine maps of H/2 by W/2, and coarse maps of H/4 by W/4.

    H and W divide by 16. `arrayscore.tissue.measure.network.Maps` says what the maps hold.
    """

    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        self.register_buffer("colours", torch.tensor(OPPONENTS))
        self.down = nn.ModuleList(
            [
                nn.Sequential(_conv(3, a, 4, 2), _conv(a, a)),
                nn.Sequential(_conv(a, b, stride=2), _conv(b, b)),
                nn.Sequential(_conv(b, c, stride=2), Residual(c)),
                nn.Sequential(_conv(c, d, stride=2), Residual(d), Residual(d)),
            ]
        )
        self.narrow = nn.ModuleList([_conv(d, c, 1), _conv(c, b, 1)])
        self.up = nn.ModuleList([_conv(c, c), _conv(b, b)])
        self.last = _conv(b, 32)
        self.maps = nn.Conv2d(32, len(FIRST_FINE) + len(FIRST_COARSE), 1)
        self.maps.bias = nn.Parameter(torch.tensor(FIRST_FINE + FIRST_COARSE))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = image
        if self.colours is not None:
            features = (image.permute(0, 2, 3, 1) @ self.colours.T).permute(0, 3, 1, 2)
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2:0:-1], strict=True):
            features = up(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        maps = self.maps(self.last(features)).float()
        fine, coarse = maps.split([len(FIRST_FINE), len(FIRST_COARSE)], dim=1)
        return functional.pixel_shuffle(fine, 2), coarse


@torch.no_grad()
def with_colours_folded(model: UNet) -> UNet:
    """Return the same function without its only step at full size."""
    folded = deepcopy(model)
    kernel = folded.get_parameter("down.0.0.0.weight")
    kernel.copy_(torch.einsum("oihw,ij->ojhw", kernel, folded.colours))
    folded.colours = None
    return folded
