"""The pictures that a viewer asks for."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import JSONResponse, Response

from arrayscore.app import pictures
from arrayscore.app.addresses import Anyone
from arrayscore.app.images import TILES, images_of
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.study.folder import PICTURES

routes = APIRouter()

Count = Annotated[int, Path(ge=0, le=1_000_000)]


@routes.get(f"/{PICTURES}/{{name}}")
def get_picture(address: Anyone, name: str) -> Response:
    """Return one of the study's pictures."""
    return pictures.picture_response(address.desk, address.study.lock, name)


@routes.get("/spots/{spot_id}/detail.jpg")
def get_detail(
    address: Anyone, spot_id: int, x: int, y: int, side: Annotated[int, Query(ge=16, le=100_000)]
) -> Response:
    """Return a square of a specimen at the scan's own resolution."""
    return pictures.detail_response(address.desk, spot_id, (x, y, side, side))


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
