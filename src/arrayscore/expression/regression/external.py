"""Testing a frozen model of follow-up or of a number on another cohort."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression import messages
from arrayscore.expression.clinical.comparison import (
    Cases,
    Comparison,
    compare_frozen_models,
    compare_frozen_score,
    require_enough,
)
from arrayscore.expression.clinical.stored import as_the_model_knows, is_for
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.outcome import Outcome
from arrayscore.expression.regression import measures
from arrayscore.expression.regression.messages import Notice, Problem
from arrayscore.expression.regression.model import RegressionModel, answer_for
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Integers
from arrayscore.learning.concordance import Estimate, count_pairs, estimate
from arrayscore.learning.targets import Survival

HAZARD_RATIO, ADJUSTED_RATIO = "hazard_ratio", "adjusted_hazard_ratio"


@dataclass(frozen=True, kw_only=True)
class ExternalTest:
    """The results. ``outcome`` and ``groups`` are those of the samples that were scored."""

    predictions: pd.DataFrame  # of every sample that the model was not trained on
    outcome: Outcome
    groups: Integers
    measures: dict[str, Estimate]
    within_batches: Estimate | None
    comparison: Comparison | None
    warnings: list[Message]
    notes: list[Message]


def external_test(model: RegressionModel, cohort: Cohort, path: Path, seed: int) -> ExternalTest:
    """Leave out the samples that the model has seen, and measure it on the others."""
    assert cohort.outcome
    values, names = cohort.genes.aligned(model.genes), np.array(cohort.samples, object)
    seen = np.isin(cohort.groups, cohort.groups[model.fingerprints.recognise(values)])
    if seen.all():
        raise InputError(messages.Problem.TESTED_ON_TRAINING, path=path)
    notes = list(cohort.notes)
    if seen.any():
        left = listing(names[seen])
        notes.append(Message(messages.Notice.SEEN_LEFT_OUT, count=int(seen.sum()), samples=left))
    if model.adaptation:
        notes.append(Message(messages.Notice.HAS_SEEN_THE_VALUES))
    new = np.flatnonzero(~seen)
    table, warnings = answer_for(model, path, list(names[new]), values[new])
    table = table.assign(**cohort.outcome.of(new).columns, method=model.method, repeat=1)
    scored = table[model.column].notna().to_numpy()
    if not scored.all():
        left, count = listing(names[new[~scored]]), int((~scored).sum())
        warnings.append(Message(Notice.NOT_SCORED, count=count, total=len(new), samples=left))

    rows, answers = new[scored], table[model.column].to_numpy(float)[scored]
    outcome, groups = cohort.outcome.of(rows), cohort.groups[rows]
    target = outcome.target
    concordance = estimate(
        count_pairs(target, answers, groups), target, groups, cross_validated=False
    )
    if np.isnan(concordance.value):
        raise InputError(Problem.NO_PAIRS, path=path)
    found = {"concordance": concordance}
    patients = measures.first_of_each(groups)
    if isinstance(target, Survival):
        found[HAZARD_RATIO] = measures.hazard_ratio(target[patients], answers[patients])
    else:
        found |= measures.errors_with_intervals(target, answers, groups, seed)

    batches = [cohort.batches[row] for row in rows] if cohort.batches else []
    comparison = None
    if cohort.covariates is not None:
        covariates, genes = cohort.covariates.iloc[rows], answers[:, None]
        stored = model.clinical if model.clinical and is_for(model.clinical, covariates) else None
        if stored:
            covariates = as_the_model_knows(stored, covariates, path)
        notes += require_enough(covariates, target)
        cases = Cases(covariates=covariates, target=target, groups=groups, batches=batches)
        if stored:
            comparison = compare_frozen_models(stored, cases, genes)
        else:
            comparison = compare_frozen_score(cases, genes, seed)
        if isinstance(target, Survival):
            found[ADJUSTED_RATIO] = measures.hazard_ratio(
                target[patients], answers[patients], covariates.iloc[patients]
            )
    return ExternalTest(
        predictions=table,
        outcome=outcome,
        groups=groups,
        measures=found,
        within_batches=measures.within_batches(batches, target, groups, answers[None]),
        comparison=comparison,
        warnings=warnings,
        notes=notes,
    )
