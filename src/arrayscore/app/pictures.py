"""Serving the study's pictures, and a spot at the scan's own resolution."""

import re

from fastapi.responses import FileResponse, Response

from arrayscore.app.desk import Desk
from arrayscore.tissue.changes.worker import is_unchanged
from arrayscore.tissue.images.slide import Box, open_slide
from arrayscore.tissue.measure.pictures import OVERLAY, jpeg
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.folder import PICTURES

FULL_PX, FULL_UM, DETAIL_PX = 9000, 5000, 2000
_PICTURE = re.compile(
    r"slide-\d+(-[a-z0-9-]+)?\.jpg"
    r"|(?P<spot>\d{1,12})-\d+(?P<end>(-small|-full)?\.jpg|\.svg|-pixels\.png)"
)
_KEPT = {"Cache-Control": "private, max-age=3600"}


def picture_response(desk: Desk, name: str) -> Response:
    """Return a picture by its file's name. A blind sitting gets no overlay."""
    match, path = _PICTURE.fullmatch(name), desk.study.folder / PICTURES / name
    if not match or (desk.sitting.blind and not name.endswith(".jpg")):
        return Response(status_code=404)
    if match["end"] != "-full.jpg":
        ours = path.is_file() and not path.is_symlink()
        kept = {} if match["end"] == OVERLAY else _KEPT  # teaching draws the overlay again
        return FileResponse(path, headers=kept) if ours else Response(status_code=404)
    own = _unchanged(desk, int(match["spot"]))
    if not own or max(own.measured.size_um or ()) > FULL_UM:
        return Response(status_code=404)
    source = own.spot.source
    image, _ = source.read(max(source.mpp, max(own.measured.size_um or ()) / FULL_PX), alone=False)
    return Response(jpeg(image), media_type="image/jpeg", headers=_KEPT)


def detail_response(desk: Desk, key: int, box: Box) -> Response:
    """Return a square of a specimen that is too large to be sent whole."""
    if not (own := _unchanged(desk, key)) or own.spot.box:
        return Response(status_code=404)
    with open_slide(own.spot.path) as slide:
        image = slide.read(box, (min(box[2], DETAIL_PX),) * 2)
    return Response(jpeg(image), media_type="image/jpeg", headers=_KEPT)


def _unchanged(desk: Desk, key: int) -> SpotResult | None:
    """Never show other pixels than those that were scored."""
    own = desk.results.spots.get(key)
    if not own or not own.measured.size_um or not own.spot.path.is_file():
        return None
    return own if is_unchanged(own.spot, desk.results.slides[own.spot.slide_id].size) else None
