"""Survival curves and forest plots, as a journal prints them."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from arrayscore.files.report import COLOURS, Chart, chart, p_is, p_value, short_names

# The groups' lines differ in their dashes, so that they can be told apart in grey.
_DASHES = ((), (5, 2), (1, 1.4), (6, 1.5, 1, 1.5), (2.5, 1.2), (6, 1.5, 1, 1.5, 1, 1.5), (10, 2))
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 36, 48, 60, 120)
_MOST_TICKS = 9
_ROW_POINTS = 13  # from one row of numbers at risk to the next
_AT_RISK_POINTS = -46  # from the axes' lower edge to the heading of those rows
_RATIO_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
_NARROW_RATIO_TICKS = (0.5, 0.67, 0.8, 1, 1.25, 1.5, 2)


class Curve(Protocol):
    """What `learning.survival.kaplan_meier` returns."""

    @property
    def times(self) -> np.ndarray: ...
    @property
    def shares(self) -> np.ndarray: ...
    @property
    def low(self) -> np.ndarray: ...
    @property
    def high(self) -> np.ndarray: ...
    @property
    def follow_up(self) -> np.ndarray: ...
    @property
    def censored(self) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class ForestRow:
    """One hazard ratio with its 95% interval, which are NaN if it could not be estimated."""

    label: str
    ratio: float
    low: float
    high: float
    p: float


def survival_chart(
    subject: str,
    curves: Mapping[str, Curve],
    *,
    log_rank: float,
    endpoint: str,
    time_unit: str | None,
) -> Chart:
    """Draw each named group's curve and 95% band, over its numbers at risk.

    ``subject`` is what the groups are of, and ``endpoint`` is such as "Overall survival".
    """
    names = short_names(curves, 40)
    last_time = max(1e-6, *(curve.times[-1] for curve in curves.values()))
    legend_columns = 2 if max(map(len, names)) <= 24 else 1
    legend_rows = math.ceil(len(names) / legend_columns)

    def draw(axes: Any) -> None:
        over_legend = 10 + _ROW_POINTS * legend_rows
        axes.set_title(subject, weight="bold", pad=over_legend)
        if not np.isnan(log_rank):
            axes.set_title(f"Log-rank {p_is(log_rank)}", loc="right", fontsize=9.5, pad=over_legend)
        axes.set(xlim=(0, 1.02 * last_time), ylim=(0, 102))
        axes.set_xlabel(f"Time ({time_unit})" if time_unit else "Time")
        axes.set_ylabel(textwrap.fill(f"{endpoint} (%)", 40))
        ticks = _time_ticks(axes, last_time, time_unit)
        axes.set_xticks(ticks)

        _under_axes(axes, "Number at risk", 0, row=0, ha="right", weight="bold")
        for number, (name, curve) in enumerate(zip(names, curves.values(), strict=True)):
            _draw_curve(axes, curve, name, number, band_opacity=min(0.14, 0.32 / len(names)))
            _under_axes(axes, name, 0, row=number + 1, ha="right")
            for tick in ticks:
                at_risk = int((curve.follow_up >= tick).sum())
                _under_axes(axes, str(at_risk), tick, row=number + 1, ha="center")
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),  # above the axes, where no curve or band can be
            ncols=legend_columns,
            handlelength=3.2,
            fontsize=8.5,
            borderaxespad=0.2,
            borderpad=0,
        )

    width = 5.2 + 0.065 * max(14, *map(len, names))
    size = (width, 4.1 + 0.18 * (len(names) + legend_rows))
    return chart(f"Kaplan-Meier curves: {subject}", draw, size, for_paper=True)


def forest_chart(
    title: str, groups: Mapping[str, Sequence[ForestRow]], *, endpoint: str | None
) -> Chart:
    """Draw hazard ratios on a log scale, each group of rows under its heading."""
    rows = [row for members in groups.values() for row in members]
    line_count = len(groups) + len(rows)
    left, right, ticks = _ratio_axis(rows)
    longest = max(*(1.12 * len(heading) for heading in groups), *(len(r.label) + 2 for r in rows))
    label_points = 5.0 * longest + 12

    def draw(axes: Any) -> None:
        def write(text: str, line: float, side: int, points: float, **style: Any) -> None:
            axes.annotate(
                text,
                (side, line),
                (points, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                annotation_clip=False,
                va="center",
                fontsize=9,
                **style,
            )

        axes.set_title("")
        axes.set(xscale="log", xlim=(left, right), ylim=(line_count - 0.3, -0.5), yticks=[])
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        axes.set_xlabel(f"Hazard ratio\n{endpoint}" if endpoint else "Hazard ratio")
        axes.spines.left.set_visible(False)
        axes.axvline(1, color="0.45", linewidth=0.8, linestyle=(0, (3, 2)))
        write("Hazard ratio (95% CI)", -1, 1, 10, weight="bold")
        write("p", -1, 1, 165, weight="bold", ha="right")
        line = 0
        for heading, members in groups.items():
            write(heading, line, 0, -label_points, weight="bold")
            for row in members:
                line += 1
                write(row.label, line, 0, 10 - label_points)
                write(ratio_with_interval(row.ratio, row.low, row.high), line, 1, 10)
                if not np.isnan(row.ratio):
                    write(p_value(row.p), line, 1, 165, ha="right")
                    _draw_interval(axes, row, line, left, right)
            line += 1

    size = (label_points / 72 + 4.9, 1 + 0.22 * line_count)
    return chart(title, draw, size, for_paper=True)


def ratio_with_interval(ratio: float, low: float, high: float) -> str:
    """Write a hazard ratio as "1.40 (1.21 to 1.62)"."""
    if np.isnan(ratio):
        return "not estimable"
    texts = []
    for value in (ratio, low, high):
        if value >= 1000:
            texts.append("> 999")
        elif value < 0.005:
            texts.append("< 0.01")
        else:
            texts.append(f"{value:.2f}" if value < 10 else f"{value:.1f}")
    return "{} ({} to {})".format(*texts)


def _time_ticks(axes: Any, last_time: float, unit: str | None) -> list[float]:
    """Months are counted in whole years, where that fits."""
    if unit == "months":
        for step in _MONTH_STEPS:
            if 2 <= last_time / step < _MOST_TICKS:
                return [step * count for count in range(int(last_time // step) + 1)]
    return [tick for tick in axes.get_xticks() if tick <= last_time]


def _under_axes(axes: Any, text: str, time: float, *, row: int, ha: str, **style: Any) -> None:
    axes.annotate(
        text,
        (time, 0),
        (-18 if ha == "right" else 0, _AT_RISK_POINTS - _ROW_POINTS * row),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        fontsize=8.5,
        ha=ha,
        **style,
    )


def _draw_curve(axes: Any, curve: Curve, name: str, number: int, *, band_opacity: float) -> None:
    """Draw one curve, with a tick wherever a follow-up ended without an event."""
    colour = COLOURS[number % len(COLOURS)]
    line = (0, _DASHES[number % len(_DASHES)])
    # A band ends where its curve falls to 0, and not one corner sooner.
    low = 100 * np.nan_to_num(curve.low)
    high = 100 * np.nan_to_num(curve.high)
    axes.fill_between(
        curve.times, low, high, step="post", color=colour, alpha=band_opacity, linewidth=0
    )
    axes.step(
        curve.times, 100 * curve.shares, where="post", color=colour, linestyle=line, label=name
    )
    censored = np.unique(curve.censored)
    heights = 100 * curve.shares[np.searchsorted(curve.times, censored, "right") - 1]
    axes.plot(censored, heights, "|", color=colour, markersize=4.5, markeredgewidth=0.45)


def _ratio_axis(rows: Sequence[ForestRow]) -> tuple[float, float, list[float]]:
    """Return the axis's ends and its ticks. An interval may reach beyond them."""
    ends = [end for row in rows for end in (row.low, row.high) if not np.isnan(end)]
    left = max(min([0.8, *ends]) / 1.1, _RATIO_TICKS[0])
    right = min(max([1.25, *ends]) * 1.1, _RATIO_TICKS[-1])
    if right / left < 4:
        ticks: Sequence[float] = _NARROW_RATIO_TICKS
    elif right / left < 150:
        ticks = _RATIO_TICKS
    else:
        ticks = _RATIO_TICKS[::3]
    return left, right, [tick for tick in ticks if left <= tick <= right]


def _draw_interval(axes: Any, row: ForestRow, line: int, left: float, right: float) -> None:
    axes.hlines(line, max(row.low, left), min(row.high, right), color="black", linewidth=1)
    axes.plot(row.ratio, line, "s", color="black", markersize=4.5)
    if row.low < left:
        axes.plot(left, line, "<", color="black", markersize=4, clip_on=False)
    if row.high > right:
        axes.plot(right, line, ">", color="black", markersize=4, clip_on=False)
