import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, predict, train
from arrayscore.simulate.matrix import draw_matrix

QUICK = {"methods": "logistic", "repeats": 1, "folds": 4}
DRAWN = draw_matrix(60, 300, 3, signal=5)
COUNTS = DRAWN.values.map(np.random.default_rng(0).poisson).mul(np.arange(60) % 4 + 1, axis=0)


@pytest.mark.parametrize("scale", ["log", "intensity", "rank", "count", "logged count"])
def test_the_table_of_weights_gives_the_score_by_hand(write, tmp_path, scale):
    forms = {"log": np.log2(DRAWN.values), "count": COUNTS, "logged count": np.log2(COUNTS + 1)}
    values = forms.get(scale, DRAWN.values)
    files, options = write("m", values[:45], DRAWN.labels), {"genes": 9, "ranks": scale == "rank"}
    evaluate(*files, tmp_path / "out", **options, **QUICK)
    how = train(*files, tmp_path / "model", **options).answer[-1]
    new = values[45:]
    table = predict(write("new", new), tmp_path / "model").table
    if scale == "rank":
        new = (new.rank(axis=1) - 0.5) / 300
    if scale == "logged count":
        new = 2**new - 1
    if scale not in ("log", "rank"):
        typical = pd.read_csv(tmp_path / "out" / "depth_genes.csv", index_col="gene").typical
        new = new.div((new[typical.index] / typical).median(axis=1), axis=0)
        new = np.log2(new + float(re.search(r"log2\(.*?\+ ([\d.]+)\)", how)[1]))
    weights = pd.read_csv(tmp_path / "out" / "signature.csv", index_col="gene").filter(
        like="weight"
    )
    sums = new[weights.index[:9]] @ weights[:9] + weights.loc["(intercept)"]
    np.testing.assert_allclose(softmax(sums, axis=1), table.filter(like="p_"), atol=1e-4)
    assert (table.prediction == DRAWN.labels[45:].to_numpy()).mean() > 0.85


def test_genes_are_chosen_inside_the_folds(write, tmp_path):
    noise = draw_matrix(60, 2000, 2, signal=0)
    result = evaluate(*write("m", noise.values, noise.labels), tmp_path / "o", genes=10, **QUICK)
    assert "signature" in result.answer[0] and "not clearly better" in result.answer[0]
    assert result.answer[1] == "No other method is clearly better."
    assert pd.read_csv(tmp_path / "o" / "gene_counts.csv").accuracy.max() < 0.68


def test_planted_genes_are_chosen_most_often(write, tmp_path):
    evaluate(*write("m", DRAWN.values, DRAWN.labels), tmp_path / "o", genes=12, **QUICK)
    chosen = pd.read_csv(tmp_path / "o" / "genes_chosen.csv", index_col="gene").chosen
    lift = (DRAWN.programmes / DRAWN.programmes.median())[:3].max()
    assert chosen.sum() == 12 and (lift[chosen[chosen > 0.5].index] > 2).all()
    accuracy = pd.read_csv(tmp_path / "o" / "gene_counts.csv", index_col="genes").accuracy
    assert accuracy[1] < 0.8 and accuracy[12] > 0.9


@pytest.mark.parametrize("options", [{"genes": 0}, {"genes": 301}, {"genes": 5, "method": "svm"}])
def test_impossible_signatures_are_refused(write, tmp_path, options):
    with pytest.raises(InputError, match="--genes"):
        train(*write("m", DRAWN.values, DRAWN.labels), tmp_path / "model", **options)
