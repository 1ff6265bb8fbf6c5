import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from arrayscore.learning.ridge_logistic import solve


@pytest.mark.parametrize("shape", [(30, 200), (60, 4)])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_solution_on_the_kernel_is_scikit_learns_on_the_features(shape, n_classes):
    features, new = np.random.default_rng(0).normal(size=(2, *shape))
    features -= features.mean(axis=0)
    codes, costs = np.minimum(np.arange(len(features)) % 6, n_classes - 1), [0.01, 0.1]
    solutions = solve(features @ features.T, codes, costs)
    for cost, (duals, intercepts) in zip(costs, solutions, strict=True):
        peer = LogisticRegression(C=cost, class_weight="balanced", tol=1e-8).fit(features, codes)
        ours = softmax(new @ features.T @ duals + intercepts, axis=1)
        np.testing.assert_allclose(ours, peer.predict_proba(new), atol=0.01)
