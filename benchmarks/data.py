"""The public data sets, as images with their truth."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from arrayscore.tissue.images.read import read_rgb
from training.samples import restained
from training.tiles import load_tiles

DATA = Path(os.environ.get("ARRAYSCORE_DATA", Path(__file__).parents[2] / "shared" / "data"))
SPOT_MPP = {
    "ki67_prostate": 0.23,
    "ki67_renal": 0.46,
    "breast_pd1": 0.5,
    "breast_epcam": 0.5,
    "lung_keratin": 0.75,
    "her2_oesophagus": 0.5,
    "her2_breast": 0.3,
    "egfr_intensity": 0.5,
}


class Case(NamedTuple):
    """An image with its marked nuclei and its true percent positive, where these are known."""

    name: str
    rgb: NDArray[np.uint8]
    mpp: float
    points: pd.DataFrame | None = None
    percent: float | None = None


def marked(name: str) -> Iterator[Case]:
    """Yield the test images of a set with marked nuclei."""
    folder = DATA / "nuclei" / name
    images, points = pd.read_csv(folder / "images.csv"), pd.read_csv(folder / "points.csv")
    for row in (images[images.split == "test"] if "split" in images else images).itertuples():
        own = points[points.image == row.image]
        percent = 100 * (own.stain == "positive").mean() if "stain" in own else None
        yield Case(row.image, read_rgb(folder / "images" / row.image), row.mpp, own, percent)


def spots(name: str) -> Iterator[Case]:
    """Yield a set of spots, with the pathologist's percentages if it has them."""
    scores = DATA / "spots" / f"{name}_scores.csv"
    table = pd.read_csv(scores, index_col="image") if scores.exists() else {}
    percents = table.get("percent_positive", {})
    for path in sorted((DATA / "spots" / name).iterdir()):
        yield Case(path.name, read_rgb(path), SPOT_MPP[name], percent=percents.get(path.name))


def outlined() -> Iterator[tuple[Case, NDArray[np.uint8]]]:
    """Yield the lung spots with their masks: 1 is tumour, 0 is not, and 255 is not known."""
    folder = DATA / "regions" / "lung_ihc"
    for path in sorted((folder / "images").iterdir()):
        mask = np.asarray(Image.open(folder / "masks" / f"{path.stem}.png"))
        yield Case(path.stem, read_rgb(path), 0.5), mask


def restained_breast(stainings: int = 4, seed: int = 0) -> Iterator[Case]:
    """Yield the test patients of ``brca_m2c`` with simulated haematoxylin and DAB."""
    rng = np.random.default_rng(seed)
    for index, tile in enumerate(load_tiles(DATA, "brca_m2c", "test") * stainings):
        rgb, positive = restained(tile, rng)
        epithelial = tile.epithelial == 1
        points = pd.DataFrame(tile.centres, columns=["x", "y"])
        points["cell"] = np.where(epithelial, "epithelial", "other")
        percent = 100 * positive[epithelial].mean() if epithelial.any() else None
        yield Case(str(index), rgb, 0.5, points, percent)
