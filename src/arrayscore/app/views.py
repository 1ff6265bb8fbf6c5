"""What the desk's page shows, as JSON. A blind sitting is shown no answer but its own."""

from collections.abc import Sequence

from arrayscore.app import worklist
from arrayscore.app.desk import Desk
from arrayscore.app.hints import hint
from arrayscore.app.messages import Problem, for_page
from arrayscore.app.patient_ids import known_patients
from arrayscore.errors import InputError
from arrayscore.tissue.changes.effects import PatientChange
from arrayscore.tissue.changes.proposals import fits_of
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import (
    blind_card,
    is_unsettled,
    patient_card,
    slide_card,
    spot_card,
    without_gaps,
)
from arrayscore.tissue.export.score_cards import Json, marker_cards, score_card
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.results.actions import newer_answer, of_sitting
from arrayscore.tissue.results.answers import hides_scores, reviewed
from arrayscore.tissue.results.disagreements import blind_disagreement
from arrayscore.tissue.results.sections import other_stains
from arrayscore.tissue.results.spots import SpotResult, further_reasons
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.log import ANSWER, CLASS, NOTE, Entry

MOST_THUMBNAILS = 8


def revision_view(desk: Desk) -> Json:
    """Return a text that is another whenever anything on the page may have changed.

    ``revision_before`` is what it was before the last event, if nothing else has happened.
    """
    last_event, last_measurement = desk.live.version
    rest = f"{last_measurement} {len(desk.live.stale)}"
    return {"revision": f"{last_event} {rest}", "revision_before": f"{last_event - 1} {rest}"}


def study_view(desk: Desk) -> Json:
    """Return the study's markers and slides, what is left to do, and how teaching stands."""
    results = desk.results
    view = revision_view(desk) | {
        "markers": marker_cards(results),
        "slides": [(slide_id, desk.slide_name(slide_id)) for slide_id in results.slide_names],
        "unsettled": [],
        "unanalysed": sum(result.awaits_analysis for result in results.spots.values()),
        "awaiting_ish": 0,
        "teaching": {"notes": [], "behind": 0, "turned": [], "unspread": 0},
    }
    if not desk.sitting.blind:
        view["unsettled"] = [slide.id for slide in results.slides.values() if is_unsettled(slide)]
        view["awaiting_ish"] = len(worklist.awaiting_ish(results))
        view["teaching"] = _teaching(desk)
    return view


def queue_view(
    desk: Desk, show: str = "open", marker: str = "", slide_id: int = 0, search: str = ""
) -> list[Json]:
    """Return a line for each spot of the list ``show`` that the other filters leave."""
    lines = []
    for result in _listed(desk, show):
        if marker and marker != result.marker_name:
            continue
        if slide_id and slide_id != result.spot.slide_id:
            continue
        if search and search.casefold() not in _searched_text(desk, result):
            continue
        lines.append(_line(desk, result))
    return lines


def spot_view(desk: Desk, spot_id: int) -> Json:
    """Return all that the page shows of a spot. ``fields`` are the scores that have a key."""
    result = desk.spot(spot_id)
    view: Json = _card(desk, result) | {
        "state": desk.state(result),
        "line": _line(desk, result),
        "mpp": result.spot.run.mpp,
        "corner": result.spot.corner,
        "markers": marker_cards(desk.results),
        "fields": [score_card(kind) for kind in result.marker.scores if kind.key],
        "verdict": _given(desk, result),
    }
    if desk.sitting.blind:
        history = _history(of_sitting(result.entries, desk.sitting))
        return view | {"regions": [], "related": [], "history": history}
    stains = other_stains(desk.results, result)[:MOST_THUMBNAILS]
    view |= {
        "reasons": [for_page(reason) for reason in view["reasons"]],
        "regions": [vars(region) for region in result.verdict.regions],
        "stains": [spot_card(other) for other in stains],
        "history": _history(result.entries),
        "hint": hint(desk.results, result),
        "newer": newer_card(result),
        "opinions": _opinions(result),
        "overlay_version": desk.live.assessor.key(result.spot, result.verdict.regions),
        "thresholds": vars(result.marker.thresholds),
        "has_built_in_rule": result.marker.stain == "nuclear",
    }
    return view | _about_patient(desk, result)


