"""The charts of a cross-validation. Each takes rows of one of an `Evaluation`'s tables."""

from typing import Any

import numpy as np
import pandas as pd

from arrayscore.files.report import COLOURS, Chart, chart
from arrayscore.tissue.score.classes import TUMOUR


def referral_chart(method: str, spots: pd.DataFrame) -> Chart:
    """Draw what is classed, and how well, at each threshold of entropy."""
    thresholds = np.linspace(0, spots.entropy.max() + 0.01, 60)[1:]
    is_kept = spots.entropy.to_numpy() <= thresholds[:, None]  # (thresholds, spots)
    is_right = (spots.label == spots.prediction).to_numpy()
    is_tumour = (spots.label == TUMOUR).to_numpy()
    kept_count = np.where(is_kept.any(axis=1), is_kept.sum(axis=1), np.nan)
    right_count = (is_kept & is_right).sum(axis=1)

    def draw(axes: Any) -> None:
        axes.plot(thresholds, 100 * is_kept.mean(axis=1), label="classified")
        axes.plot(thresholds, 100 * right_count / kept_count, label="right, of those")
        if is_tumour.any():
            is_missed = (is_kept & ~is_right)[:, is_tumour]
            axes.plot(thresholds, 100 * is_missed.mean(axis=1), label="tumours missed")
        axes.set(xlabel="Entropy threshold, bits", ylabel="Spots, %")
        axes.legend(loc="center right")

    return chart(f"Referral: {method}", draw, (4.2, 3.3))


def learning_curves(accuracy: pd.DataFrame) -> Chart:
    """Draw each method's accuracy against the number of training spots."""

    def draw(axes: Any) -> None:
        for method, runs in accuracy.groupby("method", sort=False):
            by_share = runs.groupby("share")
            if len(by_share) > 1:
                axes.errorbar(
                    by_share.training_spots.mean(),
                    100 * by_share.accuracy.mean(),
                    100 * by_share.accuracy.std().fillna(0),
                    label=method,
                    capsize=2,
                )
        axes.set(xlabel="Training spots", ylabel="Accuracy, %")
        if axes.containers:
            axes.legend()

    return chart("Accuracy by size of the training set", draw)


def error_chart(title: str, spots: pd.DataFrame) -> Chart:
    """Draw, for each mapping, the share of spots that are off by each number of levels."""
    bottom_up = spots.method.unique()[::-1]
    percents = 100 * pd.crosstab(spots.method, spots.error, normalize="index").loc[bottom_up]
    starts = percents.cumsum(axis=1) - percents

    def draw(axes: Any) -> None:
        for error in percents:
            axes.barh(percents.index, percents[error], left=starts[error], label=str(error))
        axes.set(xlabel="Spots, %")
        axes.legend(title="Levels off", loc="center left", bbox_to_anchor=(1, 0.5))

    return chart(f"{title}: errors", draw, (5.6, 3))


def error_by_entropy(title: str, spots: pd.DataFrame) -> Chart:
    """Draw what the first mapping scores, and how well, at each threshold of entropy."""
    surest_first = spots[spots.method == spots.method.iloc[0]].sort_values("entropy")
    scored_count = np.arange(1, len(surest_first) + 1)
    curves = {
        "share of spots scored": scored_count / len(surest_first),
        "their mean error": surest_first.error.cumsum() / scored_count,
    }

    def draw(axes: Any) -> None:
        for label, values in curves.items():
            axes.plot(surest_first.entropy, values, label=label, drawstyle="steps-post")
        axes.set(xlabel="Entropy threshold, bits", ylabel="Share, or levels")
        axes.legend()

    return chart(f"{title}: error by entropy", draw, (4.2, 3.3))


def pixel_chart(images: pd.DataFrame) -> Chart:
    """Draw each measure's percent positive against that of the marks."""

    def draw(axes: Any) -> None:
        axes.plot([0, 100], [0, 100], ":", color=COLOURS[7])
        for measure in ("pixels", "nuclei"):
            axes.plot(images.marked, images[measure], "o", label=measure)
        axes.set(xlabel="Marked, % positive", ylabel="Measured, %")
        axes.legend()

    return chart("Percent positive by image", draw, (4.2, 3.8))
