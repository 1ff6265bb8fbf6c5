"""Drawing simulated tissue spots whose every nucleus is known."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import KDTree

from arrayscore.tissue.images.stains import DAB

MPP = 0.5
GLASS = np.array([243, 241, 240], np.float32)
COUNTERSTAIN = np.array([0.73, 0.63, 0.27], np.float32)
MARGIN_UM = 30

Kind = Literal["epithelial", "normal", "stroma", "fat", "empty"]
Stain = Literal["nuclear", "cytoplasm", "membrane"]
Field = NDArray[np.float32]
Points = NDArray[np.float64]


@dataclass(frozen=True)
class SimulatedSpot:
    """An RGB image at ``MPP``, and its nuclei: ``x``, ``y``, ``epithelial``, ``positive``."""

    rgb: NDArray[np.uint8]
    nuclei: pd.DataFrame

    @property
    def percent_positive(self) -> float | None:
        """The true percentage of epithelial nuclei that are positive."""
        counted = self.nuclei.positive[self.nuclei.epithelial]
        return 100 * float(counted.mean()) if len(counted) else None


def draw_spot(
    kind: Kind = "epithelial",
    *,
    percent: float = 0,
    dab: float = 0.7,
    stain: Stain = "nuclear",
    completeness: float = 1,
    cytoplasm_dab: float = 0,
    epithelium: float = 0.55,
    diameter_um: float = 450,
    blur_um: float = 0,
    fold: bool = False,
    hue: Field = DAB,
    seed: int = 0,
) -> SimulatedSpot:
    """Draw a disc of tissue on glass.

    Nests cover the share ``epithelium`` of an epithelial spot; a normal one has glands. Of their
    cells, ``percent`` are stained to a typical optical density of ``dab``. A membrane is stained
    over the share ``completeness`` of its length, and the cytoplasm within it to ``cytoplasm_dab``.
    ``hue`` is the chromogen's unit absorbance.
    """
    rng = np.random.default_rng(seed)
    side = round((diameter_um + 2 * MARGIN_UM) / MPP)
    y, x = np.indices((side, side), np.float32) - np.float32(side / 2)
    disc = (np.hypot(x, y) * MPP + 4 * _noise(rng, side, 60) < diameter_um / 2) & (kind != "empty")
    pattern = _noise(rng, side, 70)
    level = np.quantile(pattern, 1 - epithelium) if kind == "epithelial" else np.inf
    nests = disc & (pattern > level)
    stroma = disc & (pattern < level - 0.08)
    if kind == "normal":  # glands: one row of cells around each lumen
        glands = np.ones((side, side), np.uint8)
        glands[tuple(_scatter(rng, disc, 85).astype(int).T[::-1])] = 0
        radii = cv2.distanceTransform(glands, cv2.DIST_L2, 5) * MPP
        nests, stroma = disc & (radii > 16) & (radii < 30), disc & (radii > 31)
    if kind == "fat":
        stroma &= _fat_walls(rng, side)

    angle = rng.uniform(0, 180)
    cytoplasm = 0.15 + 0.015 * _noise(rng, side, 1.5)
    blue = nests * cytoplasm + stroma * _fibres(rng, side, angle)
    brown = np.zeros_like(blue)
    cells, spindles = _scatter(rng, nests, 11.5), _scatter(rng, stroma, 26)
    ranks = rng.permutation(len(cells))
    if stain != "nuclear":  # neighbours share a membrane, so such stains come in patches
        ranks = _noise(rng, side, 110)[tuple(cells.astype(int).T[::-1])].argsort().argsort()
    positive = ranks < round(len(cells) * percent / 100)
    for centre in spindles:
        _ellipse(
            blue,
            centre,
            (rng.uniform(4, 7), rng.uniform(1.1, 1.7)),
            angle + rng.normal(0, 14),
            rng.uniform(0.45, 0.65),
        )
    for centre, stained in zip(cells, positive, strict=True):
        radius, turn = rng.uniform(3.6, 4.8), rng.uniform(0, 180)
        axes = (radius * 1.12, radius / 1.12)
        _ellipse(blue, centre, axes, turn, 0.5)
        _ellipse(blue, centre, (axes[0] - 0.7, axes[1] - 0.7), turn, rng.uniform(0.3, 0.42))
        _ellipse(blue, centre + rng.normal(0, 2, 2), (0.8, 0.8), 0, 0.6)
        if stained and stain == "nuclear":
            _ellipse(brown, centre, axes, turn, dab * rng.lognormal(0, 0.12))
    if stain != "nuclear" and positive.any():
        lines = stain == "membrane"
        brown = dab * _around_nuclei(rng, nests, cells, positive, completeness if lines else None)
    if cytoplasm_dab:
        brown += cytoplasm_dab * _around_nuclei(rng, nests, cells, positive, None)
    grain = 1 + 0.13 * _noise(rng, side, 1.2)
    blue *= 1 - 0.5 * np.minimum(brown, 1)
    density = (blue * grain)[..., None] * COUNTERSTAIN + (brown * grain)[..., None] * hue
    if fold:
        band = disc & (np.abs((x + 0.4 * y) * MPP + 8 * _noise(rng, side, 80)) < 22)
        sheets = cv2.GaussianBlur(density[::-1] + density[:, ::-1], (0, 0), 2) + 0.3 * COUNTERSTAIN
        density += band[..., None] * sheets
    light = cv2.GaussianBlur(GLASS * 10**-density, (0, 0), max(blur_um, 0.3) / MPP)
    rgb = np.clip(light + rng.normal(0, 1, (side, side, 1)), 0, 255).round().astype(np.uint8)

    nuclei = pd.DataFrame(np.vstack([cells, spindles]), columns=["x", "y"])
    return SimulatedSpot(
        rgb,
        nuclei.assign(
            epithelial=nuclei.index < len(cells), positive=np.pad(positive, (0, len(spindles)))
        ),
    )


def _around_nuclei(
    rng: Generator,
    nests: NDArray[np.bool_],
    cells: Points,
    positive: NDArray[np.bool_],
    completeness: float | None,
) -> Field:
    """Draw the positive cells' membranes, or with no ``completeness`` their cytoplasm."""
    away = np.ones(nests.shape, np.uint8)
    away[at := tuple(cells.astype(int).T[::-1])] = 0
    distance, owner = cv2.distanceTransformWithLabels(
        away, cv2.DIST_L2, 5, None, None, cv2.DIST_LABEL_PIXEL
    )
    bodies = np.where(np.isin(owner, owner[at][positive]) & (distance * MPP < 9), owner, 0)
    if completeness is None:
        return np.asarray((bodies > 0) & (distance * MPP > 4.2), np.float32)
    edges = cv2.morphologyEx(
        bodies.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    gaps = _noise(rng, len(nests), 10)
    return np.asarray((edges > 0) & (gaps <= np.quantile(gaps, completeness)), np.float32)


def _noise(rng: Generator, side: int, grain_um: float) -> Field:
    coarse = rng.standard_normal((int(side * MPP / grain_um) + 2,) * 2, np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _fibres(rng: Generator, side: int, angle: float) -> Field:
    """Wavy collagen that runs at ``angle`` degrees."""
    y, x = np.indices((side, side), np.float32)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    across = (y * cos - x * sin + 7 * _noise(rng, side, 30)) / 3
    along = (x * cos + y * sin) / 50
    streaks = cv2.remap(
        rng.standard_normal((side, side), np.float32),
        across.astype(np.float32),
        along.astype(np.float32),
        cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_WRAP,
    )
    return np.asarray(np.maximum(0.1 + 0.035 * streaks, 0.01), np.float32)


def _fat_walls(rng: Generator, side: int) -> NDArray[np.bool_]:
    centres = _scatter(rng, np.ones((side, side), bool), 50)
    distances, _ = KDTree(centres).query(np.indices((side, side)).T, k=2)
    return np.asarray((distances[..., 1] - distances[..., 0]) * MPP < 4)


def _scatter(rng: Generator, mask: NDArray[np.bool_], spacing_um: float) -> Points:
    """Random (x, y) within a mask, no two closer than ``spacing_um``."""
    spacing = spacing_um / MPP
    points = rng.uniform(0, len(mask), (int(4 * mask.size / spacing**2), 2))
    points = points[mask[points[:, 1].astype(int), points[:, 0].astype(int)]]
    free = np.ones(len(points), bool)
    for index, near in enumerate(KDTree(points).query_ball_point(points, spacing)):
        if free[index]:
            free[near] = False
            free[index] = True
    return np.asarray(points[free])


def _ellipse(
    field: Field, centre: Points, axes_um: tuple[float, float], angle: float, value: float
) -> None:
    box = (centre.tolist(), [2 * axis / MPP for axis in axes_um], angle)
    cv2.ellipse(field, box, (value,), -1)
