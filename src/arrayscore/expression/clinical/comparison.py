"""Do the genes add anything? The clinical model, the genes and both, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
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


@dataclass(frozen=True, kw_only=True)
class Cases:
    """The samples on which the models are compared."""

    covariates: pd.DataFrame
    target: Target
    groups: Integers
    batches: Sequence[str]  # empty if none were given

    @cached_property
    def complete(self) -> np.typing.NDArray[np.bool_]:
        """Whether each has every clinical column."""
        return self.covariates.notna().all(axis=1).to_numpy(bool)

    def pairs(self, rows: Integers, scores: Floats) -> Pairs:
        """Count pairs among the complete of some rows. The genes get no credit for a batch."""
        scores, rows = scores[self.complete[rows]], rows[self.complete[rows]]
        if isinstance(self.target, Classes) and len(rows):  # a probability depends on every score
            scores = log_softmax(scores, axis=1)
        blocks = np.unique(self.batches, return_inverse=True)[1][rows] if self.batches else None
        among = count_pairs(self.target[rows], scores, self.groups[rows], blocks)
        agreed, compared = np.zeros((2, self.target.outputs, len(self.groups)))
        agreed[:, rows], compared[:, rows] = among.agreed, among.compared
        return Pairs(agreed, compared)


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
    within_batches: bool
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
        within = " within batches" if self.within_batches else ""
        if np.isnan(both):
            return (
                f"Whether the genes add to {listing(self.columns)} cannot be told: no two samples "
                f"can be compared{within}."
            )
        verdict = "add" if self.added.low > 0 else "do not clearly add"
        return (
            f"The genes {verdict} to {listing(self.columns)}: the {self.measure} is {clinical:.3f} "
            f"for the clinical model, {genes:.3f} for the genes and {both:.3f} for both, a change "
            f"of {self.added.value:+.3f} (95% interval {self.added.low:+.3f} to "
            f"{self.added.high:+.3f}) on {self.samples} samples{within}."
        )

    def leading(self, report: Report) -> Report:
        """Return a report that gives this answer next after its first."""
        first, *others = report.answer
        if np.isnan(self.added.value):
            return replace(report, answer=[first, self.sentence, *others])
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
    """Refuse columns that too few samples have or that never vary, and name what is lacking."""
    complete = covariates.notna().all(axis=1).to_numpy()
    rows, columns = np.flatnonzero(complete), listing(covariates.columns)
    if len(rows) < FEWEST_SAMPLES or target[rows].information < FEWEST_INFORMATIVE:
        raise InputError(Problem.TOO_FEW_COMPLETE, count=len(rows), columns=columns)
    constant = covariates.columns[covariates[complete].nunique() < 2]
    if len(constant) == covariates.shape[1]:
        raise InputError(Problem.NONE_VARIES, columns=columns)
    notes = [Message(Notice.CONSTANT, columns=listing(constant))] if len(constant) else []
    if len(left := covariates.index[~complete]):
        notes.append(
            Message(Notice.INCOMPLETE, count=len(left), columns=columns, samples=listing(left))
        )
    return notes


def compare_in_folds(cases: Cases, folds: Sequence[GeneScores]) -> Comparison:
    """Fit the clinical and the joint model in each fold, and test all three on its samples."""
    terms, complete = terms_of(cases.covariates), cases.complete
    each: dict[str, list[Pairs]] = {name: [] for name in NAMES}
    for genes in folds:
        train, test = genes.fold.train, genes.fold.test
        if not complete[train].any():
            columns = listing(cases.covariates.columns)
            raise InputError(Problem.TOO_FEW_COMPLETE, count=complete.sum(), columns=columns)
        covariates = cases.covariates.iloc[train]
        models = fit_clinical(terms, covariates, genes.held_out, cases.target[train])
        for name, scores in models.scores(cases.covariates.iloc[test], genes.tested).items():
            each[name].append(cases.pairs(test, scores))
    method = (
        "All three were tested on the same folds, and the weight of the genes' score was learned "
        "from samples that the score had not seen."
    )
    pairs = {name: reduce(add, own) for name, own in each.items()}
    return _comparison(cases, pairs, method, cross_validated=True)


def compare_frozen_score(cases: Cases, genes: Floats, seed: int) -> Comparison:
    """Cross-validate the clinical and the joint model within a new cohort."""
    folds = draw_folds(cases.target, cases.groups, Protocol([], repeats=5, folds=5, seed=seed))
    scores = [GeneScores(fold, genes[fold.train], genes[fold.test]) for fold in folds]
    method = (
        "The genes' score is the frozen model's. The other two were cross-validated within this "
        "cohort."
    )
    return replace(compare_in_folds(cases, scores), method=method)


def compare_frozen_models(models: ClinicalModels, cases: Cases, genes: Floats) -> Comparison:
    """Test three frozen models on a new cohort."""
    everyone = np.arange(len(genes))
    scores = models.scores(cases.covariates, genes)
    pairs = {name: cases.pairs(everyone, own) for name, own in scores.items()}
    method = "All three models are frozen: none has seen this cohort's follow-up."
    return _comparison(cases, pairs, method, cross_validated=False)


def _comparison(
    cases: Cases, pairs: dict[str, Pairs], method: str, *, cross_validated: bool
) -> Comparison:
    models = {
        name: estimate(own, cases.target, cases.groups, cross_validated=cross_validated)
        for name, own in pairs.items()
    }
    return Comparison(
        measure="AUC" if isinstance(cases.target, Classes) else "concordance",
        columns=list(cases.covariates.columns),
        samples=int(cases.complete.sum()),
        within_batches=len(set(cases.batches)) > 1,
        models=models,
        added=gain(pairs["both"], pairs["clinical"], cases.groups, cross_validated=cross_validated),
        method=method,
    )
