"""The charts of outcomes: survival curves, hazard ratios, and scores by slide."""

from typing import Any

import numpy as np

from arrayscore.files.report import COLOURS, Chart, chart, short_names
from arrayscore.files.survival_charts import ForestRow, forest_chart, survival_chart
from arrayscore.learning.survival import kaplan_meier
from arrayscore.tissue.outcomes.endpoint import Endpoint
from arrayscore.tissue.outcomes.models import Analysis
from arrayscore.tissue.outcomes.quality import UsedSpots


def survival_curves(analysis: Analysis, endpoint: Endpoint) -> Chart:
    """Draw a Kaplan-Meier curve for each group, named with its cut-offs."""
    groups = analysis.groups
    curves = {}
    for group in groups.rules:
        members = analysis.patients[groups.of_patient == group]
        time, event = members[["time", "event"]].to_numpy(float).T
        curves[groups.label(group)] = kaplan_meier(time, event)
    subject = f"{analysis.label}, split at the median" if groups.is_median_split else analysis.label
    return survival_chart(
        subject, curves, log_rank=analysis.log_rank, endpoint=endpoint.axis, time_unit=endpoint.unit
    )


def forest_plot(analysis: Analysis, endpoint: Endpoint) -> Chart:
    """Draw every term of a marker's Cox models."""
    groups = {}
    for model, terms in analysis.models.groupby("model", sort=False):
        first = terms.iloc[0]
        by_score = analysis.score and first.term == analysis.score.name
        heading = analysis.label
        if analysis.score:
            heading += " score" if by_score else " status"
        if str(model).startswith("adjusted"):
            heading += ", adjusted"
        groups[f"{heading} (n = {first.n}, events = {first.events})"] = [
            ForestRow(
                label=analysis.term_words[row["term"]],
                ratio=row["hazard_ratio"],
                low=row["low"],
                high=row["high"],
                p=row["p"],
            )
            for row in terms.to_dict("records")
        ]
    return forest_chart(f"Forest plot: {analysis.label}", groups, endpoint=endpoint.name)


def scores_by_slide(spots: UsedSpots, label: str) -> Chart:
    """Draw a dot for each spot over its slide, in its block's colour."""
    slides = list(spots.table.sort_values("block", kind="stable").groupby("slide", sort=False))
    blocks = list(dict.fromkeys(spots.table.block.fillna("")))

    def draw(axes: Any) -> None:
        rng = np.random.default_rng(0)
        in_legend = set()
        for x, (_, slide_spots) in enumerate(slides):
            block = slide_spots.block.fillna("").iloc[0]
            name = None
            if block not in in_legend:
                name = f"block {block}" if block else "spots"
                in_legend.add(block)
            colour = COLOURS[blocks.index(block) % len(COLOURS)]
            jitter = rng.uniform(-0.25, 0.25, len(slide_spots))
            axes.plot(x + jitter, slide_spots.value, ".", color=colour, label=name)
            median = slide_spots.value.median()
            axes.hlines(median, x - 0.35, x + 0.35, "black", label="median" if x == 0 else None)

        slide_names = short_names(name for name, _ in slides)
        axes.set_xticks(range(len(slides)), slide_names, rotation=90 if len(slides) > 3 else 0)
        axes.set(xlabel="Slide", ylabel=spots.score.label, xlim=(-0.6, len(slides) - 0.4))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)

    width = min(3.6 + 0.3 * len(slides), 11)
    return chart(f"{label} by slide and block", draw, (width, 3.4))
