"""Adding slides, and scoring them."""

from fastapi import APIRouter

from arrayscore.app.addresses import Anyone
from arrayscore.app.background import scoring_of
from arrayscore.tissue.export.score_cards import Json

routes = APIRouter()


@routes.get("/scoring")
def get_scoring(address: Anyone) -> Json:
    """Say how far the scoring is. It tells nothing of what was found."""
    standing = scoring_of(address.study).standing
    return {
        "is_running": standing.is_running,
        "done": standing.done,
        "total": standing.total,
        "seconds_left": standing.seconds_left,
    }
