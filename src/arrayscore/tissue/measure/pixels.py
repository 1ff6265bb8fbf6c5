"""The paper's Bayesian pixel labeller, and its formalised scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

from arrayscore.learning.arrays import Floats, Integers

BACKGROUND, NEGATIVE, POSITIVE, UNKNOWN = 0, 1, 2, 255
COLOUR_BINS = 32  # for each of red, green and blue
INVARIANT_BINS = 64


class MarkedPixels(NamedTuple):
    """Local features with their labels. Where ``complete``, every epithelial nucleus is marked."""

    vectors: Floats
    labels: Integers
    complete: np.typing.NDArray[np.bool_]


@dataclass(frozen=True)
class PixelLabeller:
    """Log histograms, with the three classes on the last axis."""

    log_priors: Floats
    colours: Floats  # joint in red, green and blue
    ranges: Floats  # the lowest and highest of each invariant
    invariants: Floats

    def posteriors(self, vectors: Floats) -> Floats:
        """Return pixels-by-classes probabilities, given pixels-by-features vectors."""
        colour_bins, invariant_bins = _bins(vectors, self.ranges)
        log_joint = self.colours.take(colour_bins, axis=0) + self.log_priors
        for histograms, bins in zip(self.invariants, invariant_bins.T, strict=True):
            log_joint += histograms.take(bins, axis=0)
        return np.asarray(softmax(log_joint, axis=1))


def fit_labeller(images: Sequence[MarkedPixels]) -> PixelLabeller:
    """Nuclei teach wherever they are marked; background and priors only where all are."""
    vectors = np.concatenate([image.vectors for image in images])
    labels = np.concatenate([image.labels for image in images])
    complete = np.concatenate([image.complete for image in images])
    ranges = np.percentile(vectors[:, 3:], [0.1, 99.9], axis=0).astype(np.float32)
    colour_bins, invariant_bins = _bins(vectors, ranges)
    classes = [(labels == BACKGROUND) & complete, labels == NEGATIVE, labels == POSITIVE]
    sizes = np.array([(members & complete).sum() + 1 for members in classes])
    invariants = [_log_histograms(bins, (INVARIANT_BINS,), classes) for bins in invariant_bins.T]
    return PixelLabeller(
        log_priors=np.log(sizes / sizes.sum()).astype(np.float32),
        colours=_log_histograms(colour_bins, (COLOUR_BINS,) * 3, classes),
        ranges=ranges,
        invariants=np.stack(invariants),
    )


def formalised_scores(posteriors: Floats) -> tuple[float, float] | None:
    """Return the paper's proportion x_p and strength x_s, or None if no pixel is epithelial."""
    labels = posteriors.argmax(axis=1)
    epithelial_count = (labels != BACKGROUND).sum()
    if not epithelial_count:
        return None
    of_positive = posteriors[labels == POSITIVE, POSITIVE]
    if not len(of_positive):
        return 0.0, 0.0
    return float(len(of_positive) / epithelial_count), float(of_positive.mean())


def _log_histograms(
    bins: Integers, shape: tuple[int, ...], classes: Sequence[np.typing.NDArray[np.bool_]]
) -> Floats:
    """Return bins by classes: each class's smoothed histogram, flattened from ``shape``."""
    histograms = []
    for members in classes:
        counts = np.bincount(bins[members], minlength=np.prod(shape)).reshape(shape)
        histograms.append(gaussian_filter(counts / max(counts.sum(), 1), 1).ravel())
    shares = np.stack(histograms, axis=1)
    return np.asarray(np.log(shares + 1e-3 / len(shares)), np.float32)


def _bins(vectors: Floats, ranges: Floats) -> tuple[Integers, Integers]:
    """Return each pixel's joint bin of colour, and its bin for each invariant."""
    channel_bins = (vectors[:, :3] * (COLOUR_BINS / 256)).astype(np.intp)
    colour_bins = channel_bins @ COLOUR_BINS ** np.arange(3)
    lowest, highest = ranges
    invariant_bins = (vectors[:, 3:] - lowest) * (INVARIANT_BINS / (highest - lowest + 1e-6))
    return colour_bins, np.clip(invariant_bins, 0, INVARIANT_BINS - 1).astype(np.uint8)
