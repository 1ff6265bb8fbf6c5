"""Repeated cross-validation of risks and numbers, with everything learned inside each fold."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd

from arrayscore.expression import signature
from arrayscore.expression.clinical.comparison import (
    Cases,
    Comparison,
    GeneScores,
    compare_in_folds,
)
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.evaluation import Fold, Protocol
from arrayscore.expression.paired_folds import draw_folds
from arrayscore.expression.regression.measures import errors_of, within_batches
from arrayscore.expression.regression.predictors import (
    GROUPS,
    Fitted,
    Fitter,
    ShortScore,
    logs_for,
)
from arrayscore.expression.values import prepare
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.concordance import Estimate, Pairs, count_pairs, estimate, gain
from arrayscore.learning.targets import Graded
from arrayscore.parallel import Machines, Progress, run_tasks

Key = str | int  # a method, or the size of a signature that is tried beside the one asked for


@dataclass
class Answers:
    """What one fold says of its test samples."""

    values: dict[Key, Floats] = field(default_factory=dict)
    groups: dict[Key, Integers] = field(default_factory=dict)
    held_out: dict[Key, Floats] = field(default_factory=dict)  # of its training samples
    chosen: list[int] = field(default_factory=list)  # the signature's genes


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The results."""

    accuracy: pd.DataFrame  # by method and repeat
    predictions: pd.DataFrame  # by method, repeat and sample
    concordances: dict[str, Estimate]  # over all the repeats
    gains: dict[str, Estimate]  # of each other method over the featured one
    within_batches: Estimate | None  # the featured method's, between samples of one batch
    comparison: Comparison | None
    gene_counts: pd.DataFrame  # a signature's concordance, by its number of genes
    genes_chosen: dict[str, float]  # the share of folds in which each gene was in it


def run_fold(
    values: Floats, target: Graded, groups: Integers, protocol: Protocol, fold: Fold
) -> Answers:
    """Learn from the training rows alone, and answer for the test rows."""
    seed = int(np.random.SeedSequence([protocol.seed, *fold[:2]]).generate_state(1)[0])
    preparation = prepare(values[fold.train], ranks=protocol.ranks)
    fitter = Fitter(target[fold.train], groups[fold.train], seed)
    answers = Answers()

    def record(key: Key, fitted: Fitted, logs: Floats) -> None:
        answers.values[key] = fitted.predictor.predict(logs[fold.test])
        answers.groups[key] = fitted.predictor.groups(answers.values[key])
        answers.held_out[key] = fitted.held_out

    if protocol.n_genes:
        logs = logs_for(signature.NAME, preparation, values)
        sizes = sorted({protocol.n_genes, *(n for n in signature.SIZES if n <= logs.shape[1])})
        for size, fitted in zip(sizes, fitter.signatures(logs[fold.train], sizes), strict=True):
            record(size, fitted, logs)
            if size == protocol.n_genes and isinstance(fitted.predictor.score, ShortScore):
                record(signature.NAME, fitted, logs)
                answers.chosen = fitted.predictor.score.genes.tolist()
    logs = logs_for("default", preparation, values)
    if "default" in protocol.methods:
        record("default", fitter.genes(logs[fold.train]), logs)
    if spaces := protocol.spaces:
        each = fitter.spaces(logs[fold.train], spaces, protocol.n_topics)
        for space, fitted in zip(spaces, each, strict=True):
            record(space, fitted, logs)
    return answers


def cross_validate(
    cohort: Cohort, protocol: Protocol, machines: Machines, progress: Progress | None = None
) -> Evaluation:
    """Run every method on the same folds."""
    assert cohort.outcome
    outcome, target, groups = cohort.outcome, cohort.outcome.target, cohort.groups
    work = partial(run_fold, cohort.genes.values, target, groups, protocol)
    done = run_tasks(work, draw_folds(target, groups, protocol), machines, progress=progress)
    folds = sorted(done, key=lambda pair: pair[0][:2])

    # Repeats by samples.
    shape = (protocol.repeats, len(groups))
    numbers = np.zeros(shape, int)
    values = {key: np.zeros(shape) for key in folds[0][1].values}
    risk_groups = {key: np.zeros(shape, int) for key in values}
    for fold, answers in folds:
        numbers[fold.repeat - 1, fold.test] = fold.number
        for key in values:
            values[key][fold.repeat - 1, fold.test] = answers.values[key]
            risk_groups[key][fold.repeat - 1, fold.test] = answers.groups[key]
    by_repeat = {
        key: [
            count_pairs(target, row, groups, blocks)
            for row, blocks in zip(own, numbers, strict=True)
        ]
        for key, own in values.items()
    }
    pairs: dict[Key, Pairs] = {key: reduce(add, each) for key, each in by_repeat.items()}

    accuracy, predictions = [], []
    for method in protocol.methods:
        for repeat, own in enumerate(values[method]):
            row = {"method": method, "repeat": repeat + 1}
            concordance = by_repeat[method][repeat].concordance
            accuracy.append({**row, "concordance": concordance, **errors_of(target, own)})
            answered: dict[str, np.ndarray] = {"prediction": own}
            if outcome.is_survival:
                answered = {
                    "risk": own,
                    "risk_group": np.array(GROUPS)[risk_groups[method][repeat]],
                }
            columns = {"sample": cohort.samples, **answered, **outcome.columns, **row}
            predictions.append(pd.DataFrame(columns).assign(fold=numbers[repeat]))

    featured = protocol.featured
    comparison = None
    if cohort.covariates is not None:
        scores = [
            GeneScores(fold, own.held_out[featured][:, None], own.values[featured][:, None])
            for fold, own in folds
        ]
        cases = Cases(
            covariates=cohort.covariates, target=target, groups=groups, batches=cohort.batches
        )
        comparison = compare_in_folds(cases, scores)
    chosen = Counter(gene for _, answers in folds for gene in answers.chosen)
    sizes = [(key, own.concordance) for key, own in pairs.items() if isinstance(key, int)]
    return Evaluation(
        accuracy=pd.DataFrame(accuracy),
        predictions=pd.concat(predictions, ignore_index=True),
        concordances={
            method: estimate(pairs[method], target, groups, cross_validated=True)
            for method in protocol.methods
        },
        gains={
            method: gain(pairs[method], pairs[featured], groups, cross_validated=True)
            for method in protocol.methods
            if method != featured
        },
        within_batches=within_batches(cohort.batches, target, groups, values[featured], numbers),
        comparison=comparison,
        gene_counts=pd.DataFrame(sizes, columns=["genes", "concordance"]),
        genes_chosen={
            cohort.genes.names[gene]: count / len(folds) for gene, count in chosen.most_common()
        },
    )
