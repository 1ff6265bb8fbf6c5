"""One spot in, one result out.

``measure`` does the costly work on pixels, and its result is what a study stores. ``assess``
derives class, scores and referral from that alone, so a new cut-off needs no second analysis.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.learning.referral import entropy
from arrayscore.tissue.classify.rules import classify_spot
from arrayscore.tissue.images.focus import blurred_share
from arrayscore.tissue.images.glass import COARSE_MPP, white_balance
from arrayscore.tissue.images.modality import (
    Modality,
    brightfield_modality,
    brown_share,
    is_fluorescence,
)
from arrayscore.tissue.images.scale import resample
from arrayscore.tissue.images.section import find_section
from arrayscore.tissue.score import referral
from arrayscore.tissue.score.network import MPP, OUTPUTS, predict_maps
from arrayscore.tissue.score.nuclei import MEASURED, read_nuclei, to_pixels_of, with_calls
from arrayscore.tissue.score.posterior import Distribution, score_posterior
from arrayscore.tissue.score.scales import Scale, clinical_scores

MIN_TISSUE_MM2 = 0.005

NO_DAB = {
    "he": "The stain is pink, as H&E is, not haematoxylin and DAB: no DAB score",
    "greyscale": "The image is greyscale, so DAB cannot be told from haematoxylin: no DAB score",
    "fluorescence": "The image is fluorescence, not brightfield: no DAB score",
}


def _no_nuclei() -> pd.DataFrame:
    return with_calls(pd.DataFrame(columns=MEASURED, dtype=np.float32))


@dataclass(frozen=True)
class Measurement:
    """What the pixels of one spot show. Nuclei are in the pixels of the input image."""

    mpp: float
    width: int = 0
    height: int = 0
    modality: Modality = "dab"
    tissue_mm2: float = 0.0
    fat_share: float = 0.0
    blurred_share: float = 0.0
    folded_share: float = 0.0
    brown_share: float = 0.0
    nuclei: pd.DataFrame = field(default_factory=_no_nuclei)


@dataclass(frozen=True)
class Assessment:
    """A spot's row: ``values`` holds only the counts and scores that exist."""

    status: str
    tissue_class: str | None
    refer: bool
    reasons: list[str]
    values: dict[str, Any] = field(default_factory=dict)
    posteriors: dict[str, Distribution] = field(default_factory=dict)


def measure(rgb: NDArray[np.uint8], *, mpp: float) -> Measurement:
    """Find the tissue, its faults and its nuclei in an 8-bit RGB image."""
    return measure_resampled(resample(rgb, mpp, MPP), rgb.shape, mpp=mpp)


def measure_resampled(
    image: NDArray[np.uint8], shape: tuple[int, ...], *, mpp: float
) -> Measurement:
    """Measure an image already brought to ``MPP`` from an original of ``shape`` at ``mpp``."""
    field_of_view = Measurement(mpp, shape[1], shape[0])
    if is_fluorescence(resample(image, MPP, COARSE_MPP)):
        return replace(field_of_view, modality="fluorescence")
    image = white_balance(image, mpp=MPP)
    small = resample(image, MPP, COARSE_MPP)
    section = find_section(small)
    area = int((section.stained | section.fat).sum()) * COARSE_MPP**2 / 1e6
    # A small field that tissue fills is not an empty position.
    if area < MIN_TISSUE_MM2 and section.outline.mean() < 0.25:
        return field_of_view
    modality = brightfield_modality(small[section.stained])
    if modality != "dab":
        return replace(field_of_view, modality=modality, tissue_mm2=area)

    maps = predict_maps(image)
    nuclei = read_nuclei(image, maps)
    folded = (
        cv2.resize(maps[OUTPUTS.index("fold")], small.shape[1::-1], interpolation=cv2.INTER_AREA)
        > 0.5
    )
    at = to_pixels_of(nuclei, image.shape, small.shape)[["y", "x"]].round().to_numpy(int)
    usable = (section.outline & ~folded)[at[:, 0], at[:, 1]]
    return replace(
        field_of_view,
        tissue_mm2=area,
        fat_share=float(section.fat[section.outline].mean()),
        blurred_share=blurred_share(image, section.stained, mpp=MPP),
        folded_share=float(folded[section.stained | section.fat].mean()),
        brown_share=brown_share(small[section.stained]),
        nuclei=to_pixels_of(nuclei[usable].reset_index(drop=True), image.shape, shape),
    )


def assess(spot: Measurement, status: Scale | None = None) -> Assessment:
    """Class and score a measured spot; ``status`` is the marker's scale, if it has one."""
    if spot.modality != "dab":
        return Assessment("not_scored", "invalid", True, [NO_DAB[spot.modality]])
    if not spot.tissue_mm2:
        return Assessment("missing", "invalid", False, ["No tissue at this position"])
    nuclei = spot.nuclei
    faults = referral.quality_reasons(
        blurred_share=spot.blurred_share, folded_share=spot.folded_share, mpp=spot.mpp
    )
    verdict = classify_spot(nuclei, tissue_mm2=spot.tissue_mm2, fat_share=spot.fat_share)
    reasons = [*faults, *filter(None, [verdict.doubt])]
    values: dict[str, Any] = {"tissue_mm2": spot.tissue_mm2, "nuclei": len(nuclei)}
    if verdict.tissue_class != "epithelial":
        # A fault can hide epithelium, so its absence then proves nothing.
        name = "invalid" if faults else verdict.tissue_class
        return Assessment(
            "not_scored", name, bool(reasons), reasons or ["No epithelium to score"], values
        )

    counted = nuclei[nuclei.epithelial]
    values |= clinical_scores(counted.dab[counted.positive], len(counted))
    percent = values["percent_positive"]
    posterior = score_posterior(nuclei)
    low, high = posterior.interval()
    low, high = min(low, percent), max(high, percent)
    posteriors = posterior.ordinal_scores()
    if status:
        values["marker_status"] = status.level(percent)
        posteriors["marker_status"] = posterior.over(status)
    values |= {
        "epithelial_nuclei": len(counted),
        "positive_nuclei": int(counted.positive.sum()),
        "percent_low": low,
        "percent_high": high,
        "percent_positive_all_nuclei": 100 * float(nuclei.positive.mean()),
        **{f"{name}_entropy": float(entropy(list(p.values()))) for name, p in posteriors.items()},
    }
    reasons += referral.stain_reasons(values, spot.brown_share)
    reasons += referral.score_reasons(len(counted), (low, high), posteriors, status)
    return Assessment("scored", "epithelial", bool(reasons), reasons, values, posteriors)
