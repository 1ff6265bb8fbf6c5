"""The pictures and cells that a viewer asks for, and a reader's corrections of those cells."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import JSONResponse, Response
from pydantic import FiniteFloat

from arrayscore.app import bodies, pictures, replies
from arrayscore.app.addresses import Anyone, Reader
from arrayscore.app.cells import cells_view
from arrayscore.app.images import TILES, images_of
from arrayscore.tissue.changes import decisions
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.study.folder import PICTURES

routes = APIRouter()

Count = Annotated[int, Path(ge=0, le=1_000_000)]


class Click(bodies.Decision):
    """A tool of correction, used at a point of the image."""

    tool: decisions.Tool
    point: tuple[FiniteFloat, FiniteFloat]


@routes.get(f"/{PICTURES}/{{name}}")
def get_picture(address: Anyone, name: str) -> Response:
    """Return one of the study's pictures."""
    return pictures.picture_response(address, name)


@routes.get("/viewer/slides/{slide_id}")
def get_slide(address: Anyone, slide_id: int) -> Response:
    """Describe a whole slide."""
    return JSONResponse(images_of(address.study).of_slide(address.study, slide_id))


@routes.get("/viewer/spots/{spot_id}")
def get_spot(address: Anyone, spot_id: int) -> Response:
    """Describe the image that holds a spot."""
    return JSONResponse(images_of(address.study).of_spot(address.study, spot_id))


@routes.get(f"/{TILES}/{{name}}/{{level}}/{{column}}/{{row}}")
def get_tile(address: Anyone, name: str, level: Count, column: Count, row: Count) -> Response:
    """Return a square of a scan."""
    tile = images_of(address.study).tile(name, level, column, row)
    if tile is None:
        return Response(status_code=404)
    return Response(jpeg(tile), media_type="image/jpeg", headers=pictures.KEPT)


@routes.get("/viewer/spots/{spot_id}/cells")
def get_cells(address: Reader, spot_id: int) -> Response:
    """Return a spot's cells."""
    return JSONResponse(cells_view(address.study, spot_id))


@routes.post("/viewer/spots/{spot_id}/cells")
def post_cells(address: Reader, spot_id: int, sliders: bodies.Sliders) -> Response:
    """Return a spot's cells as other thresholds would call them."""
    return JSONResponse(cells_view(address.study, spot_id, sliders.thresholds()))


@routes.post("/spots/{spot_id}/corrections")
def post_correction(address: Reader, spot_id: int, click: Click) -> Json:
    """Add, flip or delete a cell."""
    with address.study.turn():
        stored = address.desk.correct(spot_id, click.tool, click.point, click.seen)
        return replies.decision_reply(address.desk, spot_id, stored)
