"""Ridge regression and concordance, against statsmodels, scikit-learn and counting by hand."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from arrayscore.learning.concordance import count_pairs, estimate
from arrayscore.learning.ridge import USUAL_PENALTY, inner_splits, solve, span_of, tune
from arrayscore.learning.targets import Classes, Numbers, Survival


def cohort(seed, count=40, features=6, effect=1.0):
    """Times are whole numbers, so that many are tied."""
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(count, features))
    time = np.ceil(rng.exponential(6 * np.exp(-effect * terms[:, 0])))
    return terms, Survival(time, (rng.random(count) < 0.7).astype(float))


def test_the_cox_loss_and_its_slopes_are_those_of_statsmodels():
    terms, target = cohort(0)
    reference = PHReg(target.time, terms, status=target.event, ties="efron")
    weights = np.linspace(-1, 1, 6)
    loss, slopes = target.loss(terms @ weights[:, None])
    assert loss == pytest.approx(-reference.loglike(weights))
    assert terms.T @ slopes[:, 0] == pytest.approx(-reference.score(weights))


def test_without_a_penalty_it_is_the_usual_cox_model():
    terms, target = cohort(1)
    reference = PHReg(target.time, terms, status=target.event, ties="efron").fit()
    assert solve(terms, target, 1e-9)[:, 0] == pytest.approx(reference.params, abs=1e-5)


@pytest.mark.parametrize("penalty", [0.1, 30])
def test_the_solution_among_samples_is_the_optimum_among_features(penalty):
    terms, target = cohort(2, count=25, features=60)
    span = span_of(terms @ terms.T)
    weights = (terms.T @ span.duals(solve(span.coordinates, target, penalty)))[:, 0]
    reference = PHReg(target.time, terms, status=target.event, ties="efron")
    assert reference.score(weights) == pytest.approx(penalty * weights, abs=1e-3)


def test_numbers_and_classes_are_fitted_as_by_scikit_learn():
    terms, survival = cohort(3)
    numbers = Numbers(survival.time)
    expected = Ridge(alpha=5).fit(terms, survival.time).coef_
    assert solve(terms, numbers, 5)[:, 0] * numbers.spread == pytest.approx(expected, abs=1e-4)
    codes = np.digitize(terms[:, 0] + terms[:, 1], [0, 1.5])
    peer = LogisticRegression(C=0.2, class_weight="balanced", fit_intercept=False, tol=1e-9)
    expected = peer.fit(terms, codes).coef_.T
    assert solve(terms, Classes(codes, 3), 5) == pytest.approx(expected, abs=1e-4)


def test_the_penalty_leaves_the_usual_one_only_on_evidence():
    rng, groups = np.random.default_rng(0), np.arange(60)
    terms = rng.normal(size=(60, 30)) / np.sqrt(30)
    penalties = []
    for values in (rng.normal(size=60), terms @ rng.normal(size=30)):
        target = Numbers(values)
        penalties.append(tune(lambda _: terms, target, 60, inner_splits(target, groups, 0)).penalty)
    assert penalties[0] == USUAL_PENALTY
    assert penalties[1] < USUAL_PENALTY / 10


def harrell(target, scores, weights):
    right = total = 0
    for first, second in permutations(range(len(scores)), 2):
        time, other = target.time[first], target.time[second]
        if target.event[first] and (time < other or (time == other and not target.event[second])):
            weight = weights[first] * weights[second]
            total += weight
            right += weight * (
                0.5 if scores[first] == scores[second] else scores[first] > scores[second]
            )
    return right / total


def test_concordance_and_its_influences_are_those_of_counting_pairs():
    terms, target = cohort(4, count=20)
    scores, ones = terms[:, 0].round(), np.ones(20)
    pairs = count_pairs(target, scores, np.arange(20))
    assert pairs.concordance == pytest.approx(harrell(target, scores, ones))
    moved = np.array([harrell(target, scores, ones + 1e-6 * step) for step in np.eye(20)])
    assert pairs.influences == pytest.approx((moved - pairs.concordance) / 1e-6, abs=1e-6)


def test_the_concordance_of_classes_is_their_auc():
    rng, codes = np.random.default_rng(0), np.arange(30) % 4 % 3
    probabilities = rng.dirichlet(np.ones(3), 30)
    found = count_pairs(Classes(codes, 3), probabilities, np.arange(30)).concordance
    assert found == pytest.approx(roc_auc_score(codes, probabilities, multi_class="ovr"))


def interval(target, scores, groups):
    return estimate(count_pairs(target, scores, groups), target, groups, cross_validated=False)


def test_the_interval_covers_and_copies_do_not_narrow_it():
    terms, target = cohort(0, count=1500)
    truth = count_pairs(target, terms[:, 0], np.arange(1500)).concordance
    covered = []
    for seed in range(1, 200):
        terms, target = cohort(seed)
        found = interval(target, terms[:, 0], np.arange(40))
        covered.append(found.low < truth < found.high)
    assert 0.92 < np.mean(covered) < 0.995
    twice = np.repeat(np.arange(40), 2)
    assert vars(interval(target[twice], terms[twice, 0], twice)) == pytest.approx(vars(found))


def test_one_event_in_perfect_order_proves_nothing():
    target = Survival(np.arange(20.0), np.eye(20)[0])
    assert interval(target, -target.time, np.arange(20)).low < 0.5
