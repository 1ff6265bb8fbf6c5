"""Aligning sections: real serial sections with landmarks, and real spots that must not align.

The two limits of `Alignment.is_decisive` were set above the highest values among the unrelated
``lung_keratin`` spots. The other spots test them.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.tissue.grid.alignment import Alignment, align, best_alignment
from arrayscore.tissue.grid.looks import LOOK_PX, look_at
from arrayscore.tissue.images.glass import COARSE_MPP, white_balance
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import DAB
from benchmarks.data import DATA

Image = NDArray[np.uint8]
Points = NDArray[np.float64]

STAINS = ("cc10", "cd31", "ki67", "prospc")  # each is aligned with the H&E section
POSES = [(turn, is_mirrored) for turn in (0, 37, 90, 161, 250) for is_mirrored in (False, True)]
FOR_THE_LIMIT = ("spots/lung_keratin/*",)
FOR_TESTING = (
    "spots/ki67_prostate/*",
    "spots/ki67_renal/*",
    "spots/her2_oesophagus/*",
    "spots/breast_pd1/*00[23457].jpg",  # the others are empty
    "regions/lung_ihc/images/*",
)


def serial_section(stain: str) -> tuple[Image, Points]:
    """Return a section of the lung lesion, and its landmarks."""
    path = DATA / "serial" / "lung" / stain
    return read_rgb(path.with_suffix(".jpg")), pd.read_csv(path.with_suffix(".csv")).to_numpy()


def posed(rgb: Image, points: Points, turn: float, is_mirrored: bool) -> tuple[Image, Points]:
    """Turn and mirror an image with its points, on glass that is large enough for all of it."""
    size = np.array(rgb.shape[1::-1])
    linear = cv2.getRotationMatrix2D((0, 0), turn, 1)[:, :2] * [-1 if is_mirrored else 1, 1]
    new_size = np.abs(linear) @ size
    shift = new_size / 2 - linear @ size / 2
    glass = np.percentile(rgb[::4, ::4], 95, axis=(0, 1)).tolist()
    matrix = np.column_stack([linear, shift])
    turned = cv2.warpAffine(rgb, matrix, new_size.round().astype(int), borderValue=glass)
    return turned, points @ linear.T + shift


def landmark_errors(first: str, other: str, turn: float, is_mirrored: bool) -> Points:
    """Return each landmark's error as a share of the diagonal; infinite if they are not aligned."""
    rgb, points = serial_section(first)
    other_rgb, other_points = posed(*serial_section(other), turn, is_mirrored)
    alignment = align(look_at(rgb), look_at(other_rgb))
    if not alignment:
        return np.full(len(points), np.inf)
    return np.linalg.norm(alignment.carry(points) - other_points, axis=1) / np.hypot(*rgb.shape[:2])


def serial() -> pd.DataFrame:
    """Give each pair's median and mean error: as scanned, and at worst when turned and mirrored."""
    rgb, points = serial_section("he")
    with_ones = np.column_stack([points, np.ones(len(points))])
    rows = {}
    for stain in STAINS:
        errors = np.array([landmark_errors("he", stain, *pose) for pose in POSES])
        other_points = serial_section(stain)[1]
        fitted = with_ones @ np.linalg.lstsq(with_ones, other_points)[0]
        of_fit = np.linalg.norm(fitted - other_points, axis=1) / np.hypot(*rgb.shape[:2])
        rows[stain] = {
            "As scanned": _worst(errors[:1]),
            f"Worst of {len(POSES)} turns and mirrorings": _worst(errors),
            "Affine fit to the landmarks themselves": _worst(of_fit[None]),
        }
    return pd.DataFrame(rows).T.rename_axis("H&E against")


def _worst(errors: Points) -> str:
    return f"{np.median(errors, axis=1).max():.2%} (mean {errors.mean(axis=1).max():.2%})"


