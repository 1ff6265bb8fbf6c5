"""A cross-validation in short: the sentences that open its report, and its tables as text."""

from collections.abc import Hashable

import pandas as pd

from arrayscore.files.report import percent
from arrayscore.learning.comparison import wilson
from arrayscore.tissue.score.classes import TUMOUR
from arrayscore.tissue.teach.evaluation import Evaluation

WORTHWHILE_GAIN = 1.5  # points of accuracy from the last doubling, from which more labels help


def opening(evaluation: Evaluation) -> list[str]:
    """Say how well each kind of label was learned."""
    sentences = []
    if len(evaluation.classes):
        sentences += _of_classes(evaluation)
    if len(evaluation.scores):
        sentences += _of_scores(evaluation)
    if len(evaluation.pixels):
        error = (evaluation.pixels.pixels - evaluation.pixels.marked).abs().mean()
        sentences.append(f"The pixel labeller's percent positive is off by {error:.1f} points.")
    return sentences


def headline(evaluation: Evaluation) -> dict[str, str]:
    """Return the first method's main figures, by their captions."""
    figures = {}
    if len(evaluation.classes):
        first = class_table(evaluation).iloc[0]
        figures[f"accuracy of {first.Method}"] = first.Accuracy
        figures["of spots referred"] = first.Referred
        figures["accuracy of the rest"] = first["Accuracy of the rest"] or "none left"
    if len(evaluation.scores):
        for part, rows in evaluation.errors().groupby("part"):
            first = rows.iloc[0]
            figures[f"mean error of {part_name(part)}, {first.method}"] = f"{first.mean_error:.2f}"
    return figures


def summary_tables(evaluation: Evaluation) -> list[pd.DataFrame]:
    """Return a table of text for each kind of label that there is."""
    tables = []
    if len(evaluation.classes):
        tables.append(class_table(evaluation))
    if len(evaluation.scores):
        tables.append(score_table(evaluation))
    if len(evaluation.pixels):
        tables.append(pixel_table(evaluation))
    return tables


def class_table(evaluation: Evaluation) -> pd.DataFrame:
    """Return a row for each classifier."""
    repeats = evaluation.accuracy().query("share == 1").groupby("method")
    rows = []
    for method, spots in evaluation.fully_trained().groupby("method", sort=False):
        is_right = spots.label == spots.prediction
        low, high = wilson(is_right.mean(), spots.group.nunique())
        missed = _missed_tumours(spots)
        missed_text = ""
        if len(missed):
            missed_text = f"{percent(missed.mean())} of {len(missed) // spots.repeat.max()}"
        rows.append(
            {
                "Method": method,
                "Accuracy": percent(is_right.mean()),
                "95% interval": f"{100 * low:.0f}–{100 * high:.0f}%",
                "Balanced": percent(repeats.get_group(method).balanced_accuracy.mean()),
                "Referred": percent(spots.refer.mean()),
                "Accuracy of the rest": percent(is_right[~spots.refer].mean()),
                "Tumours missed unreferred": missed_text,
            }
        )
    return pd.DataFrame(rows)


def score_table(evaluation: Evaluation) -> pd.DataFrame:
    """Return a row for each mapping, and a column for each part and measure."""
    errors = evaluation.errors()
    errors["text"] = [
        f"{row.mean_error:.2f} ± {row.deviation:.2f} ({row.normalised:.3f})"
        for row in errors.itertuples()
    ]
    errors["column"] = errors.part.map(part_name) + ", from " + errors.measure
    wide = errors.pivot(index="method", columns="column", values="text")
    wide = wide.reindex(errors.method.unique()).fillna("")
    return wide.rename_axis(index="Mapping", columns=None).reset_index()


def pixel_table(evaluation: Evaluation) -> pd.DataFrame:
    """Return a row for each measure."""
    rows = []
    for measure in ("pixels", "nuclei"):
        errors = (evaluation.pixels[measure] - evaluation.pixels.marked).abs()
        rows.append((measure, f"{errors.mean():.1f} points on {errors.count()} images"))
    return pd.DataFrame(rows, columns=["Measure", "Error of percent positive"])


def part_name(part: Hashable) -> str:
    """Return "proportion" or "strength"."""
    return str(part).removeprefix("quickscore_")


def _missed_tumours(spots: pd.DataFrame) -> "pd.Series[bool]":
    """Say of each tumour whether it got another class and was not referred."""
    tumours = spots[spots.label == TUMOUR]
    is_missed: pd.Series[bool] = (tumours.prediction != TUMOUR) & ~tumours.refer
    return is_missed


def _of_classes(evaluation: Evaluation) -> list[str]:
    method = evaluation.classes.method.iloc[0]
    spots = evaluation.fully_trained()
    spots = spots[spots.method == method]

    accuracy = (spots.label == spots.prediction).mean()
    chance = spots.label.value_counts(normalize=True).max()
    low, high = wilson(accuracy, spots.group.nunique())
    verdict = "beats" if low > chance else "does not clearly beat"
    sentences = [
        f"The method {method} {verdict} chance: it classes {accuracy:.0%} of spots rightly "
        f"(95% interval {low:.0%} to {high:.0%}), where always naming the commonest class gives "
        f"{chance:.0%}."
    ]

    missed = _missed_tumours(spots)
    if len(missed):
        low, high = wilson(missed.mean(), spots.group[missed.index].nunique())
        sentences.append(
            f"It misses {missed.mean():.1%} of tumours without referring them "
            f"({low:.1%} to {high:.1%})."
        )

    runs = evaluation.accuracy()
    curve = runs[runs.method == method].groupby("share").accuracy.mean()
    if len(curve) > 1:
        gain = 100 * (curve.iloc[-1] - curve.iloc[-2])
        advice = "would probably help" if gain >= WORTHWHILE_GAIN else "would probably add little"
        sentences.append(
            f"More labels {advice}: the last doubling changed accuracy by {gain:+.1f} points."
        )
    return sentences


def _of_scores(evaluation: Evaluation) -> list[str]:
    clauses = []
    for part, rows in evaluation.errors().query("measure == 'nuclei'").groupby("part"):
        errors = rows.set_index("method").mean_error
        clause = f"{part_name(part)} is off by {errors.iloc[0]:.2f} levels with {errors.index[0]}"
        if "direct" in errors.index[1:]:
            clause += f", and by {errors['direct']:.2f} with plain counting"
        clauses.append(clause)
    if not clauses:
        return []
    return [f"On average the Quickscore's {'; its '.join(clauses)}."]
