"""The sentences with which an expression report gives its answer."""

import numpy as np
import pandas as pd

from arrayscore.expression.cohort import Cohort
from arrayscore.files.report import p_is
from arrayscore.files.rows import listing
from arrayscore.learning.comparison import wilson
from arrayscore.learning.permutation import chance_p

SIGNIFICANT = 0.05


def against_chance(name: str, predictions: pd.DataFrame, cohort: Cohort) -> str:
    """Say how accurate a method is, and whether that is more than guessing."""
    right = predictions.label == predictions.prediction
    low, high = wilson(right.mean(), len(set(cohort.groups)))
    sentence = (
        f"{name} is right for {right.mean():.1%} of the samples (95% interval {low:.0%} to "
        f"{high:.0%})."
    )
    by_class = right.groupby(predictions.label).mean()
    if len(by_class) == 1:
        return f"{sentence} They are all of one class."
    p = _p_of_chance(predictions, cohort)
    verdict = "better than" if p < SIGNIFICANT else "not clearly better than"
    within = " within batches" if len(set(cohort.batches)) > 1 else ""
    sentence += (
        f" With every class counted equally it is right for {by_class.mean():.1%}, which is "
        f"{verdict} always naming the largest class ({1 / len(by_class):.1%}), by a permutation "
        f"test{within} ({p_is(p)})."
    )
    if by_class.min() < right.mean() - 0.1:
        sentence += f" It is least often right for {by_class.idxmin()} ({by_class.min():.0%})."
    return sentence


def beats_chance(predictions: pd.DataFrame, cohort: Cohort) -> bool:
    """Say whether the balanced accuracy is beyond what shuffled labels give."""
    return _p_of_chance(predictions, cohort) < SIGNIFICANT


def _p_of_chance(predictions: pd.DataFrame, cohort: Cohort) -> float:
    """The predictions list the cohort's samples in order, once for each repeat."""
    named = np.column_stack([predictions.prediction == name for name in cohort.classes])
    calls = named.reshape(-1, len(cohort.samples), len(cohort.classes)).mean(axis=0)
    batches = np.unique(cohort.batches, return_inverse=True)[1] if cohort.batches else None
    return chance_p(
        cohort.codes, calls, cohort.groups, batches, cross_validated="fold" in predictions
    )


def choice(method: str, tests: pd.DataFrame, *, useful: bool = True) -> list[str]:
    """Say whether another method is really better, by the corrected test."""
    pairs = tests[(tests.question == "method") & tests[["first", "second"]].eq(method).any(axis=1)]
    if pairs.empty:
        return []
    ours = pairs["first"] == method
    gains = pairs.difference.where(~ours, -pairs.difference)
    gains.index = pd.Index(pairs["second"].where(ours, pairs["first"]))
    real = gains[(pairs.p_corrected_holm < 0.05).to_numpy()]
    if (real > 0).any():
        gain = f"{100 * real.max():.1f} points better in balanced accuracy"
        return [f"Use {real.idxmax()}: it is {gain}, beyond chance."]
    if not useful:
        return ["No other method is clearly better."]
    if len(real):
        beaten = listing(real.index, 12)
        return [f"Use {method}: no other method is clearly better, and it beats {beaten}."]
    return [f"Use {method}: no other method is clearly better or worse."]


def referral(predictions: pd.DataFrame) -> str:
    """Say what referral costs and gains."""
    right, refer = predictions.label == predictions.prediction, predictions.refer.astype(bool)
    if refer.all() or not refer.any():
        return f"It refers {'every' if refer.all() else 'no'} sample as doubtful or unfamiliar."
    sentence = (
        f"It refers {refer.mean():.0%} to a person as doubtful or unfamiliar, and is right for "
        f"{right[~refer].mean():.1%} of the rest."
    )
    if right[~refer].mean() < right.mean():
        sentence += (
            f" That is less than for all samples ({right.mean():.1%}): here referral does not "
            "find the errors, so an answer that is not referred is no safer."
        )
    return sentence
