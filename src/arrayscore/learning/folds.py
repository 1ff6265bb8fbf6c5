"""Cross-validation folds that keep groups whole and cope with tiny classes."""

import numpy as np

from arrayscore.learning.arrays import Integers

Split = tuple[Integers, Integers]


def splits(codes: Integers, groups: Integers | None, n_folds: int, seed: int) -> list[Split]:
    """Return (train, test) indices, with classes spread as evenly as the groups allow.

    scikit-learn's splitters refuse data in which every class is smaller than the fold count. Here
    there are fewer folds only when there are fewer groups.
    """
    members = np.unique(np.arange(len(codes)) if groups is None else groups, return_inverse=True)[1]
    held = np.zeros((members.max() + 1, codes.max() + 1))
    np.add.at(held, (members, codes), 1)
    order = np.random.default_rng(seed).permutation(len(held))
    order = order[np.argsort(-held[order].sum(axis=1), kind="stable")]
    filled = np.zeros((min(n_folds, len(held)), held.shape[1]))
    fold_of = np.empty(len(held), int)
    for group in order:
        # The fold with the least of this group's classes; between equals, the smallest.
        fold_of[group] = np.lexsort((filled.sum(axis=1), filled @ held[group]))[0]
        filled[fold_of[group]] += held[group]
    folds = fold_of[members]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
