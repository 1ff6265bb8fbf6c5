"""How each cell is shown, so that the picture explains the score. Every overlay goes by this."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.measure.cell_table import CellType, Flags
from arrayscore.tissue.measure.pictures import COLOURS
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score import membranes
from arrayscore.tissue.score.calling import CalledCells, CalledSpot, tells_immune_cells
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.nests import nest_map
from arrayscore.tissue.score.scales import intensity
from arrayscore.tissue.study.log import MARKS

GRADES = ("negative", "weak", "moderate", "strong")  # the looks of counted cells
LOOKS = ("other", "immune", "normal", *GRADES)  # in the order in which they are drawn
WORDS = {"other": "not counted", "normal": "normal epithelium"}  # where the name does not do

# Radii in µm. A ring lies around the nucleus, and so hides neither it nor a membrane.
SMALL_CELL_UM = 1.5
BENIGN_CELL_UM = 2.5
NUCLEUS_UM = 4.0


@dataclass(frozen=True)
class Looks:
    """Each cell's index among ``LOOKS``, and whether its stained membrane is incomplete."""

    indices: NDArray[np.uint8]
    incomplete: Flags

    def are(self, name: str) -> Flags:
        """Say which cells have a look."""
        return np.asarray(self.indices == LOOKS.index(name))


@dataclass(frozen=True)
class Share:
    """A line of a legend: the percent of the counted cells that are as ``words`` say.

    ``decides`` is set on the line that gives a HER2 score, and says how.
    """

    look: str
    words: str
    percent: float
    incomplete: bool = False
    decides: str = ""


def looks_of(cells: CalledCells, marker: Marker) -> Looks:
    """Return how each cell is shown. Under the HER2 rule, its grade is the score that it backs."""
    thresholds = marker.thresholds
    positive = cells.counted & cells.stained
    incomplete = np.zeros(len(cells), bool)
    if membranes.applies_to(marker):
        stain = membranes.membranes_of(cells, thresholds)
        grades = membranes.cell_levels(stain, marker)
        incomplete = cells.counted & (grades > 0) & (stain.complete < thresholds.moderate)
    else:
        cuts = thresholds.moderate, thresholds.strong
        grades = np.where(positive, intensity(cells.signal, cuts), 0)
        if marker.stain == "membrane" and marker.cells == "tumour":
            incomplete = positive & (cells.ring_signal < (thresholds.positive or 0))
    indices = np.full(len(cells), LOOKS.index("other"), np.uint8)
    indices[cells.of_type(CellType.NORMAL)] = LOOKS.index("normal")
    indices[cells.of_type(CellType.IMMUNE)] = LOOKS.index("immune")
    for grade, name in enumerate(GRADES):
        indices[cells.counted & (grades == grade)] = LOOKS.index(name)
    return Looks(indices=indices, incomplete=incomplete)


def radii_um(marker: Marker) -> dict[str, float]:
    """Return the radius of each look's ring."""
    return {
        "other": SMALL_CELL_UM,
        "immune": SMALL_CELL_UM,
        "normal": BENIGN_CELL_UM,
        "negative": NUCLEUS_UM if marker.cells == "tumour" else SMALL_CELL_UM,
        "weak": NUCLEUS_UM,
        "moderate": NUCLEUS_UM,
        "strong": NUCLEUS_UM,
    }


def shares_of(spot: CalledSpot, marker: Marker) -> list[Share]:
    """Return the shares of the counted cells from which the score follows, the strongest first."""
    cells = spot.nuclei.take(spot.nuclei.counted)
    if not len(cells):
        return []
    looks = looks_of(cells, marker)
    shares = [Share(name, name, 100 * float(looks.are(name).mean())) for name in reversed(GRADES)]
    if membranes.applies_to(marker):
        return [*_membrane_shares(spot, marker), shares[-1]]
    return shares


def _membrane_shares(spot: CalledSpot, marker: Marker) -> list[Share]:
    """The rules overlap, as the guideline's do, so these shares do not add up."""
    stain = membranes.counted_membranes(spot, marker)
    rules = membranes.rules_of(marker)
    met = [rule for rule in rules if stain.gain_needed(rule, marker.thresholds) <= 1]
    lines: dict[str, Share] = {}  # two rules ask for the same cells, and share a line
    for rule in rules:
        percent = 100 * float(stain.meet(rule, marker.thresholds).mean())
        line = Share(GRADES[rule.level], rule.words, percent, not rule.is_complete)
        line = lines.setdefault(rule.words, line)
        if met and rule == met[0]:
            lines[rule.words] = replace(line, decides=f"{rule.enough}, so {rule.level}+")
        elif not met and rule == rules[-1]:
            lines[rule.words] = replace(line, decides=f"not {rule.enough}, so 0")
    return list(lines.values())


def nests_of(spot: CalledSpot) -> list[NDArray[np.float64]]:
    """Outline the tumour, by which densities are split, as rows of (x, y) in the spot's pixels."""
    nests = nest_map(spot)
    inside = nests.tumour.astype(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    return [(contour[:, 0].astype(float) + 0.5) * nests.step for contour in contours]


def legend(results: Results) -> dict[str, str]:
    """Return the colours that a study's overlays can have, by their meaning."""
    names = [*reversed(GRADES), "other"]
    has_marks = any(entry.field == MARKS for entry in results.log)
    if has_marks or any(result.spot.run.trained for result in results.spots.values()):
        names += ["normal", "immune"]
    elif any(tells_immune_cells(result.marker) for result in results.spots.values()):
        names.append("immune")
    return {WORDS.get(name, name): COLOURS[name] for name in names}
