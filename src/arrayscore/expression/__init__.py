"""Predicting classes, survival and numbers from gene expression."""

from arrayscore.expression.estimators import (
    ExpressionClassifier,
    ExpressionRegressor,
    ExpressionSurvival,
)
from arrayscore.expression.readers import read_expression
from arrayscore.expression.run import evaluate, predict, train

__all__ = [
    "ExpressionClassifier",
    "ExpressionRegressor",
    "ExpressionSurvival",
    "evaluate",
    "predict",
    "read_expression",
    "train",
]
