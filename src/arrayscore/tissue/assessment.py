"""Class, scores and referral, derived from a stored measurement alone.

So a new cut-off or a drawn region needs no second analysis.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from arrayscore.learning.referral import entropy
from arrayscore.tissue.classify.rules import Verdict, classify_spot
from arrayscore.tissue.images.shapes import contains
from arrayscore.tissue.pipeline import Measurement
from arrayscore.tissue.score import referral
from arrayscore.tissue.score.posterior import Distribution, score_posterior
from arrayscore.tissue.score.scales import Scale, clinical_scores, intensity

NO_DAB = {
    "he": "The stain is pink, as H&E is, not haematoxylin and DAB: no DAB score",
    "greyscale": "The image is greyscale, so DAB cannot be told from haematoxylin: no DAB score",
    "fluorescence": "The image is fluorescence, not brightfield: no DAB score",
}

Region = Mapping[str, Any]  # "kind" is "score" or "skip"; "rings" are in the image's pixels


@dataclass(frozen=True)
class Assessment:
    """A spot's row: ``values`` holds only the counts and scores that exist."""

    status: str
    tissue_class: str | None
    refer: bool
    reasons: list[str]
    values: dict[str, Any] = field(default_factory=dict)
    posteriors: dict[str, Distribution] = field(default_factory=dict)
    faulty: bool = False  # the image itself cannot be trusted
    doubts: list[str] = field(default_factory=list)  # the reasons that more nuclei would not lift


def within_regions(
    spot: Measurement, regions: Sequence[Region], corner: tuple[int, int]
) -> Measurement:
    """Keep the nuclei inside any region to score, if there is one, and outside those to skip."""
    if not regions:
        return spot
    points = spot.nuclei[["x", "y"]].to_numpy(float) + corner + 0.5
    inside = {
        kind: [contains(region["rings"], points) for region in regions if region["kind"] == kind]
        for kind in ("score", "skip")
    }
    kept = np.any(inside["score"], axis=0) if inside["score"] else np.ones(len(points), bool)
    kept &= ~np.any(inside["skip"], axis=0)
    # A model's levels were worked out for the whole spot.
    stale = ("levels", "posteriors", "score_doubts", "pixels")
    learned = {name: value for name, value in spot.learned.items() if name not in stale}
    return replace(spot, nuclei=spot.nuclei[kept].reset_index(drop=True), learned=learned)


def assess(spot: Measurement, status: Scale | None = None) -> Assessment:
    """Class and score a measured spot; ``status`` is the marker's scale, if it has one."""
    taught, doubts = spot.learned.get("tissue_class"), spot.learned.get("class_doubts", [])
    classes = {"tissue_class": dict(spot.learned["classes"])} if taught else {}
    values: dict[str, Any] = _entropies(classes)
    if spot.modality != "dab":
        reasons, refer = [*doubts, NO_DAB[spot.modality]], bool(doubts) or not taught
        return Assessment("not_scored", taught or "invalid", refer, reasons, values, classes)
    if not spot.tissue_mm2 and not taught:
        return Assessment("missing", "invalid", False, ["No tissue at this position"])
    faults = referral.quality_reasons(
        blurred_share=spot.blurred_share, folded_share=spot.folded_share, mpp=spot.mpp
    )
    verdict = classify_spot(spot.nuclei, tissue_mm2=spot.tissue_mm2, fat_share=spot.fat_share)
    scorable, doubt = (
        _agree(spot, verdict) if taught else (verdict.tissue_class == "epithelial", verdict.doubt)
    )
    doubts = [*doubts, *filter(None, [doubt])]
    values |= {"tissue_mm2": spot.tissue_mm2, "nuclei": len(spot.nuclei)}
    if not scorable:
        # A fault can hide epithelium, so its absence then proves nothing.
        name, reasons = taught or ("invalid" if faults else verdict.tissue_class), faults + doubts
        said = reasons or [f"Classed as {name}" if taught else "No epithelium to score"]
        return Assessment("not_scored", name, bool(reasons), said, values, classes, bool(faults))
    scores, posteriors, more = _scores(spot, status)
    interval = scores["percent_low"], scores["percent_high"]
    doubts += more
    reasons = faults + doubts
    reasons += referral.score_reasons(scores["epithelial_nuclei"], interval, posteriors, status)
    values |= scores | _entropies(posteriors)
    name, posteriors = taught or "epithelial", classes | posteriors
    return Assessment(
        "scored", name, bool(reasons), reasons, values, posteriors, bool(faults), doubts
    )


def _agree(spot: Measurement, verdict: Verdict) -> tuple[bool, str]:
    """Set a trained classifier's class beside the nuclei: whether to score, and any doubt."""
    name, count = spot.learned["tissue_class"], int(spot.nuclei.epithelial.sum())
    if not spot.learned["scorable"]:
        plain = verdict == Verdict("epithelial") and count >= referral.MIN_NUCLEI
        clash = plain and name in ("stroma", "fat")
        return False, f"Classed as {name}, yet {count} nuclei look epithelial" if clash else ""
    if verdict.tissue_class != "epithelial":
        return count > 0, f"Classed as {name}, yet only {count} nuclei look epithelial"
    return True, verdict.doubt


def _scores(
    spot: Measurement, status: Scale | None
) -> tuple[dict[str, Any], dict[str, Distribution], list[str]]:
    nuclei, learned = spot.nuclei, spot.learned
    counted = nuclei.epithelial.to_numpy()
    dab = nuclei.dab.to_numpy()[counted & nuclei.positive.to_numpy()]
    values: dict[str, Any] = clinical_scores(dab, int(counted.sum()))
    percent, posterior = values["percent_positive"], score_posterior(nuclei)
    (low, high), posteriors = posterior.interval(), posterior.ordinal_scores()
    if status:
        values["marker_status"] = status.level(percent)
        posteriors["marker_status"] = posterior.over(status)
    values |= {
        "epithelial_nuclei": int(counted.sum()),
        "positive_nuclei": len(dab),
        "mean_intensity": float(intensity(dab).mean()) if len(dab) else 0.0,
        "percent_low": min(low, percent),
        "percent_high": max(high, percent),
        "percent_positive_all_nuclei": 100 * float(nuclei.positive.mean()),
    }
    doubts = referral.stain_reasons(values, spot.brown_share) + learned.get("score_doubts", [])
    if learned.get("pixels"):
        values["pixel_proportion"], values["pixel_strength"] = learned["pixels"]
    for part, level in learned.get("levels", {}).items():
        if part == "quickscore_proportion" and abs(max(level, 1) - values[part]) > 1:
            doubts.append(
                f"The trained proportion, {level}, is far from the counted {percent:.0f}%"
            )
        values[part], posteriors[part] = level, dict(learned["posteriors"][part])
    values["mapped"] = list(learned.get("levels", ()))
    return values, posteriors, doubts


def _entropies(posteriors: Mapping[str, Distribution]) -> dict[str, Any]:
    return {f"{name}_entropy": float(entropy(list(p.values()))) for name, p in posteriors.items()}
