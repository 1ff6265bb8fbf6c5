from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, predict, train
from arrayscore.simulate.matrix import draw_matrix

FIXTURES = Path(__file__).parents[1] / "fixtures"
DRAWN = draw_matrix(90, 200, 3, signal=4)
OLD, NEW = DRAWN.values[:60], DRAWN.values[60:]


@pytest.fixture
def model(write, tmp_path):
    train(*write("old", OLD, DRAWN.labels), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("method", ["default", "pd", "svm", "logistic"])
def test_a_sample_gets_the_same_answer_alone_with_its_genes_in_any_order(write, tmp_path, method):
    train(*write("old", OLD, DRAWN.labels), tmp_path / "model", method=method, topics=3)
    batch = predict(write("new", NEW), tmp_path / "model").table
    assert (batch.prediction == DRAWN.labels[60:].to_numpy()).mean() > 0.8
    alone = predict(write("one", NEW.iloc[:1, ::-1].rename(columns=str.lower)), tmp_path / "model")
    pd.testing.assert_frame_equal(alone.table, batch[:1], atol=1e-7)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(NEW.iloc[:, :120], "genes are missing"), (np.log2(NEW), "scale"), (NEW * 50, "scale")],
)
def test_missing_genes_and_another_scale_are_refused(write, model, values, cause):
    with pytest.raises(InputError, match=cause):
        predict(write("new", values), model)
    mixed = predict(write("mixed", pd.concat([NEW[:2], values[2:3]])), model).table
    assert list(mixed.prediction.isna()) == [False, False, True] and cause in mixed.reason[2]


def test_a_frozen_model_is_not_tested_on_its_training_samples(write, model, tmp_path):
    result = evaluate(*write("all", DRAWN.values, DRAWN.labels), tmp_path / "out", model=model)
    assert len(pd.read_csv(tmp_path / "out" / "predictions.csv")) == 30
    row = result.table.iloc[0]
    assert row.accuracy_low < row.accuracy <= row.accuracy_high
    with pytest.raises(InputError, match="trained on these"):
        evaluate(*write("old", OLD, DRAWN.labels), tmp_path / "out", model=model)


def test_a_simulated_platform_shift(write, tmp_path):
    rng = np.random.default_rng(0)
    genes = [*NEW.columns[:140], *NEW.columns[:30]]
    probes = pd.DataFrame({"probe": [f"p{k}_at" for k in range(170)], "gene symbol": genes})
    shifted = np.log2(NEW[genes] + 30) * 0.6 + rng.normal(0, 0.15, 170) + rng.normal(3, 1, (30, 1))
    probes.to_csv(tmp_path / "probes.csv", index=False)
    other, labels = write("other", shifted.set_axis(probes.probe, axis=1), DRAWN.labels)
    options = {"probes": [tmp_path / "probes.csv"], "shared_with": other, "ranks": True}
    train(*write("old", OLD, DRAWN.labels), tmp_path / "model", **options)
    result = evaluate(other, labels, tmp_path / "out", model=tmp_path / "model")
    assert result.table.accuracy[0] > 0.85


def test_a_small_class_is_not_given_up_for_a_large_one(write, tmp_path):
    drawn = draw_matrix(500, 200, 2, signal=1.2)
    old, new = pd.concat([drawn.values[:200:2], drawn.values[1:30:2]]), drawn.values[200:]
    found = {}
    for method in ("default", "svm"):
        train(*write("old", old, drawn.labels), tmp_path / "model", method=method)
        calls = predict(write("new", new), tmp_path / "model").table.prediction.to_numpy()
        found[method] = (calls == drawn.labels[200:]).groupby(drawn.labels).mean()
    assert found["default"].mean() > found["svm"].mean()
    assert found["default"]["type B"] > found["svm"]["type B"] + 0.1


def test_damaged_models_are_refused_and_inputs_never_overwritten(write, model):
    new = write("new", NEW)
    with pytest.raises(InputError, match="also an input"):
        predict(new, model, new)
    with pytest.raises(InputError, match="not a model"):
        train(*write("old", OLD, DRAWN.labels), new)
    model.write_bytes(model.read_bytes()[:-40])
    for path in (model, new):
        with pytest.raises(InputError, match="not an arrayscore model"):
            predict(new, path)


@pytest.mark.parametrize(
    ("version", "method"),
    [
        *((1, "default"), (1, "top"), (1, "svm")),
        *((2, "counts"), (2, "ranks"), (2, "adapted")),
        (3, "default"),
    ],
)
def test_saved_models_give_the_same_answers(version, method):
    folder = FIXTURES / f"expression-v{version}"
    table = predict(folder / "simulated.csv", folder / f"{method}.model").table
    expected = pd.read_csv(folder / "expected.csv")[method]
    np.testing.assert_allclose(table["p_type A"], expected, atol=1e-4)


def test_a_saved_survival_model_gives_the_same_risks():
    folder = FIXTURES / "expression-v3"
    table = predict(folder / "simulated.csv", folder / "survival.model").table
    np.testing.assert_allclose(table.risk, pd.read_csv(folder / "expected.csv").survival, atol=1e-4)


def test_tumours_of_none_of_the_classes_are_referred(data, tmp_path):
    folder = data / "expression" / "srbct"
    labels = pd.read_csv(folder / "labels.csv").merge(pd.read_csv(folder / "split.csv"))
    labels[labels.split == "train"].to_csv(tmp_path / "labels.csv", index=False)
    train(folder / "expression.csv.gz", tmp_path / "labels.csv", tmp_path / "model")
    assert predict(folder / "other_samples.csv.gz", tmp_path / "model").table.refer.sum() >= 4
    table = predict(folder / "expression.csv.gz", tmp_path / "model").table.merge(labels)
    assert table[table.split == "test"].refer.sum() <= 4
    assert (table.prediction == table.label).all()


def test_leaks_and_mixed_scales_are_caught(write, model, tmp_path):
    values = OLD.assign(relapse=(DRAWN.labels == "type A") * 1.0)
    assert "relapse" in " ".join(train(*write("m", values, DRAWN.labels), tmp_path / "m").notes)
    with pytest.raises(InputError, match="trained on these"):
        evaluate(*write("m", OLD.iloc[:, 20:].round(), DRAWN.labels), tmp_path / "o", model=model)
    with pytest.raises(InputError, match="S001 look logged"):
        train(*write("m", pd.concat([np.log2(OLD[:1]), OLD[1:]]), DRAWN.labels), tmp_path / "m")
    train(*write("m", np.log2(OLD), DRAWN.labels), tmp_path / "m", method="svm")
    assert predict(write("new", np.log2(NEW)), tmp_path / "m").table.prediction.notna().all()
    with pytest.raises(InputError, match="scale"):
        predict(write("new", np.log(NEW)), tmp_path / "m")
