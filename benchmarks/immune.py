"""Immune cells: how they are found, where they lie, and that their stain is not the tumour's."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.measure.measurement import Measurement, measure
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.buried import with_buried_cells
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import Marker, MarkerSettings, marker_of
from arrayscore.tissue.score.nests import nest_map, resized_mask
from benchmarks import cell_types, data
from benchmarks.measuring import results
from training.matching import match

CD8 = marker_of("cd8")
PD_L1 = marker_of("pdl1")
CYTOPLASMIC = marker_of("any", MarkerSettings(stain="cytoplasm"))

LYMPHOCYTE_MPP = 0.25
APART_UM = 4.0  # nearer peaks of a mask are one cell
LEAST_RADIUS_UM = 1.0  # of a cell in a mask
BORDER_UM = 2.0  # a cell whose centre is nearer to the tile's border is mostly outside it


class Tile(NamedTuple):
    """A measured tile of ``lymphocytes``, and the centres of its stained lymphocytes."""

    name: str
    spot: Measurement
    centres: NDArray[np.float64]


def centres_in(mask: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return the cells of a mask as rows of (x, y). Cells that touch are parted at their necks."""
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    depth = cv2.GaussianBlur(depth, (0, 0), 1.5)
    is_peak = (depth == cv2.dilate(depth, np.ones((9, 9), np.uint8))) & (
        depth >= LEAST_RADIUS_UM / LYMPHOCYTE_MPP
    )
    centres = []
    for y, x in sorted(np.argwhere(is_peak).tolist(), key=lambda peak: -depth[*peak]):
        if all(np.hypot(x - a, y - b) * LYMPHOCYTE_MPP > APART_UM for a, b in centres):
            centres.append((x, y))
    return np.reshape(centres, (-1, 2)).astype(float)


def lymphocytes(part: str) -> Iterator[Tile]:
    """Yield the ``validation`` or the ``test`` tiles: those of the even, or the odd, regions.

    The set does not say which slide a region came from.
    """
    folder = data.DATA / "lymphocytes"
    for path in sorted((folder / "images").iterdir()):
        is_even = int(path.stem.split("_")[1]) % 2 == 0
        if is_even == (part == "validation"):
            mask = np.asarray(Image.open(folder / "masks" / f"{path.stem}.png"))
            yield Tile(path.stem, measure(read_rgb(path), mpp=LYMPHOCYTE_MPP), centres_in(mask))


def detection(tiles: Iterable[Tile]) -> str:
    """Match the positive cells for CD8 with the masks'. Errors at a tile's border are left out."""
    hits = extra = missed = 0
    for _, spot, centres in tiles:
        cells = called(with_buried_cells(spot, CD8), CD8).nuclei
        found = cells.points[cells.counted & cells.stained]
        ours, theirs = match(found, centres, mpp=spot.mpp)
        hits += len(ours)
        extra += _count_within(spot, np.delete(found, ours, axis=0))
        missed += _count_within(spot, np.delete(centres, theirs, axis=0))
    f1 = 2 * hits / (2 * hits + extra + missed)
    return f"{f1:.2f} ({hits} found, {missed} missed, {extra} too many)"


def _count_within(spot: Measurement, points: NDArray[np.floating]) -> int:
    to_border = np.minimum(points, (spot.width - 1, spot.height - 1) - points).min(axis=1)
    return int((to_border * spot.mpp >= BORDER_UM).sum())


def overlap(spot: Measurement, mask: NDArray[np.uint8], marker: str) -> float:
    """Return the Dice coefficient of the tumour's area, over the tissue that a mask knows."""
    nests = nest_map(called(spot, marker_of(marker)))
    known = nests.solid & resized_mask(mask != 255, nests.tissue.shape)
    theirs = resized_mask(mask == 1, nests.tissue.shape)[known]
    ours = nests.tumour[known]
    return 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


def in_lung(name: str, spot: Measurement, mask: NDArray[np.uint8]) -> dict[str, str]:
    """Set a spot's densities beside those of the same cells within its published mask."""
    complete = with_buried_cells(spot, CD8)
    scores = assess(complete, CD8).answer.scores
    cells = called(complete, CD8).nuclei
    columns, rows = cells.points[cells.counted & cells.stained].round().astype(int).T
    published = []
    for part in (mask == 1, mask > 0):
        published.append(part[rows, columns].sum() / (part.sum() * (spot.mpp / 1000) ** 2))
    return {
        f"`{name}`: cells a mm² of tumour; by its mask, without and with the rim": (
            f"{scores.tumour_per_mm2:.0f}; {published[0]:.0f} and {published[1]:.0f}"
        ),
        f"`{name}`: in the inner margin, the outer margin and the stroma; nearest immune cell": (
            f"{scores.inner_margin_per_mm2:.0f}, {scores.outer_margin_per_mm2:.0f}, "
            f"{scores.stroma_per_mm2:.0f}; {scores.nearest_immune_um:.0f} µm"
        ),
        f"`{name}`: tumour cells positive if it is read as PD-L1; as a cytoplasmic stain": (
            f"{_percent(spot, PD_L1)}; {_percent(spot, CYTOPLASMIC)}"
        ),
    }


def _percent(spot: Measurement, marker: Marker) -> str:
    return f"{assess(spot, marker).answer.scores.percent_positive:.1f}%"


def table() -> pd.DataFrame:
    """Measure it all."""
    rows = {}
    for part in ("validation", "test"):
        rows[f"`lymphocytes`, {part} tiles: F1"] = detection(lymphocytes(part))
    overlaps = {"egfr": [], "cd8": []}
    membranes = []
    for known, (_, mask) in zip(cell_types.lung(), data.outlined(), strict=True):
        marker = "egfr" if known.name.startswith("egfr") else "cd8"
        overlaps[marker].append(f"{overlap(known.spot, mask, marker):.2f}")
        if marker == "cd8":
            rows |= in_lung(known.name, known.spot, mask)
        else:
            membranes.append(_percent(known.spot, PD_L1))
    rows["`lung_ihc`: the four EGFR spots, read as PD-L1"] = ", ".join(membranes)
    rows["`lung_ihc`: Dice of the tumour's area in the EGFR spots; in the immune spots"] = (
        "; ".join(", ".join(values) for values in overlaps.values())
    )
    return results(rows)
