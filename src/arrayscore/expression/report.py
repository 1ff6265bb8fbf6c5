"""The pages that report a cross-validation and the test of a frozen model."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from arrayscore.expression import charts, class_chapters, opening
from arrayscore.expression.batches import Batches, count_batches
from arrayscore.expression.clinical.comparison import Comparison
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.evaluation import Evaluation, Protocol
from arrayscore.expression.explanation import Explanation
from arrayscore.expression.model import ExpressionModel
from arrayscore.expression.transfer import ONE_SIDED, SHIFTED
from arrayscore.files.report import (
    Chapter,
    Link,
    Report,
    confusion_chart,
    count_chart,
    p_is,
    p_value,
    percent,
    write_report,
)
from arrayscore.learning.arrays import Floats
from arrayscore.learning.comparison import anova, wilson
from arrayscore.learning.spaces import SPACES

KIND = "expression evaluate"
PAPER = (
    "Perina, Lovato, Cristani and Bicego (2011), 'A comparison on score spaces for expression "
    "microarray data classification'"
)
MOST_ERRORS = 15
DISCOVERY_RATE, GENES_SHOWN = 0.05, 30
METHODS = {
    "default": "logistic regression on all genes, each weighted by how it follows the classes",
    "signature": "logistic regression on a few genes, chosen anew in each fold",
    "tpm": "an SVM on each sample's mixture of topics",
    "fsh": "an SVM on Fisher scores",
    "top": "an SVM on how a sample would change the odds between the classes' topic models",
    "llr": "an SVM on the Fisher scores of one topic model for each class",
    "fess_l2": "an SVM on how well each class's topic model fits a sample, topic by topic",
    "fess_l3": "an SVM on how well each class's topic model fits a sample, gene by gene",
    "pd": "an SVM on how far each class's topic model would move to take a sample in",
    "svm": "an SVM on the 500 most variable genes",
    "logistic": "plain logistic regression, with its penalty and genes tuned in each fold",
}
TERMS = {
    "SVM": "An SVM, or support vector machine, draws a flat boundary between the classes.",
    "topic": "A topic is a group of genes that vary together. A sample is a mixture of topics.",
    "Fisher": "Fisher scores say how the topics would have to change to fit a sample better.",
}
MEASURES = (
    "Balanced accuracy is the mean of the classes' own accuracies. AUC is the chance that a sample "
    "of a class is given a higher probability of it than another sample: 0.5 is guessing."
)


@dataclass(frozen=True)
class Findings:
    """All that a cross-validation's report is made from."""

    evaluation: Evaluation
    tests: pd.DataFrame
    explanation: Explanation
    batches: Batches | None
    class_measures: pd.DataFrame
    cuts: pd.DataFrame
    signature: tuple[pd.DataFrame, str] | None  # the weights, and how they are used


def write_evaluation(
    folder: Path,
    name: str,
    cohort: Cohort,
    protocol: Protocol,
    found: Findings,
    comparison: Comparison | None = None,
) -> list[str]:
    """Write the report of a cross-validation, and return its opening."""
    evaluation, method = found.evaluation, protocol.featured
    own = evaluation.predictions[evaluation.predictions.method == method]
    terms = [f"{word}: {METHODS[word]}." for word in protocol.methods]
    terms += [meaning for word, meaning in TERMS.items() if word in " ".join(terms)]
    if protocol.spaces and protocol.repeats > 1:
        terms.append("Likeliest restart: the accuracy of the repeat whose topics fit best.")
    if protocol.transductive:
        terms.append(
            "_transductive: the topics also saw the test samples' values, not their labels."
        )
    learned = "All but the transductive ones" if protocol.transductive else "All methods"
    sections = [
        Chapter(
            "Accuracy",
            "The samples were split into parts, called folds, and each fold was classified by a "
            f"model trained on the others. {learned} learned everything from the training folds "
            f"alone. {MEASURES} The interval reflects the number of independent samples; the boxes "
            "show only the luck of the split. The best of several methods looks better here than "
            "it will on new samples.",
            [
                summary(evaluation, cohort),
                charts.boxes(evaluation.accuracy, _majority(cohort)),
                terms,
            ],
        ),
        *_batches(found.batches),
        class_chapters.each_class(found.class_measures, protocol.prevalence),
        _errors(f"Errors and referral: {method}", own, cohort.classes, protocol.repeats),
        class_chapters.probabilities(own, found.class_measures, evaluation.assumed),
        *class_chapters.cuts_for_sensitivity(found.cuts),
        *_signature(found),
        *_significance(evaluation, found.tests, method),
        *_topic_count(evaluation, protocol, found.explanation),
        *_explanation(found.explanation),
        Chapter("What was done to the data", items=[cohort.notes]),
    ]
    answer = [opening.against_chance(f"The {method} method", own, cohort)]
    answer += opening.choice(method, found.tests, useful=opening.beats_chance(own, cohort))
    answer.append(opening.referral(own))
    if protocol.prevalence is None:
        answer += class_chapters.overconfidence(found.class_measures)
    how = f"{evaluation.folds.fold.max()} folds" + f", {protocol.repeats} repeats" * (
        protocol.repeats > 1
    )
    about = _about(cohort, f"{len(cohort.genes.names):,} genes; {how}")
    answer, headline = _beside_batches(answer, _headline(own, method), found.batches)
    page = Report(KIND, f"Cross-validation of {name}", about, answer, headline, sections)
    return write_page(folder, page, comparison)


