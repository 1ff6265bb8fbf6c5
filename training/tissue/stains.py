"""Simulated stains of whole cells, and real stains in other colours."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import separate
from training.restain import mix_stains
from training.textures import Array, blur, inside, log_uniform, noise


def cell_dab(rng: Generator, layers: Array, cells: NDArray[np.str_]) -> Array:
    """DAB up to black in the cytoplasm or membranes of epithelium, other cells, or the matrix."""
    chromatin, second, distance, owner = cv2.split(layers)
    index, shape = owner.astype(int), owner.shape
    epithelial = cells == "epithelial"
    tissue = np.clip(blur(chromatin * 2.5 + second * 0.8, 1) * 1.5 - 0.15, 0, 1)
    reach = np.where(epithelial, rng.uniform(10, 22), rng.uniform(2, 7)).astype(np.float32)
    territory = inside(distance - reach[index] + 2 * noise(rng, shape, 9), 3)
    kind = rng.choice(["epithelium", "others", "both", "matrix"], p=[0.5, 0.27, 0.13, 0.1])
    share = min(rng.uniform(0.3, 1.6), 1) if kind != "others" else rng.uniform(0.1, 1)
    allowed = {"epithelium": epithelial, "others": ~epithelial}.get(kind, True)
    chosen = allowed * (rng.random(len(cells)) < share)
    amount = chosen * np.exp(rng.uniform(0.05, 0.5) * rng.standard_normal(len(cells)))
    body = blur(amount.astype(np.float32)[index] * territory, 1.2)
    if kind == "matrix":
        body = (1 - blur(epithelial.astype(np.float32)[index] * territory, 2)) * second
    body *= np.exp(rng.uniform(0, 0.6) * noise(rng, shape, rng.uniform(40, 120)))
    grains = np.exp(rng.uniform(0.05, 0.4) * noise(rng, shape, rng.uniform(1.5, 6)))
    cytoplasm = grains * (1 + rng.uniform(0, 0.8) * (np.minimum(second, 1.5) - 0.6))
    if kind != "matrix" and rng.random() < 0.65:
        cytoplasm = cytoplasm * rng.uniform(0.05, 0.7) + _membranes(rng, owner, territory)
    spared = 1 - inside(distance + rng.uniform(0, 2), 3) * rng.uniform(0.45, 1)
    return np.asarray(log_uniform(rng, 0.15, 2.2) * body * cytoplasm * tissue * spared, np.float32)


def _membranes(rng: Generator, owner: Array, territory: Array) -> Array:
    """Wavy, partly broken lines between neighbouring cells and around free ones."""
    shape = owner.shape
    cells = (owner + 1) * (territory > 0.5)
    borders = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    waves = np.dstack([noise(rng, shape, 12) for _ in "xy"]) * rng.uniform(0.5, 2.5)
    source = (np.indices(shape[::-1]).T + waves).astype(np.float32)
    width = rng.uniform(0.7, 2.2)
    lines = blur(np.asarray(cv2.remap(borders.astype(np.float32), source, None, 1)), width)
    gaps = np.clip(1 + rng.uniform(0.2, 1) * noise(rng, shape, rng.uniform(6, 20)), 0, 2)
    return np.asarray(lines * width * gaps * 1.6, np.float32)


def one_colour(rng: Generator, density: Array) -> Array:
    """Show a section in a single colour between blue, grey and brown."""
    amount = np.maximum(density @ rng.dirichlet([1.2, 0.6, 0.3]).astype(np.float32), 0)
    amount = (amount / max(np.percentile(amount, 97), 0.15)) ** rng.uniform(0.7, 1.4)
    amount = (amount * log_uniform(rng, 0.15, 1.4)).astype(np.float32)
    brown = float(np.clip(rng.uniform(-0.6, 1.2), 0, 1))
    return mix_stains(rng, amount * (1 - brown), amount * brown)


def remixed(rng: Generator, density: Array) -> Array:
    """Give the two stains of a real immunostain other strengths and hues."""
    blue, dab, _ = cv2.split(np.maximum(separate(density), 0))
    moved = float(np.clip(rng.uniform(-0.6, 1.4), 0, 1))
    blue = (blue + moved * dab * rng.uniform(0.3, 0.8)) * log_uniform(rng, 0.4, 1.6)
    return mix_stains(rng, blue, dab * (1 - moved) * log_uniform(rng, 0.5, 2))
