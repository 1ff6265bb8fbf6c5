"""A model meets another lab's cohort."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.expression import evaluate, predict, train
from arrayscore.expression.cohort import Origin, load_cohort
from arrayscore.expression.genes import read_probes
from arrayscore.expression.model import load_model
from arrayscore.expression.transfer import (
    ONE_SIDED,
    SHIFTED,
    SHIFTED_SIGNATURE,
    CannotAdaptError,
    adapt,
)
from arrayscore.simulate.matrix import draw_matrix

DRAWN = draw_matrix(220, 200, 2, signal=3)
OURS, LATER = DRAWN.values[:60], np.log2(DRAWN.values[60:])
RNG = np.random.default_rng(0)
# On another platform each gene has a gain and a bias of its own.
MOVED = LATER * RNG.uniform(0.97, 1.03, 200) + RNG.normal(0, 0.4, 200)
THEIRS = pd.concat([MOVED[::2], MOVED[1::6]])  # one class is three times the other


def balanced(table):
    truth = DRAWN.labels[table["sample"]].to_numpy()
    return (table.prediction == truth).groupby(truth).mean().mean()


@pytest.fixture
def fit(write, tmp_path):
    def model(cohort=None, **options):
        target = None if cohort is None else write("target", cohort)
        files = write("ours", OURS, DRAWN.labels)
        result = train(*files, tmp_path / "model", adapt_to=target, **options)
        return tmp_path / "model", " ".join(result.answer)

    return model


@pytest.mark.parametrize("options", [{}, {"genes": 20}, {"method": "logistic"}])
def test_an_adapted_model_is_right_and_answers_alone_as_in_a_batch(write, fit, options):
    model, said = fit(THEIRS, **options)
    assert "adapted to 107 samples" in said
    result = predict(write("new", MOVED), model)
    assert balanced(result.table) > 0.93 and result.table.refer.mean() < 0.25 and not result.answer
    for rows in (slice(1), slice(1, None, 2)):  # one sample, and all of one class
        part = predict(write("part", MOVED[rows]), model).table
        pd.testing.assert_frame_equal(part, result.table[rows].reset_index(drop=True), atol=1e-7)


@pytest.mark.parametrize(
    ("cohort", "cause"), [(MOVED[::2], "class"), (MOVED[1::2], "class"), (MOVED[:12], "12 samples")]
)
def test_one_class_or_a_few_samples_fall_back_to_ranks(write, fit, cohort, cause):
    model, said = fit(cohort)
    assert "not adapted" in said and cause in said
    assert load_model(model).preparation.scale == "rank"
    assert balanced(predict(write("new", cohort), model).table) > 0.8


def test_a_varied_class_that_fills_the_cohort_is_not_taken_for_an_even_mix(data):
    probes = read_probes((data / "cohorts" / "tcga100").glob("probes.csv"))
    theirs, ours = (
        load_cohort(Origin(folder / "expression.csv.gz", folder / "labels.csv"), probes)
        for folder in (data / "cohorts" / "scanb", data / "cohorts" / "tcga100")
    )
    known = ours.genes.aligned(theirs.genes.names)
    shared = np.isfinite(known).any(axis=0)
    rows = np.r_[np.flatnonzero(theirs.codes == 0)[-80:], np.flatnonzero(theirs.codes == 1)[-20:]]
    adaptation = adapt(known[:, shared], ours.codes, theirs.genes.values[rows][:, shared])
    assert adaptation.shares[0] == pytest.approx(0.8, abs=0.08)


def test_a_few_true_markers_are_enough(write, tmp_path):
    rng, labels = np.random.default_rng(0), DRAWN.labels[:100]
    values = pd.DataFrame(rng.normal(8, 1, (100, 200)), labels.index, OURS.columns)
    values.iloc[::2, :5] += 3
    other = write("other", values[40:] + rng.normal(0, 1, 200))
    train(*write("m", values[:40], labels), tmp_path / "model", adapt_to=other)
    assert load_model(tmp_path / "model").adaptation
    assert balanced(predict(other, tmp_path / "model").table) > 0.9


def test_a_shifted_cohort_is_announced_once_and_referred_by_doubt(write, fit, tmp_path):
    model, _ = fit(ranks=True)
    result = predict(write("new", THEIRS), model)
    table = result.table
    assert result.answer == [SHIFTED] and table.reason.str.contains("Unlike").mean() < 0.1
    assert table.refer.mean() < 0.4 and balanced(table[~table.refer]) > balanced(table)
    tested = evaluate(*write("new", THEIRS, DRAWN.labels), tmp_path / "out", model=model)
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert SHIFTED in tested.answer and page.count("whole cohort has shifted") == 1


def test_a_bias_that_misleads_ranks_is_warned_of_and_adapted_to(write, fit):
    lift = np.log2(DRAWN.programmes.loc[1] / DRAWN.programmes.loc[0])
    biased = write("biased", THEIRS + 0.6 * lift)
    result = predict(biased, fit(ranks=True)[0])
    assert balanced(result.table) < 0.6 and result.answer == [SHIFTED, ONE_SIDED]
    assert balanced(predict(biased, fit(THEIRS + 0.6 * lift)[0]).table) > 0.93


def test_another_tissue_is_not_excused_as_a_shift(write, fit):
    other = draw_matrix(40, 200, 2, signal=3, seed=9).values
    result = predict(write("new", other), fit(ranks=True)[0])
    assert result.table.refer.all() and not result.answer


def test_from_affymetrix_to_agilent(data, tmp_path):
    ours, theirs = data / "cohorts" / "vdx", data / "cohorts" / "nki"
    matrix, probes = theirs / "expression.csv.gz", [ours / "probes.csv", theirs / "probes.csv"]
    model = tmp_path / "model"
    train(ours / matrix.name, ours / "labels.csv", model, probes=probes, adapt_to=matrix)
    result = evaluate(matrix, theirs / "labels.csv", tmp_path / "out", model=model)
    assert result.table.balanced_accuracy[0] > 0.9


@pytest.mark.parametrize("bias", [0, 1])
def test_one_of_two_classes_that_shade_into_each_other_is_not_cut_in_two(data, bias):
    folder = data / "cohorts" / "scanb"
    cohort = load_cohort(Origin(folder / "expression.csv.gz", folder / "pam50.csv"), {})
    values, labels = cohort.genes.values[:, :3000], np.array(cohort.labels)
    ours = np.isin(labels, ["LumA", "LumB"]) & (np.arange(len(labels)) % 2 == 0)
    theirs = values[(labels == "LumA") & ~ours] + bias * np.random.default_rng(0).normal(size=3000)
    with pytest.raises(CannotAdaptError):
        adapt(values[ours], (labels[ours] == "LumB").astype(int), theirs)


def test_a_signature_that_was_not_adapted_keeps_referring_a_shifted_cohort(write, fit):
    result = predict(write("new", MOVED), fit(ranks=True, genes=10)[0])
    assert result.answer == [SHIFTED_SIGNATURE] and result.table.refer.mean() > 0.5
