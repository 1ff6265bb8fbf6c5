import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.special import digamma, gammaln, softmax, xlogy

from arrayscore.learning import LDA

RNG = np.random.default_rng(0)
TOPICS, ALPHA = RNG.dirichlet(np.full(60, 0.1), 3), np.array([0.2, 0.5, 1.0])
COUNTS = np.array([RNG.multinomial(2000, row) for row in RNG.dirichlet(ALPHA, 400) @ TOPICS])


def test_topics_and_alpha_are_recovered_and_the_bound_never_falls():
    model = LDA(3, random_state=0).fit(COUNTS)
    distances = np.abs(TOPICS[:, None] - model.components_).sum(axis=2)
    order = linear_sum_assignment(distances)
    assert distances[order].max() < 0.1
    np.testing.assert_allclose(model.alpha_[order[1]], ALPHA, rtol=0.3)
    assert (np.diff(model.history_) >= 0).all()
    np.testing.assert_allclose(model.components_.sum(axis=1), 1)


def test_the_bound_matches_bleis_equations():
    model = LDA(3, random_state=0).fit(COUNTS)
    alpha, logs, n = model.alpha_, np.log(model.components_), COUNTS[0]
    gamma = alpha + n.sum() / 3
    for _ in range(2000):
        phi = softmax(logs + digamma(gamma)[:, None], axis=0)
        gamma = alpha + phi @ n
    expected = digamma(gamma) - digamma(gamma.sum())

    def log_dirichlet(a):
        return gammaln(a.sum()) - gammaln(a).sum() + (a - 1) @ expected

    words = (phi * (logs + expected[:, None]) - xlogy(phi, phi)).sum(axis=0) @ n
    bound = words + log_dirichlet(alpha) - log_dirichlet(gamma)
    assert model.score_samples(COUNTS[:5])[0] == pytest.approx(bound, abs=0.01)
