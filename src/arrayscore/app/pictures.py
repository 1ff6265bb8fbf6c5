"""Serving the pictures that a study has stored, and a spot's overlay."""

import re

from fastapi.responses import FileResponse, Response

from arrayscore.app.addresses import Address
from arrayscore.tissue.changes.outputs import overlay_of
from arrayscore.tissue.measure.pictures import OVERLAY
from arrayscore.tissue.study.folder import PICTURES

KEPT = {"Cache-Control": "private, max-age=3600"}
_PICTURE = re.compile(
    r"slide-\d+(-[a-z0-9-]+)?\.jpg"
    r"|(?P<spot>\d{1,12})-\d+(?P<ending>(-small)?\.jpg|\.svg|-pixels\.png)"
)
_ONLY_TISSUE = re.compile(r"(slide-\d+|\d+-\d+(-small)?)\.jpg")


def picture_response(address: Address, name: str) -> Response:
    """Return a picture by its file's name. A blind sitting gets no overlay, and no map."""
    parts = _PICTURE.fullmatch(name)
    if not parts or (address.sitting.blind and not _ONLY_TISSUE.fullmatch(name)):
        return Response(status_code=404)
    if parts["ending"] == OVERLAY:
        return _overlay_response(address, int(parts["spot"]))
    path = address.study.folder / PICTURES / name
    if path.is_file() and not path.is_symlink():
        return FileResponse(path, headers=KEPT)
    return Response(status_code=404)


def _overlay_response(address: Address, spot_id: int) -> Response:
    """It is drawn afresh, since the study's file may be from before a mark or a threshold."""
    with address.study.turn() as live:
        result = live.spot(spot_id)
        if not result.spot.measured:
            return Response(status_code=404)
        return Response(overlay_of(live, result), media_type="image/svg+xml")