def trial_view(desk: Desk, spot_id: int, thresholds: Thresholds) -> Json:
    """Return a spot's scores as other thresholds would make them."""
    answer = desk.try_thresholds(spot_id, thresholds)
    return {"spot": _answer_card(desk.spot(spot_id), answer)}


def newer_card(result: SpotResult) -> Json | None:
    """Return the machine's answer, if it is no longer the one that a reader accepted."""
    answer = newer_answer(result)
    if answer is None:
        return None
    reasons = [for_page(wording.words(reason)) for reason in answer.reasons]
    return _answer_card(result, answer) | {"reasons": reasons}


def slide_view(desk: Desk, slide_id: int) -> Json:
    """Return a slide, its spots and its fits. Spot files have no slide to draw."""
    results = desk.results
    if slide_id not in results.slides:
        raise InputError(Problem.NO_SUCH_SLIDE)
    slide = results.slides[slide_id]
    view: Json = {"slide_id": slide_id, "name": results.slide_names[slide_id], "fits": []}
    if slide.bounds:
        on_slide = [result for result in results.spots.values() if result.spot.slide_id == slide_id]
        view["spots"] = [_card(desk, result) for result in on_slide]
        view["slide"] = slide_card(results, slide)
    if desk.sitting.blind:
        if not slide.bounds:
            raise InputError(Problem.NO_SLIDE_TO_SHOW)
        view["slide"] = {name: view["slide"][name] for name in ("bounds", "picture")}
        return view
    view["patients"] = known_patients(results)
    if slide.bounds and slide.array_map:
        for fit in fits_of(desk.live, slide_id):
            ids = {name: slide.array_map.cells[cell].core for name, cell in fit.cells.items()}
            words = in_words(fit.label)
            view["fits"].append(
                {"label": fit.label, "words": words, "against": fit.against, "ids": ids}
            )
    return view


def _answer_card(result: SpotResult, answer: Answer) -> Json:
    about = {
        "status": answer.status,
        "tissue_class": answer.tissue_class,
        "marker": result.marker_name,
    }
    return without_gaps(vars(result.marker.shown(answer.scores)) | about)


def _opinions(result: SpotResult) -> list[Json]:
    cards = []
    for opinion in blind_disagreement(result):
        who = opinion.reader or "The machine"
        if opinion.blind:
            who += " (blind)"
        cards.append(_answer_card(result, opinion.answer) | {"who": who})
    return cards


def _teaching(desk: Desk) -> Json:
    notes = [
        {"text": for_page(note.message), "warns": note.warns} for note in desk.live.lessons.notes()
    ]
    changes = desk.live.effects_of_teaching()
    turned = [_status_change(change) for change in changes if kinds.STATUS.name in change.columns]
    unspread = len(desk.live.lessons.unspread)
    return {"notes": notes, "behind": len(desk.live.stale), "turned": turned, "unspread": unspread}


def _status_change(change: PatientChange) -> str:
    assert change.before and change.after
    before = change.before[kinds.STATUS.name] or "none"
    after = change.after[kinds.STATUS.name] or "none"
    return f"{change.patient} ({change.marker.label} {before} to {after})"


