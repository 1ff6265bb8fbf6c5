"""Bringing in a lab's own scores and marks, and fitting the thresholds to its scores."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from arrayscore.app.addresses import Address, Manager, Owner
from arrayscore.app.frame import study_page
from arrayscore.app.offers import Proposal
from arrayscore.app.pages.disk import typed_path
from arrayscore.files.records import MAX_TABLE_BYTES
from arrayscore.files.rows import read_sheets
from arrayscore.tissue.changes.calibration import propose_calibration
from arrayscore.tissue.changes.imports import propose_import
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.marks import propose_marks
from arrayscore.tissue.export.score_cards import Json, marker_cards
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.score.kinds import KINDS
from arrayscore.tissue.study.log import CLASS, Sitting

routes = APIRouter()


class Scores(BaseModel):
    """A sheet of scores with the fields of a `ScoreSheet`, and the sitting that gave them."""

    path: str
    reader: str
    sitting: str = "1"
    blind: bool = False
    use: Literal["", "validation", "tables"] = ""
    sheet: str = ""
    slide: str = ""
    score: str = ""
    unknown: str = ""


class Marks(BaseModel):
    """A file of marked cells, who marked them, and on which slide if the file does not say."""

    path: str
    reader: str
    slide: str = ""


class Calibration(BaseModel):
    """Whose thresholds to fit: a marker's, or one slide's."""

    marker: str = ""
    slide: str = ""


@routes.get("/import")
def get_page(request: Request, address: Manager) -> HTMLResponse:
    """The page. Only an owner is offered the disk."""
    with address.study.turn() as live:
        slides = list(dict.fromkeys(live.results.slide_names.values()))
        markers = marker_cards(live.results)
    scores = {name: kind.label for name, kind in KINDS.items() if kind.can_be_given}
    scores[CLASS] = "Class of tissue"
    context = {"slides": slides, "markers": markers, "scores": scores}
    return study_page(request, address, "import.html", "results", **context)


@routes.get("/import/sheets")
def get_sheets(_: Owner, path: str) -> Json:
    """Return the names of a workbook's sheets."""
    return {"sheets": [name for name, _ in read_sheets(typed_path(path), MAX_TABLE_BYTES) if name]}


@routes.post("/import/scores")
def post_scores(address: Owner, body: Scores) -> Json:
    """Offer to store a sheet's scores as a reader's decisions."""
    sitting = Sitting(body.reader.strip(), body.sitting.strip() or "1", body.blind)
    sheet = ScoreSheet(
        path=typed_path(body.path),
        sheet=body.sheet or None,
        slide=body.slide or None,
        score=body.score or None,
        unknown=body.unknown,
    )

    def propose(live: LiveStudy) -> Proposal:
        change = propose_import(
            live, sitting, sheet, body.use == "validation" if body.use else None
        )
        spots = counted(change.spot_count, "spot")
        return Proposal(f"{sitting.reader}'s scores of {spots}, from {sheet.path.name}", change)

    return _offer(address, propose)


@routes.post("/import/marks")
def post_marks(address: Owner, body: Marks) -> Json:
    """Offer to teach the study from a file of marked cells."""
    sitting = Sitting(body.reader.strip())
    path = typed_path(body.path)

    def propose(live: LiveStudy) -> Proposal:
        change = propose_marks(live, sitting, path, body.slide or None)
        spots = counted(change.spot_count, "spot")
        return Proposal(f"{sitting.reader}'s marks on {spots}, from {path.name}", change)

    return _offer(address, propose)


@routes.post("/import/calibration")
def post_calibration(address: Manager, body: Calibration) -> Json:
    """Offer the thresholds and intervals that fit the readers' scores best."""

    def propose(live: LiveStudy) -> Proposal:
        change = propose_calibration(live, address.sitting, body.marker or None, body.slide or None)
        if change.is_empty:
            return Proposal("There is nothing to change", change)
        subject = body.slide or live.results.marker(body.marker or None).label or "The stain"
        return Proposal(f"{subject}, calibrated to the readers' scores", change)

    return _offer(address, propose)


def _offer(address: Address, propose: Callable[[LiveStudy], Proposal]) -> Json:
    with address.study.turn() as live:
        return address.offers.make(lambda: propose(live))
