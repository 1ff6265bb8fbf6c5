"""HER2's status and doubts, by the breast guideline (ASCO/CAP 2018)."""

from collections.abc import Mapping
from dataclasses import replace

from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import Scores

AMPLIFIED = "amplified"
NOT_AMPLIFIED = "not amplified"
STATUSES = ("negative", "equivocal", "positive")
EQUIVOCAL = 2  # the score that needs an ISH result
SURE = 0.8  # a score that is less probable than this is a close call


def with_status(scores: Scores) -> Scores:
    """Return scores with the status that their HER2 score and ISH result give."""
    level = scores.her2_score
    if scores.ish == AMPLIFIED or level == 3:
        return replace(scores, marker_status="positive")
    if scores.ish == NOT_AMPLIFIED or level in (0, 1):
        return replace(scores, marker_status="negative")
    if level == EQUIVOCAL:
        return replace(scores, marker_status="equivocal")
    return replace(scores, marker_status=None)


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


def is_surprising(scores: Scores) -> bool:
    """Say whether ISH is amplified where the score is 0 or 1+, which a slip may explain."""
    return scores.ish == AMPLIFIED and scores.her2_score in (0, 1)
