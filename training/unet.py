"""The network: a U-Net that halves the image at once, where convolutions cost most."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from training.rays import RAYS

WIDTHS = (24, 40, 64, 96)

# Brightness and two amplified colour differences: the three channels alone are nearly collinear.
OPPONENTS = [[1 / 3, 1 / 3, 1 / 3], [2.0, 0.0, -2.0], [-1.5, 3.0, -1.5]]
FIRST_LOGITS = [-2.5, 0.0, 0.0, -3.0]  # centre, epithelial, positive, fold
FIRST_RADIUS_UM = 3.5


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
    """Maps (batch, 3, H, W) to (batch, 12, H/2, W/2): four logits, then eight radii in µm.

    H and W divide by 16.
    """

    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        self.colours: nn.Module = nn.Conv2d(3, 3, 1, bias=False)
        self.colours.weight = nn.Parameter(torch.tensor(OPPONENTS)[:, :, None, None], False)
        self.down = nn.ModuleList(
            [
                nn.Sequential(_conv(3, a, 4, 2), _conv(a, a)),
                nn.Sequential(_conv(a, b, stride=2), _conv(b, b)),
                nn.Sequential(_conv(b, c, stride=2), Residual(c)),
                nn.Sequential(_conv(c, d, stride=2), Residual(d), Residual(d)),
            ]
        )
        self.narrow = nn.ModuleList([_conv(d, c, 1), _conv(c, b, 1), _conv(b, a, 1)])
        self.up = nn.ModuleList([_conv(c, c), _conv(b, b), _conv(a, 16)])
        self.head = nn.Conv2d(16, len(FIRST_LOGITS), 3, padding=1)
        self.head.bias = nn.Parameter(torch.tensor(FIRST_LOGITS))
        # Cell type and folds are matters of context, so they also read the 4 µm level directly.
        self.context = nn.Conv2d(c, len(FIRST_LOGITS), 1)
        self.outline = _conv(b, 32)
        self.radii = nn.Conv2d(32, RAYS, 1)
        self.radii.bias = nn.Parameter(torch.full((RAYS,), FIRST_RADIUS_UM))

    def forward(self, image: Tensor) -> Tensor:
        features = self.colours(image)
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        levels = []
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = up(skip + nn.functional.interpolate(narrow(features), scale_factor=2.0))
            levels.append(features)
        coarse, middle, fine = levels
        logits = self.head(fine) + _enlarged(self.context(coarse), 4.0)
        radii = _enlarged(self.radii(self.outline(middle)), 2.0)
        return torch.cat([logits, radii], dim=1)


def _enlarged(maps: Tensor, factor: float) -> Tensor:
    return nn.functional.interpolate(maps, scale_factor=factor, mode="bilinear")


@torch.no_grad()
def with_colours_folded(model: UNet) -> UNet:
    """Return the same function without its only layer at full size."""
    folded = deepcopy(model)
    kernel = folded.get_parameter("down.0.0.0.weight")
    kernel.copy_(torch.einsum("oihw,ij->ojhw", kernel, torch.tensor(OPPONENTS)))
    folded.colours = nn.Identity()
    return folded
