"""`agreement`: files in, files out."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.report import require_own_folder
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.tissue.agreement.cases import Side
from arrayscore.tissue.agreement.design import design_notes, unmatched
from arrayscore.tissue.agreement.measures import measure_table
from arrayscore.tissue.agreement.messages import Notice, Problem
from arrayscore.tissue.agreement.pairs import pair_up
from arrayscore.tissue.agreement.report import KIND, write_agreement
from arrayscore.tissue.agreement.scores import PATIENT_STATUS
from arrayscore.tissue.agreement.sides import is_machine, read_side
from arrayscore.tissue.agreement.values import value_table
from arrayscore.tissue.agreement.weights import weighed
from arrayscore.tissue.score.markers import marker_key

TABLES = ("agreement.csv", "pairs.csv", "unmatched.csv")


def agreement(
    first: str | Path,
    second: str | Path,
    output: str | Path,
    *,
    all_decisions: bool = False,
    marker: str | None = None,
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
        The folder for ``agreement.csv``, ``pairs.csv``, ``unmatched.csv`` and ``report.html``.
    all_decisions
        Also use what a reader decided with other answers in view, which inflates agreement.
    marker
        Compare only this one.
    seed
        Fixes the resampling of patients that gives the intervals.

    Returns
    -------
    The table of ``agreement.csv``, and notes. Its columns are ``marker``, ``score``, ``subset``,
    ``measure``, ``value``, the 95% interval from ``low`` to ``high``, and ``n`` cases.
    """
    folder = Path(output)
    require_own_folder(folder, KIND, "agreement.csv")
    require_apart([folder / name for name in TABLES], [first, second])

    against_machine = is_machine(str(first)) or is_machine(str(second))
    side_a = read_side(str(first), against_machine=against_machine, all_decisions=all_decisions)
    side_b = read_side(str(second), against_machine=against_machine, all_decisions=all_decisions)
    if marker:
        side_a = _of_marker(side_a, marker)
        side_b = _of_marker(side_b, marker)
    matching = pair_up(side_a, side_b)
    pairs = matching.pairs
    about_weights = [Message(Notice.UNWEIGHTED)]
    if against_machine:
        pairs, about_weights = weighed(pairs, side_a, side_b)
    left_out, about_matching = unmatched(side_a, side_b, matching)
    design = [*design_notes(side_a, side_b, pairs), *about_weights, *about_matching]
    combination = side_a.combine or side_b.combine
    values = value_table(pairs, combination or "pool")
    if values.empty:
        raise InputError(Problem.NO_COMMON_SCORE, first=side_a.name, second=side_b.name)
    measures = measure_table(values, split_referred=against_machine, seed=seed)

    notes = side_a.notes + side_b.notes
    if against_machine and all_decisions:
        notes.append(Message(Notice.OPEN_INCLUDED))
    if not combination and PATIENT_STATUS in set(values.score):
        notes.append(Message(Notice.SPOTS_WEIGH_ALIKE))

    write_frames(folder, {"agreement": measures, "pairs": values, "unmatched": left_out})
    write_agreement(
        folder, values, measures, first=side_a.name, second=side_b.name, design=design, notes=notes
    )
    return measures, [*notes, *design]


def _of_marker(side: Side, marker: str) -> Side:
    """A table that names no marker is taken to be of this one."""
    key = marker_key(marker) or ""
    if side.results is None and not any(case.marker for case in side.cases):
        return replace(side, cases=[replace(case, marker=key) for case in side.cases])
    cases = [case for case in side.cases if case.marker == key]
    if not cases:
        raise InputError(Problem.NO_SUCH_MARKER, side=side.name, marker=marker)
    return replace(side, cases=cases)
