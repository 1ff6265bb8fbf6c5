"""Other stains for a section that has one: browned nuclei, and other strengths and gammas."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import DAB, HAEMATOXYLIN, separate
from training.restain import counterstain, mix_stains, nuclear_dab
from training.textures import Array, blur, inside, log_uniform, noise

FAINTEST, BLACK = 0.16, 4.0  # densities of DAB in a positive nucleus


def choose_in_clumps(rng: Generator, owner: Array, count: int) -> NDArray[np.bool_]:
    """Pick nuclei whatever their type: scattered, or in patches where nearly all are picked."""
    index = owner[::2, ::2].astype(int).ravel()
    field = noise(rng, owner[::2, ::2].shape, rng.uniform(10, 45)).ravel()
    local = np.bincount(index, field, count) / np.maximum(np.bincount(index, minlength=count), 1)
    rate = rng.uniform(0.03, 0.95) + rng.choice([0, 0.3, 0.8]) * local
    return np.asarray(rng.random(count) < rate)


def browned(
    rng: Generator, density: Array, layers: Array, count: int
) -> tuple[Array, NDArray[np.bool_], Array]:
    """Stain some nuclei, up to black and until neighbours run together.

    Returns the density, which nuclei were stained, and by how many pixels each has swollen.
    """
    index = layers[..., 3].astype(int)
    chosen = choose_in_clumps(rng, layers[..., 3], count)
    spread = np.exp(rng.uniform(0.1, 0.7) * rng.standard_normal(count))
    amounts = chosen * np.clip(log_uniform(rng, 0.3, 3.5) * spread, FAINTEST, BLACK)
    swelling = (chosen * rng.uniform(-0.5, 1.8) * rng.uniform(0.4, 1.3, count)).astype(np.float32)
    swollen = layers.copy()
    swollen[..., 2] -= swelling[index]
    if rng.random() < 0.4:  # a dense precipitate has corners and tails
        ragged = noise(rng, index.shape, rng.uniform(5, 10)) * rng.uniform(0.6, 2)
        swollen[..., 2] += np.minimum(ragged, 1.5)
    dab = nuclear_dab(rng, swollen, amounts.astype(np.float32))
    if rng.random() < 0.3:  # Ki-67 gathers at the envelope, and leaves holes
        holes = np.clip(noise(rng, dab.shape, rng.uniform(3, 6)) + rng.uniform(-0.5, 0.7), 0, 1)
        dab *= 1 - rng.uniform(0.3, 0.8) * holes * inside(swollen[..., 2] + 2, 2)
    if rng.random() < 0.35:  # a strong stain leaks into the cytoplasm
        dab += rng.uniform(0.03, 0.25) * blur(dab, rng.uniform(3, 7))
    covered = rng.uniform(0, 0.8) * inside(layers[..., 2]) * chosen[index]
    density = density * (1 - covered[..., None]) + mix_stains(rng, np.zeros_like(dab), dab)
    return density.astype(np.float32), chosen, swelling


def unstained(rng: Generator, layers: Array, count: int, *, eosin: bool) -> Array:
    """Return the density of the tissue under a simulated counterstain alone."""
    blue = counterstain(rng, layers, count, eosin=eosin)
    grey = rng.uniform(0, 0.5) ** 2 * (blue**2 + 0.25 * np.minimum(layers[..., 1], 1) * eosin)
    return mix_stains(rng, blue, np.zeros_like(blue)) + grey[..., None]


def in_other_strengths(rng: Generator, density: Array, layers: Array, *, keep_dab: bool) -> Array:
    """Show a field of the atlas with more or less of each real stain."""
    if keep_dab and rng.random() < 0.5:
        blue, dab = log_uniform(rng, 0.4, 1.4), log_uniform(rng, 0.5, 1.6)
        return np.asarray(cv2.transform(density, strengths(blue, dab)), np.float32)
    dab = layers[..., 1] * keep_dab * log_uniform(rng, 0.25, 1.6)
    return mix_stains(rng, layers[..., 0] * log_uniform(rng, 0.12, 0.7), dab)


def strengths(haematoxylin: float, dab: float) -> Array:
    """Return the matrix for ``cv2.transform`` that multiplies the density of each stain."""
    unmixing = separate(np.eye(3, dtype=np.float32))
    more_blue = (haematoxylin - 1) * np.outer(HAEMATOXYLIN, unmixing[:, 0])
    more_brown = (dab - 1) * np.outer(DAB, unmixing[:, 1])
    return np.asarray(np.eye(3) + more_blue + more_brown, np.float32)


def in_another_lab(rng: Generator, density: Array, spread: float) -> Array:
    """Change each stain's strength, and the gamma, by factors whose logs have this spread."""
    blue, dab, gamma = np.exp(spread * np.clip(rng.standard_normal(3), -2, 2))
    return np.asarray(cv2.transform(density, np.float32(gamma) * strengths(blue, dab)), np.float32)
