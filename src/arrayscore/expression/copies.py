"""Finding samples that were measured twice, or copied, by their values alone."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from arrayscore.expression.values import best_genes, prepare
from arrayscore.learning.arrays import Floats, Integers

# Copies lie this much closer to each other than to any other sample.
GAP = 0.65
MOST_COPIES = 8  # of one specimen; more samples that are alike may well be a class
FEWEST_GENES = 50  # among fewer, two samples can be alike by luck
MOST_GENES_READ, GENES_COMPARED = 10_000, 2000


def near_copies(values: Floats) -> Integers:
    """Number the rows of a samples-by-genes matrix, so that copies share a number.

    The values may be on any scale. No label is used.
    """
    first_with: dict[int, int] = {}
    exact = [first_with.setdefault(hash(row.tobytes()), k) for k, row in enumerate(values)]
    distinct, place = np.unique(exact, return_inverse=True)
    if values.shape[1] < FEWEST_GENES or len(distinct) < 4:
        return place
    step = -(-values.shape[1] // MOST_GENES_READ)
    distances = _distances(values[distinct, ::step])
    np.fill_diagonal(distances, np.inf)
    most_others = int(np.clip(len(distinct) // 4 - 1, 1, MOST_COPIES - 1))
    close = before_gap(distances, GAP, most_others)
    sets = connected_components(close & close.T, directed=False)[1]
    return np.asarray(sets[place], int)


def before_gap(distances: Floats, gap: float, most: int) -> np.typing.NDArray[np.bool_]:
    """Mark in each row the nearest few, if they lie within ``gap`` times the next distance."""
    nearest = np.sort(distances, axis=1)[:, : most + 1]
    has_gap = nearest[:, :-1] < gap * nearest[:, 1:]
    reach = np.where(has_gap, nearest[:, :-1], -1).max(axis=1, initial=-1)
    return np.asarray(distances <= reach[:, None])


def linked_groups(copies: Integers, patients: Sequence[str]) -> Integers:
    """Number the samples so that copies, and the samples of one patient, share a number."""
    size = len(copies)
    first_with: dict[int | str, int] = {}
    originals = [first_with.setdefault(int(number), k) for k, number in enumerate(copies)]
    kin = [first_with.setdefault(name, k) if name else k for k, name in enumerate(patients)]
    links = coo_array((np.ones(2 * size), ([*range(size)] * 2, originals + kin)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1])


def _distances(values: Floats) -> Floats:
    """Compare samples on the most variable genes, each of which counts the same."""
    preparation = prepare(values)
    logs = preparation.logs(preparation.complete(values))
    logs = logs[:, best_genes(logs.var(axis=0), GENES_COMPARED)]
    logs = (logs - logs.mean(axis=0)) / (logs.std(axis=0) + 1e-9)
    products = logs @ logs.T
    squares = np.diag(products)
    return np.asarray(np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0)))