@cache
def _thumbnail(path: Path) -> Image:
    rgb = read_rgb(path)
    return white_balance(resample(rgb, 1, max(rgb.shape) / LOOK_PX), mpp=COARSE_MPP)


def real_spots(patterns: Sequence[str]) -> list[Image]:
    """Return whole spots at one size, so that no pair is told apart by its diameters."""
    return [_thumbnail(path) for pattern in patterns for path in sorted(DATA.glob(pattern))]


def _noise(rng: np.random.Generator, shape: Sequence[int], grain: float) -> NDArray[np.float32]:
    height, width = shape[:2]
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def recut(rgb: Image, rng: np.random.Generator) -> tuple[Image, Points, Points]:
    """Simulate a further section of a real spot. Returns it, and points on the old and the new.

    The whole bends, each small part shifts by itself, the counterstain is paler, patches of brown
    fall anywhere, and a piece is lost.
    """
    side = max(rgb.shape)
    rows, columns = np.indices(rgb.shape[:2], np.float32)
    x = columns + 0.01 * side * _noise(rng, rgb.shape, side / 3)
    y = rows + 0.01 * side * _noise(rng, rgb.shape, side / 3)
    jitter_x, jitter_y = (0.007 * side * _noise(rng, rgb.shape, side / 50) for _ in range(2))
    moved = cv2.remap(rgb, x + jitter_x, y + jitter_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    amount = -np.log10(np.maximum(moved.mean(axis=2), 1) / 255)
    brown = (_noise(rng, rgb.shape, side / 25) > 0.7) * amount
    density = 0.6 * amount[..., None] * [1.1, 1, 0.5] + brown[..., None] * DAB
    angle = rng.uniform(0, 2 * np.pi)
    outwards = (columns - side / 2) * np.cos(angle) + (rows - side / 2) * np.sin(angle)
    density[outwards > 0.3 * side] = 0
    section = (245 * 10**-density).astype(np.uint8)

    tissue = np.argwhere(density[..., 0] > 0.02)
    chosen = tuple(rng.choice(tissue, 100).T)
    points = np.column_stack([columns[chosen], rows[chosen]]).astype(float)
    section, points = posed(section, points, rng.uniform(0, 360), rng.random() < 0.5)
    return section, np.column_stack([x[chosen], y[chosen]]).astype(float), points


def recut_errors(spots: Sequence[Image], seed: int = 0) -> Iterator[float]:
    """Yield the mean error, as a share of the diagonal, of each recut spot that is aligned."""
    rng = np.random.default_rng(seed)
    for rgb in spots:
        section, points, other_points = recut(rgb, rng)
        if alignment := align(look_at(rgb), look_at(section)):
            distances = np.linalg.norm(alignment.carry(points) - other_points, axis=1)
            yield float(distances.mean() / np.hypot(*rgb.shape[:2]))


def unrelated(spots: Sequence[Image]) -> list[Alignment | None]:
    """Return the best alignment of each pair."""
    return [best_alignment(*pair) for pair in combinations(map(look_at, spots), 2)]


def refusals() -> pd.DataFrame:
    """Count the unrelated real spots that pass as aligned, and the simulated recuts that do."""
    rows = {}
    for name, patterns in (("Set the limits", FOR_THE_LIMIT), ("Test them", FOR_TESTING)):
        spots = real_spots(patterns)
        pairs = unrelated(spots)
        found = list(filter(None, pairs))
        errors = list(recut_errors(spots))
        rows[f"{name} ({len(spots)})"] = {
            "Unrelated pairs aligned": f"{sum(one.is_decisive for one in found)} of {len(pairs)}",
            "Their highest evidence": f"{max(one.evidence for one in found):.1f}",
            "Their most agreeing patches": str(max(one.agrees.sum() for one in found)),
            "Simulated further sections aligned": f"{len(errors)} of {len(spots)}",
            "Their worst mean error": f"{max(errors):.2%}",
        }
    return pd.DataFrame(rows).T.rename_axis("Real spots")
