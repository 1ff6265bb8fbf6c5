"""The two training sets, read and split into stain layers."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.stains import optical_density, separate
from arrayscore.tissue.measure.network import MPP
from training.outlines import fit_outlines


@dataclass(frozen=True)
class Tile:
    """One marked image at the network's pixel size.

    ``layers`` holds chromatin (1 in a typical nucleus), the second stain (eosin, or real DAB
    density), the signed distance to the nearest nucleus outline, and that nucleus's index.
    ``epithelial`` is NaN where the nucleus network is not to learn the cell type; ``cells`` names
    each nucleus's type as it was marked.

    A tile of the atlas has a real counterstain, and ``stained`` says which of its nuclei hold real
    DAB. ``teacher_centres`` is an earlier network's map of centres, at the size of ``rgb``.
    """

    rgb: NDArray[np.uint8]
    layers: NDArray[np.float32]
    centres: NDArray[np.float32]
    radii: NDArray[np.float32]
    epithelial: NDArray[np.float32]
    has_dab: bool
    cells: NDArray[np.str_]
    stained: NDArray[np.bool_] | None = None
    teacher_centres: NDArray[np.uint8] | None = None


def splits(images: pd.DataFrame) -> pd.Series:
    """Return the published split, with a validation part that shares no patient with training."""
    if "patient" in images:
        trained = images.patient.isin(images.patient[images.split == "train"])
        return images.split.mask(trained & (images.split == "val"), "train")
    return images.split.mask((images.split == "train") & (images.index % 10 == 0), "val")


def load_tiles(data: Path, name: str, split: str) -> list[Tile]:
    """Read the ``train``, ``val`` or ``test`` part of ``endonuke`` or ``brca_m2c``."""
    folder = data / "nuclei" / name
    images, points = pd.read_csv(folder / "images.csv"), pd.read_csv(folder / "points.csv")
    return [
        make_tile(
            read_image(folder / "images" / image),
            points[points.image == image],
            has_dab=name == "endonuke",
        )
        for image in images.image[splits(images) == split]
    ]


def read_image(path: Path) -> NDArray[np.uint8]:
    """Read a training image and make its glass white."""
    return white_balance(np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)), mpp=MPP)


def make_tile(rgb: NDArray[np.uint8], points: pd.DataFrame, *, has_dab: bool) -> Tile:
    """Split an image into layers, given its nuclei as ``x``, ``y`` and ``cell``."""
    density = optical_density(rgb)
    centres = points[["x", "y"]].to_numpy(np.float32)
    if has_dab:
        chromatin = density.mean(axis=2) ** 0.8
        second = np.maximum(separate(density)[..., 1], 0)
        # Endometrial stroma is round and brown, like breast tumour: its types would mislead.
        epithelial = np.full(len(points), np.nan, np.float32)
    else:
        # Eosin passes nearly all red light, so red density is a sharp picture of haematoxylin.
        chromatin, green = density[..., 0], density[..., 1]
        stained = chromatin > np.percentile(chromatin, 50)
        second = np.maximum(
            green - np.percentile(green[stained] / chromatin[stained], 10) * chromatin, 0
        )
        second = cv2.GaussianBlur(second, (0, 0), 0.7) / max(np.percentile(second, 95), 0.1)
        epithelial = (points.cell == "epithelial").to_numpy(np.float32)
    distance, owner, radii = fit_outlines(chromatin, centres)
    typical = np.median(chromatin[distance < -1]) if len(points) else 1.0
    layers = np.dstack([chromatin / typical, second, distance, owner]).astype(np.float32)
    return Tile(rgb, layers, centres, radii, epithelial, has_dab, points.cell.to_numpy(str))
