"""How the study's markers go together."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from arrayscore.app.addresses import Manager
from arrayscore.app.frame import study_page
from arrayscore.tissue.export.pair_views import pair_view
from arrayscore.tissue.results.pairs import cohort_readings, every_pair, pair_of

routes = APIRouter()


@routes.get("/markers")
def get_page(
    request: Request, address: Manager, first: str = "", second: str = "", settled: bool = False
) -> HTMLResponse:
    """The page, with two markers set against each other: by default the first such pair."""
    with address.study.turn() as live:
        markers = cohort_readings(live.results)
    pairs = every_pair(markers, settled_only=settled)
    by_name = {marker.name: marker for marker in markers}
    view = None
    if first in by_name and second in by_name:
        view = pair_view(pair_of(by_name[first], by_name[second], settled_only=settled))
    elif pairs:
        view = pair_view(pairs[0])
    context = {"markers": markers, "pairs": pairs, "view": view, "settled": settled}
    return study_page(request, address, "marker_pairs.html", "results", **context)
