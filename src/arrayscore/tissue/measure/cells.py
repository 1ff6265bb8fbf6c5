"""Cells: each nucleus, with its type from both networks and the stain around it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from arrayscore.errors import InputError
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.scale import check_mpp, resample
from arrayscore.tissue.images.stains import separate
from arrayscore.tissue.measure import compartments
from arrayscore.tissue.measure.cell_table import CellTable, cell_table
from arrayscore.tissue.measure.cell_types import (
    EPITHELIAL_OFFSET,
    NETWORK_WEIGHTS,
    adapted,
    type_evidence,
)
from arrayscore.tissue.measure.messages import Problem
from arrayscore.tissue.measure.network import MPP, predict_maps
from arrayscore.tissue.measure.nuclei import centre_densities, read_nuclei, to_pixels_of
from arrayscore.tissue.measure.positives import positive_chances

FEATURE_STEPS = 8  # whole numbers to a unit of a stored feature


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
    the base-10 optical density of DAB at its centre. ``p_immune`` and the DAB around the nucleus
    follow: see docs/python.md.
    """
    rgb = np.asarray(rgb)
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8 or not rgb.size:
        raise InputError(Problem.NOT_RGB, dtype=str(rgb.dtype), shape=rgb.shape)
    image = white_balance(resample(rgb, check_mpp(mpp, "mpp"), MPP), mpp=MPP)
    cells, _ = find_cells(image, predict_maps(image))
    return resized(cells, image.shape, rgb.shape).as_frame()


def find_cells(
    image: NDArray[np.uint8], maps: NDArray[np.float32]
) -> tuple[CellTable, NDArray[np.int8]]:
    """Return the cells of a white-balanced image at ``MPP``, and their features to teach with.

    ``maps`` is what `predict_maps` gives for the image.
    """
    nuclei = read_nuclei(maps)
    points = nuclei[["x", "y"]].to_numpy()
    densities = centre_densities(image, points)
    real = ~compartments.is_carbon(image, points, densities)
    nuclei = nuclei[real]
    points = points[real]
    densities = densities[real]

    evidence = type_evidence(image, nuclei)
    epithelial_odds = adapted(evidence.epithelial_odds @ NETWORK_WEIGHTS, evidence.features)
    hue = compartments.counterstain(densities)
    haematoxylin, dab = separate(densities, hue).T[:2]
    around = compartments.read_compartments(image, points, hue)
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
    }
    features = (evidence.features * FEATURE_STEPS).round().clip(-127, 127).astype(np.int8)
    return cell_table(columns), features


def resized(cells: CellTable, shape: tuple[int, ...], target: tuple[int, ...]) -> CellTable:
    """Move cells from an image of ``shape`` to the same image at the size ``target``."""
    x, y = to_pixels_of(cells.points, shape, target).T
    return replace(cells, x=x, y=y)
