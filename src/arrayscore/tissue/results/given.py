"""The scores that a reader gives a spot: which of them go together, and what follows from them.

Each score allows some strengths, each with a span of percent positive. Scores contradict each
other where they allow nothing in common.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.kinds import ANYTHING, KINDS, TRACE, Spans
from arrayscore.tissue.score.scales import Scale, Scores, scores_between
from arrayscore.tissue.study.log import Between

_GIVEN = [kind for kind in KINDS.values() if kind.can_be_given]
SCORES = tuple(kind.name for kind in _GIVEN if kind.belongs_to == "spot")
PATIENT_SCORES = tuple(kind.name for kind in _GIVEN if kind.belongs_to == "patient")
_WITH_GUIDELINE = [kind for kind in _GIVEN if kind.guideline]
# A result in themselves, although they may leave percent positive wholly open.
_STANDING_ALONE = [kind.name for kind in (kinds.CPS, *kinds.PATTERNS)]


def narrowed(spans: Spans, name: str, value: Any, status: Scale | None) -> Spans:
    """Return what is still possible once a score is given. Nothing is, if it contradicts."""
    allowed = KINDS[name].allows(value, status)
    shared = {}
    for strength, (low, high) in spans.items():
        if strength not in allowed:
            continue
        shared_low = max(low, allowed[strength][0])
        shared_high = min(high, allowed[strength][1])
        if shared_low <= shared_high:
            shared[strength] = (shared_low, shared_high)
    return shared


def go_together(given: Mapping[str, Any], status: Scale | None) -> bool:
    """Say whether one spot could have all these scores, which are given by name."""
    spans = ANYTHING
    for name, value in given.items():
        spans = narrowed(spans, name, value, status)
    return bool(spans)


def scores_from(given: Mapping[str, Any], status: Scale | None, fallback: Scores) -> Scores:
    """Return the given scores and all that they imply. ``fallback`` fills what they leave open."""
    spans = _spans(given, status, fallback)
    strength = given.get(kinds.STRENGTH.name)
    if strength is None and len(spans) == 1:
        strength = next(iter(spans))
    has_proportion = kinds.PROPORTION.name in given
    scores = _implied(spans, strength, status, has_proportion=has_proportion)

    exact = {kind.name: getattr(fallback, kind.name) for kind in _WITH_GUIDELINE}
    for name, value in given.items():
        if KINDS[name].has_column and not isinstance(value, Between):
            exact[name] = value
    scores = scores.having(
        {
            **exact,
            "mean_intensity": strength,
            "mapped": (kinds.PROPORTION.name,) if has_proportion else (),
            "allred_given": kinds.ALLRED.name in given or kinds.ALLRED_PART.name in given,
        }
    )
    scores = _with_cps_and_patterns(scores, given, spans, fallback)
    for kind in _WITH_GUIDELINE:
        if kind.guideline and getattr(scores, kind.name) is not None:
            scores = kind.guideline.with_status(scores)
    return scores


def _with_cps_and_patterns(
    scores: Scores, given: Mapping[str, Any], spans: Spans, fallback: Scores
) -> Scores:
    """Add those that were given, and those of the fallback that nothing contradicts."""
    for name in _STANDING_ALONE:
        value = given.get(name, getattr(fallback, name))
        if value is None or (name not in given and not narrowed(spans, name, value, None)):
            continue
        if name != kinds.CPS.name:
            scores = scores.having({name: value})
        elif isinstance(value, Between):
            scores = replace(scores, cps_low=value.low, cps_high=value.high)
        else:
            scores = replace(scores, cps=value, cps_low=value, cps_high=value)
        if scores.percent_low is None:
            scores = replace(scores, percent_low=0.0, percent_high=100.0)
    return scores


def _spans(given: Mapping[str, Any], status: Scale | None, fallback: Scores) -> Spans:
    """Narrow by each score in turn, and then by the fallback, passing over any that contradicts."""
    wishes = [(name, given.get(name)) for name in SCORES]
    wishes.append((kinds.PERCENT.name, fallback.percent_positive))
    wishes.append((kinds.STRENGTH.name, fallback.quickscore_strength or None))
    spans = ANYTHING
    for name, value in wishes:
        if value is not None:
            spans = narrowed(spans, name, value, status) or spans
    return spans


def _implied(
    spans: Spans, strength: int | None, status: Scale | None, *, has_proportion: bool
) -> Scores:
    low = float(min(span[0] for span in spans.values()))
    high = float(max(span[1] for span in spans.values()))
    if low <= TRACE and high >= 100:
        return Scores(quickscore_strength=strength)
    shown_low = 0.0 if low == TRACE < high else low
    scores = scores_between(shown_low if has_proportion else low, high, strength, status)
    return scores.having({"percent_low": shown_low})
