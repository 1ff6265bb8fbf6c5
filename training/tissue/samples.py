"""Random crops for the tissue network, with their target maps. Each crop is stained twice."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import optical_density
from training.artefacts import add_clutter, photograph
from training.browning import browned, in_other_strengths, unstained
from training.outlines import FAR
from training.restain import mix_stains, restain
from training.textures import Array, inside, log_uniform, noise
from training.tiles import Tile
from training.tissue.stains import cell_dab, one_colour, remixed

SIZE = 128  # µm, and pixels of the network's input
DRAWN = 2 * SIZE  # stains are simulated at 0.5 µm a pixel
TARGET = 32  # pixels of a target map


class Pair(NamedTuple):
    """One crop under two stains.

    ``targets`` are the maps of epithelium and of immune cells. ``weights`` holds the weight of
    each of their pixels, and then where the cells are, whether or not their type is known.
    """

    first: NDArray[np.uint8]
    second: NDArray[np.uint8]
    targets: Array
    weights: Array


class Scene(NamedTuple):
    """A part of a tile, turned and zoomed. ``real_density`` is None once cells have been moved."""

    layers: Array
    cells: NDArray[np.str_]
    real_density: Array | None


def sample(rng: Generator, tile: Tile, donor: Tile) -> Pair:
    """Draw a crop of ``tile``, into which tumour cells of an H&E ``donor`` may have strayed."""
    zoom = log_uniform(rng, 0.72, 1.35 if tile.has_dab else 1.9)
    scene = _cut(rng, tile, zoom)
    if not tile.has_dab:
        if rng.random() < 0.3:
            scene = _thinned(rng, scene)
        if rng.random() < 0.15:
            scene = _infiltrated(rng, scene, _cut(rng, donor, zoom * rng.uniform(1, 1.2)))
        if rng.random() < 0.3:
            scene = _crumpled(rng, scene)
    kept = np.ones((DRAWN, DRAWN), np.float32)
    if rng.random() < 0.15:  # the edge of a spot, or a tear
        kept = inside(noise(rng, (DRAWN, DRAWN), 150) * 30 - rng.uniform(0, 25))
    views = []
    for _ in range(2):
        rgb = photograph(rng, _stained(rng, scene, tile) * kept[..., None])
        views.append(cv2.resize(rgb, (SIZE, SIZE), interpolation=cv2.INTER_AREA))
    scene.layers[..., 2][kept < 0.5] = FAR
    targets, weights = _targets(scene, all_found=tile.stained is None)
    # Tumour nuclei can be twice their usual size, and other cells' hardly ever are.
    weights[0] *= np.where(targets[0], 1, np.clip(3.7 - 2.2 * zoom, 0.15, 1))
    if tile.has_dab:  # where the stain is real, epithelial cells are the few
        weights[0] *= np.where(targets[0], 1.6, 0.8)
    return Pair(*views, targets, weights)


def _cut(rng: Generator, tile: Tile, zoom: float) -> Scene:
    sides = np.array(tile.rgb.shape[1::-1])
    margin = np.minimum(0.4 * DRAWN / zoom, sides / 2)
    middle = rng.uniform(margin, sides - margin)
    warp = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(0, 360), zoom)
    warp[:, 2] += DRAWN / 2 - middle

    def cut(image: NDArray[np.generic], flags: int = cv2.INTER_LINEAR) -> NDArray[np.generic]:
        return cv2.warpAffine(image, warp, (DRAWN, DRAWN), None, flags, cv2.BORDER_REFLECT)

    layers = cut(tile.layers)
    layers[..., 2] *= zoom
    layers[..., 3] = cut(tile.layers, cv2.INTER_NEAREST)[..., 3]
    cells = np.append(tile.cells, "unknown")  # never empty
    return Scene(layers, cells, optical_density(cut(tile.rgb)))


def _stained(rng: Generator, scene: Scene, tile: Tile) -> Array:
    """Return the density of the tissue under one of several real or simulated stains."""
    layers, cells, real = scene
    way = rng.random()
    if tile.stained is not None:
        density = in_other_strengths(rng, real, layers, keep_dab=rng.random() < 0.65)
        if way < 0.5:
            return browned(rng, density, layers, len(cells))[0]
        if way < 0.8:
            return density
    elif real is not None and way < 0.15:
        return one_colour(rng, real)
    elif tile.has_dab and way < 0.4:
        return real * log_uniform(rng, 0.55, 1.6) * rng.uniform(0.93, 1.07, 3).astype(np.float32)
    elif tile.has_dab and way < 0.75:
        density = remixed(rng, real)
    elif rng.random() < 0.55:
        density = unstained(rng, layers, len(cells), eosin=not tile.has_dab)
        if rng.random() < 0.7:
            return browned(rng, density, layers, len(cells))[0]
    else:
        density = restain(rng, layers, cells == "epithelial", has_dab=tile.has_dab)[0]
    if rng.random() < 0.5:
        brown = cell_dab(rng, layers, cells)
        density = density + mix_stains(rng, np.zeros_like(brown), brown)
    return add_clutter(rng, density, layers[..., 2])[0] if rng.random() < 0.5 else density


def _without(scene: Scene, gone: NDArray[np.bool_], faded: float) -> Scene:
    """Take away the nuclei that are ``gone``, and fade all that is no nucleus."""
    chromatin, second, distance, owner = cv2.split(scene.layers)
    distance = np.where(gone[owner.astype(int)], np.maximum(distance, 8), distance)
    nuclear = inside(distance - 1, 3)
    chromatin = chromatin * nuclear + np.minimum(chromatin, 0.45) * faded * (1 - nuclear)
    layers = np.dstack([chromatin, second * faded, distance, owner]).astype(np.float32)
    return Scene(layers, scene.cells, None)


def _thinned(rng: Generator, scene: Scene) -> Scene:
    """Take away some nuclei and most of the cytoplasm, as in scattered, faintly stained tumour."""
    gone = rng.random(len(scene.cells)) < rng.uniform(0, 0.6)
    return _without(scene, gone, rng.uniform(0.15, 0.9))


def _infiltrated(rng: Generator, host: Scene, donor: Scene) -> Scene:
    """Set some of the donor's tumour cells into the host, singly and in small groups."""
    donor_owner = donor.layers[..., 3].astype(int)
    chosen = (donor.cells == "epithelial") & (rng.random(len(donor.cells)) < rng.uniform(0.3, 0.9))
    distance = np.where(chosen[donor_owner], donor.layers[..., 2], FAR)
    covered = host.layers[..., 3][(distance < 1) & (host.layers[..., 2] < 0)].astype(int)
    gone = np.bincount(covered, minlength=len(host.cells)) > 8
    layers = _without(host, gone, 1).layers
    body = inside(distance - rng.uniform(2, 7), 4) * inside(-layers[..., 2])
    layers[..., :2] += body[..., None] * (donor.layers[..., :2] - layers[..., :2])
    nearer = distance < layers[..., 2]
    layers[..., 2][nearer] = distance[nearer]
    layers[..., 3][nearer] = donor_owner[nearer] + len(host.cells)
    return Scene(layers, np.concatenate([host.cells, donor.cells]), None)


