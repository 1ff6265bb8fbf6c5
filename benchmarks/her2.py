"""HER2 on public spots, and on simulated ones."""

import pandas as pd

from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.measure.measurement import Measurement, measure
from arrayscore.tissue.score.assessment import Answer, assess
from arrayscore.tissue.score.her2 import with_status
from arrayscore.tissue.score.markers import MarkerSettings, marker_of
from arrayscore.tissue.score.scales import Scores
from benchmarks import data

# How each kind is drawn, the rules that it is scored by, and the score that it is meant to have.
SIMULATED = {
    "no stain": ({"percent": 0}, "breast", "0"),
    "faint in 4%": ({"percent": 4, "dab": 0.2}, "breast", "0+"),
    "faint": ({"dab": 0.15}, "breast", "1+"),
    "moderate": ({"dab": 0.45}, "breast", "2+"),
    "intense": ({"dab": 1.5}, "breast", "3+"),
    "brown cytoplasm alone": ({"percent": 100, "dab": 0, "cytoplasm_dab": 0.2}, "breast", "0"),
    "moderate over brown cytoplasm": ({"dab": 0.45, "cytoplasm_dab": 0.2}, "breast", "2+"),
    "intense over brown cytoplasm": ({"dab": 1.5, "cytoplasm_dab": 0.5}, "breast", "3+"),
    "intense, incomplete": ({"dab": 1.5, "completeness": 0.25}, "breast", "2+"),
    "the same, gastric": ({"dab": 1.5, "completeness": 0.25}, "gastric", "3+"),
    "intense in 4%, gastric": ({"percent": 4, "dab": 1.5}, "gastric", "0+"),
    "the same, biopsy": ({"percent": 4, "dab": 1.5}, "gastric-biopsy", "3+"),
}


def answer(spot: Measurement, rules: str) -> Answer:
    """Score a spot by one set of rules."""
    return assess(spot, marker_of("her2", MarkerSettings(rules=rules))).answer


def written(scores: Scores) -> str:
    """Write a score as a pathologist does."""
    if scores.her2_score is None:
        return "none"
    has_plus = scores.her2_score or scores.her2_ultralow == "yes"
    return f"{scores.her2_score}{'+' if has_plus else ''}"


def public() -> dict[str, str]:
    """Set our scores beside the published ones. "(r)" marks a referral."""
    table = pd.read_csv(data.DATA / "spots" / "her2_oesophagus_scores.csv", index_col="image")
    sets = {"her2_breast": ["breast"], "her2_oesophagus": ["gastric", "breast"]}
    rows = {}
    for name, rule_sets in sets.items():
        spots = []
        for case in data.spots(name):
            level = table.her2_score[case.name] if case.name in table.index else case.name[0]
            spots.append((int(level), measure(case.rgb, mpp=case.mpp)))
        spots.sort(key=lambda pair: pair[0])
        for rules in rule_sets:
            pairs = []
            missed = 0
            for level, spot in spots:
                found = answer(spot, rules)
                pairs.append(f"{level} as {written(found.scores)}{' (r)' if found.refer else ''}")
                status = with_status(Scores(her2_score=level)).marker_status
                missed += found.scores.marker_status != status and not found.refer
            rows[f"`{name}`, {rules} rules: each score, and ours"] = ", ".join(pairs)
            rows[f"`{name}`, {rules} rules: wrong status, and not referred"] = str(missed)
    return rows


def simulated(seeds: int = 2) -> dict[str, str]:
    """Score simulated spots of each kind."""
    wrong = []
    for name, (drawn, rules, meant) in SIMULATED.items():
        for seed in range(seeds):
            options = {"stain": "membrane", "percent": 90, "diameter_um": 350, **drawn}
            spot = measure(draw_spot(epithelium=0.8, seed=seed, **options).rgb, mpp=MPP)
            if (score := written(answer(spot, rules).scores)) != meant:
                wrong.append(f"{name}: {score}, not {meant}")
    count = seeds * len(SIMULATED)
    right = "; ".join([f"{count - len(wrong)} of {count}", *wrong])
    return {f"Simulated HER2 of {len(SIMULATED)} kinds: scored as meant": right}
