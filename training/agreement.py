"""Penalties for giving the same cells other types under another stain or pixel size."""

import torch
from torch import Tensor

LEAST_VARIANCE = 0.05  # of the log-odds; a network that knows nothing yet has none


def disagreement(first: Tensor, second: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Return the squared difference of single cells' log-odds, and that of whole crops' means.

    All three arguments are crops by cells. A shift of a whole crop is what changes the number of
    cells that a spot counts. Both figures are shares of the variance between cells, or a network
    would agree by being unsure.
    """
    shares = weights / (weights.sum() + 1)
    both = (first + second) / 2
    variance = (shares * (both - (shares * both).sum()) ** 2).sum() + LEAST_VARIANCE
    differences = first - second
    of_cells = (shares * differences**2).sum()
    shifts = (weights * differences).sum(dim=1) / (weights.sum(dim=1) + 1)
    of_crops = torch.dot(shares.sum(dim=1), shifts**2)
    return of_cells / variance, of_crops / variance
