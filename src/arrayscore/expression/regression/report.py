"""The pages that report a cross-validation or a frozen test, for follow-up or a number."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.evaluation import Protocol
from arrayscore.expression.outcome import Outcome
from arrayscore.expression.regression.evaluation import Evaluation
from arrayscore.expression.regression.external import ADJUSTED_RATIO, HAZARD_RATIO, ExternalTest
from arrayscore.expression.regression.measures import first_of_each
from arrayscore.expression.regression.model import RegressionModel
from arrayscore.expression.regression.predictors import GROUPS
from arrayscore.expression.report import KIND, write_page
from arrayscore.files.report import COLOURS, Chapter, Link, Report, chart, percent
from arrayscore.files.survival_charts import ratio_with_interval, survival_chart
from arrayscore.learning.arrays import Integers
from arrayscore.learning.concordance import Estimate
from arrayscore.learning.survival import kaplan_meier, log_rank

METHODS = {
    "default": "all genes",
    "signature": "a few genes, chosen anew in each fold",
    "tpm": "each sample's mixture of topics, which are groups of genes that vary together",
    "fsh": "Fisher scores, which say how the topics would have to change to fit a sample better",
    "fess_l2": "how well the topics fit a sample, topic by topic",
    "fess_l3": "how well the topics fit a sample, gene by gene",
}
MEASURES = {
    "concordance": "Concordance",
    HAZARD_RATIO: "Hazard ratio for one standard deviation of risk",
    ADJUSTED_RATIO: "The same, beside the clinical columns",
    "r2": "R²",
    "correlation": "Correlation",
    "mean_absolute_error": "Mean absolute error",
}
OF_RISKS = (
    "Concordance (Harrell's C) is the chance that, of two patients, the one with the higher risk "
    "has the event first: 0.5 is guessing."
)
OF_NUMBERS = (
    "Concordance is the chance that two samples are put in the right order: 0.5 is guessing. R² is "
    "the share of the variance that is predicted: 0 is no better than naming the mean."
)


def write_evaluation(
    folder: Path,
    name: str,
    cohort: Cohort,
    protocol: Protocol,
    evaluation: Evaluation,
    signature: tuple[pd.DataFrame, str] | None,
) -> list[str]:
    """Write the report of a cross-validation, and return its opening."""
    assert cohort.outcome
    outcome, method = cohort.outcome, protocol.featured
    predictions = evaluation.predictions
    first = predictions[(predictions.method == method) & (predictions.repeat == 1)]
    concordance = evaluation.concordances[method]
    answer = _against_chance(f"The {method} method", concordance, evaluation.within_batches)
    headline = {f"concordance of {method}": f"{concordance.value:.3f}"}
    headline["its 95% interval"] = _interval(concordance)
    if not outcome.is_survival:
        means = evaluation.accuracy[evaluation.accuracy.method == method].mean(numeric_only=True)
        answer.insert(1, _errors(means["r2"], means["mean_absolute_error"]))
        headline["R²"] = f"{means['r2']:.2f}"
    answer += _choice(method, evaluation.gains)

    model = "Cox regression" if outcome.is_survival else "linear regression"
    text = (
        "The samples were split into parts, called folds, and each fold was scored by a model "
        "trained on the others, which also chose its genes and its penalty. "
        f"{OF_RISKS if outcome.is_survival else OF_NUMBERS} Only samples of one fold are compared. "
        "The interval reflects the number of independent samples, and is widened because the "
        "folds share their training samples. The best of several methods looks better here than "
        "it will on new samples."
    )
    terms = [f"{word}: ridge {model} on {METHODS[word]}." for word in protocol.methods]
    links = [
        Link("Each repeat is in", "accuracy.csv"),
        Link("Each sample is in", "predictions.csv"),
    ]
    sections = [
        Chapter("Accuracy", text, [summary(evaluation, method), terms, *links]),
        _picture(outcome, first, cohort.groups, cross_validated=True),
        *_signature(evaluation, signature),
        Chapter("What was done to the data", items=[cohort.notes]),
    ]
    how = f"{len(cohort.genes.names):,} genes; {predictions.fold.max()} folds"
    if protocol.repeats > 1:
        how += f", {protocol.repeats} repeats"
    report = Report(
        KIND, f"Cross-validation of {name}", _about(outcome, how), answer, headline, sections
    )
    return write_page(folder, report, evaluation.comparison)


def write_external(
    folder: Path, name: str, model: RegressionModel, test: ExternalTest
) -> list[str]:
    """Write the report of a frozen model on another cohort, and return its opening."""
    outcome, found = test.outcome, test.measures
    answer = _against_chance("The model", found["concordance"], test.within_batches)
    headline = {"concordance": f"{found['concordance'].value:.3f}"}
    headline["its 95% interval"] = _interval(found["concordance"])
    if outcome.is_survival:
        sentence = (
            f"The hazard ratio for one standard deviation of risk is {_ratio(found[HAZARD_RATIO])}"
        )
        if ADJUSTED_RATIO in found:
            sentence += f", and {_ratio(found[ADJUSTED_RATIO])} beside the clinical columns"
        answer.append(f"{sentence}.")
    else:
        answer.append(_errors(found["r2"].value, found["mean_absolute_error"].value))
        headline["R²"] = f"{found['r2'].value:.2f}"
    answer += test.warnings

    scored = test.predictions.dropna(subset=model.column)
    text = f"The model was not changed. {OF_RISKS if outcome.is_survival else OF_NUMBERS}"
    links = [Link("These are in", "intervals.csv"), Link("Each sample is in", "predictions.csv")]
    sections = [
        Chapter("Accuracy", text, [external_summary(test), *links]),
        _picture(outcome, scored, test.groups, cross_validated=False),
        Chapter("What was done to the data", items=[test.notes]),
    ]
    used = len(getattr(model.predictor.score, "genes", model.genes))
    about = _about(outcome, f"a frozen model of {used:,} genes")
    report = Report(KIND, f"External test on {name}", about, answer, headline, sections)
    return write_page(folder, report, test.comparison)


def summary(evaluation: Evaluation, featured: str) -> pd.DataFrame:
    """Return one row of text for each method."""
    means = evaluation.accuracy.groupby("method").mean().drop(columns=["repeat", "concordance"])
    rows = []
    for method, concordance in evaluation.concordances.items():
        row = {"Method": method, "Concordance": f"{concordance.value:.3f}"}
        row["95% interval"] = _interval(concordance)
        row |= {MEASURES[name]: f"{means[name][method]:.3g}" for name in means.columns}
        if gain := evaluation.gains.get(method):
            row[f"Against {featured}"] = f"{gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})"
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def external_summary(test: ExternalTest) -> pd.DataFrame:
    """Return a frozen model's measures as text."""
    rows = [
        (
            MEASURES[name],
            *("" if np.isnan(x) else f"{x:.3f}" for x in (own.value, own.low, own.high)),
        )
        for name, own in test.measures.items()
    ]
    return pd.DataFrame(rows, columns=["Measure", "Value", "From", "To"])


