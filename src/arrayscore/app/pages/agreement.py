"""Agreement between two sittings, or between a sitting and the machine."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel

from arrayscore.app import reports
from arrayscore.app.addresses import Manager
from arrayscore.app.frame import study_page
from arrayscore.app.messages import for_page
from arrayscore.errors import Code, InputError
from arrayscore.files.report import PAGE
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.results.sittings import sittings_with_scores

_WRITTEN = f"{reports.any_of(PAGE, 'agreement.csv', 'pairs.csv', 'unmatched.csv')}|{reports.FIGURE}"

routes = APIRouter()


class Problem(Code):
    """Why two sides cannot be compared."""

    SAME_SIDE = "Choose two different sides"


class Sides(BaseModel):
    """Each side is "machine", READER or READER@SITTING."""

    first: str
    second: str
    all_decisions: bool = False
    marker: str = ""


@routes.get("/agreement")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page."""
    with address.study.turn() as live:
        sittings = sittings_with_scores(live.results)
    sittings.sort(key=lambda sitting: -sitting.blind)  # the first is proposed
    return study_page(
        request,
        address,
        "agreement.html",
        "results",
        sittings=sittings,
        last_written=reports.last_written(address.study.folder / reports.AGREEMENT),
    )


@routes.post("/agreement/report")
def post_report(address: Manager, body: Sides) -> Json:
    """Write the report, and return its opening."""
    from arrayscore.tissue.agreement import agreement  # it takes seconds to import
    from arrayscore.tissue.agreement.summary import headline, opening

    folder = address.study.folder
    first = body.first.rpartition(":")[2]  # so that it names no other study
    second = body.second.rpartition(":")[2]
    if first == second:
        raise InputError(Problem.SAME_SIDE)
    with reports.drawing:
        measures, notes = agreement(
            f"{folder}:{first}",
            f"{folder}:{second}",
            folder / reports.AGREEMENT,
            all_decisions=body.all_decisions,
            marker=body.marker or None,
        )
    return {
        "answer": opening(measures, first, second),
        "figures": headline(measures),
        "notes": [*map(for_page, notes)],
    }


@routes.get("/agreement/files/{name:path}")
def get_file(address: Manager, name: str) -> FileResponse:
    """Serve the report, or a file that it links to."""
    return reports.written_file(address.study, reports.AGREEMENT, name, _WRITTEN)
