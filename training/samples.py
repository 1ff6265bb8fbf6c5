"""Random crops with their target maps. Each place is shown twice, in other stains and sizes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from arrayscore.tissue.images.stains import optical_density, separate
from arrayscore.tissue.measure.network import MPP, STRIDE, predict_maps
from training.artefacts import add_clutter, add_fold, as_shown, photograph
from training.atlas import PLAINLY_BROWN, lumps_of
from training.browning import browned, in_other_strengths, unstained
from training.outlines import FAR
from training.rays import DIRECTIONS, measure_rays
from training.restain import mix_stains, restain
from training.textures import Array, blur, inside, log_uniform, noise
from training.tiles import Tile
from training.tissue.stains import cell_dab

SIZE = 160
CENTRE, POSITIVE, EPITHELIAL, FOLD, RADII = range(5)  # channels; the radii share one weight
TEACHER_SHARE = 0.4  # of the map of centres, where people have marked them too
TEACHER_TRUST = 4.0  # the weight of the teacher's cell type, where that of a mark is 1
UNDER_BROWN_WEIGHT = 2.0  # the added weight of a negative nucleus under real cytoplasmic DAB
ZOOM_SPREAD = 0.17  # the deviation of the logarithm of a pair's zoom
VIEW_SPREAD = 0.13  # and that of each view's own
COMPARED = 48  # the most nuclei whose types are compared between two views
INNER = 8  # pixels from a crop's edge, within which they lie


class Crop(NamedTuple):
    """An image with the network's target maps, and the weight of each of their pixels.

    ``compared`` holds rows of (x, y) from -1 to 1, in the same order for both views of a pair.
    It is filled up with NaN.
    """

    rgb: NDArray[np.uint8]
    fine_targets: Array
    fine_weights: Array
    coarse_targets: Array
    coarse_weights: Array
    compared: Array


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
    """Return two views of one place. ``marked`` says that people placed the tile's centres."""
    zoom = np.exp(rng.normal(0 if tile.has_dab else -0.05, ZOOM_SPREAD))
    sides = np.array(tile.rgb.shape[1::-1])
    margin = np.minimum(0.4 * SIZE / zoom, sides / 2)
    middle = rng.uniform(margin, sides - margin)
    zooms = np.clip(zoom * np.exp(rng.normal(0, VIEW_SPREAD, 2)), 0.6, 1.65)
    scenes = [_scene(rng, tile, middle, float(own_zoom)) for own_zoom in zooms]
    is_inner = [(np.abs(scene.centres - SIZE / 2) < SIZE / 2 - INNER).all(1) for scene in scenes]
    in_both = rng.permutation(np.flatnonzero(is_inner[0] & is_inner[1]))[:COMPARED]
    first, second = (_stained_crop(rng, scene, in_both, marked=marked) for scene in scenes)
    return first, second


def _scene(rng: Generator, tile: Tile, middle: NDArray[np.float64], zoom: float) -> Scene:
    warp = _random_warp(rng, middle, zoom)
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


def _stained_crop(rng: Generator, scene: Scene, in_both: NDArray[np.intp], *, marked: bool) -> Crop:
    nearest, targets, weights = _targets(scene, marked=marked)
    density, positive, swelling = _stain(rng, scene)
    targets[POSITIVE] = np.nan_to_num(positive)[nearest]
    weights[POSITIVE] *= np.isfinite(positive)[nearest]
    targets[RADII:] += MPP * swelling[nearest]
    distance = scene.layers[..., 2] - swelling[scene.layers[..., 3].astype(int)]
    density, clutter = add_clutter(rng, density, distance)
    fold = np.zeros((SIZE, SIZE), np.float32)
    compared = np.full((COMPARED, 2), np.nan, np.float32)
    if rng.random() < 0.06:
        density, fold = add_fold(rng, density)
    else:
        compared[: len(in_both)] = (scene.centres[in_both] + 0.5) / (SIZE / 2) - 1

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
    coarse_targets, coarse_weights = _halved(targets[EPITHELIAL:], weights[EPITHELIAL:])
    rgb = as_shown(rng, photograph(rng, density))
    coarse_targets[0], coarse_weights[0] = _types_with_teacher(
        rgb, coarse_targets[0], coarse_weights[0], distance[::2, ::2]
    )
    return Crop(
        rgb=rgb,
        fine_targets=targets[:EPITHELIAL].copy(),
        fine_weights=weights[:EPITHELIAL].copy(),
        coarse_targets=coarse_targets,
        coarse_weights=coarse_weights,
        compared=compared,
    )


def _types_with_teacher(
    rgb: NDArray[np.uint8], marks: Array, weights: Array, distance: Array
) -> tuple[Array, Array]:
    """Mix the marked cell types with the teacher's answer to the same crop.

    The marks alone would pull the network towards the few labs that they come from.
    """
    answers = expit(predict_maps(rgb).epithelial_odds)
    trust = TEACHER_TRUST * (0.05 + 0.6 * inside(distance + 1, 3))
    total = weights + trust
    return (marks * weights + answers * trust) / total, total / (1 + TEACHER_TRUST)


def _halved(targets: Array, weights: Array) -> tuple[Array, Array]:
    """Return weighted means over squares of four pixels. The last weight serves all the radii."""

    def means(maps: Array) -> Array:
        rows = maps[:, 0::2] + maps[:, 1::2]
        return (rows[..., 0::2] + rows[..., 1::2]) / 4

    weight_of_target = np.minimum(np.arange(len(targets)), len(weights) - 1)
    every_weight = weights[weight_of_target] + np.float32(1e-6)
    return means(targets * every_weight) / means(every_weight), means(weights)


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


def _random_warp(rng: Generator, middle: NDArray[np.float64], zoom: float) -> NDArray[np.float64]:
    angle = rng.uniform(0, 2 * np.pi)
    most = 1.35 if rng.random() < 0.15 else 1.11  # a punch or a blade squeezes some tissue
    stretch = log_uniform(rng, 1 / most, most)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = zoom * np.diag([stretch * rng.choice([-1, 1]), 1 / stretch]) @ turn
    return np.column_stack([linear, SIZE / 2 - linear @ middle])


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
