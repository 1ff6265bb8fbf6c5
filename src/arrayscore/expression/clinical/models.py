"""A model of the clinical columns, and one of those with the genes' score.

The score joins as one more column. The training samples' scores must come from models that did not
see them, or the genes would be trusted far too much (Tibshirani and Efron's pre-validation).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from arrayscore.files.follow_up.unknowns import spelling
from arrayscore.learning.arrays import Floats
from arrayscore.learning.ridge import solve
from arrayscore.learning.targets import Target

PENALTY = 1.0  # as strong as a few events: it only keeps a rare category's effect finite
NAMES = ("clinical", "genes", "both")


@dataclass(frozen=True)
class Terms:
    """How clinical columns become numbers."""

    headings: list[str]
    levels: list[list[str]]  # each column's categories; none for a column of numbers

    @property
    def categories(self) -> list[str]:
        """The headings of the columns that are not numbers."""
        return [name for name, levels in zip(self.headings, self.levels, strict=True) if levels]

    @property
    def are_indicators(self) -> list[bool]:
        """For each term, whether it marks a category."""
        return [bool(levels) for levels in self.levels for _ in levels or [""]]

    def of(self, covariates: pd.DataFrame) -> Floats:
        """Return samples by terms. A row has NaN if a value is unknown, or its category new."""
        terms = []
        for (_, cells), levels in zip(covariates.items(), self.levels, strict=True):
            if not levels:
                terms.append(cells.to_numpy(float)[:, None])
                continue
            words = np.array(
                ["" if pd.isna(cell) else spelling(str(cell)) for cell in cells], object
            )
            marks = words[:, None] == np.array(levels, object)
            terms.append(np.where(marks.any(axis=1, keepdims=True), marks, np.nan))
        return np.hstack(terms)


def terms_of(covariates: pd.DataFrame) -> Terms:
    """Give each category a term, so that the penalty treats them all alike."""
    levels = [
        [] if cells.dtype.kind == "f" else sorted(set(map(spelling, cells.dropna())))
        for _, cells in covariates.items()
    ]
    return Terms([str(heading) for heading in covariates.columns], levels)


@dataclass(frozen=True)
class Weighing:
    """Scores that are linear in some columns."""

    weights: Floats  # columns by outputs
    intercepts: Floats

    def scores(self, columns: Floats) -> Floats:
        """Return samples-by-outputs scores."""
        return columns @ self.weights + self.intercepts


@dataclass(frozen=True)
class ClinicalModels:
    """The clinical columns alone, and with the genes."""

    terms: Terms
    alone: Weighing
    both: Weighing

    def scores(self, covariates: pd.DataFrame, genes: Floats) -> dict[str, Floats]:
        """Return the samples-by-outputs scores of each of `NAMES`."""
        terms = self.terms.of(covariates)
        both = self.both.scores(np.hstack([terms, genes]))
        return {"clinical": self.alone.scores(terms), "genes": genes, "both": both}


def fit_clinical(
    terms: Terms, covariates: pd.DataFrame, held_out: Floats, target: Target
) -> ClinicalModels:
    """Fit to the samples that have every column. ``held_out`` is the genes' scores for all."""
    columns = terms.of(covariates)
    rows = np.flatnonzero(np.isfinite(columns).all(axis=1))
    marks = terms.are_indicators
    alone = _weigh(columns[rows], marks, target[rows])
    with_genes = np.hstack([columns, held_out])[rows]
    both = _weigh(with_genes, marks + [False] * held_out.shape[1], target[rows])
    return ClinicalModels(terms, alone, both)


def _weigh(columns: Floats, are_indicators: list[bool], target: Target) -> Weighing:
    means, spreads = columns.mean(axis=0), columns.std(axis=0)
    spreads = np.where(np.array(are_indicators) | (spreads < 1e-12), 1, spreads)
    standard = np.column_stack([(columns - means) / spreads, np.ones(len(columns))])
    fitted = solve(standard, target, PENALTY)
    weights = fitted[:-1] / spreads[:, None]
    return Weighing(weights, fitted[-1] - means @ weights)