def _crumpled(rng: Generator, scene: Scene) -> Scene:
    """Distort the tissue, as antigen retrieval turns round nuclei angular."""
    grain = rng.uniform(7, 16)
    shift = np.dstack([noise(rng, (DRAWN, DRAWN), grain) for _ in "xy"])
    source = np.indices((DRAWN, DRAWN)).T + shift * grain * rng.uniform(0.08, 0.2)
    layers, nearest = (
        cv2.remap(scene.layers, source.astype(np.float32), None, flags, None, cv2.BORDER_REFLECT)
        for flags in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
    )
    layers[..., 3] = nearest[..., 3]
    return Scene(layers, scene.cells, None)


def _targets(scene: Scene, *, all_found: bool) -> tuple[Array, Array]:
    """Only if ``all_found`` is a place without nuclei taught as not epithelial."""
    step = DRAWN // TARGET
    distance, owner = cv2.split(scene.layers[step // 2 :: step, step // 2 :: step, 2:].copy())
    kind = scene.cells[owner.astype(int)]
    near, far = inside(distance - 4, 6), inside(26 - distance, 6)
    epithelial, immune = kind == "epithelial", kind == "lymphocyte"
    known = np.isin(kind, ["epithelial", "stromal", "lymphocyte", "not epithelial"])
    # Other cells' nuclei are smaller, so they would be outvoted.
    weight = near * known * np.where(epithelial, 1, 1.2) + 0.1 * far * all_found
    targets = np.array([epithelial * (far == 0), immune], np.float32)
    typed = np.isin(kind, ["stromal", "lymphocyte"]) * np.isin("lymphocyte", scene.cells)
    return targets, np.array([weight, 0.3 * near * typed, near], np.float32)
