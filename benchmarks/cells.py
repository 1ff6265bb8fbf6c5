"""The aims for cells on other labs' stains, each beside the figure that is reached."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from arrayscore.tissue import detect_nuclei
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.stains import optical_density
from arrayscore.tissue.measure.cell_table import RADII
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.outlines import nucleus_outlines
from benchmarks import accuracy, cell_types, data, speed
from training.atlas import TEST_SLIDES
from training.browning import strengths
from training.teacher import picture

OUTLINES_MPP = 0.25
BORDER_PX = 4  # the furthest that a drawn border lies from its nucleus
# What each change does to the densities of red, green and blue.
STAININGS = {
    "half the counterstain": strengths(0.5, 1),
    "1.5 times the counterstain": strengths(1.5, 1),
    "half the DAB": strengths(1, 0.5),
    "gamma 0.5": np.eye(3, dtype=np.float32) * 0.5,
}
PIXEL_ERRORS = (0.87, 1.13)

Row = tuple[str, str, str]  # the measure, its result, and the aim


def marked_rows() -> Iterator[Row]:
    """Compare with people's marks and percentages."""
    names = ("endonuke", "tmarker_prostate", "bcdata")
    results = {name: accuracy.detection(detect_nuclei, data.marked(name)) for name in names}
    f1s = ", ".join(f"{f1:.3f}" for f1, _ in results.values())
    yield "Detection F1: `endonuke`, `tmarker_prostate`, `bcdata`", f1s, "0.89, 0.87, 0.83"

    matched = [accuracy.detection(detect_nuclei, data.restained_breast())[1]]
    matched += [cells for _, cells in results.values()]
    yield (
        "Share of positive tumour nuclei that is counted, less that of negative ones: "
        "re-stained tiles, and those three sets",
        ", ".join(f"{_gap(cells):+.1f}" for cells in matched),
        "3 points",
    )
    kept = results["bcdata"][1].epithelial.mean()
    error = accuracy.percent_error(detect_nuclei, data.marked("bcdata"))
    yield "`bcdata` tumour cells kept; error of its percent", f"{kept:.0%}; {error:.1f}", "75%; 6"
    error = accuracy.percent_error(detect_nuclei, data.spots("ki67_prostate"))
    yield "Error of percent on `ki67_prostate`", f"{error:.1f}", "5"
    share = accuracy.share_positive(detect_nuclei, data.spots("breast_epcam"))
    yield "Nuclei called positive in `breast_epcam`", f"{share:.2%}", "0.5%"
    kept, rejected = np.nanmean([cell_types.rates(known) for known in cell_types.lung()], axis=0)
    yield "`lung_ihc`: tumour kept; others rejected", f"{kept:.0%}; {rejected:.0%}", "81%; 94%"


def _gap(cells: pd.DataFrame) -> float:
    tumour = cells[cells.cell.isin(["tumour", "epithelial"])]
    counted = tumour.groupby("positive").epithelial.mean()
    return float(100 * (counted[True] - counted[False]))


def atlas_row() -> Row:
    """Count the false positives on the atlas's slides that no network learned from."""
    shares = []
    for slide in TEST_SLIDES:
        paths = sorted((data.DATA / "atlas" / slide).iterdir())
        fields = (data.Case(path.name, read_rgb(path), MPP) for path in paths)
        shares.append(f"{accuracy.share_positive(detect_nuclei, fields):.1%}")
    names = ", ".join(f"`{slide}`" for slide in TEST_SLIDES)
    return f"Nuclei called positive in {names}, where none is stained", ", ".join(shares), ""


def changes(cases: Iterable[data.Case]) -> pd.DataFrame:
    """Return each spot's change of percent, and of cells counted, under each simulated change."""
    rows = []
    for case in cases:
        image = white_balance(resample(case.rgb, case.mpp, MPP), mpp=MPP)
        density = optical_density(image)
        percent, count = _score(image, MPP)
        scores = {error: _score(image, MPP * error) for error in PIXEL_ERRORS}
        for name, matrix in STAININGS.items():
            scores[name] = _score(picture(cv2.transform(density, matrix)), MPP)
        for change, (new_percent, new_count) in scores.items():
            rows.append((str(change), abs(new_percent - percent), abs(new_count / count - 1)))
    return pd.DataFrame(rows, columns=["change", "points", "cells"])


