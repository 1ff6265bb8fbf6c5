"""Random numbers and random fields for simulated staining."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[np.float32]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blur(image: Array, sigma: float) -> Array:
    """Gaussian blur, with sigma in pixels."""
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)


def noise(rng: Generator, shape: tuple[int, ...], grain: float) -> Array:
    """Smooth noise of about unit deviation, with features ``grain`` pixels wide."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def inside(distance: Array, softness: float = 1.5) -> Array:
    """Soft mask of where a signed distance is negative."""
    return np.clip(0.5 - distance / softness, 0, 1)


def specks(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Clusters of grains, as of pigment, ink or stray precipitate."""
    cluster = np.clip(noise(rng, shape, rng.uniform(8, 25)) - rng.uniform(0.9, 1.8), 0, 0.3) / 0.3
    grains = np.clip(noise(rng, shape, rng.uniform(1.5, 4)) - rng.uniform(-0.3, 0.9), 0, 1)
    return np.asarray(cluster * grains, np.float32)
