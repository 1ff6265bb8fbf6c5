"""Cores of another size than a slide's usual one. Lengths are in the evidence's pixels.

Discs of one size are found by a filter of that size, which would cut a large core into several
and pass over a small one. Those are known by their outlines instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.grid.discs import MIN_DIAMETER, find_diameter
from arrayscore.tissue.grid.evidence import Field, square

# Punches are 0.6, 1, 1.5 and 2 mm wide. The filter copes with cores that differ by less than this.
OTHER_SIZE = 1.45
MOST_UNEQUAL = 4.0  # the ratio of two sizes of core, beyond which the smaller is dirt
SAME_SIZE = 1.2
FEWEST_SMALL = 3  # fewer round specks than this may be dirt or fragments


@dataclass(frozen=True, kw_only=True)
class Piece:
    """A piece of tissue, with the smallest circle around it."""

    x: float
    y: float
    diameter: float
    fill: float  # the share of that circle within its outline
    is_round: bool
    outline: NDArray[np.int32]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """A slide's usual diameter, and its cores that are plainly larger or smaller."""

    usual: float
    large: list[Piece]
    small: list[Piece]


def find_sizes(evidence: Field) -> Sizes | None:
    """Return the sizes of a slide's cores, of which the usual one is the more numerous."""
    diameter = find_diameter(evidence)
    if not diameter:
        return None
    pieces = _pieces(evidence)
    small = _small(pieces, diameter)
    usual_count = sum(piece.diameter >= diameter / OTHER_SIZE for piece in pieces)
    if len(small) > usual_count:  # a few large cores have the most tissue
        diameter = float(np.median([piece.diameter for piece in small]))
        small = []
    return Sizes(usual=diameter, large=_large(pieces, diameter), small=small)


def covered(pieces: Sequence[Piece], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Mask some pieces, with a rim around each."""
    mask = np.zeros(shape, np.uint8)
    for piece in pieces:
        cv2.fillConvexPoly(mask, cv2.convexHull(piece.outline), (1,))
    return np.asarray(cv2.dilate(mask, square(5)) > 0)


def _pieces(evidence: Field) -> list[Piece]:
    tissue = cv2.morphologyEx((evidence > 0.5).astype(np.uint8), cv2.MORPH_OPEN, square(3))
    outlines, _ = cv2.findContours(tissue, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    pieces = []
    for outline in outlines:
        (x, y), radius = cv2.minEnclosingCircle(outline)
        if 2 * radius < MIN_DIAMETER:
            continue
        circle_area = np.pi * radius**2
        area = cv2.contourArea(outline)
        hull_area = cv2.contourArea(cv2.convexHull(outline))
        # Three or four spots that touch are nearly round too, but have notches between them.
        is_round = hull_area > 0.78 * circle_area and area > 0.93 * hull_area
        pieces.append(
            Piece(
                x=x,
                y=y,
                diameter=2 * radius + 1,
                fill=area / circle_area,
                is_round=is_round,
                outline=np.asarray(outline, np.int32),
            )
        )
    return pieces


def _large(pieces: Sequence[Piece], usual: float) -> list[Piece]:
    """Return the large round pieces, and damaged ones of the same size."""
    large = [piece for piece in pieces if OTHER_SIZE < piece.diameter / usual < MOST_UNEQUAL]
    whole_sizes = [piece.diameter for piece in large if piece.is_round]
    return [
        piece
        for piece in large
        if piece.fill > 0.45 and any(_are_alike(piece.diameter, size) for size in whole_sizes)
    ]


def _small(pieces: Sequence[Piece], usual: float) -> list[Piece]:
    """Return the small round pieces, if most of all small pieces are round and of one size."""
    small = [piece for piece in pieces if OTHER_SIZE < usual / piece.diameter < MOST_UNEQUAL]
    whole = [piece for piece in small if piece.is_round]
    if not whole:
        return []
    size = float(np.median([piece.diameter for piece in whole]))
    alike = [piece for piece in whole if _are_alike(piece.diameter, size)]
    return alike if len(alike) >= max(FEWEST_SMALL, len(small) / 2) else []


def _are_alike(first: float, second: float) -> bool:
    return 1 / SAME_SIZE < first / second < SAME_SIZE
