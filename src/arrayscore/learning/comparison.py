"""Measuring classifiers, and testing whether they differ."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.metrics import roc_auc_score

from arrayscore.learning.arrays import Floats, Integers


def class_metrics(
    codes: Integers, probabilities: Floats, calls: Integers | None = None
) -> dict[str, float]:
    """Return accuracy, balanced accuracy and AUC: the mean of each class against the rest.

    A row of NaN is a sample that got no answer. It is not right, and has no part in the AUC.
    Without ``calls``, the likeliest class is called.
    """
    answered = np.isfinite(probabilities).all(axis=1)
    calls = probabilities.argmax(axis=1) if calls is None else calls
    right = (calls == codes) & answered
    recalls = [right[codes == code].mean() for code in np.unique(codes)]
    codes, probabilities = codes[answered], probabilities[answered]
    classes = np.unique(codes)
    apart = classes[1:] if probabilities.shape[1] == 2 else classes  # two have the same area
    areas = [roc_auc_score(codes == k, probabilities[:, k]) for k in apart if len(classes) > 1]
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean(recalls)),
        "auc": float(np.mean(areas or np.nan)),
    }


def wilson(share: float, n: float) -> tuple[float, float]:
    """Return the 95% score interval of a share of ``n`` independent cases."""
    z = stats.norm.ppf(0.975)
    centre, half = share + z**2 / (2 * n), z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return max(0.0, (centre - half) / (1 + z**2 / n)), min(1.0, (centre + half) / (1 + z**2 / n))


def resamples(groups: Integers, count: int, seed: int) -> list[Integers]:
    """Return bootstrap samples of row indices, drawing whole groups."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    draws = np.random.default_rng(seed).integers(len(members), size=(count, len(members)))
    return [np.concatenate([members[k] for k in draw]) for draw in draws]


def anova(samples: Sequence[ArrayLike]) -> float:
    """Return the p-value of a one-way ANOVA; NaN if nothing varies within the samples."""
    arrays = [np.asarray(sample, float) for sample in samples]
    if len(arrays) < 2 or max(np.ptp(array) for array in arrays) < 1e-12:
        return np.nan
    return float(stats.f_oneway(*arrays).pvalue)


def corrected_t_test(differences: ArrayLike, n_folds: int) -> float:
    """Return the p-value for per-fold differences, allowing for overlapping training sets.

    The variance is Nadeau and Bengio's: (1/n + test size/training size) times the sample variance.
    """
    values = np.asarray(differences, float)
    variance = values.var(ddof=1) * (1 / len(values) + 1 / (n_folds - 1))
    if variance < 1e-24:
        return 1.0 if abs(values.mean()) < 1e-12 else np.nan
    return float(2 * stats.t.sf(abs(values.mean()) / np.sqrt(variance), len(values) - 1))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values for their number."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.asarray(np.minimum(adjusted, 1)[np.argsort(order)])
