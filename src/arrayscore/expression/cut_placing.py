"""Placing a model's cut for a wanted sensitivity, by cross-validation on its training samples."""

from arrayscore.errors import InputError, Message
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.decisions import Cut, Shares, cases_needed, cut_for, read_sensitivity
from arrayscore.expression.evaluation import Protocol, cross_validate
from arrayscore.expression.messages import Notice, Problem
from arrayscore.parallel import Machines


def place_cut(cohort: Cohort, protocol: Protocol, wanted: Shares) -> tuple[Cut, Message]:
    """Return the cut for the protocol's one method and repeat, and what it costs."""
    code, sensitivity = read_sensitivity(wanted, cohort.classes)
    name, member = cohort.classes[code], cohort.codes == code
    count, needed = len(set(cohort.groups[member])), cases_needed(sensitivity)
    if count < needed:
        raise InputError(Problem.TOO_FEW_FOR_SENSITIVITY, name=name, count=count, needed=needed)
    held_out = cross_validate(cohort, protocol, Machines(1)).predictions[f"p_{name}"].to_numpy()
    cut = cut_for(held_out[member], sensitivity)
    specificity = float((held_out[~member] < cut).mean())
    notice = Message(
        Notice.CUT_PLACED, name=name, sensitivity=sensitivity, cut=cut, specificity=specificity
    )
    return Cut(code, cut), notice
