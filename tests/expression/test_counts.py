"""Sequencing depth is never taken for biology."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.expression import predict, read_expression, train
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.evaluation import Protocol, cross_validate
from arrayscore.expression.genes import Genes
from arrayscore.expression.values import SCALES, prepare
from arrayscore.parallel import Machines
from arrayscore.simulate.matrix import draw_matrix

DRAWN = draw_matrix(90, 200, 2, signal=4)
COUNTS = DRAWN.values.map(np.random.default_rng(0).poisson)


def accuracy_from_depth(counts, methods, *, ranks, draws, form=None):
    """Thin a random half of the samples threefold, and try to find which."""
    scores, names = [], list(map(str, range(max(counts.shape))))
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        thin = rng.permutation(len(counts)) % 2
        values = rng.binomial(counts.astype(int), np.where(thin, 1 / 3, 1)[:, None]).astype(float)
        values = form(values, rng) if form else values
        genes, size = Genes(values, names[: counts.shape[1]], []), len(counts)
        cohort = Cohort(genes, names[:size], list(map(str, thin)), np.arange(size), {}, [])
        protocol = Protocol(methods, 1, 3, n_topics=3, ranks=ranks, n_genes=20)
        scores.append(cross_validate(cohort, protocol, Machines(1)).accuracy)
    return pd.concat(scores).groupby("method").accuracy.mean()


@pytest.mark.parametrize("ranks", [False, True])
def test_depth_alone_gives_chance(ranks):
    methods = ["default", "signature", "fsh", "svm", "logistic"]
    assert accuracy_from_depth(COUNTS.to_numpy(), methods, ranks=ranks, draws=2).max() < 0.62


FORMS = {
    "salmon": lambda counts, rng: counts * rng.choice([1, 0.97], counts.shape),
    "fractions, with no zeros": lambda counts, rng: counts + rng.random(counts.shape),
    "logged": lambda counts, rng: np.log2(counts + 1),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_depth_gives_chance_whatever_the_counts_look_like(form):
    methods = ["default", "signature", "svm", "logistic"]
    scores = accuracy_from_depth(COUNTS.to_numpy(), methods, ranks=False, draws=2, form=form)
    assert scores.max() < 0.62


@pytest.mark.parametrize("ranks", [False, True])
@pytest.mark.parametrize(("name", "draws"), [("cervical", 3), ("tcga100", 2)])
def test_depth_alone_gives_chance_on_real_counts(data, name, draws, ranks):
    counts = read_expression(data / "cohorts" / name / "expression.csv.gz").values.to_numpy()
    methods = ["default", "signature", "svm", "logistic"]
    assert accuracy_from_depth(counts, methods, ranks=ranks, draws=draws).max() < 0.62


@pytest.mark.parametrize("method", ["default", "fsh", "logistic"])
def test_a_shallower_sample_is_classified_the_same(write, tmp_path, method):
    model, new = tmp_path / "model", COUNTS[60:]
    result = train(*write("old", COUNTS[:60], DRAWN.labels), model, method=method, topics=3)
    assert SCALES["count"] in result.notes
    shallow = new.apply(np.random.default_rng(1).binomial, args=(0.1,))
    deep, table = (predict(write("new", own), model).table for own in (new, shallow))
    assert (table.prediction == deep.prediction).mean() > 0.9
    assert (table.prediction == DRAWN.labels[60:].to_numpy()).mean() > 0.9
    pd.testing.assert_frame_equal(predict(write("one", shallow[:1]), model).table, table[:1])


def test_counts_are_told_from_other_values():
    counts = COUNTS.to_numpy(float)
    estimated = np.where(counts < 40, 0, counts * 1.013)
    forms = counts, estimated, DRAWN.values.to_numpy(), np.log2(counts + 1)
    assert [prepare(own).scale for own in forms] == ["count", "count", "intensity", "log"]
