import numpy as np
import pandas as pd
import pytest

from arrayscore.expression import evaluate
from arrayscore.expression.baselines import fit_logistic
from arrayscore.expression.cohort import Origin, load_cohort
from arrayscore.expression.evaluation import Fold, Protocol, cross_validate, run_fold
from arrayscore.expression.methods import METHODS
from arrayscore.expression.values import prepare
from arrayscore.parallel import Machines
from arrayscore.simulate.matrix import draw_matrix
from benchmarks.expression import cohort


def means(samples, protocol):
    return cross_validate(samples, protocol, Machines(1)).accuracy.groupby("method").accuracy.mean()


def test_with_shuffled_labels_every_method_falls_to_chance(write):
    drawn = draw_matrix(80, 900, 2, signal=4)
    protocol = Protocol(METHODS, repeats=1, folds=3, n_topics=3)
    real = load_cohort(Origin(*write("real", drawn.values, drawn.labels)), {})
    assert means(real, protocol).min() > 0.8
    scores = []
    for seed in range(3):
        labels = drawn.labels.sample(frac=1, random_state=seed).set_axis(drawn.labels.index)
        scores.append(means(load_cohort(Origin(*write("x", drawn.values, labels)), {}), protocol))
    assert (sum(scores) / 3).between(0.38, 0.62).all()


def test_a_fold_learns_nothing_from_its_test_samples():
    values, codes = draw_matrix(30, 100, 2).values.to_numpy(), np.arange(30) % 2
    fold, changed = Fold(1, 1, np.arange(24), np.arange(24, 30)), values.copy()
    changed[25:] = changed[25:, ::-1] * 9
    first, second = (
        run_fold(v, codes, np.arange(30), Protocol(METHODS, transductive=True), fold).probabilities
        for v in (values, changed)
    )
    for variant in first:
        same = np.allclose(first[variant][0], second[variant][0], atol=1e-7)
        assert same != variant.method.endswith("transductive"), variant


def test_a_whole_run_with_patients_a_tiny_class_and_hostile_names(write, tmp_path, charts):
    drawn = draw_matrix(36, 80, 2, signal=4)
    labels = drawn.labels.replace({"type A": "<script>$x^", "type B": "=1+1"}).to_frame()
    labels.iloc[:2], labels.iloc[2:4] = "rare", "n/a"
    labels["patient"] = [f"P{k // 3}" for k in range(36)]
    values = np.log2(drawn.values).mask(np.random.default_rng(0).random((36, 80)) < 0.02)
    options = {"repeats": 2, "folds": 4, "topics": 2, "sweep": [2, 3], "transductive": True}
    out = tmp_path / "out"
    result = evaluate(*write("m", values, labels[::-1]), out, methods="default,tpm,svm", **options)
    accuracy, predictions = (pd.read_csv(out / f"{n}.csv") for n in ("accuracy", "predictions"))
    assert set(accuracy.method) == {"default", "tpm", "svm", "tpm_transductive"}
    assert accuracy[["accuracy", "balanced_accuracy", "auc"]].stack().between(0, 1).all()
    assert predictions.label.nunique() == 3 and "'=1+1" in set(predictions.label)
    patients = labels.patient[predictions["sample"]].to_numpy()
    assert predictions.groupby([patients, "repeat"]).fold.nunique().max() == 1
    assert set(pd.read_csv(out / "comparisons.csv").question) == {
        "method",
        "transductive",
        "topics",
    }
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "2 samples have no label" in page
    assert any("logged already" in note for note in result.notes)
    assert (out / "topics.gmt").read_text().count("\n") == 2


def test_topics_name_the_planted_genes(write, tmp_path):
    drawn = draw_matrix(60, 400, 3, signal=5)
    evaluate(*write("m", drawn.values, drawn.labels), tmp_path, methods="svm", repeats=1)
    lift = drawn.programmes / drawn.programmes.median()
    genes = pd.read_csv(tmp_path / "class_genes.csv").query("rank <= 10")
    for code, (_, rows) in enumerate(genes.groupby("class")):
        assert (lift.loc[code, rows.gene] > 2).all()
    tops = pd.read_csv(tmp_path / "topic_genes.csv").query("rank <= 10").groupby("topic").gene
    found = {(lift[names] > 2).sum(axis=1).idxmax() for _, names in tops}
    assert found >= {0, 1, 2}


@pytest.mark.parametrize(("name", "published"), [("colon", 83.3), ("golub", 94.9)])
def test_the_svm_matches_its_published_figures(data, name, published):
    assert 100 * means(cohort(name), Protocol(["svm"], 3)).svm == pytest.approx(published, abs=2)


def test_the_logistic_baseline_is_tuned_to_the_variable_genes_where_they_help():
    rng, codes = np.random.default_rng(0), np.arange(60) % 2
    values = rng.normal(0, 0.3, (60, 12_000))
    values[:, :60] = rng.normal(codes[:, None], 1, (60, 60))
    assert len(fit_logistic(values, codes, np.arange(60), prepare(values), 0).genes) == 1000
