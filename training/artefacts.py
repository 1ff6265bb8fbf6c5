"""What is dark or brown in a section and is no nucleus, and what a scanner does to the image."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.measure.counterstain import with_usual_counterstain
from training.restain import mix_stains
from training.textures import Array, blur, inside, log_uniform, noise, specks

GOLDEN_BROWN = np.array([0.25, 0.48, 0.88], np.float32)


def add_clutter(rng: Generator, density: Array, distance: Array) -> tuple[Array, Array]:
    """Sometimes add red cells, debris and pigment. Returns the density and where they lie."""
    shape = distance.shape
    between = inside(1.5 - distance)
    clutter = np.zeros(shape, np.float32)
    if rng.random() < 0.25:
        cells = _red_cells(rng, between)
        lumen = np.clip(blur(cells, 4) * rng.uniform(0, 12), 0, 1) * between
        olive = np.array([1, 1, 1]) + rng.uniform([-0.25, -0.1, -0.05], [0.05, 0.12, 0.5])
        rim = 1 + rng.uniform(0, 2.5) * (1 - blur(cells, 1.3))
        body = log_uniform(rng, 0.05, 0.3) * cells * rim
        density = density * (1 - lumen[..., None]) + body[..., None] * olive.astype(np.float32)
        clutter = np.maximum(clutter, cells)
    if rng.random() < 0.2:  # curled edges and loose scraps: dark, greyish and out of focus
        ridges = np.clip(
            1 - np.abs(noise(rng, shape, rng.uniform(15, 50))) / rng.uniform(0.15, 0.5), 0, 1
        )
        scraps = ridges * np.clip(2 * (noise(rng, shape, 35) - rng.uniform(0.3, 1.1)), 0, 1)
        scraps = blur(
            scraps * np.exp(0.6 * noise(rng, shape, rng.uniform(3, 7))), rng.uniform(0.6, 1.8)
        )
        tint = _tint(rng, shape, 0.8, 0.5) + rng.uniform(0, 0.6)
        density = density + scraps[..., None] * tint
        clutter = np.maximum(clutter, np.minimum(scraps, 1))
    if rng.random() < 0.15:
        grains = specks(rng, shape)
        density = density + grains[..., None] * rng.uniform(0.8, 2) * rng.uniform(0.95, 1.05, 3)
        clutter = np.maximum(clutter, grains)
    if rng.random() < 0.15:
        lumps = _carbon(rng, shape)
        black = rng.uniform(0.7, 2) * rng.uniform(0.96, 1.04, 3)
        density = density + lumps[..., None] * (black - density * rng.random())
        clutter = np.maximum(clutter, lumps)
    if rng.random() < 0.15:
        granules = _haemosiderin(rng, shape) * inside(-1 - distance, 3)
        golden = GOLDEN_BROWN + rng.uniform([-0.1, -0.08, -0.1], [0.2, 0.1, 0.05])
        density = density + granules[..., None] * log_uniform(rng, 0.3, 1.3) * golden
        clutter = np.maximum(clutter, np.minimum(2 * blur(granules, 1.5), 1))
    return density.astype(np.float32), clutter


def _haemosiderin(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Heaps of coarse granules, each heap about as large as a cell."""
    granules = np.zeros(shape, np.uint8)
    for hub in rng.uniform(0, shape[::-1], (rng.integers(2, 14), 2)):
        spread = rng.uniform(2, 7, 2)
        largest = rng.uniform(1.3, 3.5)
        for centre in hub + rng.normal(0, spread, (rng.integers(5, 30), 2)):
            radius = round(4 * rng.uniform(0.7, largest))
            shade = int(rng.integers(90, 256))
            place = (4 * centre).astype(int).tolist()
            cv2.circle(granules, place, radius, shade, -1, cv2.LINE_AA, 2)
    return blur(granules.astype(np.float32) / 255, rng.uniform(0.4, 0.9))


