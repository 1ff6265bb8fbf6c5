"""Studies with nothing to find are not called better than chance, and others are."""

import numpy as np
import pandas as pd

from arrayscore.expression import evaluate, opening
from arrayscore.simulate.matrix import draw_matrix
from benchmarks.nulls import DESIGNS, called_better

QUICK = {"methods": "default", "repeats": 1, "folds": 3}


def test_null_designs_are_seldom_called_better_than_chance():
    claims = np.array([[called_better(d, ["default"], seed) for seed in (0, 1)] for d in DESIGNS])
    assert claims.mean() <= 0.05


def test_six_samples_prove_nothing_even_if_all_are_right(write, tmp_path):
    drawn = draw_matrix(6, 200, 2, signal=30)
    first = evaluate(*write("m", drawn.values, drawn.labels), tmp_path / "o", **QUICK).answer[0]
    assert "right for 100.0%" in first and "not clearly better" in first


def test_a_rare_class_is_judged_by_balanced_accuracy(write, tmp_path):
    drawn = draw_matrix(180, 200, 2, signal=3)
    values = pd.concat([drawn.values[::2], drawn.values[1:16:2]])
    first = evaluate(*write("m", values, drawn.labels), tmp_path / "o", **QUICK).answer[0]
    assert "which is better than always naming the largest class (50.0%)" in first


def test_a_referral_that_misses_the_errors_is_said():
    table = pd.DataFrame({"label": "a", "prediction": list("aaab"), "refer": [1, 0, 0, 0]})
    assert "less than for all samples (75.0%)" in opening.referral(table)
    assert "less than" not in opening.referral(table.assign(refer=[0, 0, 0, 1]))
