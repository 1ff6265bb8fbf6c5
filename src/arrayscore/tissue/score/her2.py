"""HER2 by its guidelines: the rules for a score, the status, and the doubts about a patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

from arrayscore.tissue.score.guidelines import CoreScores, Guideline
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

AMPLIFIED = "amplified"
NOT_AMPLIFIED = "not amplified"
STATUSES = ("negative", "equivocal", "positive")
EQUIVOCAL = 2  # the score that needs an ISH result
SURE = 0.8  # a score that is less probable than this is a close call
# The categories of a negative status. A bare "null" would be read from a table as no value.
NULL = "HER2-null"
ULTRALOW = "HER2-ultralow"
LOW = "HER2-low"
# Whether a 0 has some faint membrane, and so is 0+.
YES = "yes"
NO = "no"

ENOUGH = 0.1  # the guidelines' share of the tumour cells
FEWER = 0.02  # under this share, intense complete membranes are taken for noise
TRACE = 0.01  # and under this, faint ones
CLUSTER = 5  # cells that lie together, which are enough in a gastric biopsy


@dataclass(frozen=True)
class Rule:
    """The score is at least ``level`` if enough cells are as ``words`` say.

    That is, if their whole membrane, or else a side of it, reaches the named ``threshold``.
    Enough is over ``share`` of the tumour cells, or with no share a `CLUSTER` of them.
    """

    level: int
    share: float | None
    is_complete: bool
    threshold: str
    words: str
    takes_equal: bool = False  # exactly that share is enough

    @property
    def enough(self) -> str:
        """How many cells it asks for, in words."""
        if self.share is None:
            return f"a cluster of {CLUSTER}"
        return f"{'at least' if self.takes_equal else 'over'} {self.share:.0%}"

    def cells_needed(self, count: int) -> int:
        """Return how many of so many cells must meet it."""
        if self.share is None:
            return CLUSTER
        exact = round(self.share * count, 6)
        return ceil(exact) if self.takes_equal else floor(exact) + 1


def _gastric(share: float | None) -> tuple[Rule, ...]:
    """A gland's cells have no stain on the side of the lumen, so no membrane need be complete."""
    return (
        Rule(3, share, False, "strong", "intense, lateral or complete", takes_equal=True),
        Rule(2, share, False, "moderate", "moderate, lateral or complete", takes_equal=True),
        Rule(1, share, False, "positive", "any stain", takes_equal=True),
    )


# The usual set comes first, and in each set the highest level.
RULE_SETS = {
    "breast": (
        Rule(3, ENOUGH, True, "strong", "complete, intense"),
        Rule(2, ENOUGH, True, "moderate", "complete"),
        Rule(2, FEWER, True, "strong", "complete, intense"),
        Rule(2, ENOUGH, False, "strong", "intense anywhere"),
        Rule(1, ENOUGH, False, "positive", "any stain"),
    ),
    "gastric": _gastric(ENOUGH),
    "gastric-biopsy": _gastric(None),
}


def with_status(scores: Scores) -> Scores:
    """Return scores with the status and category that their HER2 score and ISH result give."""
    status = _status(scores)
    return replace(
        scores,
        marker_status=status,
        her2_category=_category(scores) if status == "negative" else None,
        her2_ultralow=None if scores.her2_score else scores.her2_ultralow,
    )


def _status(scores: Scores) -> str | None:
    level = scores.her2_score
    if scores.ish == AMPLIFIED or level == 3:
        return "positive"
    if scores.ish == NOT_AMPLIFIED or level in (0, 1):
        return "negative"
    return "equivocal" if level == EQUIVOCAL else None


def _category(scores: Scores) -> str | None:
    """A reader's plain 0 has none, since it need not mean that there is no stain at all."""
    if scores.her2_score:
        return LOW
    if scores.her2_score is None or scores.her2_ultralow is None:
        return None
    return ULTRALOW if scores.her2_ultralow == YES else NULL


def her2_reasons(score: int, chances: Mapping[int, float]) -> list[Reason]:
    """Return the doubts about a spot's score, given the probability of each score."""
    reasons = []
    if score == EQUIVOCAL:
        reasons.append(because(Why.HER2_EQUIVOCAL))
    if chances[score] < SURE:
        others = [level for level in chances if level != score]
        rival = max(others, key=chances.__getitem__)
        reasons.append(because(Why.HER2_CLOSE, min(score, rival), max(score, rival)))
    return reasons


def rests_on_stain(score: int, if_paler: int, if_darker: int) -> list[Reason]:
    """Doubt a negative or positive score if a paler or darker stain would give another status."""
    if score > EQUIVOCAL and if_paler < score:
        return [because(Why.HER2_RESTS_ON_STAIN, if_paler, score)]
    if score < EQUIVOCAL <= if_darker:
        return [because(Why.HER2_RESTS_ON_STAIN, score, if_darker)]
    return []


def _rank(scores: Scores) -> tuple[int, ...]:
    """A patient has no stain at all only if that is known of all her cores."""
    return scores.her2_score or 0, (NO, None, YES).index(scores.her2_ultralow)


def _surprises(scores: Scores) -> list[Reason]:
    """ISH that is amplified where the score is 0 or 1+ may be a slip."""
    if scores.ish == AMPLIFIED and scores.her2_score in (0, 1):
        return [because(Why.ISH_UNEXPECTED, scores.her2_score or 0)]
    return []


def _doubts_about_patient(scores: Scores, cores: Sequence[CoreScores]) -> list[Reason]:
    highest = max(cores, key=lambda core: core.stands_for_her)
    if not scores.ish:
        return _doubts_about_cores(cores, highest)
    if scores.her2_score == 3 and scores.ish == NOT_AMPLIFIED and not highest.is_read:
        return [because(Why.ISH_DISAGREES)]
    if any(core.is_read_since_her_result for core in cores):
        return []
    return _surprises(scores)


def _doubts_about_cores(cores: Sequence[CoreScores], highest: CoreScores) -> list[Reason]:
    low = min(core.scores.her2_score or 0 for core in cores)
    high = highest.scores.her2_score or 0
    reasons = []
    for core in cores:
        for reason in core.doubts:
            if reason.why in (Why.HER2_CLOSE, Why.HER2_RESTS_ON_STAIN):
                could_change_hers = core is highest or int(reason.values[-1]) > high
                if could_change_hers:
                    reasons.append(reason)
            elif reason.why != Why.HER2_EQUIVOCAL:
                reasons.append(reason)
    if high == EQUIVOCAL:
        reasons.append(because(Why.NEEDS_ISH))
    if high - low >= 2 and not all(core.is_read for core in cores):
        reasons.append(because(Why.HER2_CORES_DIFFER, low, high))
    return reasons


GUIDELINE = Guideline(
    statuses=STATUSES,
    with_status=with_status,
    rule_sets=tuple(RULE_SETS),
    rank=_rank,
    doubts_about_patient=_doubts_about_patient,
    surprises=_surprises,
)
