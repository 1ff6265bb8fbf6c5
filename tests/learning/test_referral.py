import numpy as np
import pytest
from scipy import stats

from arrayscore.learning.referral import cases_needed, entropy, promised_threshold


def test_entropy_is_in_bits_and_matches_scipy():
    assert entropy([[1, 0], [0.5, 0.5]]).tolist() == pytest.approx([0, 1])
    rows = np.random.default_rng(0).dirichlet([0.3] * 6, 20)
    assert entropy(rows) == pytest.approx(stats.entropy(rows, base=2, axis=1))


def test_a_promised_rate_is_kept_with_95_percent_confidence():
    rng = np.random.default_rng(0)
    # A case is wrong with probability equal to its doubt, so under t the rate is t² / 2.
    doubts = rng.random((2000, 150))
    wrong = rng.random(doubts.shape) < doubts
    limits = [
        promised_threshold(*pair, np.arange(150), 0.05) for pair in zip(doubts, wrong, strict=True)
    ]
    assert 0.95 <= np.mean(np.square(limits) / 2 <= 0.05) < 0.995


def test_too_few_patients_promise_nothing():
    assert cases_needed(0.05) == 59
    assert promised_threshold(np.zeros(59), np.zeros(59, bool), np.arange(59), 0.05) == np.inf
    assert promised_threshold(np.zeros(116), np.zeros(116, bool), np.arange(116) // 2, 0.05) < 0
