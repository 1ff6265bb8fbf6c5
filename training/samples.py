"""Random training crops with their target maps. Each crop is stained twice."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from arrayscore.tissue.images.stains import optical_density, separate
from arrayscore.tissue.measure.network import MPP, STRIDE, predict_maps
from training.artefacts import add_clutter, add_fold, photograph
from training.atlas import PLAINLY_BROWN, lumps_of
from training.browning import browned, in_other_strengths, unstained
from training.outlines import FAR
from training.rays import DIRECTIONS, measure_rays
from training.restain import mix_stains, restain
from training.textures import Array, blur, inside, log_uniform, noise
from training.tiles import Tile
from training.tissue.stains import cell_dab

SIZE = 160
CENTRE, EPITHELIAL, POSITIVE, FOLD, RADII = range(5)  # channels; the radii share one weight
TEACHER_SHARE = 0.4  # of the map of centres, where people have marked them too
TEACHER_TRUST = 1.0  # the weight of its cell type at a centre, where that of a mark is 1
UNDER_BROWN_WEIGHT = 2.0  # the added weight of a negative nucleus under real cytoplasmic DAB


class Crop(NamedTuple):
    """An image, its target maps, and the weight of each target pixel."""

    rgb: NDArray[np.uint8]
    targets: NDArray[np.float16]
    weights: NDArray[np.float16]


@dataclass
class Scene:
    """A part of a tile, turned and zoomed but not yet stained."""

    tile: Tile
    real_density: Array
    layers: Array
    centres: NDArray[np.float64]
    teacher_centres: Array
    zoom: float


def sample(rng: Generator, tile: Tile, *, marked: bool) -> tuple[Crop, Crop]:
    """Return one crop under two stains. ``marked`` says that people placed the tile's centres."""
    scene = _scene(rng, tile)
    nearest, targets, weights = _targets(scene, marked=marked)
    first, second = (_stained_crop(rng, scene, nearest, targets, weights) for _ in range(2))
    _distil(first, second, centres=tile.stained is None)
    return first, second


def _distil(first: Crop, second: Crop, *, centres: bool) -> None:
    """Blend the teacher's maps into the targets, which makes them less noisy than marks alone.

    Its cell types are averaged over both stains, so that they depend less on either.
    """
    maps = [predict_maps(crop.rgb).chances for crop in (first, second)]
    epithelial = (maps[0][EPITHELIAL] + maps[1][EPITHELIAL]) / 2
    for crop, own in zip((first, second), maps, strict=True):
        targets, weights = crop.targets[:2].astype(np.float32), crop.weights[:2].astype(np.float32)
        trust = TEACHER_TRUST * targets[CENTRE]
        total = weights[EPITHELIAL] + trust
        blended = targets[EPITHELIAL] * weights[EPITHELIAL] + epithelial * trust
        crop.targets[EPITHELIAL] = blended / np.maximum(total, 1e-6)
        crop.weights[EPITHELIAL] = total
        if centres:
            crop.targets[CENTRE] = 0.75 * targets[CENTRE] + 0.25 * own[CENTRE]


def _scene(rng: Generator, tile: Tile) -> Scene:
    zoom = float(np.exp(np.clip(rng.normal(0 if tile.has_dab else -0.04, 0.21), -0.5, 0.5)))
    warp = _random_warp(rng, tile, zoom)
    centres = tile.centres @ warp[:, :2].T + warp[:, 2]
    layers = _warped(tile.layers, warp, (0, 0, FAR, 0))
    layers[..., 3] = cv2.warpAffine(tile.layers, warp, (SIZE, SIZE), flags=cv2.INTER_NEAREST)[
        ..., 3
    ]
    density = optical_density(_warped(tile.rgb, warp, (255, 255, 255)))
    teacher = _warped(tile.teacher_centres, warp, (0,)) / np.float32(255)
    if rng.random() < 0.35:
        source, centres = _crumpling(rng, centres)
        owner = _moved(layers[..., 3], source, cv2.INTER_NEAREST)
        layers, density, teacher = (_moved(image, source) for image in (layers, density, teacher))
        layers[..., 3] = owner
    layers[..., :2] = np.maximum(layers[..., :2], 0)
    layers[..., 2] *= zoom
    return Scene(tile, density, layers, centres, teacher, zoom)


