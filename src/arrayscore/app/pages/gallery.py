"""The gallery: a marker's spots in the order of their scores, accepted a page at a time."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from arrayscore.app import views
from arrayscore.app.addresses import Reader
from arrayscore.app.bodies import Body
from arrayscore.app.desk import Desk
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.app.proposals import propose_acceptance
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import ENDINGS, spot_card
from arrayscore.tissue.export.score_cards import Json, every_score_card, marker_cards, score_card
from arrayscore.tissue.results.gallery import bands, deeper_doubts, is_read
from arrayscore.tissue.results.spots import SpotResult

MOST_SPOTS = 100  # in one request; a page has far fewer

routes = APIRouter()


class Page(Body):
    """The spots to accept, each with the state in which the reader saw it."""

    seen: Annotated[dict[int, str], Field(min_length=1, max_length=MOST_SPOTS)]


@routes.get("/gallery")
def get_page(request: Request, address: Reader) -> Response:
    """Show the gallery."""
    data = {"scores": every_score_card(), "endings": ENDINGS}
    return study_page(request, address, "gallery.html", "gallery", data=data)


@routes.get("/gallery/order")
def get_order(
    address: Reader, marker: str = "", slide: int = 0, show: Literal["all", "unread"] = "all"
) -> Response:
    """Return the ids of a marker's spots, band by band. An unknown marker gives the first.

    The page keeps this order, so that no spot moves under the reader's eyes when it is corrected.
    """
    with address.study.turn() as live:
        results = live.results
        markers = marker_cards(results)
        if marker not in markers:
            marker = next(iter(markers), "")
        slides = {
            slide_id: name
            for slide_id, name in results.slide_names.items()
            if (results.marker_names[slide_id] or "") == marker
        }

        def is_wanted(result: SpotResult) -> bool:
            if slide in slides and result.spot.slide_id != slide:
                return False
            return show == "all" or not is_read(result)

        listed = []
        for band, spots in bands(results, marker or None).items():
            if ids := [result.spot.id for result in spots if is_wanted(result)]:
                listed.append({"label": band.label, "ids": ids})
    order = {"markers": markers, "marker": marker, "slides": list(slides.items()), "bands": listed}
    return JSONResponse(order)


@routes.get("/gallery/cards")
def get_cards(
    address: Reader, spot: Annotated[list[int], Query(max_length=MOST_SPOTS)]
) -> Response:
    """Return what is shown of some spots, less any that have left the study."""
    with address.study.turn() as live:
        current = [spot_id for spot_id in spot if spot_id in live.results.spots]
        return JSONResponse([_card(address.desk, live.spot(spot_id)) for spot_id in current])


@routes.post("/gallery/accept")
def post_accept(address: Reader, page: Page) -> Json:
    """Offer to accept a page."""
    with address.study.turn():
        return address.offers.make(lambda: propose_acceptance(address.desk, page.seen))


def _card(desk: Desk, result: SpotResult) -> Json:
    doubts = deeper_doubts(desk.results, result)
    return spot_card(result) | {
        "state": desk.state(result),
        "is_read": is_read(result),
        "doubts": [for_page(wording.words(doubt)) for doubt in doubts],
        "newer": views.newer_card(result),
        "main_score": score_card(result.marker.main_score),
    }
