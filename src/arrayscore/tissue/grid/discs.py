"""Finding discs of one unknown size in the evidence of tissue. Lengths are in its pixels."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.evidence import Field, square
from arrayscore.tissue.images.slide import Image

Points = NDArray[np.float64]  # of shape (n, 2)
MIN_DIAMETER = 7.0
MIN_FILL = 0.2
MAX_PEAKS = 20_000
LEANING_CONTRAST = 0.3  # the most that a fragment gets, if it shows only without its neighbour


class Discs(NamedTuple):
    """Candidates, the likeliest first."""

    centres: Points
    contrast: Floats  # tissue inside the disc, less that in the ring around it
    fill: Floats  # the share of the disc that is tissue


class _Textures(NamedTuple):
    """What each disc's tissue looks like."""

    solid: Floats  # the share of the disc that is tissue, leaving out specks
    relief: Floats  # fine detail
    darkness: Floats
    colour: Floats


def find_diameter(evidence: Field) -> float | None:
    """Return the size at which most of the tissue stands out as discs."""
    sizes = MIN_DIAMETER * 1.15 ** np.arange(40)
    sizes = sizes[sizes < min(max(evidence.shape) / 2, min(evidence.shape))]
    merits = [_merit(evidence, size) for size in sizes]
    if not any(merits):
        return None
    finer_sizes = sizes[np.argmax(merits)] * np.linspace(0.88, 1.12, 7)
    return float(max(finer_sizes, key=lambda size: _merit(evidence, size)))


def find_discs(rgb: Image, evidence: Field, diameter: float) -> Discs:
    """Return every place that could be a spot, and is no smudge or cloud of specks."""
    plain = _peaks(evidence, diameter)
    # A fragment that leans on its neighbour shows only once the neighbour is taken away.
    remainder = evidence.copy()
    for centre in plain.centres.astype(int):
        cv2.circle(remainder, centre, round(0.58 * diameter), (0,), -1)
    leaning = _peaks(remainder, diameter)
    discs = Discs(
        centres=np.concatenate([plain.centres, leaning.centres]),
        contrast=np.concatenate([plain.contrast, np.minimum(leaning.contrast, LEANING_CONTRAST)]),
        fill=np.concatenate([plain.fill, leaning.fill]),
    )
    plain_textures = _textures(rgb, evidence, plain.centres, diameter)
    leaning_textures = _textures(rgb, remainder, leaning.centres, diameter)
    textures = _Textures(*np.vstack([plain_textures, leaning_textures]).T)
    kept = ~_is_dirt(discs, textures)
    return Discs(centres=discs.centres[kept], contrast=discs.contrast[kept], fill=discs.fill[kept])


def measure_fills(evidence: Field, centres: Points, diameter: float) -> Floats:
    """Return the share of tissue in the disc at each centre."""
    height, width = evidence.shape
    x, y = np.clip(centres.astype(int), 0, (width - 1, height - 1)).T
    fill, _ = _fill_and_ring(evidence, diameter)
    return np.asarray(fill[y, x], float)


