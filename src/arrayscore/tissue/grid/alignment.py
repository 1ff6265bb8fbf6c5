"""How one section of a core lies on another, or that this cannot be told.

Every turn and its mirror image are tried on coarse patterns, and the best are polished into an
affine map. Then each neighbourhood looks for its own match, which bends the map, and shows where
it does not hold. The sections count as aligned only if they correlate far better than at the shifts
around, or if most neighbourhoods agree. All cores are round, so the rim is no evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from scipy.spatial.distance import cdist

from arrayscore.learning.arrays import Floats
from arrayscore.tissue.grid.looks import Look, scaling
from arrayscore.tissue.grid.patterns import Mask, Plane

# Either shows that two sections are one tissue. `benchmarks.alignment` says how they were set.
DECISIVE_EVIDENCE = 8.5  # reached by far sections, which share a little everywhere
DECISIVE_PATCHES = 90  # of about 130; reached by near ones, even if they are bent

# Lengths are in working pixels, of which the larger section's tissue covers SIDE by SIDE.
SIDE = 150
RIM = 4
PATCH = 12
REACH = 16  # how far a patch looks for its match
NEIGHBOURHOOD = 12  # patches as near as this look together
AGREEMENT = 4  # how near the affine map their match must lie
SUPPLENESS = 15  # the distance over which a section bends
FEWEST_PATCHES = 12

COARSE_SHRINK = 2.5
TURNS = 48
STRETCH = 0.06  # what cutting and mounting usually do to a section
STARTS = 4  # from a single one, the polish may settle on a lesser peak
MOST_STRETCH = 1.25
MOST_AREA_RATIO = 6  # beyond it, one of them is a scrap


@dataclass(frozen=True, kw_only=True)
class Alignment:
    """Where the points of one section lie on another. Points are (x, y) in an image's pixels.

    Attributes:
        matrix: The affine part, 3 by 3.
        patches: The centres of the patches that were compared, on the first section.
        agrees: Whether each one's neighbourhood found its match where the affine part puts it.
        bends: Each patch's weight in the smooth field that is added to the affine part.
        suppleness: The width of that field's kernel, on the first section.
        evidence: The patterns' correlation, in standard deviations of that at other shifts.
        coverage: The share of the other section's tissue that the first has too.
    """

    matrix: Floats
    patches: Floats
    agrees: Mask
    bends: Floats
    suppleness: float
    evidence: float
    coverage: float

    @property
    def is_decisive(self) -> bool:
        """Whether it is better than any between unrelated cores."""
        return self.evidence >= DECISIVE_EVIDENCE or int(self.agrees.sum()) >= DECISIVE_PATCHES

    def carry(self, points: ArrayLike) -> Floats:
        """Return where points of the first section lie on the other."""
        nearness = _nearness(points, self.patches, self.suppleness)
        return np.asarray(mapped(self.matrix, points) + nearness @ self.bends)

    def holds_at(self, points: ArrayLike) -> Mask:
        """Say where the nearest patch bears the map out. On a piece that tore off, none does."""
        distances = cdist(np.asarray(points, float), self.patches)
        is_near = distances.min(axis=1) < 1.5 * self.suppleness
        return np.asarray(is_near & self.agrees[distances.argmin(axis=1)])


@dataclass(frozen=True)
class _Fit:
    matrix: Floats
    correlation: float


def align(one: Look, other: Look) -> Alignment | None:
    """Lay one section on another, which may be turned, mirrored and differently stained.

    Returns None unless they are shown to be the same tissue.
    """
    alignment = best_alignment(one, other)
    return alignment if alignment and alignment.is_decisive else None


def best_alignment(one: Look, other: Look) -> Alignment | None:
    """Return the best that can be found, however little speaks for it. Act only on `align`."""
    smaller_um2, larger_um2 = sorted([one.area_um2, other.area_um2])
    if smaller_um2 * MOST_AREA_RATIO <= larger_um2:
        return None
    working_mpp = max(np.sqrt(larger_um2) / SIDE, one.mpp, other.mpp)
    one = one.at(working_mpp).without_rim(RIM)
    other = other.at(working_mpp).without_rim(RIM)
    if min(one.tissue.sum(), other.tissue.sum()) < FEWEST_PATCHES * PATCH**2:
        return None
    fits = filter(None, (_polished(one, other, start) for start in _starts(one, other)))
    best = max(fits, key=lambda fit: fit.correlation, default=None)
    return _bent(one, other, best.matrix) if best else None


def mapped(matrix: Floats, points: ArrayLike) -> Floats:
    """Apply an affine map to (x, y) points."""
    return np.asarray(np.asarray(points, float) @ matrix[:2, :2].T + matrix[:2, 2])


def _starts(one: Look, other: Look) -> list[Floats]:
    """Try every turn and its mirror image on coarse patterns, and then stretches of the best."""
    coarse = one.at(COARSE_SHRINK * one.mpp)
    other_coarse = other.at(COARSE_SHRINK * other.mpp)
    patterns = coarse.pattern, other_coarse.pattern

    turns = []
    for angle in np.linspace(0, 2 * np.pi, TURNS, endpoint=False):
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turns += [turn, turn * [-1, 1]]
    best_turn = _placings(*patterns, turns)[0].matrix[:2, :2]
    stretches = np.reshape(list(product([-STRETCH, 0, STRETCH], repeat=4)), (-1, 2, 2))
    best = _placings(*patterns, list(best_turn @ (np.eye(2) + stretches)))[:STARTS]

    into_coarse = np.linalg.inv(coarse.to_image) @ one.to_image
    out_of_coarse = np.linalg.inv(other.to_image) @ other_coarse.to_image
    return [out_of_coarse @ fit.matrix @ into_coarse for fit in best]


def _placings(pattern: Plane, other_pattern: Plane, linear_maps: Sequence[Floats]) -> list[_Fit]:
    """Give each map the shift at which the patterns correlate best. The best comes first."""
    side = fft.next_fast_len(round(1.3 * max(*pattern.shape, *other_pattern.shape)), real=True)
    other_spectrum = fft.rfft2(other_pattern, (side, side))
    centre = np.array(pattern.shape[::-1]) / 2
    other_centre = np.array(other_pattern.shape[::-1]) / 2

    fits = []
    for linear in linear_maps:
        matrix = scaling(1, side / 2 - linear @ centre)
        matrix[:2, :2] = linear
        laid = cv2.warpAffine(pattern, matrix[:2], (side, side))
        correlations = fft.irfft2(other_spectrum * fft.rfft2(laid).conj(), (side, side))
        row, column = divmod(int(correlations.argmax()), side)
        # Shifts wrap round, so take the one that leaves the two centres nearest.
        between_centres = (np.array([column, row]) - other_centre) % side - side / 2
        matrix[:2, 2] += other_centre + between_centres - side / 2
        correlation = correlations[row, column] / np.sqrt(abs(np.linalg.det(linear)))
        fits.append(_Fit(matrix, correlation))
    return sorted(fits, key=lambda fit: -fit.correlation)


def _polished(one: Look, other: Look, matrix: Floats) -> _Fit | None:
    """Climb to the affine map with the best correlation, unless that distorts the section."""
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4)
    everywhere = np.ones(other.tissue.shape, np.uint8)
    warp: Any = matrix[:2].astype(np.float32)
    try:
        for blur in (7, 1):
            correlation, warp = cv2.findTransformECC(
                one.pattern, other.pattern, warp, cv2.MOTION_AFFINE, criteria, everywhere, blur
            )
    except cv2.error:  # it found nothing that correlates
        return None
    longest, shortest = np.linalg.svd(warp[:, :2], compute_uv=False)
    if longest > MOST_STRETCH or shortest < 1 / MOST_STRETCH:
        return None
    return _Fit(np.vstack([warp, [0, 0, 1]]).astype(float), correlation)


def _bent(one: Look, other: Look, matrix: Floats) -> Alignment | None:
    """Weigh the evidence for an affine map, and bend it to where each neighbourhood fits best."""
    shared = one.tissue & (_pulled(other.tissue.astype(np.float32), matrix, one) > 0.5)
    patches = _patch_centres(shared)
    if len(patches) < FEWEST_PATCHES:
        return None
    products = _products(one.pattern, _pulled(other.pattern, matrix, one), patches)
    downwards, rightwards = np.indices((2 * REACH + 1,) * 2).reshape(2, -1) - REACH
    shifts = np.column_stack([rightwards, downwards])
    lengths = np.linalg.norm(shifts, axis=1)

    of_whole = products.sum(axis=0)
    by_chance = np.sqrt(np.mean(of_whole[lengths > AGREEMENT] ** 2))
    evidence = of_whole[lengths.argmin()] / (by_chance + 1e-6)

    peaks = (_nearness(patches, patches, NEIGHBOURHOOD) @ products).argmax(axis=1)
    agrees = lengths[peaks] <= AGREEMENT
    kernel = _nearness(patches[agrees], patches[agrees], SUPPLENESS)
    bends = np.zeros_like(patches)  # by ridge regression on the shifts
    bends[agrees] = np.linalg.solve(kernel + np.eye(len(kernel)), shifts[peaks[agrees]])

    onto_image = other.to_image @ matrix
    shared_area = shared.sum() * abs(np.linalg.det(matrix))
    return Alignment(
        matrix=onto_image @ np.linalg.inv(one.to_image),
        patches=mapped(one.to_image, patches),
        agrees=agrees,
        bends=bends @ onto_image[:2, :2].T,
        suppleness=SUPPLENESS * float(one.to_image[0, 0]),
        evidence=float(evidence),
        coverage=min(float(shared_area / other.tissue.sum()), 1),
    )


def _pulled(plane: Plane, matrix: Floats, onto: Look) -> Plane:
    """Return a plane of the other section as it lies on the first."""
    height, width = onto.tissue.shape
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(plane, matrix[:2], (width, height), flags=flags), np.float32)


def _patch_centres(shared: Mask) -> Floats:
    """Return points on a grid, around each of which most is tissue that both sections have."""
    share = cv2.blur(shared.astype(np.float32), (PATCH, PATCH), borderType=cv2.BORDER_CONSTANT)
    rows, columns = np.nonzero(share[::PATCH, ::PATCH] > 0.5)
    return np.asarray(PATCH * np.column_stack([columns, rows]), float)


def _products(pattern: Plane, other_pattern: Plane, patches: Floats) -> Floats:
    """Return a row for each patch: its product with the other pattern at every shift in reach."""
    padded = np.pad(pattern, PATCH // 2)
    other_padded = np.pad(other_pattern, PATCH // 2 + REACH)
    window = PATCH + 2 * REACH
    rows = []
    for x, y in patches.astype(int):
        patch = padded[y : y + PATCH, x : x + PATCH]
        surroundings = other_padded[y : y + window, x : x + window]
        rows.append(cv2.matchTemplate(surroundings, patch, cv2.TM_CCORR).ravel())
    return np.array(rows, float)


def _nearness(points: ArrayLike, patches: Floats, width: float) -> Floats:
    squares = cdist(np.asarray(points, float), patches, "sqeuclidean")
    return np.asarray(np.exp(-squares / (2 * width**2)))
