"""The evidence of GP ordinal regression and its gradient, by Laplace's method and by EP.

The kernel matrix is factored as ΦΦᵀ to rounding error, so that f = Φw with w ~ N(0, I). Few inputs
give a low rank, and identical inputs no trouble.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import log_ndtr

from arrayscore.learning.arrays import Floats, Integers

FAR = 1e3  # stands for the infinite outer thresholds
_SIDES = np.array([[1.0], [-1.0]])  # upper, lower


class Latent(NamedTuple):
    """A Gaussian posterior of w."""

    mean: Floats
    root: Floats  # the covariance is rootᵀ root
    spread: Floats  # root Φᵀ: the covariance of f is spreadᵀ spread
    half_log_determinant: float  # of the precision

    @property
    def variances(self) -> Floats:
        """Of f at each training input."""
        return np.asarray(np.einsum("ij,ij->j", self.spread, self.spread))


class Evidence(NamedTuple):
    """The log evidence, its slopes, and the approximation behind them."""

    value: float
    by_edges: Floats  # by each sample's upper and lower threshold
    by_log_noise: float
    by_log_width: float
    latent: Latent
    sites: Floats  # each sample's precision, and precision times mean


def factor(gram: Floats) -> tuple[Floats, Integers]:
    """Return Φ by pivoted Cholesky, and the rows at which it is triangular."""
    lower, order, rank, _ = lapack.dpstrf(gram, tol=1e-10 * gram.diagonal().max(), lower=True)
    features = np.empty((len(gram), rank))
    features[order - 1] = np.tril(lower[:, :rank])
    return features, order[:rank] - 1


def log_between(z: Floats) -> Floats:
    """Return log(Φ(z[0]) - Φ(z[1])), accurate in both tails."""
    upper, lower = log_ndtr(np.where(z[1] > 0, -z[::-1], z))
    return np.asarray(upper + np.log(np.maximum(-np.expm1(lower - upper), 1e-300)))


def laplace(
    features: Floats, slope: Floats, edges: Floats, noise: float, sites: Floats
) -> Evidence:
    """Approximate at the mode. ``slope`` is the kernel's derivative; ``sites`` are a warm start."""

    def joint(w: Floats) -> float:
        return float(log_between((edges - features @ w) / noise).sum() - w @ w / 2)

    w = max(_latent(features, sites).mean, np.zeros(features.shape[1]), key=joint)
    value = joint(w)
    for _ in range(100):
        f = features @ w
        z = (edges - f) / noise
        _, densities, first, second = _derivatives(z)
        gradient, precision = -first / noise, -second / noise**2
        sites = np.stack([precision, precision * f + gradient])
        latent = _latent(features, sites)
        step = latent.mean - w
        if np.abs(step).max() < 1e-7:
            break
        while (trial := joint(w + step)) < value - 1e-10:
            step = step / 2
        w, value = w + step, trial
    # The mode moves with the parameters, and the determinant with the mode.
    variances, once = latent.variances, -densities * (z + first)
    twice = densities * ((z + first) ** 2 - 1 - second)
    pull = -variances / 2 * twice.sum(axis=0) / noise**3
    moved = latent.spread.T @ (latent.spread @ pull)
    by_z = densities - moved * once / noise + variances / 2 * twice / noise**2
    by_noise = -(z * by_z).sum() - moved @ gradient + variances @ precision
    by_width = _by_width(slope, latent, precision, gradient)
    by_width += (pull - precision * moved) @ slope @ gradient
    total = value - latent.half_log_determinant
    return Evidence(total, by_z / noise, float(by_noise), float(by_width), latent, sites)


def expectation_propagation(
    features: Floats, slope: Floats, edges: Floats, noise: float, sites: Floats
) -> Evidence:
    """Approximate by EP, updating all sites at once, and more gently if they swing."""
    damping, last = 0.9, np.inf
    for remaining in range(200, -1, -1):
        latent, (precision, shift) = _latent(features, sites), sites
        means, variances = features @ latent.mean, latent.variances
        kept = np.maximum(1 - precision * variances, 1e-9)
        centre, spread = (means - variances * shift) / kept, variances / kept  # the cavities
        scale = np.sqrt(noise**2 + spread)
        z = (edges - centre) / scale
        logs, densities, first, second = _derivatives(z)
        curvature = -second / scale**2
        wanted = np.stack([curvature, centre * curvature - first / scale])
        change = wanted / (1 - spread * curvature) - sites
        size = np.abs((change[1] - means * change[0]) * np.sqrt(variances)).max()
        size += np.abs(change[0] * variances).max()
        if size < 1e-5 or not remaining:
            break
        damping, last = (max(damping * 0.7, 0.1) if size > last else damping), size
        sites = sites + damping * change
    quadratic = (precision * centre**2 - 2 * shift * centre - shift**2 * spread) * kept
    total = (logs + (quadratic - np.log(kept) + shift * means) / 2).sum()
    by_noise = -(z * densities * noise**2 / scale**2).sum()
    by_width = _by_width(slope, latent, precision, shift - precision * means)
    total -= latent.half_log_determinant
    return Evidence(float(total), densities / scale, float(by_noise), by_width, latent, sites)


def _derivatives(z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return `log_between`, its slope by each edge, and two derivatives by a shift of both."""
    logs = log_between(z)
    densities = _SIDES * np.exp(-(z**2) / 2 - logs) / np.sqrt(2 * np.pi)
    first = densities.sum(axis=0)
    return logs, densities, first, np.clip(-(z * densities).sum(axis=0) - first**2, -1, 0)


def _latent(features: Floats, sites: Floats) -> Latent:
    identity = np.eye(features.shape[1])
    lower = np.linalg.cholesky(identity + (features.T * sites[0]) @ features)
    root = solve_triangular(lower, identity, lower=True, check_finite=False)
    spread = root @ features.T
    return Latent(root.T @ (spread @ sites[1]), root, spread, np.log(lower.diagonal()).sum())


def _by_width(slope: Floats, latent: Latent, precision: Floats, weights: Floats) -> float:
    scaled = latent.spread * precision
    trace = precision @ slope.diagonal() - np.vdot(scaled @ slope, scaled)
    return float(weights @ slope @ weights - trace) / 2
