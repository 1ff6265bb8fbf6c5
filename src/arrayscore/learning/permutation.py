"""Whether a classifier's calls follow the classes more than chance would have them."""

import numpy as np

from arrayscore.learning.arrays import Floats, Integers

PERMUTATIONS = 4999
# In cross-validation, a chance likeness of two samples counts twice: each is called by a model that
# learned from the other. That can double the variance of the score over that of fixed calls.
CROSS_VALIDATED_SPREAD = 2**0.5


def chance_p(
    codes: Integers,
    calls: Floats,
    groups: Integers,
    batches: Integers | None = None,
    *,
    cross_validated: bool,
    seed: int = 0,
) -> float:
    """Return the two-sided p-value of the balanced accuracy, or 1 if it is no better than chance.

    ``calls`` is samples by classes: the share of repeats in which each class was named.
    """
    batches = np.zeros(len(codes), int) if batches is None else batches
    observed = _balanced_accuracy(codes[None], calls)[0]
    shuffled = shuffled_codes(codes, groups, batches, PERMUTATIONS, seed)
    by_chance = _balanced_accuracy(shuffled, calls)
    if cross_validated:
        by_chance = by_chance.mean() + CROSS_VALIDATED_SPREAD * (by_chance - by_chance.mean())
    as_good = np.count_nonzero(by_chance >= observed - 1e-9)
    return min(1.0, 2 * (int(as_good) + 1) / (PERMUTATIONS + 1))


def shuffled_codes(
    codes: Integers, groups: Integers, batches: Integers, count: int, seed: int
) -> Integers:
    """Return ``count`` rows of labels as they might have fallen under the study's design.

    A group of one class takes another such group's class. A group of several classes, such as a
    tumour with its normal tissue, is shuffled within itself. No label leaves its batch, except that
    groups which are alone in theirs exchange labels with each other.
    """
    rng = np.random.default_rng(seed)
    shuffled = np.tile(codes.astype(np.int16), (count, 1))
    by_batches: dict[frozenset[int], list[Integers]] = {}
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        if np.ptp(codes[rows]) == 0:
            by_batches.setdefault(frozenset(batches[rows]), []).append(rows)
            continue
        for batch in np.unique(batches[rows]):
            together = rows[batches[rows] == batch]
            shuffled[:, together] = rng.permuted(shuffled[:, together], axis=1)
    strata = [members for members in by_batches.values() if len(members) > 1]
    if alone := [members[0] for members in by_batches.values() if len(members) == 1]:
        strata.append(alone)
    for members in strata:
        drawn = rng.permuted(shuffled[:, [rows[0] for rows in members]], axis=1)
        sizes = [len(rows) for rows in members]
        shuffled[:, np.concatenate(members)] = np.repeat(drawn, sizes, axis=1)
    return shuffled


def _balanced_accuracy(labellings: Integers, calls: Floats) -> Floats:
    sensitivities = []
    for code in np.unique(labellings[0]):
        members = labellings == code
        sensitivities.append(members @ calls[:, code] / members.sum(axis=1))
    return np.asarray(np.mean(sensitivities, axis=0))
