"""Which cells a marker counts, and which of them are stained for it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from arrayscore.tissue.measure.cell_table import CellTable, CellType, Flags, Values
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score import kinds, ownership
from arrayscore.tissue.score.markers import UNNAMED, USUAL_THRESHOLDS, Marker

SURELY_STROMA = 0.2  # a cell that is less likely than this to be tumour shows the background
FEWEST_STROMAL = 20  # cells, from which a background is taken
MOST_BACKGROUND = 0.15  # density; browner stroma is itself stained
PLAIN_KERATIN = 0.25  # the density from which an epithelial marker makes a cell epithelial
OVER_GROUND = 1.3  # a stained nucleus is this many times as brown as its surroundings
COMPLETE = 0.6  # a complete ring reaches this share of its best part
TOUCHING_UM = 18.0  # nuclei that are nearer may share a membrane
NEIGHBOURS = 5
BORROWED = 0.7  # a neighbour's ring explains a part if it reaches this share of it
SOFTNESS = 0.2  # of a threshold, for each unit of log-odds


@dataclass(frozen=True, eq=False)
class CalledCells(CellTable):
    """The cell table with the columns that depend on a marker.

    Attributes
    ----------
    p_counted
        The probability that a cell is of the kind that the marker scores.
    signal
        The DAB density in the part of the cell that the marker stains, less any background.
    ring_signal
        The same for its complete membrane. NaN where the marker is not read there.
    p_stained
        The probability that it is positive for the marker.
    """

    p_counted: Values
    signal: Values
    ring_signal: Values
    p_stained: Values

    @property
    def counted(self) -> Flags:
        """Which cells the scores are of."""
        return self.p_counted > 0.5

    @property
    def stained(self) -> Flags:
        """Which cells are positive for the marker, whether counted or not."""
        return self.p_stained > 0.5

    @property
    def stained_immune(self) -> Flags:
        """Which cells are immune cells with a stain of their own."""
        return self.stained & self.of_type(CellType.IMMUNE)


@dataclass(frozen=True, kw_only=True)
class CalledSpot(Measurement):
    """A measurement whose cells have been called for a marker."""

    nuclei: CalledCells


def can_call(spot: Measurement, marker: Marker) -> bool:
    """Say whether a measurement has what a marker needs."""
    return marker.stain == "nuclear" or spot.nuclei.has_compartments


def tells_immune_cells(marker: Marker) -> bool:
    """Say whether stained immune cells must be told from the tumour cells that a marker scores."""
    return marker.stain != "nuclear" and marker.cells != "other" and not marker.is_epithelial


def called(spot: Measurement, marker: Marker) -> CalledSpot:
    """Return a spot as a marker sees it. One that lacks what the marker needs shows its nuclei."""
    if not can_call(spot, marker):
        marker = UNNAMED
    cells = spot.nuclei
    signal, ring_signal = _signals(cells, marker, spot.mpp)
    if tells_immune_cells(marker):
        cells, signal = _apart_from_immune_cells(cells, signal, marker, spot.mpp)
        ring_signal = np.minimum(ring_signal, signal)
    p_stained = _stain_chances(cells, signal, marker)
    if cells.corrected:
        p_stained = np.where(cells.stain_is_given, cells.given_stain, p_stained)
        like_added = (p_stained > 0.5) & (_of_kind(cells, marker.cells) > 0.5) & ~cells.added
        added_positive = cells.added & (p_stained > 0.5)
        signal = _with_median(signal, like_added, added_positive)
        ring_signal = _with_median(ring_signal, like_added, added_positive)
    p_counted_at_most = _not_benign(cells, p_stained) if marker.cells == "other" else 1
    if marker.is_immune:
        cells = _stained_as_immune(cells, p_stained)
    if marker.lists(kinds.CPS.name):
        cells = _stained_stroma_as_immune(cells, p_stained)
    if marker.is_epithelial:
        cells = _stained_as_tumour(cells, signal)
    called_cells = CalledCells(
        **vars(cells),
        p_counted=_of_kind(cells, marker.cells) * p_counted_at_most,
        signal=signal,
        ring_signal=ring_signal,
        p_stained=p_stained,
    )
    fields: dict[str, Any] = {**vars(spot), "nuclei": called_cells}
    return CalledSpot(**fields)


def _with_median(densities: Values, known: Flags, unknown: Flags) -> Values:
    """An added positive cell was never measured, so it is taken to be like the spot's others."""
    if not known.any():
        return densities
    return np.where(unknown, np.median(densities[known]), densities)


def _of_kind(cells: CellTable, kind: str) -> Values:
    """Return the probability that each cell is among a marker's choice of cells."""
    if kind == "tumour":
        return cells.p_tumour
    if kind == "other":
        return 1 - cells.p_tumour
    return np.ones_like(cells.p_tumour)


def _not_benign(cells: CellTable, p_stained: Values) -> Flags:
    """Benign glands are not among the other cells, but an unmarked, stained cell in one is."""
    return ~(cells.of_type(CellType.NORMAL) & (cells.marked | (p_stained <= 0.5)))


def _stain_chances(cells: CellTable, signal: Values, marker: Marker) -> Values:
    threshold = marker.thresholds.positive
    if not threshold:
        return cells.p_positive
    p_stained = _over(signal, threshold)
    if marker.stain == "nuclear" and cells.has_compartments:  # a brown ground stains no nucleus
        above_ground = expit((cells.dab / (cells.ground + 0.01) - OVER_GROUND) * 10)
        p_stained = np.minimum(p_stained, above_ground)
    return p_stained


def _over(signal: Values, threshold: float) -> Values:
    return np.asarray(expit((signal / threshold - 1) / SOFTNESS))


