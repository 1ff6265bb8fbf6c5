"""A comparison in short: the sentences that open its report, and its measures as text.

All take rows of ``agreement.csv``.
"""

import numpy as np
import pandas as pd

from arrayscore.tissue.agreement.scores import PATIENT_STATUS, score_title
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.score.kinds import ALLRED, PERCENT, STATUS
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.study.log import CLASS

FEW_CASES = 30
FEWEST_TO_GRADE = 3
MAX_HEADLINES = 12
_GRADES = ((0.8, "very well"), (0.6, "well"), (0.4, "moderately"))  # from this kappa or ICC up


def opening(measures: pd.DataFrame, first: str, second: str) -> list[str]:
    """Say how well the two sides agree, on the score of each marker that matters most."""
    clauses = []
    coefficients = []
    case_counts = []
    for marker, marker_rows in measures[measures.subset == "all"].groupby("marker", sort=False):
        score = _leading_score(str(marker), list(marker_rows.score))
        rows = marker_rows[marker_rows.score == score]
        values = rows.set_index("measure").value.dropna()
        count = int(rows.n.iloc[0])

        unit = "patient" if score == PATIENT_STATUS else "spot"
        clause = f"{score_title(str(marker), score)} is "
        if "agreement" in values and _is_weighed(measures, str(marker), score):
            share = f"{values['agreement']:.0%}"
            clause += f"the same in {share} of the study, judged from {counted(count, unit)}"
        elif "agreement" in values:
            same = round(values["agreement"] * count)
            clause += f"the same in {same} of {counted(count, unit)}"
        else:
            distance = values["mean_absolute_difference"]
            clause += f"{distance:.1f} points apart on average, in {counted(count, unit)}"
        for measure in ("kappa", "icc"):  # a score has at most one of them
            if measure in values:
                clause += f" ({_measure_name(measure)} {values[measure]:.2f})"
                coefficients.append(values[measure])
        clauses.append(clause)
        case_counts.append(count)

    sentences = []
    if min(case_counts) < FEWEST_TO_GRADE:
        sentences.append(f"{first} and {second} have too few cases in common for a verdict.")
    elif coefficients:
        worst = _grade(min(coefficients))
        best = _grade(max(coefficients))
        grades = worst if worst == best else f"{worst} to {best}"
        sentences.append(f"{first} and {second} agree {grades}.")
    sentences.append(f"{'; '.join(clauses)}.")
    if min(case_counts) < FEW_CASES:
        sentences.append(
            f"With under {FEW_CASES} cases, such figures could easily change: see the intervals."
        )
    return sentences


def headline(measures: pd.DataFrame) -> dict[str, str]:
    """Return the figures for the top of the report, by their captions."""
    leading = measures[
        (measures.subset == "all")
        & (measures.n >= FEWEST_TO_GRADE)
        & measures.measure.isin(["agreement", "icc"])
        & measures.score.isin([STATUS.name, PERCENT.name, CLASS])
    ]
    return {
        f"{row.Measure}, {row.Score} ({counted(int(str(row.Cases)), 'case')})": str(row.Value)
        for row in readable(leading.head(MAX_HEADLINES)).itertuples()
    }


def readable(measures: pd.DataFrame) -> pd.DataFrame:
    """Return rows of the table that `agreement` gives, as text for people."""
    rows = []
    for row in measures.to_dict("records"):
        measure = row["measure"]
        ends = [_as_text(measure, row["low"]), _as_text(measure, row["high"])]
        rows.append(
            {
                "Score": score_title(row["marker"], row["score"]),
                "Spots": row["subset"],
                "Measure": _measure_name(measure),
                "Value": _as_text(measure, row["value"]),
                "95% interval": " to ".join(filter(None, ends)),
                "Cases": row["n"],
            }
        )
    table = pd.DataFrame(
        rows, columns=["Score", "Spots", "Measure", "Value", "95% interval", "Cases"]
    )
    if table.Spots.nunique() > 1:
        return table
    return table.drop(columns="Spots")


def _is_weighed(measures: pd.DataFrame, marker: str, score: str) -> bool:
    subsets = measures.subset[(measures.marker == marker) & (measures.score == score)]
    return "unweighted" in set(subsets)


def _leading_score(marker_key: str, compared: list[str]) -> str:
    main_score = marker_of(marker_key or None).main_score
    for score in (PATIENT_STATUS, STATUS.name, main_score.name, ALLRED.name):
        if score in compared:
            return score
    return compared[0]


def _grade(coefficient: float) -> str:
    for least, words in _GRADES:
        if coefficient >= least:
            return words
    return "poorly"


def _measure_name(measure: str) -> str:
    return "ICC" if measure == "icc" else measure.replace("_", " ")


def _as_text(measure: str, value: float) -> str:
    if np.isnan(value):
        return ""
    if measure == "agreement":
        return f"{value:.1%}"
    return f"{value:.3f}"
