"""Evaluate, train and predict, from files or from data in memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message, Option
from arrayscore.expression import explanation, external, report, signature
from arrayscore.expression.batches import count_batches, leave_batches_out
from arrayscore.expression.class_measures import class_measures, cuts
from arrayscore.expression.clinical import messages as clinical_messages
from arrayscore.expression.clinical.comparison import require_enough
from arrayscore.expression.clinical.of_classes import compare_cross_validated, compare_external
from arrayscore.expression.clinical.stored import with_clinical_risks
from arrayscore.expression.cohort import (
    Cohort,
    Origin,
    require_learnable,
    require_one_scale,
    without_giveaways,
)
from arrayscore.expression.cut_placing import place_cut
from arrayscore.expression.decisions import Shares, mix_in_words, read_prevalence
from arrayscore.expression.evaluation import Protocol, cross_validate
from arrayscore.expression.genes import Genes, merge_genes, read_probes
from arrayscore.expression.labelling import load_labelled, without_copied_outcome
from arrayscore.expression.messages import Notice, Problem, Recipe
from arrayscore.expression.methods import choose_methods
from arrayscore.expression.model import (
    CONFIDENCE,
    ExpressionModel,
    classify,
    decision_notices,
    fit_model,
    save_model,
    stated_prevalence,
)
from arrayscore.expression.readers import read_expression
from arrayscore.expression.readers.memory import OTHER, About, Matrix, is_path, named, paths_among
from arrayscore.expression.regression import messages as regression_messages
from arrayscore.expression.regression import run as regression
from arrayscore.expression.regression.model import RegressionModel, answer_for, load_any_model
from arrayscore.expression.result import TABLES, Result, with_scale_of, write_tables
from arrayscore.expression.significance import comparisons
from arrayscore.expression.transfer import CannotAdaptError
from arrayscore.expression.values import prepare
from arrayscore.files.follow_up.unknowns import Codes
from arrayscore.files.model import require_model_target
from arrayscore.files.report import PAGE, require_own_folder
from arrayscore.files.rows import is_workbook, listing
from arrayscore.files.tables import require_apart, write_frame
from arrayscore.learning.spaces import TRANSDUCTIVE
from arrayscore.learning.targets import Classes
from arrayscore.parallel import Machines, Progress

File = str | Path
MAX_TOPICS = 100


def evaluate(
    matrix: Matrix,
    labels: About | None,
    output: File,
    *,
    methods: str | Sequence[str] | None = None,
    repeats: int = 10,
    folds: int = 10,
    topics: int | None = None,
    sweep: Sequence[int] = (),
    transductive: bool = False,
    model: File | None = None,
    probes: Sequence[File] = (),
    shared_with: Matrix | None = None,
    ranks: bool = False,
    genes: int | None = None,
    confidence: float = CONFIDENCE,
    prevalence: Shares | None = None,
    seed: int = 0,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Result:
    """Cross-validate methods, or test a frozen ``model``. The table is that of accuracy.csv.

    ``matrix`` is a path, a DataFrame, an AnnData or what `read_expression` returns. ``labels`` is a
    path, an annotation's name, a Series or DataFrame with the samples' ids, or a list in their
    order; or None, if ``time`` and ``event`` are annotations. ``reading`` takes the command's other
    options, such as label_column, groups, batch, time, event and adjust.
    """
    source, folder = Origin(matrix, labels, **reading), Path(output)
    require_own_folder(folder, report.KIND, "predictions.csv")
    written = [folder / name for name in (*TABLES, *explanation.FILES, PAGE)]
    require_apart(written, [*source.paths, *paths_among(model, shared_with, *probes)])
    if model:
        if methods or topics or sweep or transductive or ranks or genes or shared_with is not None:
            raise InputError(Problem.FROZEN_MODEL_WITH_OPTIONS, path=model)
        return _test_frozen(source, Path(model), folder, probes, confidence, prevalence, seed)
    chosen = [signature.NAME] * bool(genes) + choose_methods(methods)
    protocol = Protocol(
        chosen, repeats, folds, topics, sweep, transductive, ranks, confidence, seed, genes
    )
    _check(protocol)
    cohort = _training_cohort(source, read_probes(probes), shared_with, ranks)
    _require_genes(cohort, genes)
    machines = Machines(workers, scheduler)
    if cohort.outcome:
        _refuse_for(
            cohort.outcome.kind, sweep=sweep, transductive=transductive, prevalence=prevalence
        )
        chosen = [signature.NAME] * bool(genes) + regression.choose_methods(methods, cohort.outcome)
        protocol, name = replace(protocol, methods=chosen), source.matrix_name.name
        return regression.evaluate(cohort, protocol, folder, name, machines, progress)
    if prevalence:
        mix = read_prevalence(prevalence, cohort.classes)
        protocol = replace(protocol, prevalence=mix)
        cohort.notes.append(Message(Notice.FOR_PREVALENCE, mix=mix_in_words(cohort.classes, mix)))
    evaluation = cross_validate(cohort, protocol, machines, progress)
    featured = evaluation.predictions[evaluation.predictions.method == protocol.featured]
    comparison = compare_cross_validated(cohort, protocol, evaluation.predictions, machines)
    found = report.Findings(
        evaluation,
        comparisons(evaluation),
        explanation.explain(cohort, n_topics=topics, ranks=ranks, seed=seed),
        leave_batches_out(cohort, protocol, machines),
        class_measures(featured, cohort, protocol.prevalence),
        cuts(featured, cohort),
        None,
    )
    tables: dict[str, pd.DataFrame | None] = {}
    if genes:
        whole = fit_model(cohort, signature.NAME, probes={}, ranks=ranks, n_genes=genes, seed=seed)
        weights, how = _weights(whole, cohort)
        shares = pd.Series(evaluation.genes_chosen | {"(intercept)": np.nan})
        weights["chosen"] = shares.reindex(weights.gene, fill_value=0).to_numpy()
        often = shares.dropna().rename_axis("gene").reset_index(name="chosen")
        tables = {
            "signature": weights,
            "genes_chosen": often,
            "gene_counts": evaluation.gene_counts,
            "depth_genes": signature.depth_table(whole.preparation, whole.genes),
            "ranked_genes": signature.ranked_table(whole.preparation, whole.genes),
        }
        found = replace(found, signature=(weights, how))
    write_tables(
        folder,
        accuracy=evaluation.accuracy,
        predictions=evaluation.predictions,
        **tables,
        comparisons=found.tests,
        class_measures=found.class_measures,
        cuts=found.cuts,
        adjusted=comparison.table if comparison else None,
        sweep=evaluation.sweep if sweep else None,
        batches=found.batches.held_out if found.batches else None,
    )
    explanation.write_explanation(folder, found.explanation)
    answer = report.write_evaluation(
        folder, source.matrix_name.name, cohort, protocol, found, comparison
    )
    return Result(evaluation.accuracy, report.summary(evaluation, cohort), cohort.notes, answer)


def train(
    matrix: Matrix,
    labels: About | None,
    output: File,
    *,
    method: str = "default",
    topics: int | None = None,
    probes: Sequence[File] = (),
    shared_with: Matrix | None = None,
    ranks: bool = False,
    adapt_to: Matrix | None = None,
    genes: int | None = None,
    sensitivity: Shares | None = None,
    seed: int = 0,
    **reading: Any,
) -> Result:
    """Train one method on every labelled sample and save it. The table counts the samples.

    The data and ``reading`` are as for `evaluate`.
    """
    methods = choose_methods(method or "default")
    if len(methods) > 1:
        raise InputError(Problem.SEVERAL_METHODS, method=method)
    if genes and methods != ["default"]:
        raise InputError(Problem.SIGNATURE_WITH_METHOD)
    if adapt_to is not None:
        if shared_with is not None and not _is_same(adapt_to, shared_with):
            raise InputError(Problem.ADAPTING_WITH_SHARING)
        shared_with = adapt_to
    _check(Protocol(methods, n_topics=topics, n_genes=genes))
    require_model_target(Path(output))
    mapping, source = read_probes(probes), Origin(matrix, labels, **reading)
    cohort = _training_cohort(source, mapping, shared_with, ranks)
    _require_genes(cohort, genes)
    if cohort.covariates is not None and not source.time:
        raise InputError(clinical_messages.Problem.NOT_KEPT)
    name = signature.NAME if genes else methods[0]
    others, others_name = None, named(adapt_to, OTHER)
    if adapt_to is not None:
        other = read_expression(adapt_to, genes=[*cohort.genes.names, *mapping]).values
        others = merge_genes(other[other.max(axis=1) > other.min(axis=1)], mapping)
    if cohort.outcome:
        _refuse_for(cohort.outcome.kind, sensitivity=sensitivity)
        regression.choose_methods(methods, cohort.outcome)
        protocol = Protocol([name], n_topics=topics, ranks=ranks, seed=seed, n_genes=genes)
        return regression.train(cohort, protocol, Path(output), mapping, others, others_name.name)
    fit = partial(
        fit_model, cohort, name, probes=mapping, n_topics=topics, n_genes=genes, seed=seed
    )
    answer = batches.sentences() if (batches := count_batches(cohort)) else []
    if others:
        try:
            model = fit(others=others)
            answer.append(_adapted_notice(model, others_name, len(others.values), ranks))
        except CannotAdaptError as error:
            model = fit(ranks=True)
            answer.append(
                Message(Notice.NOT_ADAPTED, name=others_name.name, obstacle=error.obstacle)
            )
    else:
        model = fit(ranks=ranks)
    if sensitivity:
        ranked = model.preparation.scale == "rank"
        protocol = Protocol([name], 1, n_topics=topics, ranks=ranked, seed=seed, n_genes=genes)
        cut, placed = place_cut(cohort, protocol, sensitivity)
        model = replace(model, cut=cut)
        answer.append(placed)
    save_model(Path(output), model)
    notes = with_scale_of(model.preparation, cohort.notes)
    sizes = pd.DataFrame(sorted(Counter(cohort.labels).items()), columns=["class", "samples"])
    if genes:
        weights, how = _weights(model, cohort)
        return Result(sizes, weights, notes, [*answer, how])
    return Result(sizes, sizes, notes, answer)


def _refuse_for(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value:
            problem = regression_messages.Problem.ONLY_FOR_CLASSES
            raise InputError(problem, option=Option(name), what=kind)


def _kind_of(model: RegressionModel) -> str:
    return "follow-up" if model.is_survival else "a number"


def _is_same(first: Matrix, second: Matrix) -> bool:
    if is_path(first) and is_path(second):
        return named(first).resolve() == named(second).resolve()
    return first is second


def _adapted_notice(model: ExpressionModel, path: Path, samples: int, ranks: bool) -> Message:
    assert model.adaptation and model.adaptation.shares is not None
    shares = zip(model.classes, model.adaptation.shares, strict=True)
    mix = ", ".join(f"{share:.0%} {name}" for name, share in shares)
    adapted = Message(Notice.ADAPTED, count=samples, name=path.name, mix=mix)
    return Message(Notice.ADAPTED_IN_PLACE_OF_RANKS, adapted=adapted) if ranks else adapted


def _weights(model: ExpressionModel, cohort: Cohort) -> tuple[pd.DataFrame, Message]:
    assert isinstance(model.classifier, signature.Signature)
    table = signature.weights_table(model.classifier, model.genes, cohort.symbols, model.classes)
    recipe = signature.how_to_score(model.preparation)
    if model.adaptation:
        recipe = Message(Recipe.WITH_CORRECTION, recipe=recipe)
    return table, recipe


def _require_genes(cohort: Cohort, count: int | None) -> None:
    if count and count > len(cohort.genes.names):
        raise InputError(Problem.SIGNATURE_TOO_LONG, wanted=count, count=len(cohort.genes.names))


def predict(
    matrix: Matrix,
    model: File,
    output: File | None = None,
    *,
    probes: Sequence[File] = (),
    confidence: float = CONFIDENCE,
    prevalence: Shares | None = None,
    sheet: str | None = None,
    genes_in: str | None = None,
    clinical: About | None = None,
    unknown: Codes = "",
) -> Result:
    """Give each sample its class, risk or number by a saved model. The table is the predictions.

    ``clinical`` is a table of the columns with which a survival model was trained.
    """
    require_apart([Path(output)] if output else [], paths_among(matrix, model, clinical, *probes))
    _check(Protocol([], confidence=confidence))
    if output and is_workbook(Path(output)):
        raise InputError(Problem.PREDICTIONS_AS_WORKBOOK, path=output)
    fitted = load_any_model(model)
    if clinical is not None and not (isinstance(fitted, RegressionModel) and fitted.clinical):
        raise InputError(clinical_messages.Problem.MODEL_HAS_NONE, path=model)
    mapping = fitted.probes | read_probes(probes)
    expression = read_expression(
        matrix, sheet=sheet, genes_in=genes_in, genes=[*fitted.genes, *mapping]
    )
    genes = merge_genes(expression.values, mapping)
    values = genes.aligned(fitted.genes)
    samples = list(expression.values.index)
    notes = expression.notes + genes.notes + _missing(values)
    if isinstance(fitted, RegressionModel):
        _refuse_for(_kind_of(fitted), prevalence=prevalence)
        table, shifted = answer_for(fitted, named(matrix), samples, values)
        if fitted.clinical and clinical is not None:
            table, reading = with_clinical_risks(fitted.clinical, table, clinical, unknown)
            notes += reading
        summary = regression.summarise(fitted, table)
    else:
        mix = stated_prevalence(fitted, prevalence)
        notes += decision_notices(fitted, mix)
        table, shifted = classify(fitted, named(matrix), samples, values, confidence, mix)
        counts = table.groupby(table.prediction.fillna("not classified")).refer.agg(["size", "sum"])
        summary = counts.reset_index().set_axis(["prediction", "samples", "referred"], axis=1)
    if output:
        write_frame(Path(output), table)
    return Result(table, summary, notes, shifted)


def _check(protocol: Protocol) -> None:
    if not all(
        2 <= size <= MAX_TOPICS
        for size in [*protocol.sweep, 2 if protocol.n_topics is None else protocol.n_topics]
    ):
        raise InputError(Problem.TOPICS_OUT_OF_RANGE, most=MAX_TOPICS)
    if not 0 <= protocol.confidence <= 1:
        raise InputError(Problem.CONFIDENCE_OUT_OF_RANGE)
    if protocol.n_genes is not None and protocol.n_genes < 1:
        raise InputError(Problem.SIGNATURE_TOO_SHORT)
    if protocol.repeats < 1 or protocol.folds < 2:
        raise InputError(Problem.TOO_FEW_FOLDS)
    if protocol.sweep and not protocol.spaces:
        raise InputError(Problem.SWEEP_WITHOUT_SPACE)
    if protocol.transductive and not set(protocol.spaces) & set(TRANSDUCTIVE):
        raise InputError(Problem.TRANSDUCTIVE_WITHOUT_SPACE, spaces=listing(TRANSDUCTIVE))


def _training_cohort(
    source: Origin, probes: dict[str, str], shared_with: Matrix | None, ranks: bool
) -> Cohort:
    cohort = load_labelled(source, probes)
    outcome = cohort.outcome
    cohort = without_copied_outcome(cohort, outcome) if outcome else without_giveaways(cohort)
    if not ranks:
        require_one_scale(cohort, source)
    notes, values = list(cohort.notes), cohort.genes.values
    if shared_with is not None:
        other_name = named(shared_with, OTHER)
        other = read_expression(shared_with, genes=[*cohort.genes.names, *probes]).values
        # Only which genes the other platform has is used, never their values.
        present = merge_genes(other.iloc[:1].notna() | True, probes).aligned(cohort.genes.names)
        (kept,) = np.nonzero(np.isfinite(present[0]))
        if len(kept) < 10:
            raise InputError(
                Problem.TOO_FEW_SHARED_GENES,
                path=other_name,
                count=len(kept),
                matrix=source.matrix_name,
            )
        notes.append(Message(Notice.SHARED_GENES_KEPT, count=len(kept), name=other_name.name))
        values = np.ascontiguousarray(values[:, kept])
        cohort = replace(cohort, genes=Genes(values, [cohort.genes.names[k] for k in kept], []))
    if outcome:
        notes += regression.require_learnable(cohort, outcome, source)
    else:
        require_learnable(cohort, source)
        if rare := [name for name, count in Counter(cohort.labels).items() if count < 3]:
            notes.append(Message(Notice.RARE_CLASSES, classes=listing(rare)))
    if cohort.covariates is not None:
        target = outcome.target if outcome else Classes(cohort.codes, len(cohort.classes))
        notes += require_enough(cohort.covariates, target)
    if len(cohort.genes.mostly_present().names) < 3:
        raise InputError(Problem.MOSTLY_MISSING, path=source.matrix_name)
    notes += [prepare(values, ranks=ranks).notice, *_missing(values)]
    return replace(cohort, notes=notes)


def _missing(values: np.ndarray) -> list[Message]:
    count = int(np.isnan(values).sum())
    if not count:
        return []
    return [Message(Notice.MISSING_FILLED, count=count, share=count / values.size)]


def _test_frozen(
    source: Origin,
    path: Path,
    folder: Path,
    probes: Sequence[File],
    confidence: float,
    prevalence: Shares | None,
    seed: int,
) -> Result:
    model = load_any_model(path)
    is_survival = isinstance(model, RegressionModel) and model.is_survival
    if is_survival and not source.time:
        raise InputError(regression_messages.Problem.MODEL_OF_SURVIVAL, path=path)
    if source.time and not is_survival:
        raise InputError(regression_messages.Problem.MODEL_NOT_OF_SURVIVAL, path=path)
    if not is_survival:
        label_type = "number" if isinstance(model, RegressionModel) else "classes"
        source = replace(source, label_type=label_type)
    mapping = model.probes | read_probes(probes)
    cohort = load_labelled(source, mapping, [*model.genes, *mapping])
    cohort.notes.extend(_missing(cohort.genes.aligned(model.genes)))
    matrix = source.matrix_name
    if isinstance(model, RegressionModel):
        _refuse_for(_kind_of(model), prevalence=prevalence)
        return regression.evaluate_frozen(model, cohort, folder, matrix, seed)
    mix = stated_prevalence(model, prevalence)
    cohort, predictions, measures = external.external_test(
        model, cohort, matrix, confidence, mix, seed
    )
    by_class = class_measures(predictions, cohort, mix)
    comparison = compare_external(cohort, model.classes, predictions, seed)
    row: dict[str, Any] = {"method": model.method, "repeat": 1}
    for name, value, low, high in measures.head(3).itertuples(index=False):
        row |= {name: value, f"{name}_low": low, f"{name}_high": high}
    accuracy, readable = pd.DataFrame([row]), external.readable(measures)
    write_tables(
        folder,
        accuracy=accuracy,
        predictions=predictions,
        intervals=measures,
        class_measures=by_class,
        adjusted=comparison.table if comparison else None,
    )
    answer = report.write_external(
        folder, matrix.name, cohort, model, readable, predictions, by_class, mix, comparison
    )
    return Result(accuracy, readable, [note for note in cohort.notes if note not in answer], answer)
