"""Which cells a marker counts, and which of them are positive for it."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.measure.nuclei import with_calls
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.teaching.marks import IMMUNE, NORMAL, TUMOUR

MOST_BACKGROUND = 0.15  # density; browner stroma is itself stained
PLAIN = 0.25  # density
TOUCHING_UM, COMPLETE = 18.0, 0.6  # a complete ring reaches this share of its best part
SOFTNESS = 0.2  # of a threshold, for each unit of log-odds


def can_call(spot: Measurement, marker: Marker) -> bool:
    """Say whether a measurement has what a marker needs. The first release read only nuclei."""
    return marker.stain == "nuclear" or "ground" in spot.nuclei or spot.nuclei.empty


def called(spot: Measurement, marker: Marker) -> Measurement:
    """Return a spot as a marker sees it.

    ``dab`` is then of the marker's part of the cell, and ``epithelial`` says whether a cell is
    counted. ``p_tumour`` keeps the cell's type.
    """
    cells, least = spot.nuclei, marker.thresholds.positive
    if cells.empty or not can_call(spot, marker):
        return spot
    tumour, positive = cells.p_epithelial.to_numpy(), cells.p_positive.to_numpy()
    columns = {"dab": cells.dab.to_numpy()} if marker.stain == "nuclear" else _outside(spot, marker)
    if least:
        positive = expit((columns["dab"] / least - 1) / SOFTNESS)
        if marker.stain == "nuclear" and "ground" in cells:  # a brown ground stains no nucleus
            positive = np.minimum(positive, expit((cells.dab / (cells.ground + 0.01) - 1.3) * 10))
    given = np.broadcast_to(cells.get("marked", False), len(cells))
    if marker.is_immune:
        tumour = np.where(given, tumour, np.minimum(tumour, 1 - positive))
    if marker.is_epithelial:
        plain = expit((columns["dab"] / PLAIN - 1) / SOFTNESS)
        if "cell" in cells:  # but a mark holds, and so do benign glands
            plain = np.where(given | (cells.cell == NORMAL), 0, plain)
            columns["cell"] = np.where(plain > 0.5, TUMOUR, cells.cell)
        tumour = np.maximum(tumour, plain)
    counted = {"tumour": tumour, "other": 1 - tumour, "all": 1 + 0 * tumour}[marker.cells]
    if marker.cells == "other" and "cell" in cells:
        counted = np.where((cells.cell == NORMAL) & (given | (positive <= 0.5)), 0, counted)
    columns |= {"p_tumour": tumour, "p_epithelial": counted, "p_positive": positive}
    if marker.is_immune and "cell" in cells:
        columns["cell"] = np.where(given | (positive <= 0.5), cells.cell, IMMUNE)
    return replace(spot, nuclei=with_calls(cells.assign(**columns)))


def _outside(spot: Measurement, marker: Marker) -> dict[str, np.ndarray]:
    """Read the stain around each nucleus, less the brown that the spot's stroma has anyway."""
    cells = spot.nuclei
    stroma = (cells.p_epithelial < 0.2).to_numpy()

    def net(name: str) -> np.ndarray:
        values = cells[name].to_numpy()
        usual = np.percentile(values[stroma], 25) if stroma.sum() >= 20 else 0
        return np.asarray(np.maximum(values - min(usual, MOST_BACKGROUND), 0))

    if marker.cells == "other":
        return {"dab": net("rim")}
    whole = net(marker.stain)
    if marker.stain == "cytoplasm":  # a clear cell's cytoplasm is pressed against its membrane
        whole = np.maximum(whole, np.sqrt(net("membrane") * net("ring")))
    else:
        whole = _own_membrane(cells[["x", "y"]].to_numpy() * spot.mpp, whole, net("ring"))
    small = (cells.p_epithelial <= 0.5) & (marker.cells == "all")
    return {"dab": np.where(small, net("rim"), whole), "ring": net("ring")}


def _own_membrane(points_um: np.ndarray, part: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """Take from a partly stained cell what the complete ring of a neighbour explains.

    That holds only where the stain is mostly complete rings. Elsewhere a part is the cell's own.
    """
    complete = np.append(part * (ring > COMPLETE * part), 0)
    if 2 * (complete @ complete) <= part @ part:
        return part
    near = KDTree(points_um).query(points_um, 6, distance_upper_bound=TOUCHING_UM)[1]
    borrowed = (complete[:-1] == 0) & (complete[near].max(axis=1) > 0.7 * part)
    return np.where(borrowed, ring, part)
