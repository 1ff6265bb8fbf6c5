"""The paper's tests of significance, each beside one that allows for overlapping folds."""

from itertools import combinations

import pandas as pd

from arrayscore.expression.evaluation import Evaluation, Variant
from arrayscore.learning.comparison import anova, corrected_t_test, holm

COLUMNS = [
    "question",
    "first",
    "second",
    "difference",
    "p_paper",
    "p_corrected",
    "p_corrected_holm",
]


def comparisons(evaluation: Evaluation) -> pd.DataFrame:
    """Test each pair of methods, each transductive variant, and each space's best and worst size.

    The measure is balanced accuracy. For two samples, the paper's t-test and its ANOVA agree.
    """
    scores = pd.concat([evaluation.accuracy.assign(topics=0), evaluation.sweep])
    repeats = {
        key: rows.balanced_accuracy
        for key, rows in scores.groupby(["method", "topics"], sort=False)
    }
    folds = {
        key: rows.balanced_accuracy.to_numpy()
        for key, rows in evaluation.folds.groupby(["method", "topics"])
    }
    methods = list(evaluation.accuracy.method.unique())
    plain = [Variant(name) for name in methods if not name.endswith("_transductive")]
    pairs = [("method", *pair) for pair in combinations(plain, 2)]
    for variant in plain:
        if (name := f"{variant.method}_transductive") in methods:
            pairs.append(("transductive", Variant(name), variant))
        swept = evaluation.sweep[evaluation.sweep.method == variant.method]
        sizes = swept.groupby("topics").balanced_accuracy.mean().sort_values().index
        if len(sizes) > 1:
            best, worst = (Variant(variant.method, sizes[k]) for k in (-1, 0))
            pairs.append(("topics", best, worst))
    rows = [
        (
            question,
            *(f"{v.method}, {v.topics} topics" if v.topics else v.method for v in (first, second)),
            repeats[first].mean() - repeats[second].mean(),
            anova([repeats[first], repeats[second]]),
            corrected_t_test(folds[first] - folds[second], evaluation.folds.fold.max()),
        )
        for question, first, second in pairs
    ]
    table = pd.DataFrame(rows, columns=COLUMNS[:-1]).astype({"p_corrected": float})
    return table.assign(p_corrected_holm=table.groupby("question").p_corrected.transform(holm))
