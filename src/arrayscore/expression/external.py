"""Testing a frozen model on labelled samples that it has not seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.messages import Notice, Problem
from arrayscore.expression.model import ExpressionModel, classify, decision_notices
from arrayscore.files.report import percent
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Floats
from arrayscore.learning.comparison import class_metrics, resamples, wilson

RESAMPLES = 1000


def external_test(
    model: ExpressionModel,
    cohort: Cohort,
    path: Path,
    confidence: float,
    prevalence: Floats | None,
    seed: int,
) -> tuple[Cohort, pd.DataFrame, pd.DataFrame]:
    """Return the samples that count, everyone's predictions, and measures with their intervals."""
    spelled = {name.casefold(): name for name in model.classes}
    if unknown := [name for name in cohort.classes if name.casefold() not in spelled]:
        raise InputError(
            Problem.UNKNOWN_CLASSES,
            path=path,
            known=listing(model.classes),
            unknown=listing(unknown),
        )
    values = cohort.genes.aligned(model.genes)
    trained_on = model.fingerprints.recognise(values)
    seen = np.isin(cohort.groups, cohort.groups[trained_on])
    if seen.all():
        raise InputError(Problem.TESTED_ON_TRAINING, path=path)
    names, notes = np.array(cohort.samples), list(cohort.notes)
    if seen.any():
        notes.append(
            Message(Notice.SEEN_LEFT_OUT, count=int(seen.sum()), samples=listing(names[seen]))
        )
    table, shifted = classify(
        model, path, names[~seen].tolist(), values[~seen], confidence, prevalence
    )
    notes = shifted + notes + decision_notices(model, prevalence)
    if model.adaptation:
        notes.append(Message(Notice.HAS_SEEN_THE_VALUES))
    table["label"] = [spelled[label.casefold()] for label in np.array(cohort.labels)[~seen]]
    table = table.assign(method=model.method, repeat=1)
    answered = table.prediction.notna().to_numpy()
    if not answered.all():
        unanswered = table["sample"][~answered]
        notes.append(
            Message(Notice.NOT_CLASSIFIED, count=len(unanswered), samples=listing(unanswered))
        )
    counted = replace(
        cohort,
        samples=list(table["sample"]),
        labels=list(table.label),
        groups=cohort.groups[~seen],
        notes=notes,
        batches=list(np.array(cohort.batches)[~seen]) if cohort.batches else (),
    )
    return counted, table, _measures(model.classes, table, counted, seed)


def readable(measures: pd.DataFrame) -> pd.DataFrame:
    """Return the measures as text."""
    values = measures.dropna(subset="value").set_index("measure")
    table = values.map(percent)
    if "auc" in values.index:
        table.loc["auc"] = ["" if pd.isna(area) else f"{area:.3f}" for area in values.loc["auc"]]
    table = table.rename(index={"balanced_accuracy": "balanced accuracy", "auc": "AUC"})
    return table.reset_index().set_axis(["Measure", "Value", "From", "To"], axis=1)


def _measures(classes: list[str], table: pd.DataFrame, cohort: Cohort, seed: int) -> pd.DataFrame:
    codes = np.array([classes.index(label) for label in table.label])
    probabilities = table[[f"p_{name}" for name in classes]].to_numpy(float)
    right, refer = (table.prediction == table.label).to_numpy(), table.refer.to_numpy(bool)
    calls = np.asarray(pd.Index(classes).get_indexer(pd.Index(table.prediction)))
    draws = pd.DataFrame(
        class_metrics(codes[rows], probabilities[rows], calls[rows])
        for rows in resamples(cohort.groups, RESAMPLES, seed)
    )
    point = class_metrics(codes, probabilities, calls)

    def share(name: str, hits: np.ndarray, among: np.ndarray) -> tuple[str, float, float, float]:
        if not among.any():
            return name, np.nan, np.nan, np.nan
        value = float(hits[among].mean())
        return name, value, *wilson(value, len(set(cohort.groups[among])))

    everyone = np.ones(len(codes), bool)
    rows = [share("accuracy", right, everyone)]
    for name in ("balanced_accuracy", "auc"):
        low, high = draws[name].quantile([0.025, 0.975])
        # With no error every resample is perfect too, which is no interval at all.
        rows.append((name, point[name], *((np.nan, np.nan) if low == 1 else (low, high))))
    rows += [share(f"sensitivity for {name}", right, codes == k) for k, name in enumerate(classes)]
    rows += [share("referred", refer, everyone), share("accuracy of the rest", right, ~refer)]
    return pd.DataFrame(rows, columns=["measure", "value", "low", "high"])
