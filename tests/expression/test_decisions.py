"""Each class's measures, probabilities for a prevalence, and cuts for a sensitivity."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, predict, train
from arrayscore.expression.class_measures import class_measures
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.decisions import cut_for, read_prevalence
from arrayscore.simulate.matrix import draw_matrix

DRAWN = draw_matrix(700, 100, 2, signal=1.5)
OLD, NEW = DRAWN.values[:100], DRAWN.values[100:]


def measured(labels, calls, repeats=1, prevalence=None):
    table = pd.DataFrame({"label": labels, "prediction": calls, "refer": False})
    table[[f"p_{name}" for name in sorted(set(labels))]] = 0.5
    table = pd.concat([table.assign(repeat=k) for k in range(repeats)], ignore_index=True)
    cohort = Cohort(None, list(labels), list(labels), np.arange(len(labels)), {}, [])
    return class_measures(table, cohort, prevalence)


def test_measures_match_scikit_learn_and_repeats_do_not_narrow_their_intervals():
    labels, calls = np.random.default_rng(0).choice(list("abc"), (2, 90), p=[0.6, 0.3, 0.1])
    ours = measured(labels, calls)
    precision, sensitivity, *_ = precision_recall_fscore_support(labels, calls)
    np.testing.assert_allclose([ours.precision, ours.sensitivity], [precision, sensitivity])
    test = binomtest(((labels == "a") & (calls == "a")).sum(), (calls == "a").sum())
    interval = test.proportion_ci(method="wilson")
    assert (ours.precision_low[0], ours.precision_high[0]) == pytest.approx(tuple(interval))
    pd.testing.assert_frame_equal(measured(labels, calls, repeats=5), ours)


def test_precision_at_a_prevalence_follows_bayes():
    labels, calls = np.repeat(["a", "b"], 100), np.repeat(list("abab"), [90, 10, 20, 80])
    row = measured(labels, calls, prevalence=np.array([0.1, 0.9])).iloc[0]
    assert row.precision == pytest.approx(0.09 / (0.09 + 0.18))
    # By the logit method of Mercaldo, Lau and Zhou (2007)
    error = 1.96 * np.sqrt(0.1 / 90 + 0.8 / 20)
    odds = 0.5 * np.exp([-error, error])
    assert (row.precision_low, row.precision_high) == pytest.approx(odds / (1 + odds), abs=0.01)


def test_a_cut_is_reached_by_the_wanted_share_of_new_cases():
    cuts = [cut_for(own, 0.9) for own in np.random.default_rng(0).random((2000, 29))]
    assert 1 - np.mean(cuts) == pytest.approx(0.9, abs=0.005)
    assert np.isnan(cut_for(np.ones(8), 0.9))


@pytest.mark.parametrize("text", ["a, b=10%, C=0.3", "d=0.6,c=.3", {"a, b": 0.1, "d": 0.6}])
def test_a_prevalence_is_read(text):
    np.testing.assert_allclose(read_prevalence(text, ["a, b", "c", "d"]), [0.1, 0.3, 0.6])


@pytest.mark.parametrize(
    "text", ["0.1", "a=0.1", "a=10,b=20", "a=.6,b=.4", "a=.1,b=.1,c=.1", "a=.1,a=.2", "a=0,1,b=0,2"]
)
def test_an_unclear_prevalence_is_refused(text):
    with pytest.raises(InputError, match="--prevalence"):
        read_prevalence(text, ["a", "b", "c"])


def test_a_stated_prevalence_makes_a_rare_class_as_likely_as_it_is(write, tmp_path):
    train(*write("old", OLD, DRAWN.labels), tmp_path / "model")
    new = write("new", pd.concat([NEW[:540:2], NEW[1:60:2]]))
    plain = predict(new, tmp_path / "model").table["p_type B"]
    stated = predict(new, tmp_path / "model", prevalence="type B=10%").table["p_type B"]
    assert list(stated.rank()) == list(plain.rank())
    assert plain.mean() > 0.18 and stated.mean() == pytest.approx(0.1, abs=0.035)


@pytest.mark.parametrize("options", [{}, {"genes": 20}])
def test_the_lean_towards_a_large_class_is_not_counted_twice(write, tmp_path, options):
    old = pd.concat([DRAWN.values[:300:2], DRAWN.values[1:40:2]])
    train(*write("old", old, DRAWN.labels), tmp_path / "model", **options)
    even = predict(write("new", DRAWN.values[300:]), tmp_path / "model", prevalence="type B=0.5")
    assert even.table["p_type B"].mean() == pytest.approx(0.5, abs=0.04)


def test_a_model_that_does_not_say_its_mix_takes_no_prevalence():
    folder = Path(__file__).parents[1] / "fixtures" / "expression-v1"
    with pytest.raises(InputError, match="train it again"):
        predict(folder / "simulated.csv", folder / "svm.model", prevalence="type A=0.1")


def test_a_stored_cut_gives_its_sensitivity_on_new_samples(write, tmp_path):
    files, model, out = write("old", OLD, DRAWN.labels), tmp_path / "model", tmp_path / "out"
    with pytest.raises(InputError, match="takes 99 independent samples of type B"):
        train(*files, model, sensitivity="type B=0.99")
    train(*files, model, sensitivity="type B=0.98")
    result = evaluate(*write("new", NEW, DRAWN.labels), out, model=model, prevalence="type B=0.1")
    table = pd.read_csv(out / "predictions.csv")
    assert pd.read_csv(out / "class_measures.csv").sensitivity[1] > 0.95
    assert result.table.accuracy[0] == pytest.approx((table.label == table.prediction).mean())
    unlikely = (table.prediction == "type B") & (table["p_type B"] < 0.5)
    assert unlikely.any() and table.refer[unlikely].all()


def test_a_frozen_test_counts_a_sample_without_an_answer_and_links_its_files(write, tmp_path):
    train(*write("old", OLD, DRAWN.labels), tmp_path / "model")
    new, out = NEW[:20].copy(), tmp_path / "out"
    new.iloc[0, :50] = np.nan
    result = evaluate(*write("new", new, DRAWN.labels), out, model=tmp_path / "model")
    table, page = pd.read_csv(out / "predictions.csv"), (out / "report.html").read_text("utf-8")
    assert table.prediction.isna().sum() == 1 and "20 samples (10 type A" in page
    assert result.table.accuracy[0] == (table.label == table.prediction).sum() / 20
    assert f"<td>AUC</td><td>{result.table.auc[0]:.3f}</td>" in page
    assert all(f'href="{path.name}"' in page for path in out.glob("*.csv"))
