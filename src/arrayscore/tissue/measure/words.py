"""Visual words: a dictionary of local features, and a spot's histogram over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans

from arrayscore.learning.arrays import Floats

N_WORDS = 160  # the paper's dictionary
FINE_WORDS = 480  # the default method's
MAX_VECTORS = 400_000
BLOCK = 512  # vectors whose distances fit in the processor's cache


@dataclass(frozen=True)
class Dictionary:
    """Centres of standardised features."""

    means: Floats
    scales: Floats
    centres: Floats

    def histogram(self, vectors: Floats) -> tuple[Floats, float]:
        """Return the count of each nearest word, and the mean distance to it."""
        counts = np.zeros(len(self.centres))
        distance = 0.0
        # The squared distance to a word, less the vector's own length, which is the same for all.
        across = -2 * self.centres.T
        offsets = np.vecdot(self.centres, self.centres)
        for start in range(0, len(vectors), BLOCK):
            block = (vectors[start : start + BLOCK] - self.means) / self.scales
            distances = block @ across
            distances += offsets
            words = distances.argmin(axis=1)
            counts += np.bincount(words, minlength=len(counts))
            distance += float(np.linalg.norm(block - self.centres[words], axis=1).sum())
        return counts, distance / max(len(vectors), 1)


def sample_vectors(
    features: Floats, inside: NDArray[np.bool_], most: int | None = MAX_VECTORS
) -> Floats:
    """Return the features of up to ``most`` pixels, spread evenly over a mask."""
    places = np.flatnonzero(inside)
    if most and len(places) > most:
        places = places[np.linspace(0, len(places) - 1, most).astype(int)]
    return np.take(features.reshape(len(features), -1), places, axis=1).T


def fit_dictionary(spots: Sequence[Floats], n_words: int, seed: int) -> Dictionary:
    """Cluster up to 400,000 vectors, drawn equally from some spots' vectors."""
    rng = np.random.default_rng(seed)
    vectors = np.vstack([rng.permutation(spot)[: MAX_VECTORS // len(spots)] for spot in spots])
    means = vectors.mean(axis=0, dtype=float).astype(np.float32)
    scales = (vectors.std(axis=0, dtype=float) + 1e-3).astype(np.float32)
    size = min(n_words, len(vectors))
    kmeans = MiniBatchKMeans(size, batch_size=4096, compute_labels=False, random_state=seed)
    kmeans.fit((vectors - means) / scales)
    return Dictionary(means=means, scales=scales, centres=kmeans.cluster_centers_)
