"""p53, the mismatch repair proteins and PD-L1, on simulated spots whose truth is known."""

from dataclasses import dataclass

import pandas as pd

from arrayscore.simulate.other_cells import with_lymphocytes
from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.measure.measurement import measure
from arrayscore.tissue.score.assessment import Answer, assess
from arrayscore.tissue.score.kinds import LOST, NULL, OVEREXPRESSED, RETAINED, WILD_TYPE
from arrayscore.tissue.score.markers import marker_of
from benchmarks import data
from benchmarks.measuring import results

LYMPHOCYTES = 150
SEEDS = 3  # spots of each kind
FIRST_SEED = 100  # the limits of the rules were tried on lower ones


@dataclass(frozen=True)
class Drawn:
    """How a spot is stained: the percent of its cells, and their density of DAB."""

    tumour: tuple[float, float]
    lymphocytes: tuple[float, float]
    pattern: str | None  # None is a stain that has failed


PATTERNS = {
    "p53": (
        Drawn((15, 0.3), (15, 0.3), WILD_TYPE),
        Drawn((70, 0.25), (15, 0.3), WILD_TYPE),
        Drawn((95, 0.9), (15, 0.3), OVEREXPRESSED),
        Drawn((0, 0), (25, 0.35), NULL),
        Drawn((0, 0), (0, 0), None),
    ),
    "mlh1": (
        Drawn((90, 0.6), (80, 0.5), RETAINED),
        Drawn((0, 0), (80, 0.5), LOST),
        Drawn((0, 0), (0, 0), None),
    ),
}
PD_L1 = ((0, 0), (0, 20), (0, 80), (10, 50), (30, 0), (70, 80))  # percents: tumour, lymphocytes


def pattern_answer(marker: str, drawn: Drawn, seed: int) -> Answer:
    """Draw a spot with a nuclear stain, and score it."""
    percent, dab = drawn.tumour
    spot = draw_spot(percent=percent, dab=dab, seed=seed)
    percent, dab = drawn.lymphocytes
    spot = with_lymphocytes(spot, LYMPHOCYTES, percent=percent, dab=dab, seed=seed)
    return assess(measure(spot.rgb, mpp=MPP), marker_of(marker)).answer


def patterns() -> dict[str, str]:
    """Count the spots that get their own pattern, or none where the stain has failed."""
    rows = {}
    for marker, kinds in PATTERNS.items():
        right = referred = wrong_and_passed = failed_and_referred = 0
        for drawn in kinds:
            for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
                answer = pattern_answer(marker, drawn, seed)
                is_right = answer.scores.marker_status == drawn.pattern
                wrong_and_passed += not is_right and not answer.refer
                if drawn.pattern:
                    right += is_right
                    referred += answer.refer
                else:
                    failed_and_referred += is_right and answer.refer
        label = marker_of(marker).label
        stained = SEEDS * (len(kinds) - 1)
        rows[f"Simulated {label}: the right pattern; referred; wrong and not referred"] = (
            f"{right} of {stained}; {referred}; {wrong_and_passed}"
        )
        rows[f"Simulated {label} that failed: no pattern, and referred"] = (
            f"{failed_and_referred} of {SEEDS}"
        )
    return rows


def pd_l1() -> dict[str, str]:
    """Set each simulated spot's true scores beside ours."""
    tps = []
    cps = []
    for seed, (of_tumour, of_lymphocytes) in enumerate(PD_L1, FIRST_SEED):
        spot = draw_spot(percent=of_tumour, stain="membrane", dab=0.6, seed=seed)
        spot = with_lymphocytes(
            spot, LYMPHOCYTES, percent=of_lymphocytes, stain="membrane", seed=seed
        )
        scores = assess(measure(spot.rgb, mpp=MPP), marker_of("pdl1")).answer.scores
        true_cps = min(100 * spot.nuclei.positive.sum() / spot.nuclei.epithelial.sum(), 100)
        tps.append(f"{spot.percent_positive:.0f} as {scores.percent_positive:.1f}")
        cps.append(f"{true_cps:.0f} as {scores.cps:.1f}")
    return {
        "Simulated PD-L1: each spot's TPS, and ours": ", ".join(tps),
        "The same spots' CPS, and ours": ", ".join(cps),
    }


def without_stain() -> dict[str, str]:
    """Real tissue in which no nucleus is stained must never pass as null or lost."""
    spots = [measure(case.rgb, mpp=case.mpp) for case in data.spots("breast_pd1")]
    answers = [assess(spot, marker_of(marker)).answer for spot in spots for marker in PATTERNS]
    scored = [answer for answer in answers if answer.status == "scored"]
    absent = sum(answer.scores.marker_status in (NULL, LOST) for answer in scored)
    return {
        "`breast_pd1`, which has next to no DAB, as p53 and as MLH1: called null or lost": (
            f"{absent} of {len(scored)}"
        )
    }


def among_stained_lymphocytes() -> dict[str, str]:
    """An unstained tumour among stained immune cells is the nearest real thing to null or lost."""
    found = []
    for case, _ in data.outlined():
        if not case.name.startswith("immune"):
            continue
        spot = measure(case.rgb, mpp=case.mpp)
        for marker in PATTERNS:
            answer = assess(spot, marker_of(marker)).answer
            found.append((answer.scores.marker_status or "none") + (" (r)" if answer.refer else ""))
    return {"`immune_11` and `immune_13`, each as p53 and as MLH1": ", ".join(found)}


def table() -> pd.DataFrame:
    """Measure it all."""
    return results(patterns() | pd_l1() | without_stain() | among_stained_lymphocytes())
