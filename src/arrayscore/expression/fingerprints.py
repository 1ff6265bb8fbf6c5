"""Recognising a model's training samples without keeping their values."""

import hashlib
from dataclasses import dataclass

import numpy as np

from arrayscore.expression.copies import before_gap
from arrayscore.learning.arrays import Floats, Integers

PAIRS, ENOUGH_PAIRS = 400, 40
AGREEMENT = 0.98
GAP = 0.6  # stricter than for near copies, since orders tell less than values
MOST_COPIES = 4  # of one specimen in the training set


@dataclass(frozen=True)
class Fingerprints:
    """Which gene is higher in pairs of like level, which survives rescaling and missing genes."""

    pairs: Integers  # two rows of gene indices
    orders: Integers  # samples by pairs: -1, 1, or 0 for equal or missing
    hashes: list[str]  # of all values, for panels too small to have enough pairs

    def recognise(self, values: Floats) -> np.typing.NDArray[np.bool_]:
        """Say which samples were in the training set."""
        orders, known = _orders(values, self.pairs), self.orders.astype(float)
        compared = np.abs(orders) @ np.abs(known).T
        agreed = (orders @ known.T + compared) / 2
        same = (compared >= ENOUGH_PAIRS) & (agreed >= AGREEMENT * compared)
        # A standard error is added, so that a gap among few pairs is not taken at its word.
        differing = (compared - agreed + np.sqrt(compared) / 2) / np.maximum(compared, 1)
        differing[compared < ENOUGH_PAIRS] = 0.5
        same |= before_gap(differing, GAP, min(MOST_COPIES, (len(known) + 2) // 8))
        return np.asarray(same.any(axis=1) | np.isin(_hashes(values), self.hashes))


def take_fingerprints(values: Floats) -> Fingerprints:
    """Use the pairs whose order differs most between samples."""
    by_level = np.argsort(np.nanmedian(values, axis=0), kind="stable")
    pairs = by_level[: len(by_level) // 2 * 2].reshape(-1, 2).T
    # Evenly spread over the balanced half: the very best might all just mark the class.
    balanced = np.argsort(-_orders(values, pairs).var(axis=0), kind="stable")
    balanced = balanced[: max(PAIRS, len(balanced) // 2)]
    pairs = pairs[:, balanced[:: max(1, len(balanced) // PAIRS)][:PAIRS]]
    return Fingerprints(pairs, _orders(values, pairs).astype(np.int8), _hashes(values))


def _orders(values: Floats, pairs: Integers) -> Floats:
    return np.asarray(np.nan_to_num(np.sign(values[:, pairs[0]] - values[:, pairs[1]])))


def _hashes(values: Floats) -> list[str]:
    return [hashlib.sha256(row.astype("<f4").tobytes()).hexdigest()[:16] for row in values]
