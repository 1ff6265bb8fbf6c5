"""Stains that are read as a pattern: p53, and the loss of a protein that cells normally have.

In both, a tumour without stain means something only if the cells around it are stained. The 80%
for p53 is the literature's. The other limits are set by judgement, and checked on simulated spots.
"""

from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.measure.cell_table import Flags
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.calling import SURELY_STROMA, CalledCells
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

FEWEST_CONTROLS = 10  # stained cells that are plainly not tumour
DIFFUSE = 80.0  # percent of the tumour's nuclei, from which dark stain is overexpression
LARGE_PART = 50.0  # from which it may be that, or a subclone
STAIN_DRIFT = 1.2  # a lab's stain may be this many times darker or paler than the thresholds assume
FAINT = 0.5  # of the other cells' density, under which a tumour's stain may mean loss


@dataclass(frozen=True, kw_only=True)
class _Absence:
    """When a tumour counts as unstained. The numbers are percents of cells."""

    absent: str
    present: str
    under: float
    doubtful: tuple[float, float]
    controls: float  # of the other cells, that must be stained


_ABSENCE = {
    # Wild type may stain only a few nuclei, in the tumour and around it. But among dense, stained
    # lymphocytes an unstained tumour reads as up to 3%, so that much is in doubt.
    kinds.P53_PATTERN.name: _Absence(
        absent=kinds.NULL, present=kinds.WILD_TYPE, under=1, doubtful=(0.5, 5), controls=2
    ),
    # Where it is retained, most nuclei are stained. A few could be a subclone, or other cells.
    kinds.LOSS_PATTERN.name: _Absence(
        absent=kinds.LOST, present=kinds.RETAINED, under=5, doubtful=(2, 25), controls=10
    ),
}


def absent_under(pattern: kinds.ScoreKind) -> float:
    """Return the percent positive under which a pattern counts the stain as absent."""
    return _ABSENCE[pattern.name].under


def with_patterns(scores: Scores, cells: CalledCells, marker: Marker) -> Scores:
    """Add the patterns that a marker lists. One is None where the stain has failed."""
    for kind in marker.patterns:
        scores = scores.having({kind.name: _pattern(kind.name, cells, marker)})
    return scores


def doubts_about(scores: Scores, cells: CalledCells, marker: Marker) -> list[Reason]:
    """Return the reasons for a pathologist to check what `with_patterns` gave."""
    reasons = []
    for kind in marker.patterns:
        pattern = getattr(scores, kind.name)
        least, most = _ABSENCE[kind.name].doubtful
        if pattern is None:
            controls = _controls(cells)
            stained = int(cells.stained[controls].sum())
            reasons.append(because(Why.STAIN_FAILED, stained, int(controls.sum())))
        elif least <= (percent := _percent_of_larger(cells)) < most:
            reasons.append(because(Why.NEARLY_ABSENT, percent))
        elif pattern == kinds.RETAINED:
            reasons += _fainter_than_controls(cells)
        elif pattern in (kinds.WILD_TYPE, kinds.OVEREXPRESSED):
            reasons += _nearly_overexpressed(cells, marker)
    return reasons


def _pattern(name: str, cells: CalledCells, marker: Marker) -> str | None:
    absence = _ABSENCE[name]
    if _percent_of_larger(cells) < absence.under:
        return absence.absent if _has_worked(cells, absence) else None
    if name == kinds.P53_PATTERN.name and _percent_dark(cells, marker) >= DIFFUSE:
        return kinds.OVEREXPRESSED
    return absence.present


def _percent_of_larger(cells: CalledCells) -> float:
    """Return the percent positive among the larger half of the tumour's nuclei.

    Stained lymphocytes lie within the nests, and some are taken for tumour cells, but they are
    small. A cell counts anyway if its size is not known, or if a reader has judged it.
    """
    areas = cells.area
    is_small = areas < np.median(areas[cells.counted])
    is_judged = cells.marked | cells.added | cells.stain_is_given
    return 100 * float(cells.stained[cells.counted & (is_judged | ~is_small)].mean())


def _controls(cells: CalledCells) -> Flags:
    """Return the cells that are plainly not tumour: stroma, lymphocytes and benign glands."""
    return cells.p_tumour < SURELY_STROMA


def _has_worked(cells: CalledCells, absence: _Absence) -> bool:
    stained = cells.stained[_controls(cells)]
    return bool(stained.sum() >= max(FEWEST_CONTROLS, len(stained) * absence.controls / 100))


def _percent_dark(cells: CalledCells, marker: Marker, gain: float = 1) -> float:
    """Return the percent of the tumour cells whose stain is more than weak."""
    is_dark = cells.stained & (cells.signal * gain >= marker.thresholds.moderate)
    return 100 * float(is_dark[cells.counted].mean())


def _nearly_overexpressed(cells: CalledCells, marker: Marker) -> list[Reason]:
    is_plainly_so = _percent_dark(cells, marker, 1 / STAIN_DRIFT) >= DIFFUSE
    if is_plainly_so or _percent_dark(cells, marker, STAIN_DRIFT) < LARGE_PART:
        return []
    return [because(Why.NEARLY_OVEREXPRESSED, _percent_dark(cells, marker))]


def _fainter_than_controls(cells: CalledCells) -> list[Reason]:
    of_controls = cells.signal[_controls(cells) & cells.stained]
    if len(of_controls) < FEWEST_CONTROLS:
        return []
    of_tumour = cells.signal[cells.counted & cells.stained]
    if np.median(of_tumour) < FAINT * np.median(of_controls):
        return [because(Why.FAINTER_THAN_CONTROLS)]
    return []
