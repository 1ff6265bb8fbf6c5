"""What the desk's page shows, as JSON. A blind sitting is shown no answer but its own."""

from collections.abc import Sequence
from typing import Any

from arrayscore.app import worklist
from arrayscore.app.desk import Desk
from arrayscore.app.patient_ids import known_patients
from arrayscore.errors import InputError
from arrayscore.tissue.changes.teaching_notes import teaching_notes
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import Json, blind_card, slide_cards, spot_card
from arrayscore.tissue.export.tables import patient_row
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.results.actions import of_sitting
from arrayscore.tissue.results.answers import hides_scores, reviewed
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.results.verdicts import settle
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.reasons import MISPLACED, Why, has_any
from arrayscore.tissue.study.log import ANSWER, CLASS, ISH, NOTE, Adjustment, Entry, Turn

MAX_OTHERS = 12
_OF_PATIENT = (
    "patient",
    "percent_positive",
    "positive_per_mm2",
    "marker_status",
    "spots_used",
    "spots_total",
    "refer",
    "her2_score",
)
_HINTS = {
    "press M, and confirm how the map lies": (Why.UNLIKE_ITS_BLOCK,),
    "press M, and confirm or correct its place": MISPLACED,
    "press M, and say whose it is": (Why.NOT_IN_MAP, Why.CORE_WITHOUT_PATIENT),
    "give its score, or press X": (Why.NO_SCORE_GIVEN, Why.STATUS_OPEN),
    "type the scores again": (Why.SCORES_CONTRADICT,),
    "press T if it is tumour, or its class again if not": (Why.SCORE_WITHOUT_EPITHELIUM,),
}


def queue(
    desk: Desk, show: str = "open", marker: str = "", slide: int = 0, search: str = ""
) -> list[list[Any]]:
    """Return a short line for each spot that the filters leave."""
    spots, blind = desk.results.spots, desk.sitting.blind
    if blind:
        chosen = [spots[k] for k in desk.blind if show != "open" or not _is_done(desk, spots[k])]
    elif show == "open":
        chosen = [spots[key] for key in worklist.open_spots(desk.results)]
    elif show == "teach":
        chosen = worklist.worth_teaching(desk.results, desk.lessons.marks)
    else:
        chosen = [own for own in spots.values() if own.answer.status != "missing"]
        chosen = [own for own in chosen if show != "reviewed" or own.verdict.fields]

    def text(own: SpotResult) -> str:
        more = () if blind else (own.place.core.patient or "", wording.joined(own.answer.reasons))
        return "\n".join((own.spot.name, *more)).casefold()

    return [
        _line(desk, own)
        for own in chosen
        if marker in ("", own.marker_name) and slide in (0, own.spot.slide_id)
        if not search or search.casefold() in text(own)
    ]


def spot_view(desk: Desk, key: int) -> Json:
    """Return all that the page shows of a spot."""
    own, results = desk.spot(key), desk.results
    seen = desk.seen(own)
    given = {CLASS: seen.tissue_class, **({} if hides_scores(seen) else seen.scores)}
    given[ISH] = seen.ish
    given[NOTE] = {e.action.sitting.person: e.value for e in seen.notes}.get(desk.sitting.person)
    view = _card(desk, own) | {
        "line": _line(desk, own),
        "mpp": own.spot.run.mpp,
        "is_her2": own.marker.is_her2,
        "corner": own.spot.corner,
        "verdict": {n: wording.typed(v) for n, v in given.items() if v is not None},
    }
    if desk.sitting.blind:
        mine = of_sitting(own.entries, desk.sitting)
        return view | {"regions": [], "related": [], "history": _history(mine)}
    fellows = (
        [results.spots[k] for k in results.members[own.patient_key]] if own.patient_key else []
    )
    if own.patient_key:
        patient = results.patients[own.patient_key]
        row = patient_row(own.patient_key, patient)
        view["whole"] = {name: row[name] for name in _OF_PATIENT} | {
            "reasons": list(map(wording.words, patient.reasons))
        }
    return view | {
        "regions": [vars(region) for region in own.verdict.regions],
        "others": [spot_card(other) for other in fellows if other is not own][:MAX_OTHERS],
        "stains": list(map(spot_card, _other_stains(results, own)[:MAX_OTHERS])),
        "related": [_line(desk, other) for other in fellows],
        "history": _history(own.entries),
        "hint": _hint(results, own),
        "overlay_version": f"{desk.lessons.digest(own.spot)[:12]}{hash(own.marker.thresholds)}",
        "thresholds": vars(own.marker.thresholds),
    }


def preview_view(desk: Desk, key: int, cuts: Thresholds) -> Json:
    """Return a spot's scores and overlay as other thresholds would make them."""
    answer, overlay = desk.preview(key, cuts)
    scores = {name: value for name, value in vars(answer.scores).items() if value is not None}
    return {"spot": scores | {"status": answer.status}, "overlay": overlay.decode()}