def _stained_as_immune(cells: CellTable, p_stained: Values) -> CellTable:
    """A cell that an immune marker stains is an immune cell, unless a reader said otherwise."""
    p_immune = np.where(cells.marked, 0, p_stained)
    return replace(
        cells,
        cell_type=np.where(p_immune > 0.5, np.int8(CellType.IMMUNE), cells.cell_type),
        p_tumour=np.minimum(cells.p_tumour, 1 - p_immune),
    )


def _stained_stroma_as_immune(cells: CellTable, p_stained: Values) -> CellTable:
    """Lymphocytes and macrophages are not told from other stroma, except by such a stain."""
    is_stroma = cells.of_type(CellType.STROMA) & ~cells.marked & (cells.p_tumour < SURELY_STROMA)
    is_immune = is_stroma & (p_stained > 0.5)
    return replace(cells, cell_type=np.where(is_immune, np.int8(CellType.IMMUNE), cells.cell_type))


def _apart_from_immune_cells(
    cells: CellTable, signal: Values, marker: Marker, mpp: float
) -> tuple[CellTable, Values]:
    """Return the cells and their ``signal``, with no immune cell's stain given to the tumour."""
    stromal = cells.p_tumour < SURELY_STROMA
    own = ownership.own_rim(cells, _less_background(cells.rim, stromal), mpp)
    half = np.minimum(signal, _less_background(cells.cytoplasm, stromal))
    threshold = marker.thresholds.positive or USUAL_THRESHOLDS[marker.stain].positive or 0
    owners = ownership.owners(cells, own=own, half=half, threshold=threshold, mpp=mpp)

    signal = np.where(owners.bystanders, 0, signal)
    if marker.lists(kinds.CPS.name):  # which counts other cells too, so theirs must be their own
        signal = np.where(cells.of_type(CellType.TUMOUR), signal, own)
    signal = np.where(owners.lymphocytes, np.maximum(cells.dab, cells.rim), signal)
    cells = replace(
        cells,
        cell_type=np.where(owners.lymphocytes, np.int8(CellType.IMMUNE), cells.cell_type),
        p_tumour=np.where(owners.lymphocytes, 0, cells.p_tumour),
    )
    return cells, signal


def _stained_as_tumour(cells: CellTable, signal: Values) -> CellTable:
    """A cell that is plainly stained for a keratin is tumour, unless it is marked or benign."""
    settled = cells.marked | cells.of_type(CellType.NORMAL)
    p_plain = np.where(settled, 0, _over(signal, PLAIN_KERATIN))
    return replace(
        cells,
        cell_type=np.where(p_plain > 0.5, np.int8(CellType.TUMOUR), cells.cell_type),
        p_tumour=np.maximum(cells.p_tumour, p_plain),
    )


def _signals(cells: CellTable, marker: Marker, mpp: float) -> tuple[Values, Values]:
    """Return each cell's ``signal`` and ``ring_signal``."""
    no_ring = np.full(len(cells), np.nan, np.float32)
    if marker.stain == "nuclear":
        return cells.dab, no_ring
    stromal = cells.p_tumour < SURELY_STROMA
    if marker.cells == "other":
        return ownership.own_rim(cells, _less_background(cells.rim, stromal), mpp), no_ring

    membrane = _less_background(cells.membrane, stromal)
    ring = _less_background(cells.ring, stromal)
    if marker.stain == "cytoplasm":  # a clear cell's cytoplasm is pressed against its membrane
        signal = np.maximum(_less_background(cells.cytoplasm, stromal), np.sqrt(membrane * ring))
    else:
        signal = _unborrowed(cells.points * mpp, membrane, ring)
        signal = np.where(_beside_brown_tumour(cells, marker, mpp), ring, signal)
    if marker.cells == "all":  # those that are not tumour are small
        signal = np.where(cells.p_tumour > 0.5, signal, _less_background(cells.rim, stromal))
    return signal, ring


def _beside_brown_tumour(cells: CellTable, marker: Marker, mpp: float) -> Flags:
    """Say which stromal cells touch a brown tumour cell, whose edge looks like their membrane."""
    stromal = cells.p_tumour < SURELY_STROMA
    threshold = marker.thresholds.positive or 0
    is_brown = (cells.p_tumour > 0.5) & (_less_background(cells.cytoplasm, stromal) > threshold)
    points_um = cells.points * mpp
    distances, _ = KDTree(points_um[is_brown]).query(points_um, distance_upper_bound=TOUCHING_UM)
    return np.asarray(stromal & np.isfinite(distances))


def _less_background(densities: Values, stromal: Flags) -> Values:
    """Take off the brown that the spot's stroma has anyway."""
    if stromal.sum() < FEWEST_STROMAL:
        return densities
    background = min(float(np.percentile(densities[stromal], 25)), MOST_BACKGROUND)
    return np.asarray(np.maximum(densities - background, 0))


def _unborrowed(points_um: Values, membrane: Values, ring: Values) -> Values:
    """Take from a partly stained cell what the complete ring of a neighbour explains.

    That holds only where the stain is mostly complete rings. Elsewhere a part is the cell's own.
    """
    is_complete = ring > COMPLETE * membrane
    # The last entry stands for a neighbour that is not there.
    complete = np.append(membrane * is_complete, 0)
    if 2 * (complete @ complete) <= membrane @ membrane:
        return membrane
    partial = np.flatnonzero(complete[:-1] == 0)
    _, neighbours = KDTree(points_um).query(
        points_um[partial], NEIGHBOURS + 1, distance_upper_bound=TOUCHING_UM
    )
    borrowed = partial[complete[neighbours].max(axis=1) > BORROWED * membrane[partial]]
    signal = membrane.copy()
    signal[borrowed] = ring[borrowed]
    return signal
