"""Clinical columns that lie among the genes, where a second endpoint would pass for a discovery."""

import re
from collections.abc import Collection

import numpy as np

from arrayscore.errors import Message
from arrayscore.expression.cohort import Reading, take_gene
from arrayscore.expression.messages import Notice
from arrayscore.expression.values import HIGHEST_LOG
from arrayscore.files.rows import listing, plain

# A heading is clinical if it has one of the first words, and no others than these and the second.
# EFS is a gene, and so are OS9 and AGER.
_SUBJECT = (
    "os|dfs|rfs|pfs|dss|dmfs|drfs|bcss|pfi|dfi|survival|surv|recur|recurrence|recurred|relapse"
    "|relapsed|progression|metastasis|death|died|deceased|vital|follow|followup|futime|fustat|time"
    "|event|status|censor|censored|days|months|years|response|age|stage|tumou?rstage|grade"
)
_QUALIFIER = (
    "efs|overall|disease|specific|distant|local|free|to|at|of|in|last|up|fu|day|month|year|mo|yrs?"
    "|[dmyte]|initial|pathologic|clinical|diagnosis|surgery|tumou?r|ajcc|figo|histologic(al)?"
)
_HEADING = re.compile(rf"(({_QUALIFIER})_)*({_SUBJECT})(_({_SUBJECT}|{_QUALIFIER}))*")
MOST_STRAYS = 0.05  # of the columns; more of them are no accident


def set_aside_clinical(reading: Reading, expected: Collection[str]) -> list[Message]:
    """Make annotations of clinical columns, unless they are ``expected`` as a model's genes."""
    expression, kept = reading.expression, {name.casefold() for name in expected}
    names = expression.values.columns
    by_heading = [name for name in names if _HEADING.fullmatch(plain(name))]
    by_size = names[_too_high_for_logs(expression.values.to_numpy())]
    moved = []
    for name in dict.fromkeys([*by_heading, *by_size]):
        if name.casefold() not in kept and (cells := take_gene(expression, name)):
            moved.append(name)
            if name not in expression.annotations:
                expression.annotations[name] = cells

    shared = [name for name in reading.table.columns.unique() if name in expression.values]
    if len(shared) < len(names) / 2:  # or else the whole matrix was given as the labels too
        for name in shared:
            if name.casefold() not in kept:
                take_gene(expression, name, same_as=list(reading.table[[name]].iloc[:, 0]))
        moved += [name for name in shared if name not in expression.values]
    return [Message(Notice.CLINICAL_LEFT_OUT, columns=listing(moved, 30))] if moved else []


def _too_high_for_logs(values: np.ndarray) -> np.ndarray:
    """Find the few columns that are mostly past any log, where all the others are logs."""
    past = values > HIGHEST_LOG
    is_high = past.sum(axis=0) > np.isfinite(values).sum(axis=0) / 2
    if is_high.any() and is_high.mean() <= MOST_STRAYS:
        are_low = past[:, ~is_high].any(axis=0).mean() <= MOST_STRAYS / 5
        if are_low and (values[:, ~is_high] % 1 > 0).mean() > 0.5:  # few reads are low too
            return np.asarray(is_high)
    return np.zeros(values.shape[1], bool)
