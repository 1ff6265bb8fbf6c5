from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from arrayscore.learning.survival import (
    best_cut,
    covariate_terms,
    cox,
    kaplan_meier,
    log_rank,
    median_follow_up,
)

FROM_R = Path(__file__).parents[1] / "fixtures" / "survival"  # written by make.R there
CASES = list(pd.read_csv(FROM_R / "tests.csv").case)


def from_r(name, case):
    table = pd.read_csv(FROM_R / f"{name}.csv")
    return table[table.case == case].drop(columns="case").reset_index(drop=True)


def cohort(seed, count=120, effect=0.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=count)
    fails, leaves = rng.exponential(20 * np.exp(-effect * values)), rng.uniform(0, 50, count)
    return np.ceil(np.minimum(fails, leaves)), (fails < leaves) * 1.0, values


def test_curves_and_the_log_rank_test_match_scipy():
    time, event, values = cohort(0, effect=0.4)
    every, low, high = (
        stats.CensoredData.right_censored(time[own], event[own] == 0)
        for own in (time > 0, values < 0, values >= 0)
    )
    curve = kaplan_meier(time, event)
    assert curve.shares == pytest.approx(stats.ecdf(every).sf.evaluate(curve.times))
    assert log_rank(time, event, values < 0) == pytest.approx(stats.logrank(low, high).pvalue)


@pytest.mark.parametrize("case", CASES)
def test_cox_models_and_proportional_hazards_match_r(case):
    patients = from_r("cohorts", case)
    terms = patients.filter(like="x").dropna(axis=1)
    found = cox(patients.time.to_numpy(float), patients.event.to_numpy(float), terms)
    pd.testing.assert_frame_equal(found, from_r("cox", case), rtol=1e-5, atol=0, check_dtype=False)


@pytest.mark.parametrize("case", CASES)
def test_curves_bands_medians_and_the_log_rank_test_match_r(case):
    time, event, group = from_r("cohorts", case)[["time", "event", "group"]].to_numpy(float).T
    curve = kaplan_meier(time, event)
    found = [log_rank(time, event, group), curve.median, median_follow_up(time, event)]
    assert found == pytest.approx(from_r("tests", case).iloc[0].tolist(), nan_ok=True)
    expected = from_r("curves", case)
    corners = np.searchsorted(curve.times, expected.time, "right") - 1
    points = np.column_stack([curve.shares, curve.low, curve.high])[corners]
    assert points == pytest.approx(expected[["share", "low", "high"]].to_numpy(), nan_ok=True)


def test_terms_that_cannot_be_told_apart_have_no_ratio_and_spoil_no_other():
    time, event, values = cohort(3, effect=0.5)
    other = np.arange(120.0) % 7
    terms = pd.DataFrame({"x": values, "a": other, "twice_a": 2 * other, "fixed": 0.1})
    found = cox(time, event, terms).hazard_ratio
    assert found[0] == pytest.approx(cox(time, event, terms[["x", "a"]]).hazard_ratio[0])
    assert found[1:].isna().all()


def test_a_score_that_orders_the_events_perfectly_has_no_ratio():
    time = np.arange(1.0, 41)
    assert cox(time, np.ones(40), pd.DataFrame({"x": -time})).hazard_ratio.isna().all()


def test_groups_enter_against_the_commonest_among_complete_patients():
    covariates = pd.DataFrame({"age": [np.nan, np.nan, 1, 2, 3], "stage": list("aabba")})
    terms = covariate_terms(covariates)
    assert terms.to_dict("list") == {"age": [1, 2, 3], "stage: a against b": [0, 0, 1]}


@pytest.mark.parametrize("levels", [["2", "3", "10"], ["G1", "G2", "G3"], ["I", "IIB", "IV"]])
def test_grades_and_stages_enter_against_the_lowest(levels):
    terms = covariate_terms(pd.DataFrame({"x": [levels[2], *levels]}))
    assert list(terms) == [f"x: {level} against {levels[0]}" for level in levels[1:]]


def test_cox_maximises_efrons_likelihood():
    time, event, values = cohort(1, effect=0.5)

    def loss(beta):
        risk, total = np.exp(beta * values), -beta * values @ event
        for moment in np.unique(time[event > 0]):
            tied = risk[(time == moment) & (event > 0)]
            left = risk[time >= moment].sum() - np.arange(len(tied)) * tied.mean()
            total += np.log(left).sum()
        return total

    beta = optimize.minimize_scalar(loss).x
    error = 1e-3 / np.sqrt(loss(beta + 1e-3) - 2 * loss(beta) + loss(beta - 1e-3))
    found = cox(time, event, pd.DataFrame({"x": values})).iloc[0]
    expected = np.exp(beta + 1.96 * error * np.array([0, -1, 1]))
    assert [found.hazard_ratio, found.low, found.high] == pytest.approx(expected, rel=1e-3)
    assert found.p_proportional > 0.05


def test_hazards_that_cross_are_not_called_proportional():
    rng, group = np.random.default_rng(0), np.arange(200) % 2
    time = rng.weibull(np.where(group, 0.5, 3))
    assert cox(time, np.ones(200), pd.DataFrame({"x": group})).p_proportional[0] < 1e-3


def test_a_group_without_events_has_no_hazard_ratio():
    time, event, values = cohort(2)
    found = cox(time, event * (values > 0), pd.DataFrame({"x": values > 0}))
    assert np.isnan(found.hazard_ratio[0])


def test_nor_have_two_groups_without_events_one_against_the_other():
    group = np.array([0, 1, 1, 2, 2, 2, 2])
    time = np.array([120, 110, 84, 18, 33, 41, 64.0])
    found = cox(time, (group == 2) * 1.0, pd.DataFrame({"a": group == 1, "b": group == 2}))
    assert found.hazard_ratio.isna().all()


def test_a_searched_cut_off_finds_noise_significant_one_time_in_twenty():
    cuts = [best_cut(*cohort(seed, 80), seed) for seed in range(400)]
    assert 0.025 < np.mean([cut.p < 0.05 for cut in cuts]) < 0.075
    assert np.mean([cut.p_uncorrected < 0.05 for cut in cuts]) > 0.25


def test_a_real_cut_off_is_found():
    rng, values = np.random.default_rng(0), np.arange(300.0)
    cut = best_cut(rng.exponential(np.where(values >= 200, 1, 6)), np.ones(300), values)
    assert abs(cut.value - 200) < 15 and cut.p < 0.001
