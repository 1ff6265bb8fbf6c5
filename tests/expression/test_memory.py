"""Data in memory gives what the same data gives from files."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, predict, read_expression, train
from arrayscore.expression.cohort import Origin, load_cohort
from arrayscore.simulate.matrix import draw_matrix

VALUES, LABELS, _ = draw_matrix(24, 15, 2, signal=5)  # more samples than genes
NUMBERED = pd.DataFrame(VALUES.to_numpy())


def anndata(form=np.asarray):
    obs = LABELS.astype("category").to_frame()
    return SimpleNamespace(X=form(VALUES.to_numpy()), obs=obs, var=VALUES.T[[]])


@pytest.mark.parametrize(
    ("matrix", "labels"),
    [
        (VALUES, LABELS[::-1]),
        (VALUES.T, LABELS.rename(None).rename_axis(None)),
        (VALUES.T.rename_axis(None), LABELS.to_dict()),
        (VALUES.T.reset_index(), LABELS[::-1].reset_index()),
        (VALUES.rename_axis(None), list(LABELS)),
        (VALUES.T.rename_axis(None), LABELS.to_numpy()),
        (VALUES.assign(er=LABELS, age=50).rename_axis(None), "er"),
        (VALUES.astype(object).convert_dtypes(), LABELS),
        (NUMBERED, LABELS.reset_index(drop=True)[::-1]),
        (NUMBERED, pd.DataFrame({"label": list(LABELS), "months": np.arange(24)[::-1] + 2})),
        (
            NUMBERED.set_axis(range(1, 25)),
            pd.DataFrame({"no": range(1, 25), "label": list(LABELS)}),
        ),
        (anndata(), "label"),
        (anndata(sparse.csr_matrix), anndata().obs),
        (read_expression(VALUES), LABELS),
    ],
)
def test_every_form_gives_the_same_cohort(matrix, labels):
    cohort = load_cohort(Origin(matrix, labels), {})
    assert cohort.labels == list(LABELS)
    assert np.array_equal(cohort.genes.values, VALUES)


def test_the_callers_data_is_not_changed():
    frame = VALUES.assign(er=np.arange(24) % 2)
    frame.iloc[0, 0] = -np.inf
    data = read_expression(frame)
    assert "er" not in load_cohort(Origin(data, "er"), {}).genes.names
    assert "er" in data.values
    assert frame.iloc[0, 0] == -np.inf


def test_patients_may_be_a_series():
    patients = pd.Series(np.arange(24) // 2, VALUES.index)
    assert len(set(load_cohort(Origin(VALUES, LABELS, groups=patients), {}).groups)) == 12


@pytest.mark.parametrize(
    ("matrix", "labels", "said"),
    [
        (VALUES.to_numpy(), LABELS, "the matrix: is of the type ndarray"),
        (VALUES, list(LABELS)[:-1], "the labels: has no ids"),
        (VALUES, LABELS.reset_index(drop=True), "the labels: none of its ids"),
        (pd.concat([VALUES, VALUES[:1]]), LABELS, "sample ids repeat"),
        (VALUES.astype(object).replace(VALUES.iloc[3, 3], "low"), LABELS, "'low' at 'S004'"),
        (pd.DataFrame(), LABELS, "no table of numbers"),
        (VALUES, None, "--labels: is missing"),
    ],
)
def test_bad_data_gets_one_line(matrix, labels, said):
    with pytest.raises(InputError, match=said):
        load_cohort(Origin(matrix, labels), {})


def test_the_three_commands_answer_as_for_files(tmp_path, write):
    matrix, labels = write("m", VALUES, LABELS)
    train(matrix, labels, tmp_path / "files.model", method="logistic")
    train(VALUES, LABELS, tmp_path / "memory.model", method="logistic", shared_with=VALUES)
    pd.testing.assert_frame_equal(
        predict(anndata(), tmp_path / "memory.model").table,
        predict(matrix, tmp_path / "files.model").table,
    )
    marked = LABELS.replace("type A", "<b>A")
    result = evaluate(VALUES, marked, tmp_path / "out", methods="logistic", repeats=1, folds=2)
    assert "<table" in result._repr_html_()
    assert "&lt;b&gt;A" in train(VALUES, marked, tmp_path / "m", method="logistic")._repr_html_()
