"""How each class fares in a table of predictions, which lists the cohort once for each repeat."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.decisions import cases_needed, cut_for
from arrayscore.learning.arrays import Floats
from arrayscore.learning.comparison import wilson

SENSITIVITIES = (0.8, 0.9, 0.95, 0.99)
MEASURES = ("sensitivity", "specificity", "precision")


class Share(NamedTuple):
    """A share with its 95% interval."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def class_measures(
    predictions: pd.DataFrame, cohort: Cohort, prevalence: Floats | None = None
) -> pd.DataFrame:
    """Return a row for each class. Precision is in this cohort, or else at the ``prevalence``."""
    classes = classes_of(predictions)
    cases = pd.DataFrame(
        {"group": np.resize(cohort.groups, len(predictions)), "repeat": predictions.repeat}
    )
    kept, rows = ~predictions.refer.astype(bool), []
    for code, name in enumerate(classes):
        member, called = predictions.label == name, predictions.prediction == name
        shares = {
            "sensitivity": _share(called, member, cases),
            "specificity": _share(~called, ~member, cases),
            "precision": _share(member, called, cases),
            "unreferred_precision": _share(member, called & kept, cases),
        }
        if prevalence is not None:
            shares["precision"] = _precision_at(prevalence, code, predictions, cases)
        row = {"class": name, "samples": cohort.labels.count(name)}
        for measure, share in shares.items():
            row |= {
                measure: share.value,
                f"{measure}_low": share.low,
                f"{measure}_high": share.high,
            }
        claimed = predictions[f"p_{name}"][called & kept].astype(float)
        rows.append(row | {"unreferred_probability": claimed.mean()})
    return pd.DataFrame(rows)


def cuts(predictions: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """Return each class's cut for some sensitivities, and the specificity that it leaves."""
    rows = []
    for code, name in enumerate(cohort.classes):
        member = cohort.codes == code
        repeats = predictions[f"p_{name}"].to_numpy(float).reshape(-1, len(member))
        for wanted in SENSITIVITIES:
            if len(set(cohort.groups[member])) < cases_needed(wanted):
                continue
            cut = float(np.median([cut_for(own[member], wanted) for own in repeats]))
            specificity = float((repeats[:, ~member] < cut).mean())
            low, high = wilson(specificity, len(set(cohort.groups[~member])))
            rows.append((name, wanted, cut, specificity, low, high))
    columns = ["class", "sensitivity", "cut", "specificity", "specificity_low", "specificity_high"]
    return pd.DataFrame(rows, columns=columns)


def classes_of(predictions: pd.DataFrame) -> list[str]:
    """Return the classes that the model knows, which a test cohort may not all have."""
    return [name[2:] for name in predictions.columns if name.startswith("p_")]


def weights_for(prevalence: Floats, predictions: pd.DataFrame) -> "pd.Series[float]":
    """Return the weights under which the samples have that mix of classes."""
    wanted = pd.Series(prevalence, classes_of(predictions))
    return predictions.label.map(wanted / predictions.label.value_counts()).astype(float)


def _share(hits: "pd.Series[bool]", among: "pd.Series[bool]", cases: pd.DataFrame) -> Share:
    """The interval rests on the patients of one repeat: more repeats are no more evidence."""
    if not among.any():
        return Share()
    value = float(hits[among].mean())
    patients = len(cases[among].drop_duplicates()) / cases.repeat.nunique()
    return Share(value, *wilson(value, max(1, round(patients))))


def _precision_at(
    prevalence: Floats, code: int, predictions: pd.DataFrame, cases: pd.DataFrame
) -> Share:
    """Apply Bayes's rule to the share of each class that gets the call.

    The interval joins those of the true and the false calls, as Donner and Zou do for a ratio.
    """
    classes = classes_of(predictions)
    called = predictions.prediction == classes[code]
    rates = np.array([_share(called, predictions.label == name, cases) for name in classes])
    rates *= prevalence[:, None]
    if np.isnan(rates).any() or not called.any():
        return Share()
    true, others = Share(*rates[code]), np.delete(rates, code, axis=0)
    below, above = np.linalg.norm(others[:, 1:] - others[:, :1], axis=0)
    total = others[:, 0].sum()
    false = Share(total, max(total - below, 0), total + above)
    low, high = _least_share(true, false), 1 - _least_share(false, true)
    return Share(true.value / (true.value + false.value), low, high)


def _least_share(part: Share, rest: Share) -> float:
    """Return the least s for which (1 - s) × part - s × rest could be 0."""
    shares = np.linspace(0, 1, 10_001)
    difference = (1 - shares) * part.value - shares * rest.value
    margin = np.hypot((1 - shares) * (part.value - part.low), shares * (rest.high - rest.value))
    return float(shares[np.argmax(difference <= margin + 1e-12)])
