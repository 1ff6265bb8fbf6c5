"""Ridge regression for any loss, solved in the space of the samples.

The solution lies in the span of the samples, so a problem with thousands of features becomes one
with a column for each sample. One eigendecomposition then serves every penalty and inner fold.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.folds import Split, splits
from arrayscore.learning.targets import Graded, Target

INNER_FOLDS = 5
# For features whose squares sum to 1 in a typical sample. Under the usual penalty, the prior
# variance of a score is then 1, however many features there are.
USUAL_PENALTY = 1.0
PENALTIES = (10, 3, USUAL_PENALTY, 0.3, 0.1, 0.03, 0.01, 0.003)
# Few events choose a penalty by luck, so another must earn this much held-out log-likelihood for
# each factor of 10 from the usual one.
EVIDENCE_NEEDED = 2.0
_LEAST_SPREAD = 0.01  # of scores that predict nothing; it keeps their order
_NO_VARIANCE = 1e-10  # of the largest eigenvalue
EXACT, ROUGH = 1e-6, 3e-3  # the gradient at which steps end; the second serves to choose penalties


@dataclass(frozen=True)
class Span:
    """Coordinates of the samples that keep their inner products."""

    coordinates: Floats  # samples by axes
    squares: Floats  # each axis's sum of squares

    def duals(self, weights: Floats) -> Floats:
        """Return each sample's share in the features' weights."""
        return self.coordinates @ (weights / self.squares[:, None])


def span_of(gram: Floats) -> Span:
    """Take the axes along which the samples vary."""
    squares, axes = np.linalg.eigh(gram)
    kept = squares > _NO_VARIANCE * max(squares[-1], 1e-30)
    return Span(axes[:, kept] * np.sqrt(squares[kept]), squares[kept])


def solve(
    terms: Floats,
    target: Target,
    penalty: float | Floats,
    start: Floats | None = None,
    tolerance: float = EXACT,
) -> Floats:
    """Minimise the loss plus half the penalty times the squared weights: terms by outputs."""
    shape = (terms.shape[1], target.outputs)
    if not terms.shape[1]:
        return np.zeros(shape)
    penalties = np.broadcast_to(penalty, terms.shape[1])[:, None]
    # In these units the curvature is about 1 along every axis, so a few steps are enough.
    units = 1 / np.sqrt(penalties + target.curvature * (terms**2).sum(axis=0)[:, None])

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape) * units
        loss, slopes = target.loss(terms @ weights)
        pull = penalties * weights
        return loss + float(np.vdot(pull, weights)) / 2, ((terms.T @ slopes + pull) * units).ravel()

    first = np.zeros(shape) if start is None else start / units
    options = {"gtol": tolerance, "ftol": 1e-13}
    best = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(best.x.reshape(shape) * units)


def path(terms: Floats, target: Target, penalties: Iterable[float]) -> Iterator[Floats]:
    """Yield the weights for falling penalties, each starting from the last."""
    weights = None
    for penalty in penalties:
        weights = solve(terms, target, penalty, weights, ROUGH)
        yield weights


@dataclass(frozen=True, kw_only=True)
class Tuned:
    """A penalty, and what it gave for samples that were held out."""

    penalty: float
    factor: float  # turns scores into the target's units, shrunk as far as held-out samples ask
    held_out: Floats  # in those units


def inner_splits(target: Target, groups: Integers, seed: int) -> list[Split]:
    """Return folds of the training samples; none if they are all of one group."""
    folds = splits(target.strata, groups, INNER_FOLDS, seed)
    return folds if len(folds) > 1 else []


def tune(
    terms_for: Callable[[Integers], Floats], target: Graded, count: int, folds: list[Split]
) -> Tuned:
    """Choose a penalty for ``count`` samples.

    ``terms_for`` returns every sample's terms, as chosen from the rows that it is given.
    """
    held_out = np.zeros((len(PENALTIES), count))
    for train, test in folds:
        terms = terms_for(train)
        # With fewer samples the same penalty would shrink more.
        penalties = np.array(PENALTIES) * len(train) / count
        for scores, weights in zip(
            held_out, path(terms[train], target[train], penalties), strict=True
        ):
            scores[test] = terms[test] @ weights[:, 0]
    slopes, losses = np.array([_calibration(scores, target) for scores in held_out]).T
    distances = np.abs(np.log10(np.array(PENALTIES) / USUAL_PENALTY))
    best = int(np.argmin(losses + EVIDENCE_NEEDED * distances))
    factor = float(slopes[best]) * target.spread
    return Tuned(
        penalty=PENALTIES[best], factor=factor, held_out=target.centre + factor * held_out[best]
    )


def _calibration(scores: Floats, target: Graded) -> tuple[float, float]:
    """Return the slope that fits held-out scores best, and the negative log-likelihood there."""
    spread = float(scores.std())
    if spread < 1e-12:
        return 1.0, target.misfit(scores[:, None])
    standard = scores[:, None] / spread
    slope = max(float(solve(standard, target, USUAL_PENALTY)[0, 0]), _LEAST_SPREAD)
    return slope / spread, target.misfit(slope * standard)
