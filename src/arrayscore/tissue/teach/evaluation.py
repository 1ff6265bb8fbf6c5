"""The predictions of a cross-validation, and the measures that follow from them."""

from dataclasses import dataclass

import pandas as pd

from arrayscore.learning.comparison import class_metrics

TABLES = ("accuracy", "predictions", "learning_curve", "scoring", "score_predictions", "pixels")
_CURVE_COLUMNS = ["share", "training_spots"]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """One row for each prediction. A table is empty if the labels do not allow it.

    Attributes
    ----------
    classes
        For each spot, ``method``, ``repeat`` and ``share`` of the training spots: its ``label``,
        its ``prediction``, ``p_CLASS`` for each class, ``entropy``, ``refer`` and ``reason``.
    scores
        For each spot, ``part``, ``measure`` and ``method``: ``label``, ``prediction``, ``entropy``.
    pixels
        For each marked image, the percent positive: ``marked``, from ``pixels``, from ``nuclei``.
    """

    classes: pd.DataFrame
    scores: pd.DataFrame
    pixels: pd.DataFrame

    @property
    def is_empty(self) -> bool:
        """Whether nothing at all could be tested."""
        return self.classes.empty and self.scores.empty and self.pixels.empty

    def fully_trained(self) -> pd.DataFrame:
        """Return the classes that were predicted from all of a fold's training spots."""
        return self.classes.query("share == 1")

    def score_errors(self) -> pd.DataFrame:
        """Return the scores with each one's absolute ``error``, in levels."""
        return self.scores.assign(error=(self.scores.label - self.scores.prediction).abs())

    def accuracy(self) -> pd.DataFrame:
        """Return the classifiers' measures by method, share of the training spots, and repeat."""
        columns = self.classes.filter(regex="^p_").columns
        class_names = pd.Index([name.removeprefix("p_") for name in columns])
        runs = self.classes.groupby(["method", "share", "repeat"], sort=False)
        rows = []
        for (method, share, repeat), spots in runs:
            codes = class_names.get_indexer(pd.Index(spots.label))
            row = {
                "method": method,
                "share": share,
                "repeat": repeat,
                "training_spots": spots.training_spots.mean(),
                **class_metrics(codes, spots[columns].to_numpy()),
            }
            # With costs, the prediction is not always the likeliest class.
            is_right = spots.label == spots.prediction
            row["accuracy"] = is_right.mean()
            row["balanced_accuracy"] = is_right.groupby(spots.label).mean().mean()
            rows.append(row)
        return pd.DataFrame(rows)

    def errors(self) -> pd.DataFrame:
        """Return the mean and deviation of absolute errors, and the mean over the levels."""
        runs = self.score_errors().groupby(["part", "measure", "method"], sort=False)
        table = pd.DataFrame(runs.error.agg(spots="size", mean_error="mean", deviation="std"))
        table["normalised"] = table.mean_error / runs.label.nunique()
        return table.reset_index()

    def tables(self, *, curves: bool) -> dict[str, pd.DataFrame | None]:
        """Return each of ``TABLES``, or None for one that the labels do not allow."""
        tables: dict[str, pd.DataFrame | None] = dict.fromkeys(TABLES)
        if len(self.classes):
            accuracy = self.accuracy()
            tables["accuracy"] = accuracy.query("share == 1").drop(columns=_CURVE_COLUMNS)
            tables["predictions"] = self.fully_trained().drop(columns=_CURVE_COLUMNS)
            if curves:
                tables["learning_curve"] = accuracy
        if len(self.scores):
            tables["scoring"] = self.errors()
            tables["score_predictions"] = self.scores
        if len(self.pixels):
            tables["pixels"] = self.pixels
        return tables