def write_external(
    folder: Path,
    name: str,
    cohort: Cohort,
    model: ExpressionModel,
    table: pd.DataFrame,
    predictions: pd.DataFrame,
    class_measures: pd.DataFrame,
    prevalence: Floats | None,
    comparison: Comparison | None = None,
) -> list[str]:
    """Write the report of a frozen model on labelled samples, and return its opening."""
    unit = "patients" if len(set(cohort.groups)) < len(cohort.samples) else "samples"
    batches = count_batches(cohort)
    assumed = model.assumed if prevalence is None else prevalence
    warnings = [note for note in cohort.notes if note in (SHIFTED, ONE_SIDED)]
    sections = [
        Chapter(
            "Accuracy",
            f"The model was not changed. {MEASURES} Intervals are 95%, with {unit} as the "
            "independent cases: Wilson's for shares, and a bootstrap for balanced accuracy and "
            "AUC. A bootstrap gives no interval for a perfect result.",
            [
                table[~table.Measure.str.startswith("sensitivity")],
                Link("These figures are in", "intervals.csv"),
                Link("Accuracy and AUC, on one row, are in", "accuracy.csv"),
                Link("Each sample's answer is in", "predictions.csv"),
            ],
        ),
        *_batches(batches),
        class_chapters.each_class(class_measures, prevalence),
        _errors("Errors and referral", predictions.dropna(subset="prediction"), model.classes, 1),
        class_chapters.probabilities(predictions, class_measures, assumed),
        Chapter(
            "What was done to the data", items=[[n for n in cohort.notes if n not in warnings]]
        ),
    ]
    answer = [
        opening.against_chance("The model", predictions, cohort),
        opening.referral(predictions),
        *warnings,
    ]
    if prevalence is None:
        answer += class_chapters.overconfidence(class_measures)
    used = len(getattr(model.classifier, "genes", model.genes))
    about = _about(cohort, f"a frozen model of {used:,} genes")
    answer, headline = _beside_batches(answer, _headline(predictions, model.method), batches)
    page = Report(KIND, f"External test on {name}", about, answer, headline, sections)
    return write_page(folder, page, comparison)


def write_page(folder: Path, page: Report, comparison: Comparison | None) -> list[str]:
    """Write a report, with any comparison with clinical columns, and return its opening."""
    page = comparison.leading(page) if comparison else page
    write_report(folder, page)
    return page.answer


def _beside_batches(
    answer: list[str], headline: dict[str, str], batches: Batches | None
) -> tuple[list[str], dict[str, str]]:
    if not batches:
        return answer, headline
    alone = {"by the batch alone": percent(batches.alone)}
    if batches.inseparable:
        return batches.sentences(), alone
    if batches.confounded:
        return batches.sentences() + answer, headline | alone
    return answer + batches.sentences(), headline


def _batches(batches: Batches | None) -> list[Chapter]:
    if not batches:
        return []
    section = Chapter(
        "Batches",
        "Samples that were processed together resemble each other. Naming each batch's commonest "
        f"class would be right for {percent(batches.alone)} of the samples.",
        [count_chart("Samples by batch and class", batches.counts)] * (len(batches.counts) <= 40),
    )
    if (table := batches.held_out) is not None:
        shown = table.assign(accuracy=table.accuracy.map(percent))
        section.items.append(shown.set_axis(["Batch left out", "Samples", "Accuracy"], axis=1))
    return [section]


