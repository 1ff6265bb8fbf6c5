"""The charts of outcomes: survival curves, and scores by slide."""

from typing import Any

import numpy as np

from arrayscore.files.report import COLOURS, Chart, chart, p_is, short_names
from arrayscore.learning.arrays import Floats
from arrayscore.learning.survival import kaplan_meier
from arrayscore.tissue.outcomes.models import Analysis
from arrayscore.tissue.outcomes.quality import UsedSpots

# The numbers at risk are placed in points from the axes' lower edge.
_AT_RISK_TOP = -44
_AT_RISK_LINE = 12
_AT_RISK_LEFT = -14
_UNDER_AXES: dict[str, Any] = {
    "xycoords": ("data", "axes fraction"),
    "textcoords": "offset points",
    "fontsize": 8,
}


def survival_curves(analysis: Analysis, time_heading: str) -> Chart:
    """Draw a Kaplan-Meier curve for each group, over its numbers at risk."""
    patients = analysis.patients
    names = short_names(analysis.groups, 32)

    def draw(axes: Any) -> None:
        last_time = max(patients.time.max(), 1e-6)
        axes.set(xlim=(0, 1.02 * last_time), ylim=(0, 103))
        axes.set(xlabel=time_heading, ylabel="Free of the event, %")
        ticks = [tick for tick in axes.get_xticks() if tick <= last_time]
        corner = (_AT_RISK_LEFT, _AT_RISK_TOP)
        axes.annotate("At risk", (0, 0), corner, ha="right", weight="bold", **_UNDER_AXES)

        for number, (group, name) in enumerate(zip(analysis.groups, names, strict=True)):
            members = patients[patients.group == group]
            time = members.time.to_numpy(float)
            colour = COLOURS[number % len(COLOURS)]
            _draw_curve(axes, time, members.event.to_numpy(float), name, colour)

            line = _AT_RISK_TOP - _AT_RISK_LINE * (number + 1)
            start = (_AT_RISK_LEFT, line)
            axes.annotate(name, (0, 0), start, ha="right", color=colour, **_UNDER_AXES)
            for tick in ticks:
                at_risk = str((time >= tick).sum())
                axes.annotate(at_risk, (tick, 0), (0, line), ha="center", **_UNDER_AXES)
        axes.legend(loc="best", title=f"Log-rank {p_is(analysis.log_rank)}", alignment="left")

    return chart(f"Kaplan-Meier curves: {analysis.label}", draw, (6.6, 4 + 0.17 * len(names)))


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


def _draw_curve(axes: Any, time: Floats, event: Floats, name: str, colour: str) -> None:
    """Draw one curve, with a tick wherever a follow-up ended without an event."""
    times, shares = kaplan_meier(time, event)
    axes.step(times, 100 * shares, where="post", color=colour, label=f"{name} ({len(time)})")
    censored = np.unique(time[event == 0])
    heights = 100 * shares[np.searchsorted(times, censored, "right") - 1]
    axes.plot(censored, heights, "|", color=colour, markersize=4, markeredgewidth=0.6)
