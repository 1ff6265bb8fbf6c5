"""Folds for a measure that compares pairs of samples within each fold."""

from arrayscore.expression.evaluation import Fold, Protocol
from arrayscore.learning.arrays import Integers
from arrayscore.learning.folds import splits
from arrayscore.learning.targets import Target

FEWEST_IN_FOLD = 4


def draw_folds(target: Target, groups: Integers, protocol: Protocol) -> list[Fold]:
    """Draw fewer folds than were asked for, if each would hold too few patients to compare."""
    count = max(2, min(protocol.folds, len(set(groups)) // FEWEST_IN_FOLD))
    return [
        Fold(repeat + 1, number + 1, *split)
        for repeat in range(protocol.repeats)
        for number, split in enumerate(
            splits(target.strata, groups, count, protocol.seed * 1000 + repeat)
        )
    ]