def _signature(found: Findings) -> list[Chapter]:
    if not found.signature:
        return []
    weights, how = found.signature
    shown = weights.assign(chosen=weights.chosen.map(percent))
    shown = shown.map(lambda cell: f"{cell:.5g}" if isinstance(cell, float) else cell)
    shown = shown.drop(columns=["symbol"] * bool((shown.symbol == shown.gene)[:-1].all()))
    shown.columns = [re.sub("^Weight_", "Weight for ", n[0].upper() + n[1:]) for n in shown.columns]
    text = (
        f"These weights were fitted to all samples. {how} 'Chosen' is the share of folds that "
        "picked the gene: one that is seldom picked could as well be another."
    )
    links = [
        Link("The weights are in", "signature.csv"),
        Link("Every gene that any fold picked is in", "genes_chosen.csv"),
    ]
    return [
        Chapter(
            "The signature", text, [charts.gene_counts(found.evaluation.gene_counts), shown, *links]
        )
    ]


def summary(evaluation: Evaluation, cohort: Cohort) -> pd.DataFrame:
    """Return one row of text for each method."""
    rows = []
    for method, scores in evaluation.accuracy.groupby("method", sort=False):
        low, high = wilson(scores.accuracy.mean(), len(set(cohort.groups)))
        likeliest = scores.dropna(subset="divergence").sort_values("divergence").accuracy
        rows.append(
            {
                "Method": method,
                "Accuracy": percent(scores.accuracy.mean()),
                "95% interval": f"{100 * low:.0f}–{100 * high:.0f}%",
                "Balanced": percent(scores.balanced_accuracy.mean()),
                "AUC": f"{scores.auc.mean():.3f}",
                "Likeliest restart": percent(likeliest.iloc[0]) if len(likeliest) > 1 else "",
            }
        )
    rows.append({"Method": "largest class", "Accuracy": percent(_majority(cohort))})
    table = pd.DataFrame(rows).fillna("")
    return table.loc[:, table.any()]


def _majority(cohort: Cohort) -> float:
    return max(Counter(cohort.labels).values()) / len(cohort.labels)


def _about(cohort: Cohort, how: str) -> str:
    sizes = ", ".join(f"{count} {name}" for name, count in sorted(Counter(cohort.labels).items()))
    return f"{len(cohort.samples)} samples ({sizes}), {how}"


def _headline(predictions: pd.DataFrame, method: str) -> dict[str, str]:
    right, refer = predictions.label == predictions.prediction, predictions.refer.astype(bool)
    by_class = right.groupby(predictions.label).mean()
    return {
        f"accuracy of {method}": percent(right.mean()),
        f"balanced; guessing gives {1 / len(by_class):.0%}": percent(by_class.mean()),
        "of samples referred": percent(refer.mean()),
        "accuracy of the rest": percent(right[~refer].mean()) or "none left",
    }


def _errors(title: str, predictions: pd.DataFrame, classes: list[str], repeats: int) -> Chapter:
    wrong = predictions[predictions.label != predictions.prediction]
    calls = wrong.groupby(["sample", "label"]).prediction
    often = pd.DataFrame({"size": calls.size(), "called": calls.agg(lambda p: p.mode().iloc[0])})
    often = often[often["size"] > repeats / 2].sort_values("size", ascending=False)
    notes = [
        f"{sample} is labelled {label}, but was called {called}"
        + (f" (wrong in {count} of {repeats} repeats)." if repeats > 1 else ".")
        for (sample, label), count, called in often.head(MOST_ERRORS).itertuples()
    ]
    pictures = [draw(predictions, classes) for draw in (charts.roc, charts.referral)]
    return Chapter(
        title,
        "A sample is referred to a person if its class is doubtful, or if it is unlike the "
        "training samples of that class. An ROC curve shows the share of a class that is found, "
        "against the share of other samples that are taken for it.",
        [
            confusion_chart("Confusion matrix, samples", predictions, classes, repeats),
            *pictures,
            notes,
            *[Link(f"These are {MOST_ERRORS} of {len(often)}. All are in", "predictions.csv")]
            * (len(often) > MOST_ERRORS),
        ],
    )


