"""Ridge logistic regression for far more features than samples, with classes of equal weight."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from arrayscore.learning.arrays import Floats, Integers


def solve(gram: Floats, codes: Integers, costs: Sequence[float]) -> list[tuple[Floats, Floats]]:
    """Return dual coefficients and intercepts for each cost, with a column for each class.

    ``gram`` holds the inner products of centred features, whose weights are ``features.T @ duals``.
    The solution lies in the span of the samples, so it is found there: exactly, and far sooner.
    """
    squares, axes = np.linalg.eigh(gram)
    spanned = squares > 1e-9 * max(squares[-1], 1e-9)
    lengths = np.sqrt(np.where(spanned, squares, 1))
    axes = axes * spanned
    model = LogisticRegression(class_weight="balanced", max_iter=5000, warm_start=True)
    solutions = []
    for cost in costs:
        model.C = cost
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(axes * lengths, codes)
        duals, intercepts = axes / lengths @ model.coef_.T, model.intercept_.copy()
        if len(intercepts) == 1:
            duals, intercepts = duals * [-0.5, 0.5], intercepts * [-0.5, 0.5]
        solutions.append((duals, intercepts))
    return solutions
