import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from arrayscore.tissue.score.beta_mixture import BetaMixture
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.score.posterior import Spread, score_posterior
from arrayscore.tissue.score.scales import QUICKSCORE_PROPORTION


@pytest.mark.parametrize(("positive", "total"), [(0, 50), (3, 200), (40, 100), (500, 500)])
def test_certain_nuclei_leave_jeffreys_interval(nuclei, positive, total):
    table = nuclei((positive, 1, 1, 0.8), (total - positive, 1, 0, 0))
    expected = stats.beta(positive + 0.5, total - positive + 0.5).interval(0.95)
    expected = expected[0] * (positive > 0), 1 if positive == total else expected[1]
    found = score_posterior(table, Spread(count=0)).interval()
    assert found == pytest.approx(100 * np.array(expected), abs=0.01)


def test_the_mixture_matches_plain_simulation(nuclei):
    rng = np.random.default_rng(0)
    stain, kind = rng.normal(-1, 3, 400), rng.normal(2, 2, 400)
    draws, spread = [], Spread(stain=1, cell_type=1.5, strangers=0)
    for _ in range(6000):
        counted = kind + rng.normal(0, spread.cell_type) > 0
        brown = (stain[counted] + rng.normal(0, spread.stain) > 0).sum()
        share = brown / (brown + (counted.sum() - brown) * rng.lognormal(0, spread.count))
        draws.append(100 * rng.beta(share * counted.sum() + 0.5, (1 - share) * counted.sum() + 0.5))
    result = score_posterior(
        nuclei(*((1, *special.expit(pair), 0.5) for pair in zip(kind, stain, strict=True))), spread
    )
    assert result.interval() == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=3)
    expected = np.histogram(draws, [0, 5, 20, 40, 60, 80, 100])[0] / len(draws)
    assert list(result.over(QUICKSCORE_PROPORTION).values()) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("doubtful", [(300, 1, 0.55, 0.2), (300, 0.55, 1, 0.8)])
def test_doubt_about_stain_or_type_widens_the_interval(nuclei, doubtful):
    sure, unsure = (
        np.ptp(score_posterior(nuclei(group, (700, 1, 0, 0))).interval())
        for group in ((300, 1, 1, 0.8), doubtful)
    )
    assert unsure > 1.5 * sure


def test_a_plainly_negative_spot_is_surely_allred_zero(nuclei):
    assert score_posterior(nuclei((500, 1, 0, 0))).ordinal_scores(KINDS)["allred"][
        0
    ] == pytest.approx(1)


@given(
    st.lists(
        st.tuples(st.integers(0, 200), st.floats(0, 1), st.floats(0, 1), st.floats(0, 3)),
        max_size=5,
    )
)
def test_every_distribution_sums_to_one(nuclei, groups):
    result = score_posterior(nuclei((1, 0.6, 0.4, 0.1), *groups))
    low, high = result.interval()
    assert 0 <= low <= high <= 100
    for distribution in result.ordinal_scores(KINDS).values():
        assert min(distribution.values()) >= -1e-12
        assert sum(distribution.values()) == pytest.approx(1)


@given(st.floats(0, 1))
def test_the_quick_mixture_is_the_plain_one(share):
    rng = np.random.default_rng(0)
    a, b = np.tile(0.5 + rng.lognormal(2, 3, (2, 100)).round(), 2)
    plain = special.betainc(a, b, share)
    assert BetaMixture(a, b).below(share) == pytest.approx(plain, abs=1e-11)
    assert BetaMixture(a, b).mean_below(share) == pytest.approx(plain.mean(), abs=1e-11)
