"""The pictures that a viewer asks for."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response

from arrayscore.app import pictures
from arrayscore.app.addresses import Anyone
from arrayscore.tissue.study.folder import PICTURES

routes = APIRouter()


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
