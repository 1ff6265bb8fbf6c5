"""Where what a reader gave blind is at odds with the machine, or with another reader."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product

from arrayscore.tissue.results.answers import hides_scores, reviewed
from arrayscore.tissue.results.patients import MAX_SPREAD
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import own_verdict
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.kinds import CPS
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.study.log import Entry


@dataclass(frozen=True)
class Opinion:
    """What one sitting alone made of a spot. The machine's has no ``reader``."""

    reader: str | None
    blind: bool
    answer: Answer


def blind_disagreement(result: SpotResult) -> list[Opinion]:
    """Return every opinion of a spot if a blind one is at odds with another, and else none."""
    if not any(entry.action.sitting.blind for entry in result.entries):
        return []
    opinions = _opinions(result)
    blind = [opinion for opinion in opinions if opinion.blind]
    for first, second in product(blind, opinions):
        if _at_odds(first.answer, second.answer, result.marker):
            return opinions
    return []


def _opinions(result: SpotResult) -> list[Opinion]:
    by_sitting: dict[object, list[Entry]] = defaultdict(list)
    for entry in result.entries:
        by_sitting[entry.action.sitting.key].append(entry)
    opinions = []
    if result.spot.measured:
        opinions.append(Opinion(reader=None, blind=False, answer=result.measured.answer))
    for entries in by_sitting.values():
        verdict = own_verdict(entries, result.marker.status)
        if verdict.has_scores or hides_scores(verdict):
            sitting = entries[0].action.sitting
            answer = reviewed(Answer("not_scored", None), verdict, result.marker)
            opinions.append(Opinion(reader=sitting.reader, blind=sitting.blind, answer=answer))
    return opinions


def _at_odds(first: Answer, second: Answer, marker: Marker) -> bool:
    """They are if only one finds anything to score, or if their level or status differs.

    Percents of one status may lie as far apart as a patient's replicates may.
    """
    if (first.status == "scored") != (second.status == "scored"):
        return True
    one = first.scores
    other = second.scores
    if not marker.has_result(one) or not marker.has_result(other):
        return False
    if marker.main_score.levels:
        return bool(getattr(one, marker.main_score.name) != getattr(other, marker.main_score.name))
    if len({one.marker_status, other.marker_status} - {None}) > 1:
        return True
    if marker.main_score.name == CPS.name:
        one = one.cps_as_percent
        other = other.cps_as_percent
    has_percents = one.percent_positive is not None and other.percent_positive is not None
    return has_percents and abs(one.middle - other.middle) > MAX_SPREAD
