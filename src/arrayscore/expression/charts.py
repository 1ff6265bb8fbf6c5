"""The pictures of the expression reports."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from arrayscore.files.report import COLOURS, Chart, chart, short_names
from arrayscore.learning.plsa import best_size


def boxes(accuracy: pd.DataFrame, majority: float) -> Chart:
    """Accuracy over the repeats, for each method."""
    groups = {name: 100 * rows for name, rows in accuracy.groupby("method", sort=False).accuracy}

    def draw(axes: Any) -> None:
        axes.boxplot(
            list(groups.values()),
            tick_labels=list(groups),
            orientation="horizontal",
            label="median and spread of the repeats",
        )
        axes.axvline(100 * majority, color=COLOURS[7], linestyle=":", label="largest class")
        axes.set(xlabel="Accuracy, %")
        axes.invert_yaxis()
        axes.figure.legend(loc="outside lower center", ncols=2)

    return chart("Accuracy by method", draw, (5.6, 1.6 + 0.22 * len(groups)))


def bic(curve: dict[int, float]) -> Chart:
    """Penalised likelihood against the number of topics."""
    best = best_size(curve)

    def draw(axes: Any) -> None:
        axes.plot(list(curve), [value - curve[best] for value in curve.values()], marker="o")
        axes.set(xlabel="Topics", ylabel="Penalised log-likelihood, from the best")
        axes.xaxis.get_major_locator().set_params(integer=True)

    return chart(f"BIC on all samples: {best} topics", draw)


def sweep(table: pd.DataFrame) -> Chart:
    """Accuracy against the number of topics."""

    def draw(axes: Any) -> None:
        for name, rows in table.groupby("method", sort=False):
            summary = 100 * rows.groupby("topics").accuracy.agg(["mean", "std"]).fillna(0)
            axes.errorbar(summary.index, summary["mean"], summary["std"], label=name, capsize=2)
        axes.set(xlabel="Topics", ylabel="Accuracy, % (mean and deviation)")
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.legend(ncols=2)

    return chart("Accuracy by number of topics", draw)


def roc(predictions: pd.DataFrame, classes: list[str]) -> Chart:
    """Each class against the rest."""
    short = dict(zip(classes, short_names(classes), strict=True))

    def draw(axes: Any) -> None:
        axes.plot([0, 1], [0, 1], color="#ccc", linestyle=":", label="guessing")
        for name in classes[1:] if len(classes) == 2 else classes:
            if (predictions.label == name).nunique() == 2:
                false, true, _ = roc_curve(predictions.label == name, predictions[f"p_{name}"])
                axes.plot(false, true, label=short[name])
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.legend(loc="lower right")

    return chart("ROC: each class against the rest", draw, (3.7, 3.6))


def referral(predictions: pd.DataFrame, classes: list[str]) -> Chart:
    """Accuracy of the rest as the least certain samples are referred."""
    right = (predictions.label == predictions.prediction).to_numpy()
    certainty = predictions[[f"p_{name}" for name in classes]].max(axis=1).to_numpy()
    kept, refer = np.arange(1, len(right) + 1), predictions.refer.to_numpy(bool)
    accuracy = np.cumsum(right[np.argsort(-certainty, kind="stable")]) / kept
    shown = kept >= len(kept) / 10

    def draw(axes: Any) -> None:
        axes.plot(
            100 * (1 - kept[shown] / len(kept)), 100 * accuracy[shown], label="most doubtful first"
        )
        if not refer.all():
            axes.plot(100 * refer.mean(), 100 * right[~refer].mean(), "o", label="as referred")
        axes.figure.legend(loc="outside lower center", ncols=2)
        axes.set(xlabel="Referred, %", ylabel="Accuracy of the rest, %")
        axes.set_ylim(top=min(axes.get_ylim()[1], 100.4))

    return chart("Accuracy against referral", draw, (3.7, 3.6))


def topic_map(mixtures: pd.DataFrame) -> Chart:
    """Each topic's share of each sample, with the samples in order of class."""
    topics = list(mixtures.columns[2:])
    ordered = mixtures.assign(main=mixtures[topics].to_numpy().argmax(axis=1))
    ordered = ordered.sort_values(["label", "main"])
    sizes = ordered.groupby("label").size()

    def draw(axes: Any) -> None:
        image = axes.imshow(ordered[topics].T, aspect="auto", cmap="Blues", interpolation="none")
        for edge in sizes.cumsum().iloc[:-1]:
            axes.axvline(edge - 0.5, color=COLOURS[1])
        axes.set_xticks(sizes.cumsum() - sizes / 2 - 0.5, short_names(sizes.index))
        axes.tick_params(axis="x", labelrotation=45 if len(sizes) > 6 else 0)
        axes.set_yticks(range(len(topics)), topics)
        axes.set_xlabel("Samples, by class")
        axes.figure.colorbar(image, label="Share of the sample", pad=0.01)

    return chart("Topics by sample and class", draw, (11, 1.6 + 0.28 * len(topics)))


def gene_counts(table: pd.DataFrame) -> Chart:
    """A signature's accuracy against its number of genes."""

    def draw(axes: Any) -> None:
        for column in ("accuracy", "balanced_accuracy"):
            axes.semilogx(table.genes, 100 * table[column], "o-", label=column.replace("_", " "))
        axes.set_xticks(table.genes, table.genes)
        axes.minorticks_off()
        axes.set(xlabel="Genes in the signature", ylabel="Samples classified rightly, %")
        axes.legend()

    return chart("Accuracy by number of genes", draw)


def calibration(
    title: str,
    predictions: pd.DataFrame,
    classes: list[str],
    weights: "pd.Series[float] | None" = None,
) -> Chart:
    """How often a class is the true one, against its probability, in five bands."""
    short = dict(zip(classes, short_names(classes), strict=True))
    repeats = predictions.repeat.nunique()

    def draw(axes: Any) -> None:
        axes.plot([0, 1], [0, 1], color="#ccc", linestyle=":")
        for name in classes[1:] if len(classes) == 2 else classes:
            given = predictions[f"p_{name}"].astype(float)
            rows = pd.DataFrame({"given": given, "true": predictions.label == name, "weight": 1.0})
            bands = np.minimum(given * 5, 4).astype(int)
            sums = rows.mul(1 if weights is None else weights, axis=0).groupby(bands).sum()
            given, true = sums.given / sums.weight, sums.true / sums.weight
            (line,) = axes.plot(given, true, label=short[name], linewidth=1)
            sizes = 8 * np.sqrt(rows.groupby(bands).size() / repeats)
            axes.scatter(given, true, sizes, color=line.get_color())
        axes.set(
            xlabel="Probability given (larger dots: more samples)", ylabel="Share that is true"
        )
        axes.figure.legend(loc="outside right center")

    return chart(title, draw, (4.9, 3.6))
