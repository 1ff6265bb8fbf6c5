"""What both reports say of each class: its measures, its probabilities and its cuts."""

import numpy as np
import pandas as pd

from arrayscore.errors import Message
from arrayscore.expression import charts
from arrayscore.expression.class_measures import MEASURES, classes_of, weights_for
from arrayscore.expression.decisions import mix_in_words
from arrayscore.expression.messages import Notice
from arrayscore.files.report import Chapter, Link, percent
from arrayscore.learning.arrays import Floats

SAME_MIX = 0.05  # shares that differ by less need no second chart


def overconfidence(measures: pd.DataFrame) -> list[str]:
    """Name the classes whose unreferred calls are clearly less often right than they claim."""
    bold = measures[measures.unreferred_precision_high < measures.unreferred_probability]
    return [
        f"Unreferred calls of {row['class']} have a mean probability of "
        f"{row.unreferred_probability:.2f}, but {row.unreferred_precision:.0%} of them are right "
        "in this cohort. See 'Probabilities'."
        for _, row in bold.iterrows()
    ]


def each_class(measures: pd.DataFrame, prevalence: Floats | None) -> Chapter:
    """Give sensitivity, specificity and precision."""
    where = "in this cohort"
    if prevalence is not None:
        where = f"for the stated mix ({mix_in_words(list(measures['class']), prevalence)})"
    table = pd.DataFrame({"Class": measures["class"], "Samples": measures.samples})
    for measure in MEASURES:
        table[measure.capitalize()] = _with_intervals(measures, measure)
    return Chapter(
        "Each class",
        "Sensitivity is the share of a class that is found, and specificity the share of other "
        "samples that are not taken for it. Precision is the share of its calls that are right, "
        f"{where}: it falls as the class gets rarer. Intervals are 95%.",
        [table, Link("These figures are in", "class_measures.csv")],
    )


def probabilities(
    predictions: pd.DataFrame, measures: pd.DataFrame, assumed: Floats | None
) -> Chapter:
    """Set the probabilities against what came true. ``assumed`` is the mix that they are for."""
    predictions = predictions.dropna(subset="prediction")
    classes = classes_of(predictions)
    text = "A probability of 0.8 should come true 8 times in 10, which is the dotted line."
    pictures = [charts.calibration("Calibration in this cohort", predictions, classes)]
    found = predictions.label.value_counts(normalize=True).reindex(classes).to_numpy(float)
    if assumed is not None:
        text += f" {Message(Notice.ASSUMED_MIX, mix=mix_in_words(classes, assumed))}"
        if np.abs(found - assumed).max() > SAME_MIX:
            title, weights = "Calibration in the assumed mix", weights_for(assumed, predictions)
            pictures.append(charts.calibration(title, predictions, classes, weights))
    called = measures.dropna(subset="unreferred_probability")
    table = pd.DataFrame(
        {
            "Unreferred calls of": called["class"],
            "Mean probability": called.unreferred_probability.map("{:.2f}".format),
            "Right in this cohort": _with_intervals(called, "unreferred_precision"),
        }
    )
    return Chapter("Probabilities", text, [*pictures, table] if len(table) else [*pictures])


def cuts_for_sensitivity(cuts: pd.DataFrame) -> list[Chapter]:
    """Give what each sensitivity costs in specificity."""
    if cuts.empty:
        return []
    table = pd.DataFrame(
        {
            "Class": cuts["class"],
            "To find": cuts.sensitivity.map("{:.0%}".format),
            "Call it from a probability of": cuts.cut.map("{:.3g}".format),
            "Specificity": _with_intervals(cuts, "specificity"),
        }
    )
    text = Message(Notice.ABOUT_CUTS)
    return [
        Chapter("Cuts for a wanted sensitivity", text, [table, Link("These are in", "cuts.csv")])
    ]


def _with_intervals(table: pd.DataFrame, measure: str) -> list[str]:
    rows = table[[measure, f"{measure}_low", f"{measure}_high"]].to_numpy(float)
    return [
        "" if np.isnan(value) else f"{percent(value)} ({100 * low:.0f}–{100 * high:.0f}%)"
        for value, low, high in rows
    ]