def _stain(rng: Generator, scene: Scene) -> tuple[Array, Array, Array]:
    """Return a density, how surely each nucleus is positive, and its swelling in pixels."""
    tile, layers = scene.tile, scene.layers
    cells = np.append(tile.cells, "unknown")  # never empty
    swelling = np.zeros(len(cells), np.float32)
    if tile.stained is not None:
        keep_dab = rng.random() < 0.85
        density = in_other_strengths(rng, scene.real_density, layers, keep_dab=keep_dab)
        positive = np.append(tile.stained, False) & keep_dab
        if layers[..., 1].mean() < 0.15 and rng.random() < 0.5:
            density, chosen, swelling = browned(rng, density, layers, len(cells))
            positive = positive | chosen
        return density, positive.astype(np.float32), swelling
    if tile.has_dab and rng.random() < 0.6:
        gain = log_uniform(rng, 0.55, 1.7) * rng.uniform(0.94, 1.06, 3).astype(np.float32)
        return scene.real_density * gain, np.append(_plainly_positive(tile), np.nan), swelling
    if rng.random() < 0.35:
        density = unstained(rng, layers, len(cells), eosin=not tile.has_dab)
        positive = np.zeros(len(cells), bool)
        if rng.random() < 0.75:
            density, positive, swelling = browned(rng, density, layers, len(cells))
        whole_cells = not positive.any() or rng.random() < 0.1
    else:
        density, positive = restain(rng, layers, cells == "epithelial", has_dab=tile.has_dab)
        whole_cells = rng.random() < 0.25
    if whole_cells:
        brown = cell_dab(rng, layers, cells)
        density = density + mix_stains(rng, np.zeros_like(brown), brown)
    return density, positive.astype(np.float32), swelling


def _stained_crop(
    rng: Generator, scene: Scene, nearest: NDArray[np.intp], targets: Array, weights: Array
) -> Crop:
    targets, weights = targets.copy(), weights.copy()
    density, positive, swelling = _stain(rng, scene)
    targets[POSITIVE] = np.nan_to_num(positive)[nearest]
    weights[POSITIVE] *= np.isfinite(positive)[nearest]
    targets[RADII:] += MPP * swelling[nearest]
    distance = scene.layers[..., 2] - swelling[scene.layers[..., 3].astype(int)]
    density, clutter = add_clutter(rng, density, distance)
    fold = np.zeros((SIZE, SIZE), np.float32)
    if rng.random() < 0.07:
        density, fold = add_fold(rng, density)

    fold, clutter, distance = (full[::STRIDE, ::STRIDE] for full in (fold, clutter, distance))
    brown = 0.0
    if scene.tile.stained is not None:
        brown = np.minimum(2 * scene.layers[::STRIDE, ::STRIDE, 1], 1)
    # Whatever is mistaken for a nucleus must at least not be called a positive one.
    between = inside(2 - distance)
    targets[POSITIVE] *= 1 - between
    doubtful = between * (0.03 + 0.5 * clutter + 0.35 * brown)
    weights[POSITIVE] *= 1 + UNDER_BROWN_WEIGHT * brown * (1 - targets[POSITIVE])
    weights[POSITIVE] = np.maximum(weights[POSITIVE] * (1 - between), doubtful)
    weights[CENTRE] += clutter * between
    targets[FOLD] = fold
    targets[[CENTRE, POSITIVE]] *= 1 - fold  # nuclei in a fold cannot be judged
    weights[[EPITHELIAL, RADII]] *= 1 - fold
    return Crop(photograph(rng, density), targets.astype(np.float16), weights.astype(np.float16))


def _warped(
    image: NDArray[Any], warp: NDArray[np.float64], outside: tuple[float, ...]
) -> NDArray[Any]:
    return cv2.warpAffine(image, warp, (SIZE, SIZE), flags=cv2.INTER_CUBIC, borderValue=outside)


def _crumpling(rng: Generator, centres: NDArray[np.float64]) -> tuple[Array, NDArray[np.float64]]:
    """Draw a distortion, as antigen retrieval turns round nuclei angular.

    Returns where each pixel comes from, and where the centres go.
    """
    grain = rng.uniform(7, 14)
    shift = np.dstack([noise(rng, (SIZE, SIZE), grain) for _ in "xy"])
    shift *= grain * rng.uniform(0.08, 0.2)
    source = (np.indices((SIZE, SIZE)).T + shift).astype(np.float32)
    x, y = np.clip(centres.astype(int), 0, SIZE - 1).T
    return source, centres - blur(shift, 2)[y, x]


