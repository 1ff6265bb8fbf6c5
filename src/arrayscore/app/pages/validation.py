"""The way through a validation: a random sample, blind scores, agreement and calibration."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import Field

from arrayscore.app.addresses import Manager, Owner, OwnersApp, Reader, Rights
from arrayscore.app.bodies import Body
from arrayscore.app.frame import study_page
from arrayscore.app.offers import Proposal
from arrayscore.tissue.changes.samples import USUAL_SIZE, propose_sample, validation_sample
from arrayscore.tissue.changes.standing import standings
from arrayscore.tissue.export.blank_sheet import blank_sheet, sheet_bytes
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.results.chances import expected_wrong
from arrayscore.tissue.study.log import Sitting

routes = APIRouter()


class Draw(Body):
    """A sample that is to be drawn."""

    marker: str = ""
    size: int = Field(USUAL_SIZE, ge=1, le=1_000_000)


class BlindReader(Body):
    """Who will score the sample."""

    reader: str = Field(max_length=100)
    sitting: str = Field("1", max_length=100)


@routes.get("/validation")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page."""
    return study_page(request, address, "validation.html", "results", size=USUAL_SIZE)


@routes.get("/validation/standing")
def get_standing(address: Manager) -> Json:
    """Say how far each marker has come."""
    with address.study.turn() as live:
        return {"markers": [vars(standing) for standing in standings(live)]}


@routes.get("/validation/expected")
def get_expected(address: Reader) -> Json:
    """Say how many statuses of each marker are expected to be wrong, for the desk."""
    with address.study.turn() as live:
        markers = []
        for name, count in expected_wrong(live.results).items():
            marker = live.results.marker(name)
            is_fitted = live.results.contents.marker(marker.key).reader_fit is not None
            markers.append({"label": marker.label, "count": count, "is_fitted": is_fitted})
    return {"markers": markers}


@routes.post("/validation/sample")
def post_sample(address: Manager, draw: Draw) -> Json:
    """Offer to draw a marker's sample."""
    with address.study.turn() as live:

        def propose() -> Proposal:
            change = propose_sample(live, address.sitting, draw.marker or None, draw.size)
            label = change.event.details["marker"] or "the stain"
            return Proposal(f"A random sample of {label}", change)

        return address.offers.make(propose)


@routes.get("/validation/sample.csv")
def get_sheet(address: Manager, marker: str = "") -> Response:
    """Serve the list of a marker's sample, to fill in and import."""
    with address.study.turn() as live:
        spots = [live.results.spots[spot_id] for spot_id in validation_sample(live)]
    sheet = blank_sheet(result for result in spots if (result.marker.key or "") == marker)
    headers = {"Content-Disposition": 'attachment; filename="sample.csv"'}
    return Response(sheet_bytes(sheet), media_type="text/csv", headers=headers)


@routes.post("/validation/desk")
def post_desk(app: OwnersApp, address: Owner, body: BlindReader) -> Json:
    """Give a reader a blind desk that shows the validation samples."""
    sitting = Sitting(body.reader.strip(), body.sitting.strip() or "1", blind=True)
    theirs = app.open(address.study.folder, sitting, Rights.BLIND)
    with address.study.turn():
        theirs.desk.read_validation_samples()
    return {"token": theirs.token}