def _score(image: NDArray[np.uint8], mpp: float) -> tuple[float, int]:
    counted = detect_nuclei(image, mpp=mpp).query("epithelial")
    return 100 * counted.positive.mean(), len(counted)


def change_row() -> Row:
    """Return the largest changes."""
    changed = changes(data.spots("ki67_prostate"))
    return (
        "Largest change in a `ki67_prostate` spot under half or 1.5 times the counterstain, half "
        "the DAB, gamma 0.5, or a pixel size 13% off: percent; cells counted",
        f"{changed.points.max():.1f} points; {changed.cells.max():.0%}",
        "4; 15%",
    )


def outline_rows() -> Iterator[Row]:
    """Compare with drawn outlines, in all and tile by tile."""
    paths = sorted((data.DATA / "outlines" / "images").iterdir())
    tiles = {path.stem: _overlaps(path) for path in paths}
    drawn = pd.concat(tiles.values())
    yield (
        "Outlines against `outlines`, median overlap over union: with the drawn border, and "
        "without; nuclei found",
        f"{drawn.with_border.median():.2f}, {drawn.without_border.median():.2f}; "
        f"{drawn.with_border.count()} of {len(drawn)}",
        "0.7",
    )
    names = ", ".join(f"`{name}`" for name in tiles)
    medians = ", ".join(f"{tile.with_border.median():.2f}" for tile in tiles.values())
    yield f"The same with the border, by tile: {names}", medians, ""


def _overlaps(path: Path) -> pd.DataFrame:
    """Set each drawn nucleus beside the outline whose centre lies in it. NaN where none does."""
    insides, wholes = _drawn_nuclei(read_rgb(path.parents[1] / "masks" / path.name))
    nuclei = detect_nuclei(read_rgb(path), mpp=OUTLINES_MPP)
    points = nuclei[["x", "y"]].to_numpy()
    polygons = nucleus_outlines(points, nuclei[list(RADII)].to_numpy(), mpp=OUTLINES_MPP)
    columns, rows = points.round().astype(int).T
    numbers = range(1, insides.max() + 1)
    overlaps = pd.DataFrame(np.nan, numbers, ["with_border", "without_border"])
    for number, index in zip(*np.unique(insides[rows, columns], return_index=True), strict=True):
        if number:
            ours = np.zeros(insides.shape, np.uint8)
            cv2.fillPoly(ours, [polygons[index].round().astype(np.int32)], (1,))
            overlaps.loc[number, "with_border"] = _overlap(ours > 0, wholes == number)
            overlaps.loc[number, "without_border"] = _overlap(ours > 0, insides == number)
    return overlaps


def _drawn_nuclei(mask: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Number the nuclei of a mask, without their green borders and with them."""
    red, green, blue = (mask > 127).transpose(2, 0, 1)
    insides, _ = ndimage.label((red | blue) & ~green)
    distance, nearest = ndimage.distance_transform_edt(insides == 0, return_indices=True)
    return insides, np.where(green & (distance < BORDER_PX), insides[tuple(nearest)], insides)


def _overlap(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    return float((first & second).sum() / (first | second).sum())


def cost_rows() -> Iterator[Row]:
    """Measure time and memory."""
    if speed.EARLIER:
        now, earlier = speed.beside_earlier()
        result = f"{now / earlier:.2f} ({now:.2f} s against {earlier:.2f} s)"
    else:
        result = "set ARRAYSCORE_EARLIER"
    yield "CPU time of the whole job, against 0.2.0 in one run", result, "0.7"
    peaks = speed.peak_memory()
    if peaks:
        yield "A worker's memory, for 2.1 mm of tissue", f"{max(peaks.values()):.0f} MB", "800 MB"


def table() -> pd.DataFrame:
    """Measure it all."""
    rows = [*marked_rows(), atlas_row(), change_row(), *outline_rows(), *cost_rows()]
    return pd.DataFrame(rows, columns=["Measure", "Result", "Aim"]).set_index("Measure")
