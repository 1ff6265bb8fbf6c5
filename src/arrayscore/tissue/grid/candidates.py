"""All on an overview that could be a spot, before any has a place."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from arrayscore.tissue.grid.discs import Discs, find_discs
from arrayscore.tissue.grid.evidence import Field, fine_evidence, rough_evidence, with_glass
from arrayscore.tissue.grid.sizes import Piece, covered, find_sizes
from arrayscore.tissue.images.slide import Image

SURE = 0.4  # the contrast of a spot that shapes the grid; fainter ones only join it
WORKING_DIAMETER = 40.0  # pixels; finer overviews are shrunk to it
MAX_SPOTS = 3000


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """Lengths are in working pixels, each of which spans ``shrink`` pixels of the overview."""

    shrink: float
    diameter: float  # the usual one
    discs: Discs  # of that size
    large: list[Piece]
    small: list[Piece]
    evidence: Field  # of all tissue but the large and the small cores
    rough: Field  # at the overview's size


def find_candidates(rgb: Image) -> Candidates | None:
    """Look at an RGB overview. Returns None if nothing stands out as discs, or far too much."""
    painted, rough = rough_evidence(rgb)
    sizes = find_sizes(rough)
    if not sizes:
        return None
    if other_sizes := sizes.large + sizes.small:
        painted = with_glass(painted, rough, covered(other_sizes, rough.shape))
    diameter = min(sizes.usual, WORKING_DIAMETER)
    shrink = sizes.usual / diameter
    if shrink > 1:
        small = cv2.resize(
            painted, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA
        )
        painted = np.asarray(small, np.uint8)
    evidence = fine_evidence(painted, diameter)
    discs = find_discs(painted, evidence, diameter)
    if (discs.contrast > SURE).sum() > MAX_SPOTS:
        return None
    return Candidates(
        shrink=shrink,
        diameter=diameter,
        discs=discs,
        large=[_shrunk(piece, shrink) for piece in sizes.large],
        small=[_shrunk(piece, shrink) for piece in sizes.small],
        evidence=evidence,
        rough=rough,
    )


def _shrunk(piece: Piece, shrink: float) -> Piece:
    return replace(
        piece,
        x=(piece.x + 0.5) / shrink - 0.5,
        y=(piece.y + 0.5) / shrink - 0.5,
        diameter=piece.diameter / shrink,
    )
