"""Charts of how a study's scores are spread. They are plain SVG, since every run writes them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arrayscore.files.page import render_page
from arrayscore.files.report import CREATOR, Chart
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.markers import Marker, in_usual_order
from arrayscore.tissue.score.scales import Scale

TEMPLATE = Path(__file__).with_name("templates") / "bars.svg"
_PERCENT_CUTS = (1, 5, *range(10, 100, 10))
_DENSITY_CUTS = (10, 30, 100, 300, 1000, 3000)
PERCENT_BINS = Scale(("<1", *map(str, _PERCENT_CUTS)), _PERCENT_CUTS)
DENSITY_BINS = Scale(("0", *map(str, _DENSITY_CUTS)), _DENSITY_CUTS)


@dataclass(frozen=True)
class _Axis:
    """What one chart counts the spots by."""

    score: str
    title: str
    caption: str
    levels: Sequence[Any]
    bins: Scale | None = None  # from a number to a level


def distributions(results: Results) -> list[Chart]:
    """Return each marker's charts, leaving out the controls."""
    scored = defaultdict(list)
    for result in results.spots.values():
        if result.answer.status == "scored" and result.place.core.role != "control":
            scored[result.marker_name].append(result)
    charts = []
    for marker_name in in_usual_order(scored):
        marker = results.marker(marker_name)
        for axis in _axes(marker):
            bars = _bars(axis, scored[marker_name])
            if not any(total for _, total, _ in bars):
                continue
            title = f"{marker.label or 'Stain'}: {axis.title}"
            svg = render_page(TEMPLATE, title=title, unit=axis.caption, bars=bars, creator=CREATOR)
            charts.append(Chart(title, svg.encode()))
    return charts


def _bars(axis: _Axis, spots: Sequence[SpotResult]) -> list[tuple[Any, int, int]]:
    """Return each level with its number of spots, and of referred spots."""
    total = Counter[Any]()
    referred = Counter[Any]()
    for result in spots:
        level = getattr(result.answer.scores, axis.score)
        if axis.bins and level is not None:
            level = axis.bins.level(level)
        total[level] += 1
        referred[level] += result.refer
    return [(level, total[level], referred[level]) for level in axis.levels]


def _axes(marker: Marker) -> list[_Axis]:
    main = marker.main_score
    if main.form == "words":  # they are its statuses
        axes = []
    elif main.levels:
        caption = f"score, {main.levels[0].label} to {main.levels[-1].label}"
        axes = [_Axis(main.name, "score", caption, main.values)]
    else:
        axes = [_binned(main.name, main.label.lower(), PERCENT_BINS)]
    if marker.lists(kinds.CPS.name) and main.name != kinds.CPS.name:
        axes.append(_binned(kinds.CPS.name, kinds.CPS.label.lower(), PERCENT_BINS))
    if marker.lists(kinds.ALLRED.name):
        axes.append(_Axis(kinds.ALLRED.name, "Allred score", "Allred score", kinds.ALLRED.values))
    if marker.lists(kinds.DENSITY.name):
        axes.append(_binned(kinds.DENSITY.name, kinds.DENSITY.label.lower(), DENSITY_BINS))
    if marker.statuses:
        caption = "status"
        if marker.cutoffs:
            caption += f", cut at {marker.cutoffs.worded}"
        elif marker.status:
            caption += ", cut at " + " and ".join(f"{cut:.6g}%" for cut in marker.status.cuts)
        axes.append(_Axis(kinds.STATUS.name, "status", caption, marker.statuses))
    return axes


def _binned(score: str, title: str, bins: Scale) -> _Axis:
    return _Axis(score, title, f"{title}, from", bins.levels, bins)
