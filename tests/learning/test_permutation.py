import numpy as np
import pytest
from scipy.stats import fisher_exact

from arrayscore.learning.permutation import chance_p, shuffled_codes


@pytest.mark.parametrize("table", [[[3, 0], [0, 3]], [[30, 10], [2, 4]], [[12, 8], [7, 13]]])
def test_for_fixed_calls_of_two_classes_it_is_fishers_exact_test(table):
    codes, called = (np.repeat(own, np.ravel(table)) for own in ([0, 0, 1, 1], [0, 1, 0, 1]))
    p = chance_p(codes, np.eye(2)[called], np.arange(len(codes)), cross_validated=False)
    assert p == pytest.approx(2 * fisher_exact(table, alternative="greater").pvalue, abs=0.02)


def test_labels_stay_with_their_groups_and_batches():
    codes = np.array([0, 0, 1, 1, 0, 1, 1, 1, 0])
    groups = np.array([0, 0, 1, 1, 2, 2, 3, 4, 5])
    batches = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1])
    drawn = shuffled_codes(codes, groups, batches, 400, 0)
    assert (drawn[:, 0] == drawn[:, 1]).all() and (drawn[:, 0] != drawn[:, 2]).all()
    assert (drawn[:, 4] != drawn[:, 5]).all() and (drawn[:, 6:].sum(axis=1) == 2).all()
    assert len(np.unique(drawn, axis=0)) == 2 * 2 * 3


def test_calls_that_only_know_the_batch_are_no_better_than_chance():
    batches = np.repeat([0, 1], 30)
    codes = np.where(np.arange(60) % 6 == 0, 1 - batches, batches)
    arguments = codes, np.eye(2)[batches], np.arange(60)
    assert chance_p(*arguments, cross_validated=True) < 0.01
    assert chance_p(*arguments, batches, cross_validated=True) == 1
