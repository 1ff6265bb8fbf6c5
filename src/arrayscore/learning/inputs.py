"""Checks of parameters and data that the estimators share."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_non_negative,
    column_or_1d,
    validate_data,
)

from arrayscore.learning.arrays import Floats, Integers


def require_whole(**values: Any) -> None:
    """Refuse a parameter that is not a whole number from 1."""
    for name, value in values.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a whole number from 1; got {value!r}")


def require_choice(name: str, value: Any, choices: Any) -> None:
    """Refuse a parameter that is none of its choices."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def encode_classes(X: Any, y: Any) -> tuple[Any, Integers]:
    """Return the sorted classes, and each sample's index among them."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError("y must not hold NaN or infinity")
    check_consistent_length(X, y)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y must hold two classes or more; got 1 class")
    return classes, codes


class CountsMixin:
    """For estimators whose input is a dense or sparse matrix of counts."""

    def _counts(self, X: Any, *, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_non_negative(X, type(self).__name__)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def _dense_counts(self, X: Any, *, reset: bool = False) -> Floats:
        counts = self._counts(X, reset=reset)
        return np.asarray(counts.toarray() if sparse.issparse(counts) else counts, float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
