"""A linear SVM over features that come in blocks: solved on the kernel, kept as weights."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.folds import Split


@dataclass(frozen=True)
class Linear:
    """Class scores that are linear in standardised features."""

    means: Floats
    inverse_scales: Floats
    reach: float  # standardised values are cut off here, as far as a training sample can lie
    weights: Floats  # features by outputs
    intercepts: Floats

    def scores(self, blocks: Iterable[Floats]) -> Floats:
        """Return samples-by-classes scores. The blocks are overwritten."""
        total, start = self.intercepts, 0
        for block in blocks:
            part = slice(start, start := start + block.shape[1])
            block -= self.means[part]
            block *= self.inverse_scales[part]
            total = total + np.clip(block, -self.reach, self.reach, out=block) @ self.weights[part]
        return class_scores(total)


def standardised(blocks: Iterable[Floats], n_train: int) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Standardise each block in place by its first ``n_train`` rows; yield it, mean and 1/scale."""
    reach = n_train**0.5
    for block in blocks:
        train, rest = block[:n_train], block[n_train:]
        mean = np.full(n_train, 1 / n_train, block.dtype) @ train
        block -= mean
        scale = np.sqrt(np.einsum("ij,ij->j", train, train) / n_train)
        inverse = 1 / np.where(
            scale > np.finfo(block.dtype).resolution ** 0.6 * np.abs(mean) + 1e-30, scale, np.inf
        )
        block *= inverse
        if len(rest):
            np.minimum(np.maximum(rest, -reach, out=rest), reach, out=rest)
        yield block, mean, inverse


def kernel(blocks: Iterable[Floats], n_train: int) -> Floats:
    """Return the inner products of all rows, standardised by the first ``n_train``."""
    return np.asarray(sum(block @ block.T for block, _, _ in standardised(blocks, n_train)), float)


def solve(gram: Floats, codes: Integers, n_classes: int, cost: float = 1) -> tuple[Floats, Floats]:
    """Return dual coefficients and intercepts, of one SVM or of each class against the rest."""
    wanted = [1] if n_classes == 2 else range(n_classes)
    duals, intercepts = np.zeros((len(codes), len(wanted))), np.zeros(len(wanted))
    for column, code in enumerate(wanted):
        own = codes == code
        if own.all() or not own.any():
            intercepts[column] = 1 if own.any() else -1
            continue
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(kernel="precomputed", C=cost).fit(gram, own)
        duals[svm.support_, column], intercepts[column] = svm.dual_coef_[0], svm.intercept_[0]
    return duals, intercepts


def class_scores(outputs: Floats) -> Floats:
    """Give the single output of a two-class problem a column for each class."""
    return np.hstack([-outputs, outputs]) if outputs.shape[1] == 1 else outputs


def held_out(
    gram: Floats, codes: Integers, n_classes: int, split: Split, cost: float = 1
) -> Floats:
    """Train on one part of a kernel and score the other."""
    train, test = split
    duals, intercepts = solve(gram[np.ix_(train, train)], codes[train], n_classes, cost)
    return class_scores(gram[np.ix_(test, train)] @ duals + intercepts)


def out_of_fold(gram: Floats, codes: Integers, splits: list[Split], cost: float = 1) -> Floats:
    """Score every sample by an SVM that did not see it; NaN if there is only one fold."""
    scores = np.full((len(codes), codes.max() + 1), np.nan)
    for split in splits if len(splits) > 1 else []:
        scores[split[1]] = held_out(gram, codes, scores.shape[1], split, cost)
    return scores


def weights_of(blocks: Iterable[Floats], duals: Floats, intercepts: Floats) -> Linear:
    """Turn dual coefficients into weights, so that no training sample need be kept."""
    parts = [(mean, inverse, b.T @ duals) for b, mean, inverse in standardised(blocks, len(duals))]
    means, inverses, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Linear(means, inverses, float(np.sqrt(len(duals))), weights, intercepts)
