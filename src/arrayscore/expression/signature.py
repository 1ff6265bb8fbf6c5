"""A score from a few genes, which a reader could compute by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from arrayscore.errors import Code, Message
from arrayscore.expression.messages import Recipe
from arrayscore.expression.values import Preparation, depth_genes
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import slope_and_mix
from arrayscore.learning.folds import splits

NAME = "signature"
COST = 0.05  # of an error, against the size of the weights on standardised genes
SIZES = (1, 2, 5, 10, 20, 50, 100, 200)


@dataclass(frozen=True)
class Signature:
    """Each class's score is its intercept plus its weights times the genes' logs."""

    genes: Integers
    weights: Floats  # genes by classes
    intercepts: Floats
    assumed: Floats | None = None  # the mix of classes that its probabilities are for

    def scores(self, logged: Floats) -> Floats:
        """Return samples-by-classes scores."""
        return logged[:, self.genes] @ self.weights + self.intercepts

    def probabilities(self, logged: Floats) -> Floats:
        """Return samples-by-classes probabilities."""
        return np.asarray(softmax(self.scores(logged), axis=1))


def ranking(logged: Floats, codes: Integers) -> Integers:
    """Order the genes: each class in turn takes the one that sets it furthest from the others."""
    classes, own = np.unique(codes, return_inverse=True)
    means = np.array([logged[codes == code].mean(axis=0) for code in classes])
    spread = (logged - means[own]).std(axis=0)
    effects = np.abs(means - means.mean(axis=0)) / (spread + np.median(spread) / 2 + 1e-9)
    return np.asarray(pd.unique(np.argsort(-effects, axis=1, kind="stable").T.ravel()))


def fit_signatures(
    logged: Floats, codes: Integers, groups: Integers, sizes: Sequence[int], seed: int
) -> list[Signature]:
    """Fit one for each size, calibrating on folds in which the genes are chosen again."""
    scores = np.full((len(sizes), len(codes), codes.max() + 1), np.nan)
    for train, test in splits(codes, groups, 3, seed):
        if len(np.unique(codes[train])) == scores.shape[2]:
            fitted = _fit(logged[train], codes[train], sizes)
            scores[:, test] = [own.scores(logged[test]) for own in fitted]
    signatures = []
    for whole, held_out in zip(_fit(logged, codes, sizes), scores, strict=True):
        slope, assumed = slope_and_mix(held_out, codes)
        weights, intercepts = slope * whole.weights, slope * whole.intercepts
        signatures.append(Signature(whole.genes, weights, intercepts, assumed))
    return signatures


def _fit(logged: Floats, codes: Integers, sizes: Sequence[int]) -> list[Signature]:
    order, fitted = ranking(logged, codes), []
    for genes in (order[:size] for size in sizes):
        mean, spread = logged[:, genes].mean(axis=0), logged[:, genes].std(axis=0) + 1e-9
        model = LogisticRegression(C=COST, class_weight="balanced", max_iter=1000)
        model.fit((logged[:, genes] - mean) / spread, codes)
        weights = np.vstack([(model.coef_ / spread).T, model.intercept_])
        weights[-1] -= mean @ weights[:-1]
        if weights.shape[1] == 1:
            weights = np.hstack([np.zeros_like(weights), weights])
        fitted.append(Signature(genes, weights[:-1], weights[-1]))
    return fitted


def weights_table(
    signature: Signature, genes: Sequence[str], symbols: dict[str, str], classes: Sequence[str]
) -> pd.DataFrame:
    """Return a row for each gene and one for the intercept, with a column for each class."""
    names = [genes[k] for k in signature.genes]
    table = pd.DataFrame({"gene": [*names, "(intercept)"]})
    table["symbol"] = [*(symbols.get(name) or name for name in names), ""]
    weights = np.vstack([signature.weights, signature.intercepts])
    return table.join(pd.DataFrame(weights).set_axis([f"weight_{n}" for n in classes], axis=1))


def how_to_score(preparation: Preparation, weigh: Code = Recipe.WEIGH) -> Message:
    """Say how the weights are used."""
    if preparation.by_depth:
        value = Message(Recipe.LOG_OF_COUNT, offset=preparation.offset)
        if preparation.scale == "logged count":
            value = Message(Recipe.COUNT_FROM_LOG, value=value)
        return Message(Recipe.WITH_DEPTH, recipe=Message(weigh, value=value))
    if preparation.scale == "log":
        value = Message(Recipe.VALUE_AS_GIVEN)
    elif preparation.scale == "rank":
        value = Message(Recipe.RANK)
    else:
        value = Message(Recipe.LOG_OF_VALUE, offset=preparation.offset)
    return Message(weigh, value=value)


def ranked_table(preparation: Preparation, genes: Sequence[str]) -> pd.DataFrame | None:
    """Return the genes among which a sample's values are ranked, if they are."""
    table, usable = pd.DataFrame({"gene": genes}), preparation.usable
    return None if preparation.scale != "rank" else table if usable is None else table.iloc[usable]


def depth_table(preparation: Preparation, genes: Sequence[str]) -> pd.DataFrame | None:
    """Return the typical counts against which a sample's depth is measured, if it is."""
    if not preparation.by_depth or not preparation.fill.any():
        return None
    return pd.DataFrame({"gene": genes, "typical": preparation.fill}).iloc[
        depth_genes(preparation.fill)
    ]
