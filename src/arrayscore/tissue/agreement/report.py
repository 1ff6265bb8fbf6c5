"""The page that reports agreement."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.files.report import (
    COLOURS,
    Chapter,
    Chart,
    Report,
    chart,
    count_chart,
    short_names,
    write_report,
)
from arrayscore.tissue.agreement.measures import by_score, levels_of, limits_of_agreement
from arrayscore.tissue.agreement.scores import CONTINUOUS, NUMERIC, ORDINAL, score_title
from arrayscore.tissue.agreement.summary import headline, opening, readable

KIND = "tissue agreement"
_ABOUT = "95% intervals resample whole patients. Differences are {second} less {first}."
_TERMS = [
    "Agreement is the share of cases that got the very same answer.",
    "Kappa (Cohen's) is agreement beyond chance: 0 is chance and 1 is perfect. Weighted kappa "
    "gives part of the credit for a near miss, by linear weights.",
    "ICC, the intraclass correlation (two-way, absolute agreement, single rater), is the like "
    "measure for numbers. It falls when the two scatter, and also when one is always higher.",
    "Tables of counts and plots show the cases as they were read, without weights.",
    "A Bland-Altman plot shows each spot's difference against its mean. 95% of the differences "
    "are expected between the lower and the upper limit.",
]


def write_agreement(
    folder: Path,
    values: pd.DataFrame,
    measures: pd.DataFrame,
    *,
    first: str,
    second: str,
    design: Sequence[str],
    notes: Sequence[str],
) -> None:
    """Write ``report.html`` from ``pairs.csv``, ``agreement.csv`` and the names of the sides.

    ``design`` says what was compared, and how.
    """
    short_first, short_second = short_names((first, second))
    chapters = [
        Chapter("What was compared", items=[list(design)]),
        Chapter("The measures", items=[_TERMS]),
    ]
    for marker, score, cases in by_score(values):
        title = score_title(marker, score)
        rows = measures[(measures.marker == marker) & (measures.score == score)]
        chapter = Chapter(title, items=[readable(rows).drop(columns="Score")])
        if score in CONTINUOUS:
            chapter.items.append(_bland_altman(title, cases, short_first, short_second))
        else:
            chapter.items.append(_contingency(title, score, cases, short_first, short_second))
        if score in NUMERIC:
            chapter.items.append(_disagreements(title, score, cases))
        chapters.append(chapter)
    if notes:
        chapters.append(Chapter("Notes", items=[list(notes)]))

    title = f"Agreement of {first} and {second}"
    answer = opening(measures, first, second)
    about = _ABOUT.format(first=first, second=second)
    write_report(folder, Report(KIND, title, about, answer, headline(measures), chapters))


def _contingency(title: str, score: str, cases: pd.DataFrame, first: str, second: str) -> Chart:
    levels = levels_of(score, cases)
    counts = pd.crosstab(cases["first"].to_numpy(), cases["second"].to_numpy())
    counts = counts.reindex(index=levels, columns=levels, fill_value=0)
    return count_chart(f"{title}: cases", counts.rename_axis(index=first, columns=second))


def _bland_altman(title: str, cases: pd.DataFrame, first: str, second: str) -> Chart:
    values = cases[["first", "second"]].to_numpy(float)
    differences = values[:, 1] - values[:, 0]
    weights = cases.weight.to_numpy(float)
    lower, upper = limits_of_agreement(differences, weights)
    mean = np.average(differences, weights=weights)

    def draw(axes: Any) -> None:
        axes.plot(values.mean(axis=1), differences, "o", alpha=0.6, markersize=4, label="spots")
        axes.axhline(mean, color=COLOURS[1], label="mean difference")
        axes.axhline(lower, color=COLOURS[1], linestyle=":", label="95% limits")
        axes.axhline(upper, color=COLOURS[1], linestyle=":")
        axes.set(xlabel="Mean of the two, points", ylabel=f"{second} less {first}, points")
        axes.legend(fontsize=8)

    return chart(f"{title}: Bland-Altman plot", draw, (4.4, 3.6))


def _disagreements(title: str, score: str, cases: pd.DataFrame) -> Chart:
    distances = np.abs(cases["second"].to_numpy(float) - cases["first"].to_numpy(float))

    def draw(axes: Any) -> None:
        if score in ORDINAL:
            axes.hist(distances, bins=np.arange(distances.max() + 2) - 0.5, rwidth=0.85)
            axes.set(xlabel="Absolute difference, levels", ylabel="Spots")
        else:
            axes.hist(distances, bins=12, rwidth=0.85)
            axes.set(xlabel="Absolute difference, points", ylabel="Spots")
        axes.xaxis.get_major_locator().set_params(integer=True)

    return chart(f"{title}: disagreements", draw, (3.2, 3.6))
