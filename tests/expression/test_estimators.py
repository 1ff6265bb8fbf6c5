import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from arrayscore.expression import (
    ExpressionClassifier,
    ExpressionRegressor,
    ExpressionSurvival,
    predict,
    train,
)
from arrayscore.simulate.matrix import draw_follow_up, draw_matrix

VALUES, LABELS, _ = draw_matrix(60, 80, 2, signal=5)
FOLLOW_UP = draw_follow_up(3.0 * (LABELS == "type A"))
DEPTHS = np.random.default_rng(0).uniform(0.2, 2, (60, 1))
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(VALUES * DEPTHS), VALUES.index, VALUES.columns
)


@parametrize_with_checks([ExpressionClassifier(), ExpressionSurvival(), ExpressionRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("step", [None, np.log1p])
@pytest.mark.parametrize(
    ("estimator", "y", "least"),
    [
        (ExpressionClassifier(), LABELS, 0.9),
        (ExpressionSurvival(), FOLLOW_UP, 0.7),
        (ExpressionRegressor(n_genes=5), 10.0 * (LABELS == "type A"), 0.4),
    ],
)
def test_pipelines_on_counts_or_logs(estimator, y, least, step):
    pipeline = make_pipeline(FunctionTransformer(step), estimator)
    assert cross_val_score(pipeline, COUNTS, y, cv=2).mean() > least


def test_they_answer_as_the_commands_do(tmp_path):
    train(COUNTS, LABELS, tmp_path / "m")
    expected = predict(COUNTS, tmp_path / "m").table.filter(like="p_").to_numpy(float)
    found = ExpressionClassifier().fit(COUNTS, LABELS).predict_proba(COUNTS)
    assert found == pytest.approx(expected, abs=1e-6)
    train(COUNTS, FOLLOW_UP, tmp_path / "m", time="time", event="event")
    risks = predict(COUNTS, tmp_path / "m").table.risk
    assert ExpressionSurvival().fit(COUNTS, FOLLOW_UP).predict(COUNTS) == pytest.approx(risks)


def test_follow_up_in_every_form():
    expected = ExpressionSurvival().fit(VALUES, FOLLOW_UP).predict(VALUES)
    structured = np.rec.fromarrays([FOLLOW_UP.event > 0, FOLLOW_UP.time], names="dead,days")
    for y in (structured, FOLLOW_UP.to_numpy(), FOLLOW_UP.assign(site="x").iloc[:, ::-1]):
        assert ExpressionSurvival().fit(VALUES, y).predict(VALUES) == pytest.approx(expected)
    with pytest.raises(ValueError, match="event as 1 or 0"):
        ExpressionSurvival().fit(VALUES, FOLLOW_UP + 1)


def test_counts_and_logs_are_not_mixed_up():
    for fitted, given in [(COUNTS, np.log1p(COUNTS)), (np.log1p(COUNTS), COUNTS)]:
        with pytest.raises(ValueError, match="prepare both alike"):
            ExpressionClassifier().fit(fitted, LABELS).predict(given[:1])
    by_ranks = ExpressionClassifier(ranks=True).fit(COUNTS, LABELS)
    assert by_ranks.score(np.log1p(COUNTS), LABELS) > 0.9


def test_labels_in_another_order_are_refused():
    with pytest.raises(ValueError, match="different orders"):
        cross_val_score(ExpressionSurvival(), COUNTS, FOLLOW_UP.sample(frac=1, random_state=0))
    with pytest.raises(ValueError, match="different orders"):
        ExpressionClassifier().fit(COUNTS, LABELS[::-1])
