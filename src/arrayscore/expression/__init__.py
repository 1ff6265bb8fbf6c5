"""Classifying expression arrays with topic models."""

from arrayscore.expression.readers import read_expression
from arrayscore.expression.run import evaluate, predict, train

__all__ = ["evaluate", "predict", "read_expression", "train"]