def _listed(desk: Desk, show: str) -> list[SpotResult]:
    if desk.sitting.blind:
        sample = [desk.spot(spot_id) for spot_id in desk.sample]
        sample = [result for result in sample if result.spot.measured]
        return [result for result in sample if show != "open" or not _is_read(desk, result)]
    if show == "open":
        return worklist.open_spots(desk.results)
    if show == "teach":
        return worklist.worth_teaching(desk.results, desk.live.lessons.marks)
    if show == "ish":
        return worklist.awaiting_ish(desk.results)
    spots = desk.results.spots.values()
    present = [result for result in spots if result.answer.status != "missing"]
    present = [result for result in present if not result.awaits_analysis]
    if show == "disagreements":
        return [result for result in present if blind_disagreement(result)]
    if show == "marked":
        return [result for result in present if _is_marked(desk, result)]
    if show == "outdated":
        return [result for result in present if newer_answer(result)]
    if show == "reviewed":
        return [result for result in present if result.verdict.is_decided]
    return present


def _is_marked(desk: Desk, result: SpotResult) -> bool:
    verdict = result.verdict
    return bool(
        desk.live.lessons.marks.get(result.spot.id) or verdict.regions or verdict.corrections
    )


def _searched_text(desk: Desk, result: SpotResult) -> str:
    parts = [desk.name_of(result)]
    if not desk.sitting.blind:
        parts += [result.place.core.patient or "", wording.joined(result.answer.reasons)]
    return "\n".join(parts).casefold()


def _card(desk: Desk, result: SpotResult) -> Json:
    if not desk.sitting.blind:
        return spot_card(result)
    names = {"spot": desk.name_of(result), "slide": desk.slide_name(result.spot.slide_id)}
    return without_gaps(blind_card(result) | names | {"block": None})


def _line(desk: Desk, result: SpotResult) -> Json:
    line = {"id": result.spot.id, "name": desk.name_of(result)}
    if desk.sitting.blind:
        slide = desk.slide_name(result.spot.slide_id)
        return line | {"origin": slide, "rank": None, "done": _is_read(desk, result)}
    rank = worklist.priority(desk.results, result)
    owner = result.place.core.patient or result.place.core.core or result.slide
    origin = " · ".join(filter(None, [owner, result.marker.label]))
    return line | {"origin": origin, "rank": rank, "done": rank is None and bool(result.entries)}


def _is_read(desk: Desk, result: SpotResult) -> bool:
    """Say whether a blind sitting has given a spot its main score, or found no epithelium."""
    verdict = desk.verdict(result)
    answer = reviewed(Answer("not_scored", None), verdict, result.marker)
    return hides_scores(verdict) or result.marker.has_result(answer.scores)


def _given(desk: Desk, result: SpotResult) -> dict[str, str]:
    """Return what stands in the page's fields, as it would be typed."""
    verdict = desk.verdict(result)
    given: Json = {CLASS: verdict.tissue_class, **verdict.patient_scores}
    if not hides_scores(verdict):
        given |= verdict.scores
    for note in verdict.notes:
        if note.action.sitting.person == desk.sitting.person:
            given[NOTE] = note.value
    return {name: wording.typed(value) for name, value in given.items() if value is not None}


def _about_patient(desk: Desk, result: SpotResult) -> Json:
    if not result.patient_key:
        return {"related": []}
    results = desk.results
    patient = results.patients[result.patient_key]
    reasons = [for_page(wording.words(reason)) for reason in further_reasons(patient, result)]
    spots = [results.spots[spot_id] for spot_id in results.members[result.patient_key]]
    others = [other for other in spots if other.spot.id != result.spot.id]
    return {
        "patient_result": patient_card(result.patient_key, patient) | {"reasons": reasons},
        "others": [spot_card(other) for other in others[:MOST_THUMBNAILS]],
        "related": [_line(desk, other) for other in spots],
    }


def _history(entries: Sequence[Entry]) -> list[Json]:
    """Return who decided what and when, the latest first."""
    lines = []
    for place, entry in enumerate(entries):
        who = f"{entry.reader} (blind)" if entry.action.sitting.blind else entry.reader
        if entry.field == ANSWER and settle(entries[:place], None).scores:
            what = "accepted the scores on screen"
        else:
            what = wording.deed(entry)
        lines.append({"who": who, "what": what, "time": entry.action.time})
    return lines[::-1]
