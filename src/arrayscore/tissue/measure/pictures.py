"""The pictures of one spot that the report shows."""

import cv2
import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.images.scale import resample

# The endings of the pictures' file names.
VIEW = ".jpg"
THUMBNAIL = "-small.jpg"
OVERLAY = ".svg"
PIXELS = "-pixels.png"  # only with a trained pixel labeller
ENDINGS = (VIEW, THUMBNAIL, OVERLAY)

MAX_VIEW_PX = 4000
THUMBNAIL_PX = 400
PIXEL_OPACITY = 150  # of 255

# Of the cells in every overlay. The grades grow darker in turn, so that they do not rest on hue.
COLOURS = {
    "other": "#5d6975",
    "immune": "#00b39b",
    "normal": "#d98cff",
    "negative": "#1463ff",
    "weak": "#ffe81a",
    "moderate": "#ff8c00",
    "strong": "#e00022",
}


def draw_pictures(rgb: NDArray[np.uint8]) -> dict[str, bytes]:
    """Return the content of each picture by its file ending, given the spot at any size."""
    view = resample(rgb, 1, max(1, max(rgb.shape) / MAX_VIEW_PX))
    thumbnail = resample(view, 1, max(1, max(view.shape) / THUMBNAIL_PX))
    return {VIEW: jpeg(view), THUMBNAIL: jpeg(thumbnail)}


def draw_pixels(labels: NDArray[np.uint8]) -> bytes:
    """Return a see-through PNG of a pixel labeller's negative and positive nuclei."""
    palette = [(0, 0, 0, 0)]  # the background
    for name in ("negative", "strong"):
        red, green, blue = channels_of(name)
        palette.append((blue, green, red, PIXEL_OPACITY))
    return cv2.imencode(".png", np.array(palette, np.uint8)[labels])[1].tobytes()


def channels_of(name: str) -> list[int]:
    """Return the red, green and blue of one of ``COLOURS``, from 0 to 255."""
    return list(bytes.fromhex(COLOURS[name].removeprefix("#")))


def jpeg(rgb: NDArray[np.uint8]) -> bytes:
    """Encode a picture."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
