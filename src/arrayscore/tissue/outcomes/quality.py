"""How well a patient's cores agree, and whether slides or blocks differ."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kruskal

from arrayscore.files.report import COLOURS, Chapter, Chart, chart, p_is, short_names
from arrayscore.learning.agreement import one_way_correlation
from arrayscore.tissue.outcomes.models import main_score
from arrayscore.tissue.results.cohort import Results

UNITS = {
    "percent_positive": "Percent positive",
    "her2_score": "HER2 score",
    "positive_per_mm2": "Positive cells a mm²",
}


def used_spots(results: Results) -> dict[str, pd.DataFrame]:
    """Return, by marker, each spot that counts for a patient, with its main score as ``value``."""
    rows = defaultdict(list)
    for own in (own for own in results.spots.values() if not own.excluded_because):
        about = {"patient": own.place.core.patient, "slide": own.slide, "block": own.block}
        rows[own.marker_name or ""].append(about | vars(own.answer.scores))
    tables = {key: pd.DataFrame(own) for key, own in rows.items()}
    return {
        key: own.assign(value=own[name]).dropna(subset="value")
        for key, own in tables.items()
        if (name := main_score(own))
    }


def replicates(spots: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Measure the concordance of the patients who have two cores or more."""
    rows = []
    for key, own in spots.items():
        several = own[own.duplicated("patient", keep=False)]
        if len(groups := several.groupby("patient")):
            statuses = groups.marker_status.nunique()
            rows.append(
                {
                    "marker": key,
                    "patients": len(groups),
                    "icc": one_way_correlation([part.to_numpy(float) for _, part in groups.value]),
                    "median_spread": float((groups.value.max() - groups.value.min()).median()),
                    "same_status": (statuses[statuses > 0] == 1).mean(),
                }
            )
    return pd.DataFrame(rows, columns=["marker", "patients", "icc", "median_spread", "same_status"])


def batches(spots: dict[str, pd.DataFrame], labels: dict[str, str]) -> Chapter:
    """Plot each marker's scores by slide, and test the patients' means for a difference."""
    items: list[Any] = []
    notes = []
    for key in (key for key in labels if key in spots):
        own = spots[key]
        items.append(_by_slide(own, labels[key]))
        for unit in ("slide", "block"):
            means = own.groupby([unit, "patient"]).value.mean()
            if len(groups := [part for _, part in means.groupby(unit)]) > 1 and means.nunique() > 1:
                p = kruskal(*groups).pvalue
                verdict = "differs" if p < 0.05 else "does not clearly differ"
                notes.append(
                    f"{labels[key]} {verdict} between {unit}s (Kruskal-Wallis test, {p_is(p)})."
                )
    text = (
        "Each dot is a spot. A slide or block that stands apart may be stained differently, or "
        "may hold another kind of patient."
    )
    return Chapter("Batch effects", text, [*items, notes])


def _by_slide(spots: pd.DataFrame, label: str) -> Chart:
    slides = list(spots.sort_values("block", kind="stable").groupby("slide", sort=False))
    blocks = list(dict.fromkeys(spots.block.fillna("")))

    def draw(axes: Any) -> None:
        rng, named = np.random.default_rng(0), set()
        for x, (_, own) in enumerate(slides):
            block = own.block.fillna("").iloc[0]
            name = None if block in named else f"block {block}" if block else "spots"
            named.add(block)
            colour = COLOURS[blocks.index(block) % len(COLOURS)]
            axes.plot(
                x + rng.uniform(-0.25, 0.25, len(own)), own.value, ".", color=colour, label=name
            )
            axes.hlines(
                own.value.median(), x - 0.35, x + 0.35, "black", label=None if x else "median"
            )
        axes.set_xticks(
            range(len(slides)),
            short_names(name for name, _ in slides),
            rotation=90 * (len(slides) > 3),
        )
        axes.set(
            xlabel="Slide", ylabel=UNITS[main_score(spots) or ""], xlim=(-0.6, len(slides) - 0.4)
        )
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)

    return chart(f"{label} by slide and block", draw, (min(3.6 + 0.3 * len(slides), 11), 3.4))