def _moved(image: Array, source: Array, interpolation: int = cv2.INTER_CUBIC) -> Array:
    return cv2.remap(image, source, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def _random_warp(rng: Generator, tile: Tile, zoom: float) -> NDArray[np.float64]:
    angle = rng.uniform(0, 2 * np.pi)
    stretch = log_uniform(rng, 0.9, 1.11)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * np.diag([stretch * rng.choice([-1, 1]), 1 / stretch]) @ turn
    sides = np.array(tile.rgb.shape[1::-1])
    margin = np.minimum(0.4 * SIZE / zoom, sides / 2)
    return np.column_stack([linear, SIZE / 2 - linear @ rng.uniform(margin, sides - margin)])


def _plainly_positive(tile: Tile) -> Array:
    """Label really stained nuclei where the stain leaves no doubt; NaN elsewhere."""
    x, y = np.clip(tile.centres.astype(int), 0, np.array(tile.rgb.shape[1::-1]) - 1).T
    blue, dab, _ = separate(blur(optical_density(tile.rgb), 1.5)[y, x]).T
    around = blur(tile.layers[..., 1], 10)[y, x]
    label = np.full(len(x), np.nan, np.float32)
    label[(dab > 0.3) & (dab > around) & (dab > blue)] = 1
    label[(dab < 0.08) & (dab < 0.3 * blue)] = 0
    return label


def _targets(scene: Scene, *, marked: bool) -> tuple[NDArray[np.intp], Array, Array]:
    """Return each target pixel's nearest nucleus, and the targets and weights of any stain."""
    tile, centres, side = scene.tile, scene.centres, SIZE // STRIDE
    targets = np.zeros((RADII + len(DIRECTIONS), side, side), np.float32)
    weights = np.zeros((RADII + 1, side, side), np.float32)
    weights[[CENTRE, FOLD]] = 1
    teacher = cv2.resize(scene.teacher_centres, (side, side), interpolation=cv2.INTER_AREA)
    targets[CENTRE] = np.clip(teacher, 0, 1)
    if tile.stained is not None:
        # The teacher misses nuclei in crowds, and most of those inside a dense stain.
        dab = scene.layers[..., 1]
        hidden = np.clip(blur(dab, 5) / PLAINLY_BROWN - 0.5, 0, 1) * (1 - lumps_of(dab))
        hidden *= not tile.stained.any()
        weights[CENTRE] = 0.5 - 0.47 * hidden[::STRIDE, ::STRIDE] * (targets[CENTRE] < 0.2)
    seen = np.flatnonzero(((centres > -2) & (centres < SIZE + 1)).all(axis=1))
    if not len(seen):
        return np.zeros((side, side), np.intp), targets, weights
    grid = (np.arange(side, dtype=np.float32) + 0.5) * STRIDE - 0.5
    sigma = np.clip(0.42 * scene.zoom * tile.radii[seen], 2.4, 4.6)[:, None]
    across, down = ((grid - centres[seen, axis, None]).astype(np.float32) for axis in (0, 1))
    squared = (down / sigma)[:, None, :].T ** 2 + (across / sigma)[:, :, None].T ** 2
    owner = squared.argmin(axis=2)
    closest = np.take_along_axis(squared, owner[..., None], axis=2)[..., 0]
    nearest = seen[owner]
    peaks = np.exp(-np.minimum(closest, 40) / 2)
    if marked:
        targets[CENTRE] = TEACHER_SHARE * targets[CENTRE] + (1 - TEACHER_SHARE) * peaks
    weights[POSITIVE] = peaks**1.25

    # Cell type is weighed over a fixed radius, or large nuclei would outvote lymphocytes.
    near = np.exp(-np.minimum(closest * sigma[owner, 0] ** 2 / 4.0**2, 40) / 2)
    targets[EPITHELIAL] = np.nan_to_num(tile.epithelial)[nearest]
    weights[EPITHELIAL] = near * np.isfinite(tile.epithelial)[nearest]
    if marked and not tile.has_dab:  # nothing far from any cell is epithelial
        far = inside(9 - scene.layers[::STRIDE, ::STRIDE, 2])
        targets[EPITHELIAL] *= 1 - far
        weights[EPITHELIAL] = np.maximum(weights[EPITHELIAL] * (1 - far), 0.04 * far)

    # Radii are measured from the pixel that gives them, which may lie beside the centre.
    offsets = np.dstack(np.meshgrid(grid, grid)) - centres[nearest]
    radii = measure_rays(scene.layers, centres, seen)[owner] - offsets @ DIRECTIONS.T
    targets[RADII:] = MPP * np.maximum(radii, 1).transpose(2, 0, 1)
    weights[RADII] = peaks**2 * (tile.stained is None)
    return nearest, targets, weights


def restained(tile: Tile, rng: Generator) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Re-stain a whole tile at its own scale. Returns the image and which nuclei are positive."""
    groups = np.append(tile.epithelial == 1, False)
    density, positive = restain(rng, tile.layers, groups, has_dab=tile.has_dab)
    return photograph(rng, density), positive[:-1] > 0.5
