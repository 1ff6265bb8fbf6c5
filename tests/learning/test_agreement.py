import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from arrayscore.learning.agreement import contingency, intraclass_correlation, kappa, with_interval


def test_kappa_matches_scikit_learn():
    first, second = np.random.default_rng(0).integers(5, size=(2, 80))
    table = contingency(first, second, 5)
    assert kappa(table) == pytest.approx(cohen_kappa_score(first, second))
    weighted = cohen_kappa_score(first, second, weights="linear")
    assert kappa(table, weighted=True) == pytest.approx(weighted)


def test_the_intraclass_correlation_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert intraclass_correlation(np.array(ratings, float)) == pytest.approx(0.29, abs=0.005)


def test_replicates_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=30)
    once = with_interval(lambda rows: values[rows].mean(), np.arange(30), 0)
    copies = with_interval(lambda rows: values[rows // 4].mean(), np.arange(120) // 4, 0)
    assert copies == pytest.approx(once)
