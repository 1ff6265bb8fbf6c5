import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from arrayscore.learning.calibration import calibrate
from arrayscore.learning.comparison import class_metrics, corrected_t_test, holm, wilson
from arrayscore.learning.folds import splits


def test_metrics_match_the_libraries():
    rng = np.random.default_rng(0)
    codes, probabilities = rng.integers(3, size=50), rng.dirichlet([1, 1, 1], 50)
    ours = class_metrics(codes, probabilities)
    assert ours["auc"] == pytest.approx(roc_auc_score(codes, probabilities, multi_class="ovr"))
    assert ours["balanced_accuracy"] == balanced_accuracy_score(codes, probabilities.argmax(axis=1))
    interval = stats.binomtest(17, 20).proportion_ci(method="wilson")
    assert wilson(0.85, 20) == pytest.approx(tuple(interval))
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03]), [0.06, 0.03, 0.06])


def test_the_corrected_test_widens_the_plain_one():
    differences = np.random.default_rng(0).normal(0.02, 0.05, 100)
    t = stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + 100 / 9)
    assert corrected_t_test(differences, 10) == pytest.approx(2 * stats.t.sf(t, 99))


def test_calibration_recovers_a_known_slope():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3))
    codes = np.array([rng.choice(3, p=row) for row in softmax(2.5 * scores, axis=1)])
    assert calibrate(scores, codes).slope == pytest.approx(2.5, rel=0.08)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 15)), min_size=1), st.integers(2, 10))
def test_folds_test_each_sample_once_and_keep_groups_whole(pairs, n_folds):
    codes, groups = np.array(pairs).T
    folds = splits(codes, groups, n_folds, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(codes)))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
