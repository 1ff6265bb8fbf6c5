"""Marker against marker, as the report and the app show it. ``pairs.html`` lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arrayscore.files.page import render_page
from arrayscore.files.report import CREATOR, Chart
from arrayscore.learning.arrays import Floats
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.results.pairs import FEWEST_PATIENTS, MarkerPair, MarkerReadings

TEMPLATE = Path(__file__).with_name("templates") / "scatter.svg"
MOST_IN_REPORT = 10  # pairs: all those of five markers
SCATTER = 0.25  # of a level, to either side, so that patients of one level can be told apart


@dataclass(frozen=True)
class PairView:
    """A pair with its plot, and what it shows in words."""

    pair: MarkerPair
    title: str
    chart: Chart
    sentences: list[str]


@dataclass(frozen=True)
class _Axis:
    """Places along an axis run from 0 to 1. A patient without one has NaN."""

    caption: str
    ticks: list[tuple[float, str]]
    cuts: list[float]
    places: Floats


def pair_view(pair: MarkerPair) -> PairView:
    """Draw a pair, with the first marker upwards, as it stands in the rows of the table."""
    title = f"{pair.first.label} against {pair.second.label}"
    patients = pair.patients
    generator = np.random.default_rng(0)
    up = _axis(pair.first, patients.first_score, patients.first_group, generator)
    across = _axis(pair.second, patients.second_score, patients.second_group, generator)
    points = np.column_stack([across.places, up.places])
    is_plotted = np.isfinite(points).all(axis=1)
    is_referred = patients.refer.to_numpy()
    svg = render_page(
        TEMPLATE,
        title=title,
        up=up,
        across=across,
        settled=points[is_plotted & ~is_referred].tolist(),
        referred=points[is_plotted & is_referred].tolist(),
        creator=CREATOR,
    )
    return PairView(
        pair, title, Chart(title, svg.encode()), _sentences(pair, int(is_plotted.sum()))
    )


def report_views(pairs: Sequence[MarkerPair]) -> list[PairView]:
    """Draw the pairs that a report has room for: the most closely correlated, in their order."""
    closest = sorted(pairs, key=lambda pair: -abs(pair.correlation.rho) if pair.correlation else 0)
    return [pair_view(pair) for pair in pairs if pair in closest[:MOST_IN_REPORT]]


def _sentences(pair: MarkerPair, plotted: int) -> list[str]:
    count = len(pair.patients)
    sentences = [f"{counted(count, 'patient')} with a result for both."]
    if referred := int(pair.patients.refer.sum()):
        sentences.append(f"Referred for either, and counted as they stand: {referred}.")
    if unplotted := count - plotted:
        sentences.append(f"Not in the plot, for lack of an exact score: {unplotted}.")
    if untabled := count - int(pair.table.to_numpy().sum()):
        sentences.append(f"Not in the table, for lack of a status: {untabled}.")
    if found := pair.correlation:
        interval = f"95% interval {found.low:.2f} to {found.high:.2f}"
        sentences.append(f"Spearman's correlation of the scores is {found.rho:.2f} ({interval}).")
    elif "words" not in (pair.first.kind.form, pair.second.kind.form):
        sentences.append(f"A correlation needs {FEWEST_PATIENTS} patients, and scores that vary.")
    return sentences


def _axis(
    marker: MarkerReadings, given: ArrayLike, groups: ArrayLike, generator: np.random.Generator
) -> _Axis:
    kind = marker.kind
    scores = np.asarray(given, float)
    caption = f"{marker.label}, {kind.short}" if kind.short != marker.label else kind.label
    if kind.form == "words":
        labels = {group: group for group in marker.groups}
        return _axis_of_levels(marker.label, labels, groups, generator)
    if kind.levels:
        labels_of_levels = {level.value: level.label for level in kind.levels}
        return _axis_of_levels(caption, labels_of_levels, scores, generator)
    if np.isinf(kind.highest):  # densities span several powers of ten
        powers = max(int(np.ceil(np.log10(np.nanmax(scores, initial=1)))), 1)
        span = np.log1p(10**powers)
        marks = [0, *(10**power for power in range(1, powers + 1))]
        ticks = [(float(np.log1p(mark) / span), str(mark)) for mark in marks]
        return _Axis(caption, ticks, [], np.log1p(scores) / span)
    ticks = [(quarter / 4, f"{kind.highest * quarter / 4:g}") for quarter in range(5)]
    return _Axis(caption, ticks, [cut / kind.highest for cut in marker.cuts], scores / kind.highest)


def _axis_of_levels(
    caption: str, labels: Mapping[Any, str], values: ArrayLike, generator: np.random.Generator
) -> _Axis:
    """``labels`` are by value, in order."""
    centres = {value: (rank + 0.5) / len(labels) for rank, value in enumerate(labels)}
    ticks = [(centres[value], label) for value, label in labels.items()]
    places = np.array([centres.get(value, np.nan) for value in np.asarray(values)])
    places += generator.uniform(-SCATTER, SCATTER, len(places)) / len(labels)
    return _Axis(caption, ticks, [], places)
