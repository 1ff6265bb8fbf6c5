"""What the readers' verdict makes of the machine's answer."""

from dataclasses import replace

from arrayscore.tissue.results.given import SCORES, go_together, scores_from
from arrayscore.tissue.results.verdicts import Verdict, age
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.classes import EPITHELIAL, NO_EPITHELIUM
from arrayscore.tissue.score.kinds import KINDS, SPATIAL_BASES
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import SETTLED_BY_ISH, Reason, Why, because
from arrayscore.tissue.score.scales import Scores
from arrayscore.tissue.study.log import ANSWER, CLASS

_DENSITIES = [name for name, kind in KINDS.items() if kind.combined == "by area"]


def hides_scores(verdict: Verdict) -> bool:
    """Say whether a class without epithelium was given after all the scores."""
    if verdict.tissue_class in (None, *EPITHELIAL):
        return False
    newest = verdict.latest(SCORES)
    return not newest or age(newest) < age(verdict.fields[CLASS])


def is_open(scores: Scores, marker: Marker) -> bool:
    """Say whether a reader's scores lack the marker's main score, or leave its status open."""
    if not marker.has_result(scores):
        return True
    return bool(marker.statuses) and not scores.marker_status


def disputes(verdict: Verdict) -> list[Reason]:
    """Return the reason for referring a patient whose readers contradict each other, if they do."""
    if not verdict.disputed:
        return []
    words = [f"{entry.reader} gave {entry.value}" for entry in verdict.disputed]
    return [because(Why.ISH_DISPUTED, *words)]


def reviewed(machine: Answer, verdict: Verdict, marker: Marker) -> Answer:
    """Return the answer with the readers' values. A score that they leave open is empty."""
    answer = _decided(machine, verdict, marker) if verdict.fields else machine
    guideline = marker.headline.guideline
    if guideline is None or not (verdict.fields or verdict.of_patient):
        return answer
    scores = answer.scores.having(verdict.patient_scores)
    if answer.status == "scored":
        scores = guideline.with_status(scores)
    reasons = answer.reasons
    if verdict.of_patient:
        reasons = tuple(reason for reason in reasons if reason.why not in SETTLED_BY_ISH)
    return replace(answer, scores=scores, reasons=reasons)


def with_densities(answer: Answer, machine: Scores) -> Answer:
    """Turn a reader's percent into cells a mm², spread over the tissue as the machine's are."""
    percent = answer.scores.percent_positive
    if machine.tumour_mm2 is None or answer.scores.tumour_mm2 is not None or percent is None:
        return answer
    area = machine.tumour_mm2 + (machine.stroma_mm2 or 0)
    values = {name: getattr(machine, name) for name in SPATIAL_BASES}
    for name in _DENSITIES:
        density = getattr(machine, name)
        if density is not None and machine.percent_positive:
            density *= percent / machine.percent_positive
        elif density is not None and percent:  # the machine saw none, so they are spread evenly
            density = percent / 100 * (machine.epithelial_nuclei or 0) / area
        values[name] = density
    return replace(answer, scores=answer.scores.having(values).rounded())


def _decided(machine: Answer, verdict: Verdict, marker: Marker) -> Answer:
    accepted = verdict.accepted
    base = accepted or machine
    classed = replace(
        base,
        tissue_class=verdict.tissue_class or base.tissue_class,
        class_confirmed=bool(verdict.tissue_class or accepted) or machine.class_confirmed,
    )
    if hides_scores(verdict):
        return _unscored(classed, verdict)
    if verdict.scores:
        return _scored_by_readers(classed, verdict, marker)
    if base.status != "scored" and classed.tissue_class not in EPITHELIAL:
        return _unscored(classed, verdict)
    if base.status != "scored":
        return replace(classed, reasons=(because(Why.NO_SCORE_GIVEN),))
    if not accepted:  # only the class is confirmed; the scores are still in question
        return classed
    # The cut-off may have changed since.
    level = marker.status.level(base.scores.middle) if marker.status else None
    scores = marker.with_status(base.scores.having({"marker_status": level}))
    reasons = () if marker.has_result(scores) else (because(Why.STATUS_OPEN),)
    return replace(classed, reasons=reasons, scores=scores)


def _unscored(classed: Answer, verdict: Verdict) -> Answer:
    if classed.tissue_class == "invalid":
        remark = because(Why.NOT_ASSESSABLE)
    else:
        remark = because(Why.CLASSED_AS, classed.tissue_class or "")
    is_empty = verdict.accepted is not None and verdict.accepted.status == "missing"
    return Answer(
        status="missing" if is_empty else "not_scored",
        tissue_class=classed.tissue_class,
        reasons=(remark,),
        scores=Scores(epithelial_nuclei=classed.scores.epithelial_nuclei),
        class_confirmed=classed.class_confirmed,
    )


def _scored_by_readers(classed: Answer, verdict: Verdict, marker: Marker) -> Answer:
    fallback = verdict.accepted.scores if verdict.accepted else Scores()
    scores = marker.with_status(scores_from(verdict.scores, marker.status, fallback))
    tissue_class = classed.tissue_class
    if not verdict.tissue_class and tissue_class not in EPITHELIAL:
        tissue_class = "epithelial"  # the score says that the machine overlooked it
    return Answer(
        status="scored",
        tissue_class=tissue_class,
        reasons=_doubts(verdict, scores, marker),
        scores=scores.having({"epithelial_nuclei": classed.scores.epithelial_nuclei}),
        class_confirmed=classed.class_confirmed,
    )


def _doubts(verdict: Verdict, scores: Scores, marker: Marker) -> tuple[Reason, ...]:
    newest = verdict.latest(SCORES)
    assert newest
    doubts = []
    lacks_epithelium = marker.cells == "tumour" and verdict.tissue_class in NO_EPITHELIUM
    if lacks_epithelium and age(newest) > age(verdict.fields[CLASS]):
        doubts.append(because(Why.SCORE_WITHOUT_EPITHELIUM, verdict.tissue_class or ""))
    accepted_since = verdict.accepted and age(verdict.fields[ANSWER]) >= age(newest)
    if not accepted_since and not go_together(verdict.scores, marker.status):
        doubts.append(because(Why.SCORES_CONTRADICT))
    if is_open(scores, marker):
        doubts.append(because(Why.STATUS_OPEN))
    return tuple(doubts)