def teaching_view(desk: Desk) -> Json:
    """Return how teaching stands."""
    notes = [] if desk.sitting.blind else teaching_notes(desk.results, desk.lessons)
    return {"notes": notes, "turned": desk.teaching.turned, "behind": len(desk.teaching.stale)}


def slide_view(desk: Desk, key: int) -> Json:
    """Return a slide and its spots. Spot files have no slide to draw."""
    results, blind = desk.results, desk.sitting.blind
    about = next((own for own in slide_cards(results) if own["id"] == key), None)
    patients = [] if blind else known_patients(results)
    if about is None or not about["bounds"]:
        if blind:
            raise InputError("These spots came as separate files, so there is no slide to show")
        return {"slide": None, "patients": patients}
    if blind:
        about |= {"warning": None, "problem": None, "unlike": None, "candidates": []}
    spots = [_card(desk, own) for own in results.spots.values() if own.spot.slide_id == key]
    array_map = results.slides[key].array_map
    fits = [
        {
            "label": fit.label,
            "words": in_words(fit.label),
            "against": fit.against,
            "ids": {name: array_map.cells[cell].core for name, cell in fit.cells.items()},
        }
        for fit in ([] if blind else desk.fits(key))
        if array_map
    ]
    return {"slide": about, "spots": spots, "patients": patients, "fits": fits}


def unsettled(desk: Desk) -> list[int]:
    """Return the slides whose map awaits a reader's word."""
    slides = {} if desk.sitting.blind else desk.results.slides
    return [key for key, slide in slides.items() if slide.fit.problem or slide.fit.unlike]


def undone_view(desk: Desk, entries: Sequence[Entry]) -> Json:
    """Say what was taken back, with its spot if it was about one."""
    first = entries[0]
    if isinstance(first.value, Turn):
        return {"said": f"Undid the orientation {first.value.label}"}
    if isinstance(first.value, Adjustment):
        return {"said": "Undid the change of thresholds"}
    if first.how == "imported":
        return {"said": f"Undid all that was {first.action.shown_because}"}
    if not (keys := desk.results.heirs[first.spot_id or 0]):
        return {"said": "Undid a decision on a spot that has left the study"}
    return {"said": f"Undone on {desk.spot(keys[0]).spot.name}", "spot": spot_view(desk, keys[0])}


def _card(desk: Desk, own: SpotResult) -> Json:
    return blind_card(own) if desk.sitting.blind else spot_card(own)


def _is_done(desk: Desk, own: SpotResult) -> bool:
    """Say whether a blind sitting has given a spot a share of positive cells, or no epithelium."""
    seen = desk.seen(own)
    answer = reviewed(Answer("not_scored", None), seen, own.marker)
    given = answer.scores.her2_score if own.marker.is_her2 else answer.scores.percent_low
    return hides_scores(seen) or given is not None


def _line(desk: Desk, own: SpotResult) -> list[Any]:
    """Id, name, origin, priority, and whether it is done."""
    if desk.sitting.blind:
        return [own.spot.id, own.spot.name, own.slide, None, _is_done(desk, own)]
    rank, core = worklist.priority(desk.results, own), own.place.core
    origin = " · ".join(filter(None, (core.patient or core.core or own.slide, own.marker.label)))
    return [own.spot.id, own.spot.name, origin, rank, rank is None and bool(own.entries)]


def _history(entries: Sequence[Entry]) -> list[list[str]]:
    def deed(count: int, entry: Entry) -> str:
        overridden = entry.field == ANSWER and settle(entries[:count], None).scores
        return "accepted the scores on screen" if overridden else wording.deed(entry)

    return [
        [entry.reader + " (blind)" * entry.action.sitting.blind, deed(k, entry), entry.action.time]
        for k, entry in enumerate(entries)
    ][::-1]


def _other_stains(results: Results, own: SpotResult) -> list[SpotResult]:
    """Find the same core on the other slides of its block, or of its map."""

    def block(spot: SpotResult) -> object:
        return spot.block or results.slides[spot.spot.slide_id].array_map

    place = own.place
    return [
        other
        for other in (results.spots.values() if place.core.core else ())
        if (other.place.core, other.place.map_cell) == (place.core, place.map_cell)
        and other.spot.slide_id != own.spot.slide_id
        and other.spot.present
        and block(other) == block(own)
    ]


def _hint(results: Results, own: SpotResult) -> str | None:
    """Say which key would clear a spot that is still in the queue."""
    if worklist.priority(results, own) is None:
        return None
    for hint, kinds in _HINTS.items():
        if has_any(own.answer.reasons, *kinds):
            return hint
    if not own.answer.refer and own.verdict.has_scores:
        return "press T if it is tumour, or N if it is benign"
    return "give it a class or a score"
