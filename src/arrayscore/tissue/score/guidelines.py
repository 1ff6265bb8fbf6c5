"""What a marker's guideline supplies, so that the code for spots and patients names no marker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from arrayscore.tissue.score.reasons import Reason
from arrayscore.tissue.score.scales import Scores


@dataclass(frozen=True, kw_only=True)
class CoreScores:
    """One of the spots that a patient's result rests on."""

    scores: Scores
    doubts: tuple[Reason, ...]  # those that could be hers too, each naming the spot
    stands_for_her: bool  # it is her highest
    is_read: bool  # a reader gave or accepted its scores
    is_read_since_her_result: bool  # and did so with a result of her own in view, such as ISH


def _all_equal(scores: Scores) -> tuple[int, ...]:
    return ()


def _no_doubts(*_: object) -> list[Reason]:
    return []


@dataclass(frozen=True)
class Guideline:
    """How a score makes a marker's status, where a percent and a cut-off do not.

    Attributes:
        statuses: Those that it can give, in order.
        with_status: Adds the status to a spot's or a patient's scores.
        rule_sets: The names of its variants, if a lab can choose. The usual one comes first.
        rank: Orders a patient's cores, where the highest stands for her.
        doubts_about_patient: From such a patient's scores and her cores.
        surprises: The doubts about a patient's own result that is at odds with a spot's score.
    """

    statuses: tuple[str, ...]
    with_status: Callable[[Scores], Scores]
    rule_sets: tuple[str, ...] = ()
    rank: Callable[[Scores], tuple[int, ...]] = _all_equal
    doubts_about_patient: Callable[[Scores, Sequence[CoreScores]], list[Reason]] = _no_doubts
    surprises: Callable[[Scores], list[Reason]] = _no_doubts
