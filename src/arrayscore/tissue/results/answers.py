"""What the readers' verdict makes of the machine's answer."""

from dataclasses import replace

from arrayscore.tissue.results.given import SCORES, go_together, scores_from
from arrayscore.tissue.results.verdicts import Verdict, age
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL, NO_EPITHELIUM
from arrayscore.tissue.score.her2 import with_status
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import Reason, Why, because
from arrayscore.tissue.score.scales import DENSITIES, Scores
from arrayscore.tissue.study.log import ANSWER, CLASS


def hides_scores(verdict: Verdict) -> bool:
    """Say whether a class without epithelium was given after all the scores."""
    if verdict.tissue_class in (None, *EPITHELIAL):
        return False
    newest = verdict.latest(SCORES)
    return not newest or age(newest) < age(verdict.fields[CLASS])


def reviewed(machine: Answer, verdict: Verdict, marker: Marker) -> Answer:
    """Return the answer with the readers' values. A score that they leave open is empty."""
    answer = _decided(machine, verdict, marker) if verdict.fields else machine
    if not marker.is_her2:
        return answer
    scores = replace(answer.scores, ish=verdict.ish)
    settled = (Why.HER2_EQUIVOCAL, Why.HER2_CLOSE) if verdict.ish else ()
    reasons = tuple(reason for reason in answer.reasons if reason.why not in settled)
    scores = with_status(scores) if answer.status == "scored" else scores
    return replace(answer, scores=scores, reasons=reasons)


def with_densities(answer: Answer, machine: Scores) -> Answer:
    """Turn a reader's percent into cells a mm², spread over the tissue as the machine's are."""
    percent = answer.scores.percent_positive
    if machine.tumour_mm2 is None or answer.scores.tumour_mm2 is not None or percent is None:
        return answer
    found = {name: getattr(machine, name) for name in DENSITIES}
    for name in (name for name in DENSITIES if "_per_" in name and found[name] is not None):
        if machine.percent_positive:
            found[name] *= percent / machine.percent_positive
        elif percent:
            area = found["tumour_mm2"] + found["stroma_mm2"]
            found[name] = percent / 100 * (machine.epithelial_nuclei or 0) / area
    return replace(answer, scores=answer.scores.having(found).rounded())


def _decided(machine: Answer, verdict: Verdict, marker: Marker) -> Answer:
    status = marker.status
    accepted, given = verdict.accepted, verdict.scores
    base = accepted or machine
    name = verdict.tissue_class or base.tissue_class
    confirmed = bool(verdict.tissue_class or accepted) or machine.class_confirmed
    count = base.scores.epithelial_nuclei
    if hides_scores(verdict) or not (given or name in EPITHELIAL or base.status == "scored"):
        remark = (
            because(Why.NOT_ASSESSABLE)
            if name == "invalid"
            else because(Why.CLASSED_AS, name or "")
        )
        empty = accepted and accepted.status == "missing"
        return Answer(
            "missing" if empty else "not_scored", name, (remark,), Scores(count), confirmed
        )
    if given:
        scores = scores_from(given, status, accepted.scores if accepted else Scores())
        name = name if verdict.tissue_class or name in EPITHELIAL else "epithelial"
        reasons = _doubts(verdict, scores, marker)
        return Answer("scored", name, reasons, replace(scores, epithelial_nuclei=count), confirmed)
    answer = replace(base, tissue_class=name, class_confirmed=confirmed)
    if base.status != "scored":
        return replace(answer, reasons=(because(Why.NO_SCORE_GIVEN),))
    if not accepted:  # only the class is confirmed; the scores are still in question
        return answer
    level = status.level(base.scores.middle) if status else None
    return replace(answer, reasons=(), scores=replace(base.scores, marker_status=level))


def _doubts(verdict: Verdict, scores: Scores, marker: Marker) -> tuple[Reason, ...]:
    status = marker.status
    doubts, newest = [], verdict.latest(SCORES)
    assert newest
    if (
        marker.cells == "tumour"
        and verdict.tissue_class in NO_EPITHELIUM
        and age(newest) > age(verdict.fields[CLASS])
    ):
        doubts.append(because(Why.SCORE_WITHOUT_EPITHELIUM, verdict.tissue_class or ""))
    seen = verdict.accepted and age(verdict.fields[ANSWER]) >= age(newest)
    if not seen and not go_together(verdict.scores, status):
        doubts.append(because(Why.SCORES_CONTRADICT))
    is_open = scores.percent_low is None or (status and not scores.marker_status)
    if scores.her2_score is None if marker.is_her2 else is_open:
        doubts.append(because(Why.STATUS_OPEN))
    return tuple(doubts)
