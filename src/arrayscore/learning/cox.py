"""The numerics of Cox's model with Efron's ties, as R's ``survival`` has them.

Libraries give neither the information at each event, which the test of proportional hazards
needs, nor a fit that says which of its terms have no finite estimate.
"""

from dataclasses import dataclass

import numpy as np

from arrayscore.learning.arrays import Floats

_MOST_STEPS = 60
_MOST_HALVINGS = 30
_CONVERGED = 1e-10  # the gain in log-likelihood under which steps end
_STILL_MOVING = 1e-3  # a step of this many standard deviations after that heads for infinity
_NO_INFORMATION = 1e-9  # of the largest eigenvalue
_FLAT = 1e6  # a standardised term's variance, beyond which the likelihood says nothing of it


class RiskSets:
    """Who is at risk at each event. Patients are given in the order of their times."""

    def __init__(self, time: Floats, event: Floats) -> None:
        self.events = np.flatnonzero(event)
        event_times = time[self.events]
        self._first_at_risk = np.searchsorted(time, event_times)
        self._events_lived = np.searchsorted(event_times, time, "right")
        _, self._tie_starts, self._tie, sizes = np.unique(
            event_times, return_index=True, return_inverse=True, return_counts=True
        )
        # Efron: at the k-th of d tied events, k/d of each of those patients has left.
        place_in_tie = np.arange(len(self.events)) - self._tie_starts[self._tie]
        self._share_gone = place_in_tie / sizes[self._tie]

    def totals(self, values: Floats) -> Floats:
        """Sum columns of patients' values over those at risk, with a row for each event."""
        from_here_on = np.cumsum(values[::-1], axis=0)[::-1]
        tied = self._over_ties(values[self.events])
        return from_here_on[self._first_at_risk] - self._share_gone[:, None] * tied

    def exposures(self, values: Floats) -> Floats:
        """Sum events' values for each patient, over the events at which she was at risk."""
        sums = np.r_[0, np.cumsum(values)][self._events_lived]
        sums[self.events] -= self._over_ties(values * self._share_gone)
        return np.asarray(sums)

    def _over_ties(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self._tie_starts, axis=0)[self._tie])


class Likelihood:
    """The log partial likelihood at some coefficients, and its derivatives."""

    def __init__(self, sets: RiskSets, terms: Floats, coefficients: Floats) -> None:
        self.coefficients = coefficients
        self._sets = sets
        self._terms = terms
        log_risks = terms @ coefficients
        log_risks -= log_risks.max()
        self._risks = np.exp(log_risks)
        with np.errstate(all="ignore"):  # a step that goes too far has no finite value
            self._totals = sets.totals(self._risks[:, None])[:, 0]
            self._means = sets.totals(self._risks[:, None] * terms) / self._totals[:, None]
            self.value = float(np.sum(log_risks[sets.events] - np.log(self._totals)))
            self.is_finite = bool(np.isfinite(self.value + np.sum(1 / self._totals**2)))
        self.residuals = terms[sets.events] - self._means  # Schoenfeld's, a row for each event

    def information(self, weights: Floats | float = 1.0) -> Floats:
        """Sum the terms' covariance among those at risk, with a weight for each event."""
        shares = self._risks * self._sets.exposures(weights / self._totals)
        squares = (self._terms.T * shares) @ self._terms
        return np.asarray(squares - (self._means.T * weights) @ self._means)

    def newton_step(self) -> Floats:
        """Return the step to the maximum of its quadratic approximation."""
        gradient = self.residuals.sum(axis=0)
        return np.asarray(np.linalg.lstsq(self.information(), gradient, rcond=1e-15)[0])


@dataclass(frozen=True, kw_only=True)
class CoxFit:
    """A value for each term, which is NaN where the data give it no finite estimate."""

    coefficients: Floats
    errors: Floats
    trend_chi_squared: Floats  # the score test of a coefficient that changes with ``clock``


def fit_cox(time: Floats, event: Floats, terms: Floats, clock: Floats) -> CoxFit:
    """Fit standardised terms. ``clock`` is each patient's time on the scale of the trend test."""
    order = np.argsort(time, kind="stable")
    sets = RiskSets(time[order], event[order])
    terms = terms[order]
    at_zero = Likelihood(sets, terms, np.zeros(terms.shape[1])).information()
    kept, is_identified = _independent_terms(at_zero)
    coefficients, errors, trends = np.full((3, terms.shape[1]), np.nan)
    if kept:
        best = _maximum(sets, terms[:, kept])
        is_finite = np.abs(best.newton_step()) < _STILL_MOVING
        variances = np.diag(np.linalg.pinv(best.information(), rcond=1e-15))
        is_finite &= (variances > 0) & (variances < _FLAT)
        coefficients[kept] = np.where(is_finite, best.coefficients, np.nan)
        errors[kept] = np.sqrt(np.where(is_finite, variances, np.nan))
        trends[kept] = np.where(is_finite, _trend_tests(best, clock[order][sets.events]), np.nan)
    for values in (coefficients, errors, trends):
        values[~is_identified] = np.nan
    return CoxFit(coefficients=coefficients, errors=errors, trend_chi_squared=trends)


def _independent_terms(information: Floats) -> tuple[list[int], np.ndarray]:
    """Return terms that span the model, and whether each term's effect can be told apart."""
    tolerance = _NO_INFORMATION * max(np.abs(information).max(), 1)
    kept: list[int] = []
    for term in range(len(information)):
        tried = [*kept, term]
        if np.linalg.eigvalsh(information[np.ix_(tried, tried)])[0] > tolerance:
            kept = tried
    sizes, directions = np.linalg.eigh(information)
    unseen = directions[:, sizes <= tolerance]
    return kept, np.linalg.norm(unseen, axis=1) < 1e-6


def _maximum(sets: RiskSets, terms: Floats) -> Likelihood:
    """Newton's steps overshoot on strong effects, so each is halved until it gains."""
    best = Likelihood(sets, terms, np.zeros(terms.shape[1]))
    for _ in range(_MOST_STEPS):
        step = best.newton_step()
        for halvings in range(_MOST_HALVINGS):
            tried = Likelihood(sets, terms, best.coefficients + step / 2**halvings)
            if tried.is_finite and tried.value >= best.value:
                break
        else:
            break
        gain = tried.value - best.value
        best = tried
        if gain < _CONVERGED * max(1, abs(best.value)):
            break
    return best


def _trend_tests(best: Likelihood, clock: Floats) -> Floats:
    """Test each term times the clock as one more term, as ``cox.zph`` does."""
    clock = clock - clock.mean()
    scores = clock @ best.residuals
    shared = best.information(clock)
    explained = shared @ np.linalg.pinv(best.information(), rcond=1e-15) @ shared
    variances = np.diag(best.information(clock**2) - explained)
    return np.asarray(scores**2 / np.where(variances > _NO_INFORMATION, variances, np.nan))
