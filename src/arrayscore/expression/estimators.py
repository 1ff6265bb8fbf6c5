"""The default methods as scikit-learn estimators, for samples by genes in any usual scale."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from arrayscore.expression import signature
from arrayscore.expression.copies import linked_groups, near_copies
from arrayscore.expression.methods import Samples, Training
from arrayscore.expression.regression.predictors import GROUPS, Fitter, logs_for
from arrayscore.expression.values import HIGHEST_LOG, LEVEL_GENES, prepare
from arrayscore.learning.arrays import Floats, Integers, Seed
from arrayscore.learning.concordance import count_pairs
from arrayscore.learning.inputs import encode_classes, require_whole
from arrayscore.learning.plsa import integer_seed
from arrayscore.learning.targets import Graded, Numbers, Survival

_NO_Y = "This estimator requires y to be passed, but the target y is None"


class _ExpressionEstimator(BaseEstimator):
    """Values may be counts, intensities, ratios or logs, and some may be missing."""

    def __init__(
        self, *, n_genes: int | None = None, ranks: bool = False, random_state: Seed = 0
    ) -> None:
        self.n_genes = n_genes
        self.ranks = ranks
        self.random_state = random_state

    def _values(self, X: Any, *, reset: bool = False) -> Floats:
        if not reset:
            check_is_fitted(self)
        least = 2 if reset else 1
        checked = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=least,
        )
        values: Floats = checked.toarray() if sparse.issparse(checked) else checked
        form = None if self.ranks else _plain_form(values)
        if reset:
            self._form = form
            self.preparation_ = prepare(values, ranks=self.ranks)
            self.scale_ = self.preparation_.scale
        elif form and self._form and form != self._form:
            raise ValueError(f"X holds {form}, but {self._form} were fitted; prepare both alike")
        return values

    def _groups(self, values: Floats, groups: Any) -> Integers:
        if groups is None:
            return linked_groups(near_copies(values), [""] * len(values))
        check_consistent_length(values, groups)
        return linked_groups(near_copies(values), [str(group) for group in groups])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


class ExpressionClassifier(ClassifierMixin, _ExpressionEstimator):
    """The default method of ``expression train``, for samples by genes.

    Parameters
    ----------
    n_genes : makes a signature of this many genes instead.
    ranks : replaces each sample's values by their ranks.
    random_state : the seed of the folds that calibrate.

    Attributes
    ----------
    classes_ : the sorted classes, which all weigh the same in training.
    scale_ : what the values were taken for, such as "count" or "log".
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn. ``groups``, such as patients, are kept whole in the inner folds."""
        _require_same_order(X, y)
        values = self._values(X, reset=True)
        self.classes_, codes = encode_classes(values, y)
        samples, seed = Samples(values, self.preparation_), _seed(self.random_state)
        training = Training(samples, codes, self._groups(values, groups), seed)
        if self.n_genes is None:
            self.classifier_ = training.fit("default")
        else:
            (self.classifier_,) = training.fit_signatures([_size(self.n_genes, values)])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return samples-by-classes probabilities."""
        values = self._values(X)
        return Samples(values, self.preparation_).probabilities(self.classifier_)

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on two features, which it standardises away
        return tags


class _GradedEstimator(_ExpressionEstimator):
    def _fit(self, values: Floats, target: Graded, groups: Any) -> Self:
        check_consistent_length(values, target.strata)
        fitter = Fitter(target, self._groups(values, groups), _seed(self.random_state))
        if self.n_genes is None:
            self.method_ = "default"
            fitted = fitter.genes(logs_for(self.method_, self.preparation_, values))
        else:
            self.method_ = signature.NAME
            logs = logs_for(self.method_, self.preparation_, values)
            (fitted,) = fitter.signatures(logs, [_size(self.n_genes, values)])
        self.predictor_ = fitted.predictor
        self.penalty_ = fitted.predictor.penalty
        return self

    def predict(self, X: Any) -> Floats:
        """Return each sample's number; or its risk, which is higher for a worse outcome."""
        values = self._values(X)
        return self.predictor_.predict(logs_for(self.method_, self.preparation_, values))