def _carbon(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Clumps of black grains. A single one as large as a nucleus is more often a nucleus."""
    lumps, size = np.zeros(shape, np.uint8), rng.uniform(0.8, 3.2)
    for hub in rng.uniform(0, shape[::-1], (rng.integers(2, 14), 2)):
        for centre in hub + rng.normal(0, size * rng.uniform(0.8, 2.5), (rng.integers(2, 20), 2)):
            radius = round(4 * size * rng.uniform(0.4, 1.2))
            cv2.circle(lumps, (4 * centre).astype(int).tolist(), radius, 255, -1, cv2.LINE_AA, 2)
    return blur(lumps.astype(np.float32) / 255, rng.uniform(0.4, 1))


def _red_cells(rng: Generator, between: Array) -> Array:
    """Unstained red cells, whole or squeezed into crescents, alone and in clusters."""
    cells = np.zeros(between.shape, np.uint8)
    for hub in rng.uniform(0, between.shape[::-1], (rng.integers(1, 6), 2)):
        for centre in hub + rng.normal(0, rng.uniform(6, 20), (rng.integers(1, 16), 2)):
            long, angle = rng.uniform(4, 8), rng.uniform(0, 180)
            axes, arc = np.array([long, long * rng.uniform(0.35, 0.9)]), rng.choice([180, 240, 360])
            for grow, value in ((1.5, 0), (0, 255)):
                place, size = (
                    (4 * centre).astype(int).tolist(),
                    (4 * (axes + grow)).astype(int).tolist(),
                )
                cv2.ellipse(cells, place, size, angle, 0, int(arc), value, -1, cv2.LINE_AA, 2)
    return blur(cells.astype(np.float32) / 255, 0.6) * between


def _tint(rng: Generator, shape: tuple[int, ...], blue: float, brown: float) -> Array:
    """Patchy density of trapped stain, up to about the given amounts."""
    amounts = (rng.uniform(0, top) * np.exp(0.5 * noise(rng, shape, 12)) for top in (blue, brown))
    return mix_stains(rng, *amounts)


def add_fold(rng: Generator, density: Array) -> tuple[Array, Array]:
    """Lay further sheets of the section over a band. Returns the density and the band's mask."""
    shape = density.shape[:2]
    y, x = np.indices(shape) - rng.uniform(0.1, 0.9, (2, 1, 1)) * shape[0]
    angle = rng.uniform(0, np.pi)
    ragged = rng.random() ** 2
    across = x * np.cos(angle) + y * np.sin(angle) + 14 * ragged * noise(rng, shape, 50)
    width = log_uniform(rng, 10, 65) * (1 + 0.6 * ragged * noise(rng, shape, 30))
    band = inside((np.abs(across) - width).astype(np.float32), rng.uniform(1, 6))
    trapping = rng.random() < 0.5
    sheets = sum(
        blur(np.roll(density, rng.integers(20, 120, 2), axis=(0, 1)), rng.uniform(0.3, 3))
        for _ in range(rng.integers(1 if trapping else 2, 4))
    )
    creases = np.exp(rng.uniform(0, 0.4) * noise(rng, (shape[0] + shape[1], 1), 7)[:, 0])
    shade = creases[across.astype(int) % len(creases)][..., None]
    trapped = trapping * _tint(rng, shape, 0.4, 0.15)
    folded = blur(density, log_uniform(rng, 0.2, 2)) + (sheets + trapped) * shade
    return np.asarray(density + band[..., None] * (folded - density), np.float32), band


def photograph(rng: Generator, density: Array) -> NDArray[np.uint8]:
    """Image a section with an imperfect scanner and an imperfect white balance."""
    density = density + (rng.normal(0, 0.015) + rng.normal(0, 0.006, 3)).astype(np.float32)
    light = np.exp(density * np.float32(-np.log(10)))
    if rng.random() < 0.25:  # colour fringes
        shift = np.column_stack([np.eye(2), rng.normal(0, 0.4, 2)])
        channel = rng.choice([0, 2])
        light[..., channel] = cv2.warpAffine(
            light[..., channel], shift, light.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )
    optics = rng.random()
    if optics < 0.3:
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


def as_shown(rng: Generator, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Often deepen a pale counterstain, and its noise with it, as is done to a whole spot."""
    if rng.random() < 0.4:
        return with_usual_counterstain(rgb)
    return rgb
