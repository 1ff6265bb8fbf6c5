"""HER2, and membrane, cytoplasmic and immune stains."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.images.glass import white_balance
from arrayscore.tissue.images.stains import optical_density, separate
from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.score.assessment import Answer, assess
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why, has_any
from benchmarks import data, her2
from benchmarks.measuring import results

PLAIN_DAB, PLAIN_SHARE = 0.3, 0.1  # a plainly brown spot has this share of its tissue so dense


def answers(cases: Iterable[data.Case], marker: str) -> dict[str, Answer]:
    """Score cases, by name."""
    return {c.name: assess(measure(c.rgb, mpp=c.mpp), marker_of(marker)).answer for c in cases}


def is_plainly_brown(case: data.Case) -> bool:
    """Judge a spot by its pixels alone."""
    density = optical_density(white_balance(case.rgb, mpp=case.mpp))[::3, ::3]
    return bool(
        (separate(density[density.mean(axis=2) > 0.05])[:, 1] > PLAIN_DAB).mean() > PLAIN_SHARE
    )


def egfr() -> dict[str, str]:
    """The crops' pixel size is not known, and is taken to be 0.5 µm."""
    grades: dict[str, list[float]] = {}
    for case in data.spots("egfr_intensity"):
        cells = measure(case.rgb, mpp=case.mpp).nuclei
        grades.setdefault(case.name.split("-")[0], []).append(cells.membrane.mean())
    means = ", ".join(f"{np.mean(own):.2f}" for own in grades.values())
    return {"`egfr_intensity`: mean membrane density for grades 1, 2 and 3": means}


def keratin() -> dict[str, str]:
    """Score the lung spots as a cytoplasmic marker."""
    cases = list(data.spots("lung_keratin"))
    found = answers(cases, "panck")
    brown = [found[case.name] for case in cases if is_plainly_brown(case)]
    half = [own for own in brown if (own.scores.percent_positive or 0) >= 50]
    types = Why.CELL_TYPE, Why.STAINED_STRAYS, Why.TRACE_OF_EPITHELIUM
    doubted = sum(has_any(own.reasons, *types) for own in found.values())
    return {
        "`lung_keratin`: plainly brown spots half positive or more": f"{len(half)} of {len(brown)}",
        "Of those, referred": f"{sum(own.refer for own in half)} of {len(half)}",
        "`lung_keratin`: referred for their cell type": f"{doubted} of {len(found)}",
        "`lung_keratin`: passed as stroma": str(
            sum(not a.refer and a.status != "scored" for a in found.values())
        ),
    }


def simulated() -> dict[str, str]:
    """Return the largest error of percent positive, over simulated spots of each kind."""
    rows = {}
    for stain, marker in (("nuclear", "ar"), ("cytoplasm", "ck7"), ("membrane", "egfr")):
        errors = []
        for seed, percent in enumerate((0, 10, 30, 50, 70, 100)):
            spot = draw_spot(percent=percent, stain=stain, dab=0.4 + 0.1 * seed, seed=seed)
            scores = assess(measure(spot.rgb, mpp=MPP), marker_of(marker)).answer.scores
            errors.append(abs(scores.percent_positive - spot.percent_positive))
        rows[f"Simulated {stain} stain: largest error in 6 spots, points"] = f"{max(errors):.1f}"
    return rows


def table() -> pd.DataFrame:
    """Measure it all."""
    return results(her2.public() | her2.simulated() | egfr() | keratin() | simulated())
