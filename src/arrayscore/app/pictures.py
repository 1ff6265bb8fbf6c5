"""Serving the study's pictures, a spot's overlay, and a spot at the scan's own resolution."""

import re
import threading

from fastapi.responses import FileResponse, Response

from arrayscore.app.desk import Desk
from arrayscore.tissue.changes.outputs import overlay_of
from arrayscore.tissue.changes.worker import is_unchanged
from arrayscore.tissue.images.slide import Box, open_slide
from arrayscore.tissue.measure.pictures import OVERLAY, jpeg
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.folder import PICTURES

FULL = "-full.jpg"  # the ending of a picture that is read from the scan when it is asked for
LARGEST_FULL_UM = 5000  # a larger specimen is sent in squares
LARGEST_FULL_PX = 9000
LARGEST_DETAIL_PX = 2000
_PICTURE = re.compile(
    r"slide-\d+(-[a-z0-9-]+)?\.jpg"
    r"|(?P<spot>\d{1,12})-\d+(?P<ending>(-small|-full)?\.jpg|\.svg|-pixels\.png)"
)
KEPT = {"Cache-Control": "private, max-age=3600"}


def picture_response(desk: Desk, lock: threading.Lock, name: str) -> Response:
    """Return a picture by its file's name. A blind sitting gets no overlay."""
    parts = _PICTURE.fullmatch(name)
    if not parts or (desk.sitting.blind and not name.endswith(".jpg")):
        return _not_found()
    if parts["ending"] == FULL:
        return _full_response(desk, int(parts["spot"]))
    if parts["ending"] == OVERLAY:
        with lock:
            return _overlay_response(desk, int(parts["spot"]))
    path = desk.live.study.folder / PICTURES / name
    if path.is_file() and not path.is_symlink():
        return FileResponse(path, headers=KEPT)
    return _not_found()


def detail_response(desk: Desk, spot_id: int, box: Box) -> Response:
    """Return a square of a specimen that is too large to be sent whole."""
    result = _with_unchanged_image(desk, spot_id)
    if not result or result.spot.box:
        return _not_found()
    side = min(box[2], LARGEST_DETAIL_PX)
    with open_slide(result.spot.path) as slide:
        image = slide.read(box, (side, side))
    return Response(jpeg(image), media_type="image/jpeg", headers=KEPT)


def _overlay_response(desk: Desk, spot_id: int) -> Response:
    """It is drawn afresh, since the study's file may be from before a mark or a threshold."""
    result = desk.spot(spot_id)
    if not result.spot.measured:
        return _not_found()
    return Response(overlay_of(desk.live, result), media_type="image/svg+xml")


def _full_response(desk: Desk, spot_id: int) -> Response:
    result = _with_unchanged_image(desk, spot_id)
    if not result or not result.measured.size_um:
        return _not_found()
    longest_um = max(result.measured.size_um)
    if longest_um > LARGEST_FULL_UM:
        return _not_found()
    source = result.spot.source
    image, _ = source.read(max(source.mpp, longest_um / LARGEST_FULL_PX), alone=False)
    return Response(jpeg(image), media_type="image/jpeg", headers=KEPT)


def _with_unchanged_image(desk: Desk, spot_id: int) -> SpotResult | None:
    """Never show other pixels than those that were scored."""
    results = desk.results
    result = results.spots.get(spot_id)
    if not result or not result.spot.measured or not result.spot.path.is_file():
        return None
    slide = results.slides[result.spot.slide_id]
    return result if is_unchanged(result.spot, slide.size) else None


def _not_found() -> Response:
    return Response(status_code=404)
