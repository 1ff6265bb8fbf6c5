import numpy as np
import pytest
from scipy import stats

from arrayscore.learning import OrdinalGP
from arrayscore.learning.ordinal import Objective
from benchmarks.learning import ordinal_error

VARIANTS = [(i, k) for i in ("ep", "map") for k in ("gaussian", "linear")]


def graded(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((count, 2))
    return x, np.digitize(x[:, 0] + rng.normal(0, 0.05, count), [0.2, 0.4, 0.8])


@pytest.mark.parametrize(("inference", "kernel"), VARIANTS)
def test_gradients_match_finite_differences(inference, kernel):
    objective, at = Objective(*graded(25), kernel, inference), np.array([0.5, -1, -0.6, -0.4, -0.2])
    slopes = [(objective(at + h)[0] - objective(at - h)[0]) / 2e-4 for h in 1e-4 * np.eye(5)]
    np.testing.assert_allclose(objective(at)[1], slopes, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("inference", "error"), [("ep", 0.01), ("map", 0.1)])
def test_the_evidence_matches_the_exact_integral(inference, error):
    x, edges = np.array([[0.0], [0.6], [1.5]]), np.array([-np.inf, -0.3, 0.7, np.inf])
    noisy = stats.multivariate_normal(cov=np.exp(-((x - x.T) ** 2) / 2) + 0.5 * np.eye(3), seed=0)
    exact = np.log(noisy.cdf(edges[1:], lower_limit=edges[:-1]))
    value = Objective(x, np.arange(3), "gaussian", inference)(
        np.array([0, np.log(0.5) / 2, -0.3, 0])
    )
    assert -value[0] == pytest.approx(exact, abs=error)


@pytest.mark.parametrize(("inference", "kernel"), VARIANTS)
@pytest.mark.parametrize("count", [20, 2000])
def test_few_and_many_spots_with_a_level_that_never_occurs(inference, kernel, count):
    levels, (x, y), (new, truth) = np.array([0, 1, 3, 6]), graded(count), graded(300, seed=1)
    model = OrdinalGP(inference, kernel=kernel, random_state=0).fit(x, levels[y])
    assert (model.predict(new) == levels[truth]).mean() > (0.7 if count == 20 else 0.82)
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)


@pytest.mark.parametrize(("inference", "kernel"), VARIANTS)
def test_identical_inputs_give_the_labels_shares(inference, kernel):
    y = np.repeat([1, 2, 3], [45, 20, 35])
    model = OrdinalGP(inference, kernel=kernel, random_state=0).fit(np.ones((100, 2)), y)
    np.testing.assert_allclose(model.predict_proba([[1, 1]])[0], [0.45, 0.2, 0.35], atol=0.04)
    assert model.predict([[1, 1]]) == 2
    assert model.set_params(decision="likeliest").predict([[1, 1]]) == 1


@pytest.mark.parametrize(("inference", "published"), [("map", 0.427), ("ep", 0.392)])
def test_the_published_errors_on_pyrimidines(data, inference, published):
    assert ordinal_error("pyrimidines", inference) < published + 0.04
