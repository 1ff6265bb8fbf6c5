"""Whose a spot's result is, and who was overruled."""

from collections.abc import Sequence

from arrayscore.tissue.results.answers import hides_scores
from arrayscore.tissue.results.given import PATIENT_SCORES, SCORES, scores_from
from arrayscore.tissue.results.verdicts import JUDGED, Verdict, age, only_agrees, own_verdict
from arrayscore.tissue.score.classes import COUNTS_FOR_PATIENT, EPITHELIAL
from arrayscore.tissue.score.kinds import KINDS, PATTERNS
from arrayscore.tissue.score.scales import Scale, Scores
from arrayscore.tissue.study.log import ANSWER, CLASS, Entry

_GRADED = [name for name, kind in KINDS.items() if kind.guideline or kind in PATTERNS]


def last_reader(verdict: Verdict) -> str | None:
    """Return who decided last."""
    newest = max((*verdict.fields.values(), *verdict.recounts), key=age, default=None)
    return newest.reader if newest else None


def class_reader(verdict: Verdict) -> str | None:
    """Return who gave the class, or else who accepted it."""
    entry = verdict.fields.get(CLASS) or verdict.fields.get(ANSWER)
    return entry.reader if entry else None


def score_readers(verdict: Verdict, status: Scale | None) -> list[str]:
    """Return those who gave or accepted the scores that are shown, the latest first.

    Without such scores, it is those who drew regions or corrected cells for the machine to count.
    """
    if hides_scores(verdict):
        return []
    entries = [verdict.fields[name] for name in verdict.scores]
    entries += verdict.seconded
    if verdict.accepted and (not entries or _fills_main_score(verdict, status)):
        entries.append(verdict.fields[ANSWER])
    newest_first = sorted(entries or verdict.recounts, key=age, reverse=True)
    return list(dict.fromkeys(entry.reader for entry in newest_first))


def overruled(entries: Sequence[Entry], verdict: Verdict, status: Scale | None) -> list[Entry]:
    """Return each reader's own last word, where the verdict now says otherwise."""
    by_person: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.how == "compared":
            continue
        if entry.field in JUDGED or entry.field in PATIENT_SCORES:
            by_person.setdefault(entry.action.sitting.person, []).append(entry)
    if len(by_person) < 2:
        return []
    lost = []
    for their_entries in by_person.values():
        theirs = own_verdict(their_entries, status)
        for entry in (*theirs.fields.values(), *theirs.of_patient.values()):
            if _is_overruled(entry, theirs, verdict, status):
                lost.append(entry)
    return lost


def _is_overruled(entry: Entry, theirs: Verdict, verdict: Verdict, status: Scale | None) -> bool:
    if entry.field == ANSWER:
        return _acceptance_is_overruled(entry, theirs, verdict, status)
    standing = verdict.fields.get(entry.field) or verdict.of_patient.get(entry.field)
    if standing is None or standing.value != entry.value:
        return True
    return entry.field in SCORES and _is_classed_away(entry, theirs, verdict)


def _acceptance_is_overruled(
    entry: Entry, theirs: Verdict, verdict: Verdict, status: Scale | None
) -> bool:
    accepted = theirs.accepted
    if accepted is None or theirs.scores or theirs.tissue_class not in (None, *EPITHELIAL):
        return False  # they replaced it themselves
    if accepted.status != "scored":
        return bool(verdict.scores)
    if _is_classed_away(entry, theirs, verdict):
        return True
    if not verdict.scores:
        return False
    now = scores_from(verdict.scores, status, accepted.scores)
    return _main_score(now) != _main_score(accepted.scores)


def _is_classed_away(entry: Entry, theirs: Verdict, verdict: Verdict) -> bool:
    """Say whether another reader's later class takes a score out of the patient's result."""
    if verdict.tissue_class in (None, *COUNTS_FOR_PATIENT):
        return False
    if theirs.tissue_class not in (None, *COUNTS_FOR_PATIENT):
        return False
    return age(verdict.fields[CLASS]) > age(entry)


def _fills_main_score(verdict: Verdict, status: Scale | None) -> bool:
    accepted = verdict.accepted
    if accepted is None or only_agrees(accepted):
        return False
    alone = scores_from(verdict.scores, status, Scores())
    filled = scores_from(verdict.scores, status, accepted.scores)
    return _main_score(alone) != _main_score(filled)


def _main_score(scores: Scores) -> object:
    """Return the score that makes the status: a level if there is one, or percent and CPS."""
    for name in _GRADED:
        if getattr(scores, name) is not None:
            return getattr(scores, name)
    return scores.percent_positive, scores.cps
