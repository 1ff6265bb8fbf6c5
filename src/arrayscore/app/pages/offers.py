"""Making a change whose preview was shown. Who may ask for it was settled when it was offered."""

from fastapi import APIRouter

from arrayscore.app.addresses import Anyone
from arrayscore.tissue.export.score_cards import Json

routes = APIRouter()


@routes.post("/offers/{offer_id}")
def post_agreement(address: Anyone, offer_id: str) -> Json:
    """Make a change that this address was offered."""
    with address.study.turn() as live:
        return address.offers.accept(live, offer_id)
