"""Do the genes add anything? The clinical model, the genes and both, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from arrayscore.errors import InputError, Message
from arrayscore.expression.clinical.messages import Notice, Problem
from arrayscore.expression.clinical.models import NAMES, ClinicalModels, fit_clinical, terms_of
from arrayscore.expression.evaluation import Fold, Protocol
from arrayscore.expression.paired_folds import draw_folds
from arrayscore.files.report import Chapter, Link, Report
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.concordance import Estimate, Pairs, count_pairs, estimate, gain
from arrayscore.learning.targets import Classes, Target

TABLE = "adjusted"
FEWEST_SAMPLES, FEWEST_INFORMATIVE = 12, 4


@dataclass(frozen=True)
class GeneScores:
    """What the genes say in one fold, as samples by outputs."""

    fold: Fold
    held_out: Floats  # for its training samples, each from a model that did not see it
    tested: Floats


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The three models, and what the genes add."""

    measure: str
    columns: list[str]
    samples: int
    models: dict[str, Estimate]
    added: Estimate  # both, less the clinical model
    method: str  # a sentence on how the models were fitted

    @property
    def table(self) -> pd.DataFrame:
        """The rows of adjusted.csv."""
        rows = {**self.models, "both minus clinical": self.added}
        table = pd.DataFrame([{"model": name, **vars(row)} for name, row in rows.items()])
        return table.rename(columns={"value": self.measure.lower()}).assign(samples=self.samples)

    @property
    def sentence(self) -> str:
        """The answer."""
        clinical, genes, both = (self.models[name].value for name in NAMES)
        verdict = "add" if self.added.low > 0 else "do not clearly add"
        return (
            f"The genes {verdict} to {listing(self.columns)}: the {self.measure} is {clinical:.3f} "
            f"for the clinical model, {genes:.3f} for the genes and {both:.3f} for both, a change "
            f"of {self.added.value:+.3f} (95% interval {self.added.low:+.3f} to "
            f"{self.added.high:+.3f}) on {self.samples} samples."
        )

    def leading(self, report: Report) -> Report:
        """Return a report that gives this answer next after its first."""
        first, *others = report.answer
        accuracy, *chapters = report.sections
        added = {f"{self.measure} that the genes add": f"{self.added.value:+.3f}"}
        return replace(
            report,
            answer=[first, self.sentence, *others],
            headline=report.headline | added,
            sections=[accuracy, self.chapter, *chapters],
        )

    @property
    def chapter(self) -> Chapter:
        """The report's part."""
        rows = [
            (name, f"{row.value:.3f}", f"{row.low:.3f} to {row.high:.3f}")
            for name, row in self.models.items()
        ]
        added = self.added
        rows.append(
            ("both minus clinical", f"{added.value:+.3f}", f"{added.low:+.3f} to {added.high:+.3f}")
        )
        heading = self.measure[0].upper() + self.measure[1:]
        text = (
            f"The clinical model has {listing(self.columns)}. 'Both' has the genes' score as one "
            f"more column. {self.method} The genes add something if the last row's interval lies "
            "above 0. If it reaches well to both sides, there are too few samples to tell."
        )
        table = pd.DataFrame(rows, columns=["Model", heading, "95% interval"])
        link = Link("These figures are in", f"{TABLE}.csv")
        return Chapter("Do the genes add anything?", text, [table, link])


def require_enough(covariates: pd.DataFrame, target: Target) -> list[Message]:
    """Refuse columns that too few samples have, and name the samples that lack them."""
    complete = covariates.notna().all(axis=1).to_numpy()
    rows, columns = np.flatnonzero(complete), listing(covariates.columns)
    if len(rows) < FEWEST_SAMPLES or target[rows].information < FEWEST_INFORMATIVE:
        raise InputError(Problem.TOO_FEW_COMPLETE, count=len(rows), columns=columns)
    if complete.all():
        return []
    left = covariates.index[~complete]
    return [Message(Notice.INCOMPLETE, count=len(left), columns=columns, samples=listing(left))]


def compare_in_folds(
    covariates: pd.DataFrame, target: Target, groups: Integers, folds: Sequence[GeneScores]
) -> Comparison:
    """Fit the clinical and the joint model in each fold, and test all three on its samples."""
    terms = terms_of(covariates)
    complete = covariates.notna().all(axis=1).to_numpy()
    repeats = 1 + max(genes.fold.repeat for genes in folds)
    scores = {name: np.zeros((repeats, len(groups), target.outputs)) for name in NAMES}
    blocks = np.zeros((repeats, len(groups)), int)
    for genes in folds:
        repeat, number, train, test = genes.fold
        if not complete[train].any():
            raise InputError(
                Problem.TOO_FEW_COMPLETE, count=complete.sum(), columns=listing(covariates.columns)
            )
        models = fit_clinical(terms, covariates.iloc[train], genes.held_out, target[train])
        for name, own in models.scores(covariates.iloc[test], genes.tested).items():
            scores[name][repeat, test] = own
        blocks[repeat, test] = number
    rows = np.flatnonzero(complete)
    pairs = {}
    for name in NAMES:
        each = [
            _pairs(target[rows], scores[name][repeat, rows], groups[rows], blocks[repeat, rows])
            for repeat in sorted({genes.fold.repeat for genes in folds})
        ]
        pairs[name] = reduce(add, each)
    method = (
        "All three were tested on the same folds, and the weight of the genes' score was learned "
        "from samples that the score had not seen."
    )
    return _comparison(pairs, covariates, target[rows], groups[rows], method, cross_validated=True)


def compare_frozen_score(
    covariates: pd.DataFrame, target: Target, groups: Integers, genes: Floats, seed: int
) -> Comparison:
    """Cross-validate the clinical and the joint model within a new cohort."""
    folds = draw_folds(target, groups, Protocol([], repeats=5, folds=5, seed=seed))
    scores = [GeneScores(fold, genes[fold.train], genes[fold.test]) for fold in folds]
    method = (
        "The genes' score is the frozen model's. The other two were cross-validated within this "
        "cohort, in 5 folds drawn 5 times."
    )
    return replace(compare_in_folds(covariates, target, groups, scores), method=method)


def compare_frozen_models(
    models: ClinicalModels,
    covariates: pd.DataFrame,
    target: Target,
    groups: Integers,
    genes: Floats,
) -> Comparison:
    """Test three frozen models on a new cohort."""
    rows = np.flatnonzero(covariates.notna().all(axis=1))
    scores = models.scores(covariates.iloc[rows], genes[rows])
    pairs = {name: _pairs(target[rows], own, groups[rows]) for name, own in scores.items()}
    method = "All three models are frozen: nothing was fitted to this cohort."
    return _comparison(pairs, covariates, target[rows], groups[rows], method, cross_validated=False)


def _pairs(
    target: Target, scores: Floats, groups: Integers, blocks: Integers | None = None
) -> Pairs:
    if isinstance(target, Classes):  # a class's probability depends on every score
        scores = log_softmax(scores, axis=1)
    return count_pairs(target, scores, groups, blocks)


def _comparison(
    pairs: dict[str, Pairs],
    covariates: pd.DataFrame,
    target: Target,
    groups: Integers,
    method: str,
    *,
    cross_validated: bool,
) -> Comparison:
    models = {
        name: estimate(own, target, groups, cross_validated=cross_validated)
        for name, own in pairs.items()
    }
    return Comparison(
        measure="AUC" if isinstance(target, Classes) else "concordance",
        columns=list(covariates.columns),
        samples=len(groups),
        models=models,
        added=gain(pairs["both"], pairs["clinical"], groups, cross_validated=cross_validated),
        method=method,
    )
