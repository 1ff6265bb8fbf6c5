"""The study's patients, with their markers side by side."""

from collections import defaultdict

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from arrayscore.app.addresses import Manager, Rights
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import ENDINGS, is_unsettled, patient_card, spot_card
from arrayscore.tissue.export.score_cards import Json, every_score_card, marker_cards
from arrayscore.tissue.export.side_by_side import marker_columns, side_by_side_csv
from arrayscore.tissue.export.standing import counted, standing
from arrayscore.tissue.export.tables import spot_reasons
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.markers import in_usual_order
from arrayscore.tissue.score.reasons import Why, has_any

routes = APIRouter()


class Chosen(BaseModel):
    """The patients that a filter has left, in the order on screen."""

    patients: list[str]


@routes.get("/results")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page."""
    data = {"scores": every_score_card(), "endings": ENDINGS}
    return study_page(request, address, "results.html", "results", data=data)


@routes.get("/results/patients")
def get_patients(address: Manager) -> Json:
    """Return where the study stands, what to do next, and every patient's results."""
    with address.study.turn() as live:
        results = live.results
        patients = dict(results.patients)
        answer = {
            "standing": standing(results) if results.spots else ["The study has no slides yet."],
            "stranded": for_page(wording.stranded(results.stranded)) if results.stranded else "",
            "next": _next_step(results, is_owner=address.rights == Rights.OWNER),
            "markers": marker_cards(results),
        }
    return answer | {"patients": [patient_card(*pair) for pair in patients.items()]}


@routes.get("/results/spots")
def get_spots(address: Manager, patient: str) -> Json:
    """Return a patient's spots, marker by marker."""
    cards = defaultdict(list)
    with address.study.turn() as live:
        results = live.results
        for marker_name in in_usual_order(set(results.marker_names.values())):
            for spot_id in results.members.get((patient, marker_name), ()):
                result = live.spot(spot_id)
                card = spot_card(result) | {"reasons": spot_reasons(result)}
                cards[marker_name or ""].append(card)
    return {"spots": cards}


@routes.post("/results/table")
def post_table(address: Manager, body: Chosen) -> Response:
    """Return some patients' results as CSV."""
    with address.study.turn() as live:
        patients = dict(live.results.patients)
        names = set(live.results.marker_names.values())
        markers = {name: live.results.marker(name) for name in names}
    groups = marker_columns(patients, markers.__getitem__)
    return Response(side_by_side_csv(groups, body.patients), media_type="text/csv")


def _next_step(results: Results, *, is_owner: bool) -> Json:
    """Return the label and the address of the page's one primary button."""
    waiting = results.waiting()
    if is_owner:
        if not results.spots:
            return {"label": "Add slides", "path": "slides"}
        if any(map(is_unsettled, results.slides.values())):
            return {"label": "Confirm the map", "path": "map"}
        if waiting.unanalysed:
            return {"label": "Go to the scoring", "path": "slides"}
    if waiting.spots:
        return {"label": f"Review {counted(waiting.spots, 'spot')}", "path": "desk"}
    if any(has_any(result.reasons, Why.NEEDS_ISH) for result in results.patients.values()):
        return {"label": "Enter ISH results", "path": "desk#show=ish"}
    if not is_owner:
        return {"label": "Export the results", "path": "export"}
    if not results.patients:
        return {"label": "Give the slides a map", "path": "slides"}
    return {"label": "Relate to outcomes", "path": "outcomes"}
