"""Cells: each nucleus, with its type from both networks and the stain around it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from arrayscore.errors import InputError
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.scale import check_mpp, resample
from arrayscore.tissue.images.stains import separate
from arrayscore.tissue.measure import compartments
from arrayscore.tissue.measure.carbon import is_carbon
from arrayscore.tissue.measure.cell_table import RADII, CellTable, cell_table
from arrayscore.tissue.measure.cell_types import EPITHELIAL_OFFSET, NETWORK_WEIGHTS, type_evidence
from arrayscore.tissue.measure.counterstain import with_usual_counterstain
from arrayscore.tissue.measure.enclosed import enclosed_cells
from arrayscore.tissue.measure.messages import Problem
from arrayscore.tissue.measure.network import MPP, predict_maps
from arrayscore.tissue.measure.nuclei import nucleus_densities, read_nuclei, to_pixels_of
from arrayscore.tissue.measure.positives import positive_chances

FEATURE_STEPS = 8  # whole numbers to a unit of a stored feature


@dataclass(frozen=True)
class FoundCells:
    """An image's cells, with their features to teach with and two of the nucleus network's maps."""

    cells: CellTable
    features: NDArray[np.int8]
    p_centre: NDArray[np.float32]
    p_fold: NDArray[np.float32]


def detect_nuclei(rgb: NDArray[np.uint8], *, mpp: float) -> pd.DataFrame:
    """Find the nuclei in an image stained with haematoxylin and DAB.

    Parameters
    ----------
    rgb
        Array of shape (height, width, 3), 8 bits a channel, in the order red, green, blue
        (``cv2.imread`` gives the reverse). It need not be white-balanced.
    mpp
        Pixel size in µm.

    Returns
    -------
    One row per nucleus: ``x`` and ``y`` in the pixels of ``rgb``, the calls ``epithelial`` and
    ``positive`` (bool), their probabilities ``p_epithelial`` and ``p_positive``, and ``dab``,
    the base-10 optical density of DAB within its outline. ``area`` is in µm². The outline,
    ``p_immune`` and the DAB around the nucleus follow: see docs/python.md.
    """
    rgb = np.asarray(rgb)
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
        raise InputError(Problem.NOT_RGB, dtype=str(rgb.dtype), shape=rgb.shape)
    image = white_balance(resample(rgb, check_mpp(mpp, "mpp"), MPP), mpp=MPP)
    return resized(find_cells(image).cells, image.shape, rgb.shape).as_frame()


def find_cells(image: NDArray[np.uint8], wanted: NDArray[np.bool_] | None = None) -> FoundCells:
    """Find the cells of a white-balanced image at ``MPP``. ``wanted`` is as for `predict_maps`."""
    shown = with_usual_counterstain(image)  # to the networks; densities are read as they are
    maps = predict_maps(shown, wanted)
    nuclei = read_nuclei(maps)
    p_centre = maps.centre.copy()
    p_fold = maps.fold.copy()
    del maps  # a large spot's maps and copies fill memory
    densities = _densities(image, nuclei)
    stained = nuclei.p_positive.to_numpy() > 0.5
    real = ~is_carbon(image, nuclei[["x", "y"]].to_numpy(), densities, stained)
    nuclei = nuclei[real]
    densities = densities[real]
    hue = compartments.counterstain(densities)
    dab_image = compartments.dab_densities(image, hue)
    enclosed = enclosed_cells(dab_image, nuclei[["x", "y"]].to_numpy(), stained[real])
    if len(enclosed):
        hidden = _hidden_nuclei(enclosed)
        nuclei = pd.concat([nuclei, hidden], ignore_index=True)
        densities = np.vstack([densities, _densities(image, hidden)])

    points = nuclei[["x", "y"]].to_numpy()
    evidence = type_evidence(shown, nuclei)
    del shown
    epithelial_odds = evidence.epithelial_odds @ NETWORK_WEIGHTS + evidence.size_allowance
    haematoxylin, dab = separate(densities, hue).T[:2]
    around = compartments.read_compartments(dab_image, points, nuclei[list(RADII)].to_numpy())
    p_positive = positive_chances(
        nuclei.p_positive.to_numpy(), dab, around["ground"], around["cytoplasm"]
    )
    columns = {
        "x": points[:, 0],
        "y": points[:, 1],
        "p_epithelial": expit(epithelial_odds + EPITHELIAL_OFFSET),
        "p_positive": p_positive,
        "dab": np.maximum(dab, 0),
        "haematoxylin": np.maximum(haematoxylin, 0),
        "p_immune": expit(evidence.immune_odds),
        **around,
        **{name: nuclei[name] for name in RADII},
    }
    features = (evidence.features * FEATURE_STEPS).round().clip(-127, 127).astype(np.int8)
    return FoundCells(
        cells=cell_table(columns), features=features, p_centre=p_centre, p_fold=p_fold
    )


def _densities(image: NDArray[np.uint8], nuclei: pd.DataFrame) -> NDArray[np.float32]:
    return nucleus_densities(image, nuclei[["x", "y"]].to_numpy(), nuclei[list(RADII)].to_numpy())


def _hidden_nuclei(points: NDArray[np.float32]) -> pd.DataFrame:
    """Return rows for nuclei that cannot be seen. They have no outline, and hint at no type."""
    columns = {"x": points[:, 0], "y": points[:, 1], "epithelial_odds": 0.0, "p_positive": 0.0}
    return pd.DataFrame(columns | dict.fromkeys(RADII, np.nan), dtype=np.float32)


def resized(cells: CellTable, shape: tuple[int, ...], target: tuple[int, ...]) -> CellTable:
    """Move cells from an image of ``shape`` to the same image at the size ``target``."""
    x, y = to_pixels_of(cells.points, shape, target).T
    return replace(cells, x=x, y=y)
