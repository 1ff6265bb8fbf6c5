"""Simulated haematoxylin and DAB staining of real tissue layers.

Which nuclei turn brown is drawn independently of their cell type.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import DAB, HAEMATOXYLIN

Array = NDArray[np.float32]

SKY_BLUE = np.array([0.84, 0.51, 0.17], np.float32)
SLATE = np.array([0.70, 0.61, 0.38], np.float32)
YELLOW_BROWN = np.array([0.30, 0.50, 0.81], np.float32)
DULL_BROWN = np.array([0.42, 0.57, 0.71], np.float32)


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


def counterstain(rng: Generator, layers: Array, count: int, *, eosin: bool) -> Array:
    """Haematoxylin density: from barely visible to dark, with clean or stained cytoplasm."""
    chromatin, second, distance, owner = cv2.split(layers)
    nucleus = inside(distance, 2.5)
    stain = np.maximum(chromatin, 0) ** rng.uniform(0.7, 1.5)
    if eosin:
        stain = np.maximum(stain + rng.uniform(-0.25, 0.55) * second * (1 - nucleus), 0)
    if rng.random() < 0.4:
        stain *= 1 - rng.uniform(0, 0.75) * (1 - nucleus)
    if rng.random() < 0.6:  # some nuclei fade towards their surroundings
        floor = np.median(stain)
        fade = (rng.uniform(0, 0.75) * rng.random(count)).astype(np.float32)[owner.astype(int)]
        stain -= fade * nucleus * np.maximum(stain - floor, 0)
    if rng.random() < 0.35:  # antigen retrieval leaves nuclei as hollow rings
        hollow = (rng.uniform(0.2, 0.8) * rng.uniform(0.3, 1, count)).astype(np.float32)
        core = inside(distance + rng.uniform(1.3, 2.4), 2) * np.clip(1.9 - chromatin * 0.8, 0, 1)
        stain *= 1 - hollow[owner.astype(int)] * core
    if rng.random() < 0.3:  # smudged chromatin
        stain += nucleus * rng.uniform(0.4, 1) * (blur(stain, 1.5) - stain)
    uneven = 1 + rng.uniform(0, 0.15) * noise(rng, stain.shape, 50)
    return np.asarray(stain * uneven * log_uniform(rng, 0.1, 0.9), np.float32)


def choose_cells(rng: Generator, groups: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Pick cells to stain. Both groups draw their rate from one distribution."""
    rates = np.clip(rng.uniform(-0.2, 1.15, 2), 0, 1)
    if rng.random() < 0.7:
        rates[1] = rates[0]
    return np.asarray(rng.random(len(groups)) < rates[groups.astype(int)])


def nuclear_dab(rng: Generator, layers: Array, amounts: Array) -> Array:
    """DAB density for nuclei of the given mean densities: even, grainy or following chromatin."""
    chromatin, _, distance, owner = cv2.split(layers)
    index = owner.astype(int)
    amount = amounts[index]
    # Heavy precipitate spreads past the nuclear envelope.
    bloom = rng.uniform(0, 1.5) * np.minimum(amount, 1.5) + rng.uniform(0, 0.7) * noise(
        rng, index.shape, 4
    )
    mask = inside(distance - bloom - 0.3, rng.uniform(1, 2.5))
    relative = np.clip(
        chromatin / (blur(chromatin * mask, 3) / (blur(mask, 3) + 1e-3) + 0.02), 0, 2
    )
    graininess = (rng.uniform(0, 0.8) * rng.random(len(amounts))).astype(np.float32)[index]
    grains = np.exp(graininess * noise(rng, index.shape, rng.uniform(1.5, 4)) - graininess**2 / 2)
    stain = amount * mask * grains * (1 + rng.uniform(0, 1) * (relative - 1))
    halo = rng.uniform(0, 0.25) * blur(stain, rng.uniform(1.5, 5)) * (1 - mask)
    return np.asarray(stain + halo, np.float32)


