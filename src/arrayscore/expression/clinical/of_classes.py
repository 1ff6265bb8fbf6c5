"""The comparison with clinical columns, for a classifier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from arrayscore.expression.clinical.comparison import (
    Cases,
    Comparison,
    GeneScores,
    compare_frozen_score,
    compare_in_folds,
    require_enough,
)
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.evaluation import Fold, Protocol, Variant, run_fold
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.folds import splits
from arrayscore.learning.targets import Classes
from arrayscore.parallel import Machines, run_tasks

INNER_FOLDS = 3
LEAST_PROBABILITY = 1e-6


def compare_cross_validated(
    cohort: Cohort, protocol: Protocol, predictions: pd.DataFrame, machines: Machines
) -> Comparison | None:
    """Use the featured method's own folds and answers, if there are clinical columns."""
    if cohort.covariates is None:
        return None
    tested = {}
    folds = []
    for _, rows in predictions[predictions.method == protocol.featured].groupby("repeat"):
        repeat, numbers = int(rows.repeat.iloc[0]), rows.fold.to_numpy()
        tested[repeat] = _logs(_probabilities(rows, cohort.classes))
        for number in np.unique(numbers):
            in_fold = numbers == number
            folds.append(Fold(repeat, number, np.flatnonzero(~in_fold), np.flatnonzero(in_fold)))
    one = replace(protocol, methods=[protocol.featured], sweep=(), transductive=False)
    work = partial(_held_out, cohort.genes.values, cohort.codes, cohort.groups, one)
    done = run_tasks(work, folds, machines)
    scores = [
        GeneScores(fold, _logs(probabilities), tested[fold.repeat][fold.test])
        for fold, probabilities in sorted(done, key=lambda pair: pair[0][:2])
    ]
    target = Classes(cohort.codes, len(cohort.classes))
    cases = Cases(
        covariates=cohort.covariates, target=target, groups=cohort.groups, batches=cohort.batches
    )
    return compare_in_folds(cases, scores)


def compare_external(
    cohort: Cohort, classes: list[str], predictions: pd.DataFrame, seed: int
) -> Comparison | None:
    """Use a frozen model's answers, if there are clinical columns. It notes who lacks them."""
    if cohort.covariates is None:
        return None
    answered = predictions.prediction.notna().to_numpy()
    rows = predictions[answered]
    covariates = cohort.covariates.loc[list(rows["sample"])]
    target = Classes(np.array([classes.index(label) for label in rows.label]), len(classes))
    cohort.notes.extend(require_enough(covariates, target))
    batches = list(compress(cohort.batches, answered))
    cases = Cases(
        covariates=covariates, target=target, groups=cohort.groups[answered], batches=batches
    )
    genes = _logs(_probabilities(rows, classes))
    return compare_frozen_score(cases, genes, seed)


def _held_out(
    values: Floats, codes: Integers, groups: Integers, protocol: Protocol, fold: Fold
) -> Floats:
    """Return probabilities for a fold's training samples, from folds within them."""
    n_classes = int(codes.max()) + 1
    probabilities = np.full((len(fold.train), n_classes), 1 / n_classes)
    for train, test in splits(codes[fold.train], groups[fold.train], INNER_FOLDS, protocol.seed):
        inner = fold._replace(train=fold.train[train], test=fold.train[test])
        if len(set(codes[inner.train])) > 1:
            outcome = run_fold(values, codes, groups, protocol, inner)
            probabilities[test] = outcome.probabilities[Variant(protocol.featured)]
    return probabilities


def _probabilities(predictions: pd.DataFrame, classes: Sequence[str]) -> Floats:
    return predictions[[f"p_{name}" for name in classes]].to_numpy(float)


def _logs(probabilities: Floats) -> Floats:
    logs = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))