def _against_chance(name: str, overall: Estimate, within_batches: Estimate | None) -> list[str]:
    stated = f"{name} has a concordance of {overall.value:.3f} (95% interval {_interval(overall)})"
    beats_chance = overall.low > 0.5 and (within_batches or overall).low > 0.5
    verdict = "better than" if beats_chance else "not clearly better than"
    if within_batches is None:
        return [f"{stated}, which is {verdict} chance (0.5)."]
    if np.isnan(within_batches.value):
        return [
            f"{stated}. No two samples of one batch can be ordered, so the batches may explain it."
        ]
    sentence = (
        f"{stated}, and between samples of one batch {within_batches.value:.3f} "
        f"({_interval(within_batches)}). That is {verdict} chance (0.5)"
    )
    if overall.low > 0.5 and not beats_chance:
        sentence += ": the batches may explain the first figure"
    return [f"{sentence}."]


def _choice(method: str, gains: dict[str, Estimate]) -> list[str]:
    if not gains:
        return []
    if better := {name: gain.value for name, gain in gains.items() if gain.low > 0}:
        best = max(better, key=better.__getitem__)
        return [f"{best} does better than {method}, by {better[best]:.3f}."]
    return ["No other method is clearly better."]


def _errors(r2: float, error: float) -> str:
    return f"The predictions have an R² of {r2:.2f}, and are off by {error:.3g} on average."


def _interval(found: Estimate) -> str:
    return f"{found.low:.3f} to {found.high:.3f}"


