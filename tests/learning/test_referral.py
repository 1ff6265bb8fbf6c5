import numpy as np
import pytest
from scipy import stats

from arrayscore.learning.referral import entropy


def test_entropy_is_in_bits_and_matches_scipy():
    assert entropy([[1, 0], [0.5, 0.5]]).tolist() == pytest.approx([0, 1])
    rows = np.random.default_rng(0).dirichlet([0.3] * 6, 20)
    assert entropy(rows) == pytest.approx(stats.entropy(rows, base=2, axis=1))
