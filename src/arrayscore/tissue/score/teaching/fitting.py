"""The weights that marks call for: a ridge logistic regression for each of the `questions`."""

import numpy as np

from arrayscore.learning.offset_logistic import fit_correction
from arrayscore.tissue.measure.cell_table import Flags
from arrayscore.tissue.score.teaching.examples import Examples
from arrayscore.tissue.score.teaching.questions import (
    INTERCEPT_INPUT,
    IS_NORMAL,
    NEVER_SEEN,
    QUESTIONS,
    Floats,
)

# These were chosen on the validation tiles and on simulated spots.
RIDGE = 20.0
RIGHT_PER_WRONG = 4.0  # see `shares_in`
FAIR_SAMPLE = 0.5  # the share of marks that confirm the machine, from which they speak for all


def fit(examples: Examples) -> Floats:
    """Return the weights that the marks call for, as inputs by questions."""
    return np.column_stack([_fit_question(examples, index) for index in range(len(QUESTIONS))])


def _fit_question(examples: Examples, index: int) -> Floats:
    yes, no = answers_to(examples, index)
    odds = examples.odds[:, index]
    start = np.zeros(examples.inputs.shape[1])
    if (odds == NEVER_SEEN).all():
        if not yes.any() or not (no & ~examples.is_anchor).any():
            return start  # normal cells alone would make every gland normal
        # The machine has no view of its own, so the fit starts from even odds.
        start[-1] = -NEVER_SEEN / INTERCEPT_INPUT
        odds = np.zeros(len(odds))
    shares = shares_in(examples, index, RIGHT_PER_WRONG)
    used = shares > 0
    if not used.any():
        return start
    return start + fit_correction(examples.inputs[used], odds[used], yes[used], shares[used], RIDGE)


def answers_to(examples: Examples, index: int) -> tuple[Flags, Flags]:
    """Say for which cells the answer to a question is yes, and for which it is no."""
    yes = np.isin(examples.cell_types, QUESTIONS[index].yes)
    no = np.isin(examples.cell_types, QUESTIONS[index].no)
    if index == IS_NORMAL:  # unmarked epithelium passes for tumour only where no gland is marked
        no &= ~(examples.is_anchor & examples.beside_normal)
    return yes, no


def shares_in(examples: Examples, index: int, right_per_wrong: float) -> Floats:
    """Return how many clicks each cell counts for in a question. Both answers weigh alike.

    A reader may mark only the machine's mistakes, by which reversing its every answer would be
    best. So it is then taken to have ``right_per_wrong`` cells right for each that is marked as
    wrong, and anchors stand for those. The more marks confirm it, the less is assumed.
    """
    yes, no = answers_to(examples, index)
    shares = np.where((yes | no) & ~examples.is_anchor, examples.clicks, 0)
    if not shares.any():
        return shares
    confirming = shares[examples.confirms].sum() / shares.sum()
    if shares[yes].any() and shares[no].any():
        balance = np.sqrt(shares[no].sum() / shares[yes].sum())
        shares = shares * np.where(yes, balance, 1 / balance)
    ratio = right_per_wrong * max(1 - confirming / FAIR_SAMPLE, 0)
    said_yes = examples.odds[:, index] > 0
    for said, is_so in ((said_yes, yes), (~said_yes, no)):
        right = said & is_so
        lacking = ratio * shares[said & ~is_so].sum() - shares[right].sum()
        stand_ins = right & examples.is_anchor
        if not stand_ins.any():
            stand_ins = right
        if lacking > 0 and stand_ins.any():
            shares[stand_ins] += lacking / stand_ins.sum()
    return shares
