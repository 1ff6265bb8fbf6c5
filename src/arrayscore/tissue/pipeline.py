"""One spot in, one measurement out: the costly work on pixels, whose result a study stores."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.tissue.images.focus import blurred_share
from arrayscore.tissue.images.modality import Modality, brown_share
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.view import View
from arrayscore.tissue.score.network import MPP, OUTPUTS, predict_maps
from arrayscore.tissue.score.nuclei import MEASURED, read_nuclei, to_pixels_of, with_calls

if TYPE_CHECKING:  # scikit-learn is slow to import, and only a trained model needs it
    from arrayscore.tissue.model import TissueModel


def _no_nuclei() -> pd.DataFrame:
    return with_calls(pd.DataFrame(columns=MEASURED, dtype=np.float32))


@dataclass(frozen=True)
class Measurement:
    """What the pixels of one spot show. Nuclei are in full-resolution pixels from its corner."""

    mpp: float
    width: int = 0
    height: int = 0
    modality: Modality = "dab"
    tissue_mm2: float = 0.0
    fat_share: float = 0.0
    blurred_share: float = 0.0
    folded_share: float = 0.0
    brown_share: float = 0.0
    learned: dict[str, Any] = field(default_factory=dict)  # a trained model's findings
    nuclei: pd.DataFrame = field(default_factory=_no_nuclei)

    @property
    def nuclear_scores(self) -> tuple[float, float] | None:
        """The share of epithelial nuclei that are positive, and those nuclei's mean DAB density."""
        counted = self.nuclei[self.nuclei.epithelial]
        if counted.empty:
            return None
        dab = counted.dab[counted.positive]
        return len(dab) / len(counted), float(dab.mean()) if len(dab) else 0.0


def measure(rgb: NDArray[np.uint8], *, mpp: float) -> Measurement:
    """Find the tissue, its faults and its nuclei in an 8-bit RGB image."""
    return measure_view(View(resample(rgb, mpp, MPP), MPP), rgb.shape, mpp=mpp)


def measure_view(view: View, shape: tuple[int, ...], *, mpp: float) -> Measurement:
    """Measure an image already brought to ``MPP`` from an original of ``shape`` at ``mpp``."""
    spot = Measurement(mpp, shape[1], shape[0], view.modality)
    if view.modality == "fluorescence" or not view.tissue_mm2:
        return spot
    if view.modality != "dab":
        return replace(spot, tissue_mm2=view.tissue_mm2)
    image, small, section = view.image, view.small, view.section
    maps = predict_maps(image, wanted=section.outline)
    nuclei = read_nuclei(image, maps)
    folds = maps[OUTPUTS.index("fold")]
    folded = cv2.resize(folds, small.shape[1::-1], interpolation=cv2.INTER_AREA) > 0.5
    at = to_pixels_of(nuclei, image.shape, small.shape)[["y", "x"]].round().to_numpy(int)
    usable = (section.outline & ~folded)[at[:, 0], at[:, 1]]
    return replace(
        spot,
        tissue_mm2=view.tissue_mm2,
        fat_share=float(section.fat[section.outline].mean()),
        blurred_share=blurred_share(image, section.stained, mpp=MPP),
        folded_share=float(folded[section.stained | section.fat].mean()),
        brown_share=brown_share(small[section.stained]),
        nuclei=to_pixels_of(nuclei[usable].reset_index(drop=True), image.shape, shape),
    )


def apply_model(
    spot: Measurement, view: View, model: "TissueModel"
) -> tuple[Measurement, NDArray[np.uint8] | None]:
    """Add a trained model's findings. Also returns its pixel labels, if it has a labeller."""
    found, labels = model.examine(view, spot.nuclear_scores)
    return replace(spot, learned=found), labels
