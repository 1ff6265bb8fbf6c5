"""How often sound stains are doubted, and whether red is told from H&E."""

from collections import Counter

import pandas as pd

from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.results.batches import rests_on_strength
from arrayscore.tissue.results.counterstains import pale_spots
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.reasons import Why
from benchmarks import data
from benchmarks.measuring import results

MARKERS = {
    "ki67_prostate": "ki67",
    "ki67_renal": "ki67",
    "her2_oesophagus": "her2",
    "breast_epcam": "ck7",
    "lung_keratin": "ck7",
}
H_AND_E = ("nuclei/brca_m2c", "regions/bcss", "regions/brecahad", "regions/ocdc")


def doubts(name: str) -> tuple[Counter[Why], int]:
    """Count the reasons of a set's spots, taken as one slide, and the spots."""
    marker = marker_of(MARKERS[name])
    spots = [assess(measure(case.rgb, mpp=case.mpp), marker) for case in data.spots(name)]
    counts = Counter(reason.why for spot in spots for reason in spot.answer.reasons)
    densities = {index: spot.counterstain for index, spot in enumerate(spots) if spot.counterstain}
    for index, reason in pale_spots(densities).items():
        counts[reason.why] += rests_on_strength(spots[index].answer, marker)
    return counts, len(spots)


def taken_for_red(*folders: str) -> str:
    """Say for how many images, at 0.5 µm a pixel, a red chromogen is proposed."""
    paths = [path for folder in folders for path in (data.DATA / folder).iterdir()]
    count = sum(View(read_rgb(path), 0.5).modality == "red" for path in paths)
    return f"{count} of {len(paths)}"


def table() -> pd.DataFrame:
    """Return the counts."""
    by_set = [doubts(name) for name in MARKERS]
    counts = sum((counts for counts, _ in by_set), Counter[Why]())
    total = sum(size for _, size in by_set)
    uneven = counts[Why.STAIN_IN_ONE_PART] + counts[Why.STAIN_AT_RIM]
    return results(
        {
            "Real spots referred for an uneven stain": f"{uneven} of {total}",
            "For a pale counterstain": f"{counts[Why.PALER_THAN_OTHERS]} of {total}",
            "For a very wide interval": f"{counts[Why.WIDE_INTERVAL]} of {total}",
            "H&E images taken for red": taken_for_red(*(f"{name}/images" for name in H_AND_E)),
            "Red fields taken for red, `pancreas_ck7_p40`": taken_for_red("atlas/pancreas_ck7_p40"),
        }
    )
