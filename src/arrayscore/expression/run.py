"""Evaluate, train and predict, from files or from data in memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression import explanation, external, report, signature
from arrayscore.expression.batches import count_batches, leave_batches_out
from arrayscore.expression.cohort import (
    Cohort,
    Origin,
    load_cohort,
    require_learnable,
    require_one_scale,
    without_giveaways,
)
from arrayscore.expression.evaluation import Protocol, cross_validate
from arrayscore.expression.genes import Genes, merge_genes, read_probes
from arrayscore.expression.messages import Notice, Problem, Recipe
from arrayscore.expression.methods import choose_methods
from arrayscore.expression.model import (
    CONFIDENCE,
    ExpressionModel,
    classify,
    fit_model,
    load_model,
    save_model,
)
from arrayscore.expression.readers import read_expression
from arrayscore.expression.readers.memory import OTHER, About, Matrix, is_path, named, paths_among
from arrayscore.expression.result import Result
from arrayscore.expression.significance import comparisons
from arrayscore.expression.transfer import CannotAdaptError
from arrayscore.expression.values import LEVELLED_INTENSITIES, SCALES, prepare
from arrayscore.files.model import require_model_target
from arrayscore.files.report import PAGE, require_own_folder
from arrayscore.files.rows import is_workbook, listing
from arrayscore.files.tables import require_apart, write_frame, write_frames
from arrayscore.learning.spaces import TRANSDUCTIVE
from arrayscore.parallel import Machines, Progress

File = str | Path
MAX_TOPICS = 100
_TABLES = (
    *("accuracy.csv", "predictions.csv", "comparisons.csv", "sweep.csv", "intervals.csv"),
    *("batches.csv", "signature.csv", "gene_counts.csv", "genes_chosen.csv", "depth_genes.csv"),
    "ranked_genes.csv",
)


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
    seed: int = 0,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Result:
    """Cross-validate methods, or test a frozen ``model``. The table is that of accuracy.csv.

    ``reading`` takes label_column, classes, groups, batch, sheet and genes_in, as the command does.
    """
    source, folder = Origin(matrix, labels, **reading), Path(output)
    require_own_folder(folder, report.KIND, "predictions.csv")
    written = [folder / name for name in (*_TABLES, *explanation.FILES, PAGE)]
    require_apart(written, [*source.paths, *paths_among(model, shared_with, *probes)])
    if model:
        if methods or topics or sweep or transductive or ranks or genes or shared_with is not None:
            raise InputError(Problem.FROZEN_MODEL_WITH_OPTIONS, path=model)
        return _test_frozen(source, Path(model), folder, probes, confidence, seed)
    chosen = [signature.NAME] * bool(genes) + choose_methods(methods)
    protocol = Protocol(
        chosen, repeats, folds, topics, sweep, transductive, ranks, confidence, seed, genes
    )
    _check(protocol)
    cohort = _training_cohort(source, read_probes(probes), shared_with, ranks)
    _require_genes(cohort, genes)
    machines = Machines(workers, scheduler)
    evaluation = cross_validate(cohort, protocol, machines, progress)
    found = report.Findings(
        evaluation,
        comparisons(evaluation),
        explanation.explain(cohort, n_topics=topics, ranks=ranks, seed=seed),
        leave_batches_out(cohort, protocol, machines),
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
    _write_tables(
        folder,
        accuracy=evaluation.accuracy,
        predictions=evaluation.predictions,
        **tables,
        comparisons=found.tests,
        sweep=evaluation.sweep if sweep else None,
        batches=found.batches.held_out if found.batches else None,
    )
    explanation.write_explanation(folder, found.explanation)
    answer = report.write_evaluation(folder, source.matrix_name.name, cohort, protocol, found)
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
    seed: int = 0,
    **reading: Any,
) -> Result:
    """Train one method on every labelled sample and save it. The table counts the classes."""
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
    name = signature.NAME if genes else methods[0]
    fit = partial(
        fit_model, cohort, name, probes=mapping, n_topics=topics, n_genes=genes, seed=seed
    )
    answer = batches.sentences() if (batches := count_batches(cohort)) else []
    if adapt_to is not None:
        other_name = named(adapt_to, OTHER)
        other = read_expression(adapt_to, genes=[*cohort.genes.names, *mapping]).values
        other = other[other.max(axis=1) > other.min(axis=1)]
        try:
            model = fit(others=merge_genes(other, mapping))
            answer.append(_adapted_notice(model, other_name, len(other), ranks))
        except CannotAdaptError as error:
            model = fit(ranks=True)
            answer.append(
                Message(Notice.NOT_ADAPTED, name=other_name.name, obstacle=error.obstacle)
            )
    else:
        model = fit(ranks=ranks)
    save_model(Path(output), model)
    scales = [*SCALES.values(), LEVELLED_INTENSITIES]
    notes = [model.preparation.notice if note in scales else note for note in cohort.notes]
    sizes = pd.DataFrame(sorted(Counter(cohort.labels).items()), columns=["class", "samples"])
    if genes:
        weights, how = _weights(model, cohort)
        return Result(sizes, weights, notes, [*answer, how])
    return Result(sizes, sizes, notes, answer)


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
    sheet: str | None = None,
    genes_in: str | None = None,
) -> Result:
    """Classify each sample with a saved model. The table is the predictions."""
    require_apart([Path(output)] if output else [], paths_among(matrix, model, *probes))
    _check(Protocol([], confidence=confidence))
    if output and is_workbook(Path(output)):
        raise InputError(Problem.PREDICTIONS_AS_WORKBOOK, path=output)
    fitted = load_model(model)
    mapping = fitted.probes | read_probes(probes)
    expression = read_expression(
        matrix, sheet=sheet, genes_in=genes_in, genes=[*fitted.genes, *mapping]
    )
    genes = merge_genes(expression.values, mapping)
    values = genes.aligned(fitted.genes)
    table, shifted = classify(
        fitted, named(matrix), list(expression.values.index), values, confidence
    )
    if output:
        write_frame(Path(output), table)
    counts = table.groupby(table.prediction.fillna("not classified")).refer.agg(["size", "sum"])
    summary = counts.reset_index().set_axis(["prediction", "samples", "referred"], axis=1)
    return Result(table, summary, expression.notes + genes.notes + _missing(values), shifted)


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
    cohort = without_giveaways(load_cohort(source, probes))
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
    require_learnable(cohort, source)
    if (np.isfinite(values).mean(axis=0) >= 0.5).sum() < 3:
        raise InputError(Problem.MOSTLY_MISSING, path=source.matrix_name)
    if rare := [name for name, count in Counter(cohort.labels).items() if count < 3]:
        notes.append(Message(Notice.RARE_CLASSES, classes=listing(rare)))
    notes += [prepare(values, ranks=ranks).notice, *_missing(values)]
    return replace(cohort, notes=notes)


def _missing(values: np.ndarray) -> list[Message]:
    count = int(np.isnan(values).sum())
    if not count:
        return []
    return [Message(Notice.MISSING_FILLED, count=count, share=count / values.size)]


def _test_frozen(
    source: Origin, path: Path, folder: Path, probes: Sequence[File], confidence: float, seed: int
) -> Result:
    model = load_model(path)
    mapping = model.probes | read_probes(probes)
    cohort = load_cohort(source, mapping, [*model.genes, *mapping])
    cohort.notes.extend(_missing(cohort.genes.aligned(model.genes)))
    matrix = source.matrix_name
    cohort, predictions, measures = external.external_test(model, cohort, matrix, confidence, seed)
    row: dict[str, Any] = {"method": model.method, "repeat": 1}
    for name, value, low, high in measures.head(3).itertuples(index=False):
        row |= {name: value, f"{name}_low": low, f"{name}_high": high}
    accuracy, readable = pd.DataFrame([row]), external.readable(measures)
    _write_tables(folder, accuracy=accuracy, predictions=predictions, intervals=measures)
    answer = report.write_external(folder, matrix.name, cohort, model, readable, predictions)
    return Result(accuracy, readable, [note for note in cohort.notes if note not in answer], answer)


def _write_tables(folder: Path, **tables: pd.DataFrame | None) -> None:
    """An earlier run's explanation goes too, since a frozen model's test writes none."""
    for name in explanation.FILES if (folder / PAGE).exists() else ():
        (folder / name).unlink(missing_ok=True)
    write_frames(folder, dict.fromkeys(Path(name).stem for name in _TABLES) | tables)