def _ratio(found: Estimate) -> str:
    return ratio_with_interval(found.value, found.low, found.high)


def _about(outcome: Outcome, how: str) -> str:
    counts = outcome.counts.iloc[0]
    if outcome.is_survival:
        return f"{counts.samples} samples with {counts.events} events, {how}"
    spread = f"{outcome.name} from {counts.lowest:.4g} to {counts.highest:.4g}"
    return f"{counts.samples:.0f} samples ({spread}), {how}"


def _picture(
    outcome: Outcome, predictions: pd.DataFrame, groups: Integers, *, cross_validated: bool
) -> Chapter:
    if outcome.is_survival:
        return _risk_groups(outcome, predictions, groups, cross_validated)

    both = predictions[["label", "prediction"]].to_numpy(float)
    margin = np.ptp(both) / 30
    ends = (both.min() - margin, both.max() + margin)

    def draw(axes: Any) -> None:
        axes.scatter(predictions.label, predictions.prediction, s=12, alpha=0.7, linewidths=0)
        axes.set(xlim=ends, ylim=ends, aspect="equal")
        middle = predictions.label.mean()
        axes.axline((middle, middle), slope=1, color=COLOURS[7], linestyle=":", linewidth=1)
        axes.set(xlabel=f"Given: {outcome.name}", ylabel="Predicted")

    text = "Each sample, as predicted by a model that did not see it. On the line the two agree."
    picture = chart("Predicted against given", draw, (4.6, 4.2), for_paper=True)
    return Chapter("Predictions", text, [picture])


def _risk_groups(
    outcome: Outcome, predictions: pd.DataFrame, groups: Integers, cross_validated: bool
) -> Chapter:
    patients = predictions.iloc[first_of_each(groups)]
    time, event = patients.time.to_numpy(float), patients.event.to_numpy(float)
    curves, rows = {}, []
    for name in GROUPS:
        if (own := (patients.risk_group == name).to_numpy()).any():
            curve = curves[f"{name.capitalize()} risk"] = kaplan_meier(time[own], event[own])
            median = "not reached" if np.isnan(curve.median) else f"{curve.median:.5g}"
            rows.append((name, int(own.sum()), int(event[own].sum()), median))
    unit = f" ({outcome.time_unit})" if outcome.time_unit else ""
    table = pd.DataFrame(rows, columns=["Risk", "Patients", "Events", f"Median time{unit}"])
    if cross_validated:
        p = np.nan
        text = (
            "In the first repeat, each patient was put in a group by cuts that divide her fold's "
            "training samples in thirds. A log-rank test would be too kind to cross-validated "
            "groups, so judge by the concordance."
        )
    else:
        p = log_rank(time, event, patients.risk_group.to_numpy(str))
        text = "The cuts divide the training samples in thirds, and were not moved for this cohort."
    if len(patients) < len(predictions):
        text += " A patient with several samples is shown by her first."
    picture = survival_chart(
        "Risk groups", curves, log_rank=p, endpoint=outcome.name, time_unit=outcome.time_unit
    )
    return Chapter("Risk groups", text, [picture, table])


def _signature(evaluation: Evaluation, signature: tuple[pd.DataFrame, str] | None) -> list[Chapter]:
    if not signature:
        return []
    weights, how = signature
    counts = evaluation.gene_counts

    def draw(axes: Any) -> None:
        axes.plot(counts.genes, counts.concordance, marker="o")
        axes.axhline(0.5, color=COLOURS[7], linestyle=":")
        axes.set(xscale="log", xlabel="Genes", ylabel="Concordance")
        axes.set_xticks(counts.genes, counts.genes)
        axes.minorticks_off()

    shown = weights.assign(
        weight=weights.weight.map("{:.5g}".format), chosen=weights.chosen.map(percent)
    )
    if (shown.symbol == shown.gene)[:-1].all():
        shown = shown.drop(columns="symbol")
    text = (
        f"These weights were fitted to all samples. {how} 'Chosen' is the share of folds that "
        "picked the gene: one that is seldom picked could as well be another."
    )
    items: list[Any] = [
        chart("Concordance by number of genes", draw),
        shown.rename(columns=str.capitalize),
        Link("The weights are in", "signature.csv"),
        Link("Every gene that any fold picked is in", "genes_chosen.csv"),
    ]
    return [Chapter("The signature", text, items)]