def _significance(evaluation: Evaluation, tests: pd.DataFrame, method: str) -> list[Chapter]:
    if tests.empty:
        return []
    groups = dict(list(evaluation.accuracy.groupby("method").balanced_accuracy))
    spaces = [rows for name, rows in groups.items() if name in SPACES]
    repeated = evaluation.accuracy.repeat.max() > 1
    overall = [
        f"ANOVA between {name}: {p_is(anova(samples))}."
        for name, samples in (("the score spaces", spaces), ("all methods", list(groups.values())))
        if len(samples) > 1
    ]
    shown = tests[(tests.question != "method") | tests[["first", "second"]].eq(method).any(axis=1)]
    table = pd.DataFrame(
        {
            "Comparison": shown["first"] + " against " + shown["second"],
            "Points of balanced accuracy": (100 * shown.difference).map("{:+.1f}".format),
            "p, as in the paper": shown.p_paper.map(p_value),
            "p, corrected": shown.p_corrected.map(p_value),
            "p, also for many tests": shown.p_corrected_holm.map(p_value),
        }
    )
    text = (
        "A difference is more than chance if the last column is under 0.05. The corrected test "
        "(Nadeau and Bengio) allows for the overlap of the training folds, and the last column "
        "(Holm) for the number of pairs compared."
    )
    if spaces:
        text += f" The methods {', '.join(SPACES)}, called score spaces, are from {PAPER}."
    if spaces and repeated:
        text += (
            " That paper's ANOVA and t-test take repeats as independent, which they are not: with "
            "enough repeats any difference becomes significant."
        )
    else:
        table, overall = table.drop(columns="p, as in the paper"), []
    link = Link("Every pair is in", "comparisons.csv")
    return [Chapter("Do the methods differ?", text, [table, overall, link])]


def _topic_count(
    evaluation: Evaluation, protocol: Protocol, explanation: Explanation
) -> list[Chapter]:
    if not (chosen := evaluation.topics_chosen):
        return []
    sizes = " to ".join(map(str, sorted({min(chosen), max(chosen)})))
    section = Chapter(
        "Number of topics in the score spaces",
        "BIC, the Bayesian information criterion, weighs the better fit of more topics against "
        "their number, here on the most variable genes (up to 500). "
        + (
            f"{sizes} were used, as asked."
            if protocol.n_topics
            else f"In the folds it chose {sizes}."
        ),
        [charts.bic(explanation.bic)],
    )
    if len(evaluation.sweep):
        section.items.append(charts.sweep(evaluation.sweep))
    return [section]


def _explanation(explanation: Explanation) -> list[Chapter]:
    def top(table: pd.DataFrame, key: str) -> "pd.Series[str]":
        genes = table.groupby(key, sort=False).symbol
        return genes.agg(lambda names: ", ".join(names.drop_duplicates().head(12)))

    topics = top(explanation.topic_genes, "topic")
    highest = explanation.mixtures.drop(columns="sample").groupby("label").mean().idxmax()
    table = {"Topic": topics.index, "Highest in": highest[topics.index], "Top genes": topics}
    return [
        Chapter(
            "Topics",
            "These groups of genes vary together. They were fitted anew, to all samples and to the "
            "genes that differ most between the classes (up to 500). They describe the classes, "
            "but are no evidence of accuracy: even random labels would give a pattern. topics.gmt "
            "holds them for enrichment tools.",
            [
                charts.topic_map(explanation.mixtures),
                pd.DataFrame(table),
                Link("Up to 12 genes are shown for each. Up to 50 are in", "topic_genes.csv"),
            ],
        ),
        _class_genes(explanation),
    ]


def _class_genes(explanation: Explanation) -> Chapter:
    tests = explanation.gene_tests
    each = max(3, min(12, GENES_SHOWN // tests["class"].nunique()))
    top = explanation.class_genes.groupby("class", sort=False).head(each)
    table = pd.DataFrame(
        {
            "Class": top["class"],
            "Gene": top.symbol,
            "Log fold change": top.log_fold_change.map("{:+.2f}".format).replace("+nan", ""),
            "FDR": top.fdr.map(p_value),
        }
    )
    counts = []
    for name, rows in tests.groupby("class", sort=False):
        if rows.fdr.isna().all():
            counts.append(f"{name}: cannot be tested apart from the batches or patients.")
        else:
            found = (rows.fdr < DISCOVERY_RATE).sum()
            counts.append(f"{name}: {found:,} of {len(rows):,} genes differ at an FDR under 0.05.")
    return Chapter(
        "Genes behind each class",
        "The genes that are most raised in each class, for their spread within the classes. The "
        "fold change is against all other samples, in log2, or in your own logs if the values came "
        "logged. FDR is the false discovery rate: the share expected to be chance, among the genes "
        "down to that one. Both allow for batches and patients.",
        [
            table,
            counts,
            Link(f"Up to {each} are shown for each class. Up to 50 are in", "class_genes.csv"),
            Link("Every gene, raised or lowered, is in", "gene_tests.csv"),
        ],
    )
