"""How dense a marker's slides usually are, and bringing one slide in line with that."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from arrayscore.tissue.measure.measurement import Measurement

Basis = Literal["controls", "counterstain", "accepted"]
_OF_THE_STAIN = ("dab", "ground", "cytoplasm", "membrane", "ring", "rim")  # columns of cells


@dataclass(frozen=True)
class Strength:
    """The stain's density on some patients' spots, and the deviation of its log within a slide."""

    density: float
    spread: float
    spots: int


@dataclass(frozen=True)
class StainLevels:
    """The densities of one slide, or the usual ones of several. None is not known."""

    counterstain: float | None = None
    controls: dict[str, float] = field(default_factory=dict)  # the stain's, by the control's name
    patients: Strength | None = None


@dataclass(frozen=True)
class StainCorrection:
    """A factor on a slide's densities, and what it was found from.

    A slide whose difference a person has "accepted" as the tissue's own has the gain 1.
    """

    basis: Basis
    gain: float = 1

    @property
    def counterstain_gain(self) -> float:
        """A scanner changes both stains. A staining run's controls speak only of their own."""
        return self.gain if self.basis == "counterstain" else 1


def in_line(spot: Measurement, correction: StainCorrection | None) -> Measurement:
    """Return a spot with its slide's correction made. The networks' calls stay as they are."""
    if correction is None or correction.gain == 1:
        return spot
    cells = spot.nuclei
    columns = {name: getattr(cells, name) * correction.gain for name in _OF_THE_STAIN}
    columns["haematoxylin"] = cells.haematoxylin * correction.counterstain_gain
    dab_map = spot.dab_map
    if dab_map is not None:
        dab_map = (dab_map * float(correction.gain)).round().clip(0, 255).astype(np.uint8)
    return replace(spot, nuclei=replace(cells, **columns), dab_map=dab_map)
