"""How well risks and numbers fit the truth, beside their concordance."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.comparison import resamples
from arrayscore.learning.concordance import Estimate, count_pairs, estimate
from arrayscore.learning.survival import covariate_terms, cox
from arrayscore.learning.targets import Graded, Numbers, Survival

RESAMPLES = 1000


def errors_of(target: Graded, predictions: Floats) -> dict[str, float]:
    """Return a number's R², correlation and mean absolute error. Follow-up has none."""
    if not isinstance(target, Numbers):
        return {}
    truth = target.values
    errors = predictions - truth
    varies = np.ptp(truth) > 0
    both_vary = varies and np.ptp(predictions) > 0
    return {
        "r2": float(1 - np.mean(errors**2) / truth.var()) if varies else np.nan,
        "correlation": float(np.corrcoef(truth, predictions)[0, 1]) if both_vary else np.nan,
        "mean_absolute_error": float(np.abs(errors).mean()),
    }


def errors_with_intervals(
    target: Numbers, predictions: Floats, groups: Integers, seed: int
) -> dict[str, Estimate]:
    """Return `errors_of`, with intervals from a bootstrap of patients."""
    draws = pd.DataFrame(
        errors_of(target[rows], predictions[rows]) for rows in resamples(groups, RESAMPLES, seed)
    )
    return {
        name: Estimate(value, *draws[name].quantile([0.025, 0.975]))
        for name, value in errors_of(target, predictions).items()
    }


def hazard_ratio(
    target: Survival, risks: Floats, covariates: pd.DataFrame | None = None
) -> Estimate:
    """Return the hazard ratio for one standard deviation of risk, beside any covariates."""
    terms = pd.DataFrame({"(risk)": risks / (risks.std() or 1)})
    if covariates is not None:
        terms = terms.join(covariate_terms(covariates.reset_index(drop=True)), how="inner")
    rows = terms.index.to_numpy()
    fit = cox(target.time[rows], target.event[rows], terms).iloc[0]
    return Estimate(fit.hazard_ratio, fit.low, fit.high)


def first_of_each(groups: Integers) -> Integers:
    """Return one sample of each patient, for what would count a second as another patient."""
    return np.sort(np.unique(groups, return_index=True)[1])


def within_batches(
    batches: Sequence[str],
    target: Graded,
    groups: Integers,
    values: Floats,
    folds: Integers | None = None,
) -> Estimate | None:
    """Compare only samples of one batch. ``values`` and ``folds`` are repeats by samples."""
    names, own = np.unique(batches, return_inverse=True)
    if len(names) < 2:
        return None
    blocks = own[None] if folds is None else folds * len(names) + own
    each = [count_pairs(target, row, groups, own) for row, own in zip(values, blocks, strict=True)]
    return estimate(reduce(add, each), target, groups, cross_validated=folds is not None)
