"""Which samples a model cannot judge: those that lack its genes, or are on another scale."""

from pathlib import Path
from typing import Protocol

import numpy as np

from arrayscore.errors import InputError, Message
from arrayscore.expression.messages import Problem, Refusal
from arrayscore.expression.values import COUNTED, Preparation
from arrayscore.learning.arrays import Floats
from arrayscore.learning.novelty import Novelty

MAX_MISSING = 0.2
NOT_COUNTS = Message(Refusal.NOT_COUNTS)
# How far past the training samples' range a sample's spread may lie.
LOOSE_FACTOR, TIGHT_FACTOR = 2.0, 1.15


class Screening(Protocol):
    """What any model knows of the samples that it is meant for."""

    @property
    def genes(self) -> list[str]: ...
    @property
    def preparation(self) -> Preparation: ...
    @property
    def intake(self) -> Preparation: ...
    @property
    def novelty(self) -> Novelty: ...
    @property
    def ranges(self) -> Floats: ...
    @property
    def max_missing(self) -> float: ...
    @property
    def needs_same_logs(self) -> bool: ...


def bounds_of(intake: Preparation, served: Floats) -> tuple[Floats, float]:
    """Return the ranges of the samples' medians and spreads, and the share that may be missing."""
    ranges = np.quantile(_levels(intake.levelled(served)), [0.02, 0.98], axis=0)
    return ranges, max(MAX_MISSING, float(np.quantile(np.isnan(served).mean(axis=1), 0.9)))


def refusals_of(model: Screening, path: Path, values: Floats) -> list[Message | None]:
    """Say why each sample cannot be judged, if it cannot. A matrix of no use is refused whole."""
    refusals = [_refusal(model, row) for row in values]
    if all(refusals) or refusals.count(NOT_COUNTS) > len(refusals) / 2:
        refusal = NOT_COUNTS if NOT_COUNTS in refusals else refusals[0]
        raise InputError(Problem.CANNOT_CLASSIFY, path=path, refusal=refusal)
    return refusals


def _levels(values: Floats) -> Floats:
    """Return each sample's median and spread. The spread reaches the sparse upper tail."""
    low, middle, high = np.array([np.nanpercentile(row, [5, 50, 95]) for row in values]).T
    return np.column_stack([middle, high - low])


def _refusal(model: Screening, row: Floats) -> Message | None:
    """Say why a sample cannot be judged, if it cannot."""
    missing = np.isnan(row)
    if missing.all():
        return Message(Refusal.NO_VALUES)
    if missing.mean() > model.max_missing:
        return Message(
            Refusal.GENES_MISSING,
            count=int(missing.sum()),
            total=len(row),
            example=model.genes[missing.argmax()],
        )
    if (share := missing[model.novelty.features].mean()) > model.max_missing + 0.1:
        return Message(Refusal.MARKER_GENES_MISSING, share=share)
    if model.intake.scale in COUNTED and (row < 0).any():
        return NOT_COUNTS
    middle, spread = _levels(model.intake.levelled(row[None]))[0]
    (least, narrowest), (most, widest) = model.ranges
    if not spread > 0 and narrowest > 0:
        return Message(Refusal.ALL_THE_SAME)
    tight = model.needs_same_logs
    factor = TIGHT_FACTOR if tight else LOOSE_FACTOR
    margin = max((most - least) / 2, widest / 20) if tight else widest / 2
    fits = narrowest / factor <= spread <= widest * factor
    if model.preparation.scale == "rank" or (fits and least - margin <= middle <= most + margin):
        return None
    levels = Message(
        Refusal.LEVELS,
        median=middle,
        spread=spread,
        least=least,
        most=most,
        narrowest=narrowest,
        widest=widest,
    )
    if model.intake.scale in COUNTED:
        levels = Message(Refusal.AT_THE_SAME_DEPTH, levels=levels)
    return Message(Refusal.OTHER_SCALE, levels=levels)
