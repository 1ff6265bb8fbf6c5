"""`agreement`: files in, files out."""

from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.report import require_own_folder
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.tissue.agreement.measures import measure_table
from arrayscore.tissue.agreement.messages import Notice, Problem
from arrayscore.tissue.agreement.pairs import pair_up
from arrayscore.tissue.agreement.report import KIND, write_agreement
from arrayscore.tissue.agreement.scores import PATIENT_STATUS
from arrayscore.tissue.agreement.sides import is_machine, read_side
from arrayscore.tissue.agreement.values import value_table


def agreement(
    first: str | Path,
    second: str | Path,
    output: str | Path,
    *,
    all_decisions: bool = False,
    seed: int = 0,
) -> tuple[pd.DataFrame, list[str]]:
    """Compare two sides on each class, status and score that both have.

    Of the scores, those are compared that the marker lists, or that a side gave in so many words.

    Parameters
    ----------
    first, second
        Each is a table of scores, ``STUDY:machine``, ``STUDY:READER`` or ``STUDY:READER@SITTING``.
        A study is only read. Differences are the second less the first.
    output
        The folder for ``agreement.csv``, ``pairs.csv`` and ``report.html``.
    all_decisions
        Also use what a reader decided with other answers in view, which inflates agreement.
    seed
        Fixes the resampling of patients that gives the intervals.

    Returns
    -------
    The table of ``agreement.csv``, and notes. Its columns are ``marker``, ``score``, ``subset``,
    ``measure``, ``value``, the 95% interval from ``low`` to ``high``, and ``n`` cases.
    """
    folder = Path(output)
    require_own_folder(folder, KIND, "agreement.csv")
    require_apart([folder / "agreement.csv", folder / "pairs.csv"], [first, second])

    against_machine = is_machine(str(first)) or is_machine(str(second))
    side_a = read_side(str(first), against_machine=against_machine, all_decisions=all_decisions)
    side_b = read_side(str(second), against_machine=against_machine, all_decisions=all_decisions)
    pairs = pair_up(side_a, side_b)
    combination = side_a.combine or side_b.combine
    values = value_table(pairs, combination or "pool")
    if values.empty:
        raise InputError(Problem.NO_COMMON_SCORE, first=side_a.name, second=side_b.name)
    measures = measure_table(values, split_referred=against_machine, seed=seed)

    notes = side_a.notes + side_b.notes
    if against_machine and all_decisions:
        notes.append(Message(Notice.OPEN_INCLUDED))
    notes.append(
        Message(
            Notice.CASES_IN_BOTH,
            count=len(pairs),
            first=len(side_a.cases),
            second=len(side_b.cases),
        )
    )
    if not combination and PATIENT_STATUS in set(values.score):
        notes.append(Message(Notice.SPOTS_WEIGH_ALIKE))

    write_frames(folder, {"agreement": measures, "pairs": values})
    write_agreement(folder, values, measures, first=side_a.name, second=side_b.name, notes=notes)
    return measures, notes
