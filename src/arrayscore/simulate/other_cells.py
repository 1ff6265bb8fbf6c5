"""Adding lymphocytes to a simulated spot, and staining the cells that are not its tumour.

p53 and the mismatch repair proteins are read against such cells, and PD-L1's CPS counts them.
"""

from typing import Literal

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial import KDTree

from arrayscore.simulate.spots import COUNTERSTAIN, MPP, Field, Points, SimulatedSpot
from arrayscore.tissue.images.stains import DAB

NUCLEUS_UM = 2.7  # the radius of a lymphocyte's nucleus
BODY_UM = 4.0  # and of the whole cell
CHROMATIN = 0.55  # the density of its counterstain
CLEAR_UM = 8.0  # it keeps so far from any other nucleus
IN_NEST_UM = 12.0  # from a tumour cell's nucleus, within which it lies in a nest or touches one
AMONG_CELLS_UM = 18.0  # further from any nucleus, there may be no tissue


def with_lymphocytes(
    spot: SimulatedSpot,
    count: int,
    *,
    percent: float = 0,
    dab: float = 0.7,
    stain: Literal["nuclear", "membrane"] = "nuclear",
    in_nests: float = 0.1,
    seed: int = 0,
) -> SimulatedSpot:
    """Add up to ``count`` lymphocytes, of which ``percent`` are stained to a density of ``dab``.

    The share ``in_nests`` of them lie among the tumour cells or touch them, and the rest in the
    stroma. The table of nuclei gets the column ``immune``.
    """
    rng = np.random.default_rng(seed)
    centres = rng.permutation(_free_places(rng, spot, count, in_nests))
    positive = np.arange(len(centres)) < round(len(centres) * percent / 100)
    blue = np.zeros(spot.rgb.shape[:2], np.float32)
    brown = np.zeros_like(blue)
    for centre, is_stained in zip(centres, positive, strict=True):
        density = dab * rng.lognormal(0, 0.12) if is_stained else 0
        if stain == "membrane":
            _disc(brown, centre, BODY_UM, density)
        _disc(brown, centre, NUCLEUS_UM, density if stain == "nuclear" else 0)
        _disc(blue, centre, NUCLEUS_UM, CHROMATIN * rng.lognormal(0, 0.1))
    blue *= 1 - 0.5 * np.minimum(brown, 1)
    grain = 1 + 0.1 * rng.standard_normal((*blue.shape, 1), np.float32)
    densities = (blue[..., None] * COUNTERSTAIN + brown[..., None] * DAB) * grain
    light = cv2.GaussianBlur(10**-densities, (0, 0), 0.3 / MPP)

    added = pd.DataFrame(centres, columns=["x", "y"])
    added = added.assign(epithelial=False, positive=positive, immune=True)
    nuclei = pd.concat([spot.nuclei.assign(immune=False), added], ignore_index=True)
    return SimulatedSpot(np.clip(spot.rgb * light, 0, 255).round().astype(np.uint8), nuclei)


def _free_places(rng: Generator, spot: SimulatedSpot, count: int, in_nests: float) -> Points:
    """Return places in the tissue that are clear of its nuclei, and of each other."""
    nuclei = spot.nuclei[["x", "y"]].to_numpy()
    places = rng.uniform(0, len(spot.rgb), (100 * count, 2))
    to_nucleus = KDTree(nuclei).query(places)[0] * MPP
    places = places[(to_nucleus > CLEAR_UM) & (to_nucleus < AMONG_CELLS_UM)]
    is_in_nest = KDTree(nuclei[spot.nuclei.epithelial]).query(places)[0] * MPP < IN_NEST_UM
    room = {True: round(count * in_nests), False: count - round(count * in_nests)}
    chosen = np.zeros((0, 2))
    for place, in_nest in zip(places, is_in_nest.tolist(), strict=True):
        is_clear = np.all(np.hypot(*(chosen - place).T) * MPP > CLEAR_UM)
        if room[in_nest] and is_clear:
            chosen = np.vstack([chosen, place])
            room[in_nest] -= 1
    return chosen


def _disc(field: Field, centre: Points, radius_um: float, density: float) -> None:
    x, y = np.round(centre).astype(int).tolist()
    cv2.circle(field, (x, y), round(radius_um / MPP), (density,), -1)