def _merit(evidence: Field, diameter: float) -> float:
    """Return roughly the area that stands out as discs of this diameter."""
    step = max(1.0, diameter / 12)
    small = cv2.resize(evidence, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    fill, ring = _fill_and_ring(small.astype(np.float32), diameter / step)
    contrast = fill - ring
    highest_nearby = cv2.dilate(contrast, (_disc(4) > 0).astype(np.uint8))
    peaks = contrast[(contrast >= highest_nearby) & (contrast > 0.3)]
    # The largest few are left out, so that the array as a whole cannot pass for one disc.
    return float((np.sort(peaks)[:-2] ** 4).sum()) * diameter**2


def _peaks(evidence: Field, diameter: float) -> Discs:
    fill, ring = _fill_and_ring(evidence, diameter)
    contrast = fill - np.float32(0.6) * ring
    # A fragment fits equally well anywhere in a disc; a slight pull centres the disc on it.
    score = contrast + 0.1 * cv2.GaussianBlur(evidence, (0, 0), diameter / 4)
    highest_nearby = cv2.dilate(score, square(round(diameter / 3) | 1))
    rows, columns = np.nonzero((score >= highest_nearby) & (fill > MIN_FILL))
    order = np.argsort(-score[rows, columns], kind="stable")[:MAX_PEAKS]
    centres = np.column_stack([columns, rows])[order].astype(float)

    kept = np.ones(len(centres), bool)
    for index, overlapping in enumerate(KDTree(centres).query_ball_point(centres, 0.8 * diameter)):
        if kept[index]:
            kept[overlapping] = False
            kept[index] = True
    x, y = centres[kept].astype(int).T
    return Discs(
        centres=centres[kept], contrast=contrast[y, x].astype(float), fill=fill[y, x].astype(float)
    )


def _fill_and_ring(evidence: Field, diameter: float) -> tuple[Field, Field]:
    """Return the mean evidence in a disc about each pixel, and in the ring around that disc."""
    outer = _disc(0.62 * diameter + 0.5)
    inner = _disc(diameter / 2, half_side=len(outer) // 2)
    return _mean_under(evidence, inner), _mean_under(evidence, outer - inner)


def _mean_under(evidence: Field, kernel: Field) -> Field:
    mean = cv2.filter2D(evidence, -1, kernel / kernel.sum(), borderType=cv2.BORDER_CONSTANT)
    return np.asarray(mean, np.float32)


def _disc(radius: float, half_side: int | None = None) -> Field:
    """Return a square kernel that holds a disc with a soft rim."""
    half_side = half_side or int(radius) + 1
    offsets = np.arange(-half_side, half_side + 1)
    distances = np.hypot(offsets[:, None], offsets)
    return np.asarray(np.clip(radius + 0.5 - distances, 0, 1), np.float32)


def _textures(rgb: Image, evidence: Field, centres: Points, diameter: float) -> Floats:
    """Return a row for each disc, with the fields of `_Textures`."""
    solid = cv2.morphologyEx(evidence, cv2.MORPH_OPEN, square(int(diameter / 7) | 1))
    grey = rgb.mean(axis=2, dtype=np.float32) / 255
    fine = cv2.GaussianBlur(grey, (0, 0), 0.5)
    coarse = cv2.GaussianBlur(grey, (0, 0), 0.5 + diameter / 35)
    relief = np.abs(fine - coarse)
    darkness = np.median(grey[::4, ::4]) - grey
    glass = np.maximum(np.median(rgb[::4, ::4], axis=(0, 1)), 1).astype(np.float32)
    tints = cv2.split(cv2.blur(rgb, (3, 3)) / glass)
    colour = np.maximum.reduce(tints) - np.minimum.reduce(tints)

    kernel = _disc(diameter / 2)
    offsets = np.argwhere(kernel > 0.5) - len(kernel) // 2
    textures = []
    for x, y in centres.astype(int):
        rows, columns = np.clip(offsets + np.array([y, x]), 0, np.subtract(grey.shape, 1)).T
        in_disc = evidence[rows, columns]
        is_tissue = in_disc >= in_disc.max() / 2
        tissue = rows[is_tissue], columns[is_tissue]
        textures.append(
            (
                solid[rows, columns].mean(),
                np.percentile(relief[tissue], 92),
                np.percentile(darkness[tissue], 75),
                colour[tissue].mean(),
            )
        )
    return np.reshape(textures, (-1, 4))


def _is_dirt(discs: Discs, textures: _Textures) -> NDArray[np.bool_]:
    """Beside the slide's other spots, smudges are smooth, and dust is grey or in specks."""
    typical = discs.contrast > 0.5
    if not typical.any():
        return np.zeros(len(typical), bool)
    darkness = np.maximum(textures.darkness, 1e-3)

    sharpness = textures.relief / darkness
    usual_relief = float(np.median(textures.relief[typical]))
    is_blurred = sharpness < min(0.15, 0.6 * np.median(sharpness[typical]))
    is_blurred &= textures.relief < usual_relief / 2
    is_flat = (textures.relief < min(0.006, usual_relief / 4)) & (discs.fill < 0.85)

    saturation = textures.colour / darkness
    is_grey = (saturation < 0.6 * np.percentile(saturation[typical], 25)) & (discs.fill < 0.8)
    is_grey &= textures.colour < 0.1  # a core that has rolled up is nearly black, but keeps its hue

    is_specks = (textures.solid < 0.45 * discs.fill) & (discs.fill < 0.5)
    is_slight = (textures.solid <= 0.12) & (discs.fill <= 0.33)
    return np.asarray(is_blurred | is_flat | is_grey | is_specks | is_slight)