class ExpressionSurvival(_GradedEstimator):
    """Ridge Cox regression on samples by genes, with its penalty chosen on inner folds.

    ``y`` is a DataFrame with the columns ``time`` and ``event``, an array of those two columns, or
    scikit-survival's structured array. Plain times count as events. A risk is the log of the
    hazard ratio against an average training sample.

    Parameters
    ----------
    n_genes, ranks, random_state : as for `ExpressionClassifier`.

    Attributes
    ----------
    scale_ : what the values were taken for, such as "count" or "log".
    penalty_ : the penalty that was chosen.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn. ``groups``, such as patients, are kept whole in the inner folds."""
        _require_same_order(X, y)
        values, target = self._values(X, reset=True), _follow_up(y)
        if not target.event.any():
            raise ValueError("y must hold an event; got none")
        return self._fit(values, target, groups)

    def predict_group(self, X: Any) -> Any:
        """Return "low", "middle" or "high", by cuts that divide the training samples in thirds."""
        risks = self.predict(X)
        return np.array(GROUPS)[self.predictor_.groups(risks)]

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's concordance."""
        risks, target = self.predict(X), _follow_up(y)
        check_consistent_length(risks, target.time)
        return count_pairs(target, risks, np.arange(len(risks))).concordance


class ExpressionRegressor(RegressorMixin, _GradedEstimator):
    """Ridge regression of a number on samples by genes, kept within the range seen in training.

    Its parameters and attributes are those of `ExpressionSurvival`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn. ``groups``, such as patients, are kept whole in the inner folds."""
        _require_same_order(X, y)
        values = self._values(X, reset=True)
        if y is None:
            raise ValueError(_NO_Y)
        numbers = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y"
        )
        return self._fit(values, Numbers(numbers), groups)


def _plain_form(values: Floats) -> str | None:
    """Say whether values are logged, where there can be no doubt."""
    given = values[np.isfinite(values)]
    if values.shape[1] < LEVEL_GENES or not len(given):
        return None
    if (given > 4 * HIGHEST_LOG).mean() > 0.01:
        return "unlogged values"
    return "logs" if given.max() < HIGHEST_LOG and (given % 1).any() else None


def _require_same_order(X: Any, y: Any) -> None:
    """scikit-learn pairs rows by place, which is wrong if their ids say otherwise."""
    if not isinstance(X, pd.DataFrame) or not isinstance(y, pd.Series | pd.DataFrame):
        return
    if is_integer_dtype(X.index) or len(X) != len(y):  # row numbers are no ids
        return
    if X.index.isin(y.index).any() and list(X.index) != list(y.index):
        raise ValueError("X and y list their samples in different orders; give y.loc[X.index]")


def _seed(random_state: Seed) -> int:
    """A whole number is used as it is, so that the answers are the commands'."""
    return random_state if isinstance(random_state, int) else integer_seed(random_state)


def _size(n_genes: int, values: Floats) -> int:
    require_whole(n_genes=n_genes)
    return min(n_genes, values.shape[1])


def _follow_up(y: Any) -> Survival:
    if y is None:
        raise ValueError(_NO_Y)
    if isinstance(y, np.ndarray) and y.dtype.names:
        y = pd.DataFrame(y)
    if isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y.columns):
        y = y[["time", "event"]]
    columns = check_array(y, ensure_2d=False, dtype=float, input_name="y")
    columns = columns.reshape(len(columns), -1)
    is_binary = [bool(np.isin(column, (0, 1)).all()) for column in columns.T]
    if columns.shape[1] == 1:
        return Survival(columns[:, 0], np.ones(len(columns)))
    if columns.shape[1] != 2 or not any(is_binary):
        raise ValueError("y must have two columns: the time, and the event as 1 or 0")
    time, event = columns.T if is_binary[1] else columns.T[::-1]
    return Survival(time, event)
