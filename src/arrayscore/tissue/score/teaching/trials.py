"""How much of a lesson to apply, down to none: as much as marks that it has not seen bear out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from arrayscore.tissue.measure.cell_table import CellType, Flags
from arrayscore.tissue.score.teaching.examples import Examples
from arrayscore.tissue.score.teaching.fitting import answers_to, fit, shares_in
from arrayscore.tissue.score.teaching.questions import QUESTIONS, Floats, tumour_odds

FOLDS = 5
STRENGTHS = (0.25, 0.5, 0.75, 1.0)
FEWEST_EACH_WAY = 2  # groups with each answer: one to learn from and one to test
# These were chosen on the validation tiles and on simulated spots.
RIGHT_PER_WRONG = 8.0  # see `shares_in`; a test assumes more than a fit does
SOFTNESS = 0.5  # log-odds over which a cell passes from wrong to right


@dataclass(frozen=True)
class Standard:
    """The evidence that is asked for: groups of marks, and standard errors to take off a gain."""

    fewest_groups: int
    caution: float


# Marks on one spot resemble each other more than those of several patients, and so prove less.
ACROSS_PATIENTS = Standard(fewest_groups=3, caution=0.5)
WITHIN_SPOT = Standard(fewest_groups=8, caution=1.0)


@dataclass(frozen=True)
class Trial:
    """A lesson at the strength that held-out marks bear out.

    Attributes
    ----------
    weights
        Inputs by questions. They are 0 for a question on which no gain was shown.
    gain
        The cautious gains of the questions, summed. It serves to compare lessons.
    untaught, held_out
        The balanced accuracy of tumour against the rest on the held-out marks, without and with
        the lesson. None if there were too few groups to test it.
    """

    weights: Floats
    gain: float = 0.0
    untaught: float | None = None
    held_out: float | None = None


def trial_of(teachers: Examples, tested: Examples, standard: Standard) -> Trial:
    """Learn from ``teachers``, and try it on each group of ``tested`` with that group left out."""
    no_weights = np.zeros((teachers.inputs.shape[1], len(QUESTIONS)))
    if _group_count(tested, ~tested.is_anchor) < standard.fewest_groups:
        return Trial(no_weights)
    shifts = _held_out_shifts(teachers, tested)
    strengths = np.zeros(len(QUESTIONS))
    gains = np.zeros(len(QUESTIONS))
    for index in range(len(QUESTIONS)):
        if _can_test(tested, index, standard.fewest_groups):
            strengths[index], gains[index] = _best_strength(
                tested, index, shifts[:, index], standard.caution
            )
    return Trial(
        weights=fit(teachers) * strengths if strengths.any() else no_weights,
        gain=float(gains.sum()),
        untaught=_accuracy(tested),
        held_out=_accuracy(replace(tested, odds=tested.odds + shifts * strengths)),
    )


def _group_count(examples: Examples, rows: Flags) -> int:
    return len(np.unique(examples.groups[rows]))


def _held_out_shifts(teachers: Examples, tested: Examples) -> Floats:
    """Return what a lesson that saw nothing of a cell's group adds to its log-odds."""
    # In the order of their types, so that the groups of a rare type fall into different folds.
    marked = tested.take(~tested.is_anchor)
    groups = list(dict.fromkeys(marked.groups[np.argsort(marked.cell_types, kind="stable")]))
    shifts = np.zeros_like(tested.odds)
    for fold in range(min(FOLDS, len(groups))):
        left_out = groups[fold::FOLDS]
        rows = np.isin(tested.groups, left_out)
        weights = fit(teachers.take(~np.isin(teachers.groups, left_out)))
        shifts[rows] = tested.inputs[rows] @ weights
    return shifts


def _can_test(tested: Examples, index: int, fewest_groups: int) -> bool:
    yes, no = answers_to(tested, index)
    if _group_count(tested, (yes | no) & ~tested.is_anchor) < fewest_groups:
        return False
    return min(_group_count(tested, yes), _group_count(tested, no)) >= FEWEST_EACH_WAY


def _best_strength(
    tested: Examples, index: int, shifts: Floats, caution: float
) -> tuple[float, float]:
    """Return the strength for the question with this index, and its cautious gain."""
    yes, no = answers_to(tested, index)
    judged = yes | no
    stakes = shares_in(tested, index, RIGHT_PER_WRONG) * np.where(yes, 1, -1)
    odds = tested.odds[:, index]
    _, groups = np.unique(tested.groups[judged], return_inverse=True)
    best_strength = 0.0
    best_gain = 0.0
    for strength in STRENGTHS:
        towards_yes = expit((odds + strength * shifts) / SOFTNESS) - expit(odds / SOFTNESS)
        gains = np.bincount(groups, (stakes * towards_yes)[judged])
        gain = float(gains.sum() - caution * gains.std(ddof=1) * np.sqrt(len(gains)))
        helps_marks = (stakes * towards_yes)[~tested.is_anchor].sum() > 0
        if helps_marks and gain > best_gain:
            best_strength = strength
            best_gain = gain
    return best_strength, best_gain


def _accuracy(examples: Examples) -> float:
    """Return the share of marks that are right, with tumour and the rest weighing alike."""
    marked = examples.take(~examples.is_anchor)
    is_tumour = marked.cell_types == CellType.TUMOUR
    is_right = (tumour_odds(marked.odds) > 0) == is_tumour
    shares = []
    for side in (is_tumour, ~is_tumour):
        if side.any():
            shares.append(np.average(is_right[side], weights=marked.clicks[side]))
    return float(np.mean(shares))
