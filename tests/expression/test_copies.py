"""One specimen never stands on both sides of a test."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, train
from arrayscore.expression.cohort import Origin, load_cohort
from arrayscore.expression.copies import near_copies
from arrayscore.simulate.matrix import draw_matrix

DRAWN = draw_matrix(40, 600, 2, signal=2)
LOGS = np.log2(DRAWN.values)


def again(values, noise, seed=0):
    return values + np.random.default_rng(seed).normal(0, noise, values.shape)


@pytest.mark.parametrize("times", [2, 3, 5])
@pytest.mark.parametrize("noise", [0, 0.05, 0.2])
def test_replicates_share_a_number_and_nothing_else_does(times, noise):
    values = np.vstack([again(LOGS.to_numpy(), noise, seed) for seed in range(times)])
    numbers = near_copies(values).reshape(times, 40)
    assert (numbers == numbers[0]).all() and len(set(numbers[0])) == 40


@pytest.mark.parametrize(("samples", "genes", "classes"), [(6, 500, 2), (12, 500, 4), (200, 5, 2)])
def test_small_tight_classes_and_short_panels_hold_no_copies(samples, genes, classes):
    values = draw_matrix(samples, genes, classes, signal=8).values.to_numpy()
    assert len(set(near_copies(values))) == samples


def test_copies_are_named_and_so_are_their_different_labels(write):
    values = pd.concat([LOGS, again(LOGS[:2], 0.1).set_axis(["twin", "other"])])
    labels = pd.concat([DRAWN.labels, pd.Series({"twin": "type A", "other": "type A"})])
    cohort = load_cohort(Origin(*write("m", values, labels.rename("label"))), {})
    assert list(cohort.groups[-2:]) == list(cohort.groups[:2]) and len(set(cohort.groups)) == 40
    assert cohort.notes[-2].endswith("S001 = twin, S002 = other.")
    assert cohort.notes[-1].endswith("check them: S002 (type B) = other (type A).")


def test_a_participant_is_a_patient(write):
    sheet = DRAWN.labels.to_frame().assign(participant=[f"P{k // 4}" for k in range(40)])
    assert len(set(load_cohort(Origin(*write("m", LOGS, sheet)), {}).groups)) == 10


def test_training_samples_that_were_measured_again_cannot_test_their_model(write, tmp_path):
    train(*write("m", LOGS, DRAWN.labels), tmp_path / "model")
    files = write("again", again(LOGS, 0.1), DRAWN.labels)
    with pytest.raises(InputError, match="trained on these"):
        evaluate(*files, tmp_path / "out", model=tmp_path / "model")