def surrounding_dab(
    rng: Generator, layers: Array, groups: NDArray[np.bool_], positive: NDArray[np.bool_]
) -> Array:
    """DAB in cytoplasm, membranes and matrix, some of it lying over negative nuclei."""
    chromatin, second, distance, owner = cv2.split(layers)
    index, shape = owner.astype(int), owner.shape
    tissue = np.clip(chromatin * 2.5 + second * 0.5, 0, 1.3)
    if rng.random() < 0.3:
        cells = np.clip(1 + 0.3 * noise(rng, shape, 30), 0, 2)
    else:
        chosen = choose_cells(rng, groups) * rng.uniform(0.6, 1.3, len(groups))
        near = inside(distance - rng.uniform(4, 14), 4)
        cells = blur(chosen.astype(np.float32)[index] * near, 1.5)
    texture = np.exp(rng.uniform(0.1, 0.45) * noise(rng, shape, rng.uniform(1.5, 4)))
    if rng.random() < 0.5:
        borders = cv2.morphologyEx(owner, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        lines = blur(borders.astype(np.float32), rng.uniform(0.6, 1.2))
        texture += rng.uniform(1, 4) * lines * np.clip(1 + noise(rng, shape, 8), 0, 2)
    cover = np.where(positive, 1, rng.uniform(0, 0.8) * rng.uniform(0.4, 1.1, len(groups)))
    spared = 1 - inside(distance, 2.5) * (1 - cover[index])
    return np.asarray(log_uniform(rng, 0.04, 0.6) * cells * tissue * texture * spared, np.float32)


def specks(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Clusters of grains, as of pigment, ink or stray precipitate."""
    cluster = np.clip(noise(rng, shape, rng.uniform(8, 25)) - rng.uniform(0.9, 1.8), 0, 0.3) / 0.3
    grains = np.clip(noise(rng, shape, rng.uniform(1.5, 4)) - rng.uniform(-0.3, 0.9), 0, 1)
    return np.asarray(cluster * grains, np.float32)


def mix_stains(rng: Generator, haematoxylin: Array, dab: Array) -> Array:
    """RGB density of the two stains, in hues that differ between labs and scanners."""
    blue = rng.dirichlet([0.7] * 3) @ [HAEMATOXYLIN, SKY_BLUE, SLATE] + rng.normal(0, 0.015, 3)
    brown = rng.dirichlet([0.7] * 3) @ [DAB, YELLOW_BROWN, DULL_BROWN] + rng.normal(0, 0.015, 3)
    # DAB scatters light, so it loses its hue as it darkens.
    greying = rng.uniform(0, 0.3) * np.maximum(dab - 0.6, 0)
    colours = np.array([blue, brown, [1, 0.5, 0]], np.float32)
    return np.asarray(np.dstack([haematoxylin, dab, greying]) @ colours, np.float32)


def restain(
    rng: Generator, layers: Array, groups: NDArray[np.bool_], *, has_dab: bool
) -> tuple[Array, Array]:
    """Return RGB density, and how surely each nucleus is positive (0 to 1).

    With ``has_dab`` the second layer is real DAB, which the chosen nuclei keep.
    """
    count = len(groups)
    _, second, distance, owner = cv2.split(layers)
    index = owner.astype(int)
    blue = counterstain(rng, layers, count, eosin=not has_dab)
    chosen = choose_cells(rng, groups)
    if has_dab:
        gain = chosen * log_uniform(rng, 0.3, 1.5) * rng.uniform(0.6, 1.2, count)
        dab = second * blur(gain.astype(np.float32)[index] * inside(distance - 2.5, 2), 0.7)
        core = distance < -1
        area = np.maximum(np.bincount(index[core], minlength=count), 1)
        amounts = np.bincount(index[core], dab[core], count) / area
    else:
        spread = np.exp(rng.uniform(0.1, 0.9) * rng.standard_normal(count))
        blush = (rng.random() < 0.3) * 0.09 * rng.random(count) ** 2
        amounts = np.where(chosen, np.minimum(log_uniform(rng, 0.2, 2.5) * spread, 4), blush)
        dab = nuclear_dab(rng, layers, amounts.astype(np.float32))
    positive = np.clip((amounts - 0.08) / 0.1, 0, 1).astype(np.float32)
    blue *= 1 - rng.uniform(0, 0.7) * inside(distance) * np.minimum(amounts * 2, 1)[index]
    if rng.random() < 0.45:
        dab = dab + surrounding_dab(rng, layers, groups, positive > 0.5)
    if rng.random() < 0.15:
        dab = dab + specks(rng, dab.shape) * rng.uniform(0.3, 1.2) * inside(1 - distance)
    density = mix_stains(rng, blue, dab)
    if rng.random() < 0.12:
        black = rng.uniform(0.8, 2) * rng.uniform(0.95, 1.05, 3).astype(np.float32)
        density += specks(rng, dab.shape)[..., None] * black
    return density, positive


def add_fold(rng: Generator, density: Array) -> tuple[Array, Array]:
    """Lay further sheets of the section over a band. Returns the density and the band's mask."""
    shape = density.shape[:2]
    y, x = np.indices(shape, np.float32)
    angle = rng.uniform(0, np.pi)
    across = (x - rng.uniform(0, shape[1])) * np.cos(angle) + (
        y - rng.uniform(0, shape[0])
    ) * np.sin(angle)
    across = across + rng.uniform(0, 5) * noise(rng, shape, 50)
    band = inside(
        np.abs(across) - rng.uniform(9, 45) + 2 * noise(rng, shape, 20), rng.uniform(2, 6)
    )
    sheets = sum(
        blur(np.roll(density, rng.integers(20, 120, 2), axis=(0, 1)), rng.uniform(0.8, 3))
        for _ in range(rng.integers(2, 4))
    )
    creases = np.exp(0.3 * noise(rng, (shape[0] + shape[1], 1), 7)[:, 0])
    shade = creases[across.astype(int) % len(creases)][..., None]
    trapped = mix_stains(
        rng, *(rng.uniform(0, top, (1, 1)).astype(np.float32) for top in (0.5, 0.25))
    )
    folded = blur(density, rng.uniform(0.5, 2)) + (sheets + trapped) * shade
    return np.asarray(density + band[..., None] * (folded - density), np.float32), band


def photograph(rng: Generator, density: Array) -> NDArray[np.uint8]:
    """Image a section with an imperfect scanner and an imperfect white balance."""
    density = density + (rng.normal(0, 0.015) + rng.normal(0, 0.006, 3)).astype(np.float32)
    light = np.exp(density * np.float32(-np.log(10)))
    optics = rng.random()
    if optics < 0.4:
        light = blur(light, rng.uniform(0.4, 1.2))
    elif optics < 0.75:
        light += rng.uniform(0.3, 1.5) * (light - blur(light, 1.0))
    flare = rng.uniform(-0.02, 0.07)
    light = light * (1 - flare) + flare
    light += rng.uniform(0, 0.015) * rng.standard_normal((*light.shape[:2], 1), np.float32)
    bgr = np.clip(light[..., ::-1] * 255 + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])[
            1
        ]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)
    return np.ascontiguousarray(bgr[..., ::-1])
