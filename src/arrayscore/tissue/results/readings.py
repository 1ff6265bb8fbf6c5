"""What readers said of a spot without the machine's help."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import SCORES, scores_from
from arrayscore.tissue.results.pooling import NARROW
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import JUDGED, Verdict, own_verdict, settle
from arrayscore.tissue.score.calibration import BlindScore
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.log import Entry


def typed_scores(result: SpotResult) -> Scores | None:
    """Return the scores that readers typed or imported, if only to validate the machine.

    What was accepted is the machine's own answer, so it cannot calibrate the machine.
    """
    entries = [
        replace(entry, how="imported") if entry.how == "compared" else entry
        for entry in result.entries
        if entry.how != "accepted"
    ]
    return _scores(settle(entries, result.marker.status), result)


def blind_verdicts(result: SpotResult) -> list[tuple[str, Verdict]]:
    """Return each blind sitting's reader, and its verdict, if that has a score or rules one out."""
    by_sitting = defaultdict(list)
    for entry in _blind(result.entries):
        by_sitting[entry.action.sitting.key].append(entry)
    verdicts = []
    for entries in by_sitting.values():
        verdict = own_verdict(entries, result.marker.status)
        if verdict.scores or hides_scores(verdict):
            verdicts.append((entries[0].reader, verdict))
    return verdicts


def rival_scores(result: SpotResult) -> tuple[Scores, ...]:
    """Return the scores of each blind sitting, unless the spot was also scored openly."""
    for entry in result.entries:
        if entry.field in SCORES and entry.how != "accepted" and not entry.action.sitting.blind:
            return ()
    of_sittings = [_scores(verdict, result) for _, verdict in blind_verdicts(result)]
    return tuple(scores for scores in of_sittings if scores)


def blind_percents(result: SpotResult) -> tuple[BlindScore, ...]:
    """Return each blind sitting's percent. A range counts only if it is as narrow as "<1"."""
    percents = []
    for reader, verdict in blind_verdicts(result):
        scores = _scores(verdict, result)
        if scores and scores.interval[1] - scores.interval[0] <= NARROW:
            percents.append(BlindScore(reader, scores.middle))
    return tuple(percents)


def _blind(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.action.sitting.blind and entry.field in JUDGED]


def _scores(verdict: Verdict, result: SpotResult) -> Scores | None:
    if hides_scores(verdict) or not verdict.scores:
        return None
    return scores_from(verdict.scores, result.marker.status, Scores())
