"""Embedded colour profiles (ICC). With them applied, every scanner's pixels are sRGB."""

import io
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem

Transform = ImageCms.ImageCmsTransform
ROUNDING = 1  # levels, by which two descriptions of sRGB may differ
_BAND = 1024  # rows converted at a time, so that Pillow's copies stay small


def transform_of(profile: bytes | None, path: Path) -> Transform | None:
    """Return what brings a file's colours to sRGB, or None if they need nothing.

    Raises ``InputError`` if the profile is damaged. One for greys or inks is not used.
    """
    if not profile:
        return None
    try:
        return _transform(profile)
    except (OSError, ValueError, ImageCms.PyCMSError) as error:
        raise InputError(Problem.DAMAGED_PROFILE, file=path.name) from error


def in_srgb(rgb: NDArray[np.uint8], transform: Transform | None) -> NDArray[np.uint8]:
    """Return an image of shape (height, width, 3) in sRGB."""
    if transform is None:
        return rgb
    converted = np.empty(rgb.shape, np.uint8)
    for top in range(0, len(rgb), _BAND):
        band = Image.fromarray(rgb[top : top + _BAND])
        converted[top : top + _BAND] = np.asarray(transform.apply(band))
    return converted


@lru_cache(maxsize=4)  # a slide is opened for each of its spots
def _transform(profile: bytes) -> Transform | None:
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    if source.profile.xcolor_space.strip() in ("GRAY", "CMYK", "Lab"):
        return None
    transform = ImageCms.buildTransform(
        source,
        ImageCms.createProfile("sRGB"),
        "RGB",
        "RGB",
        renderingIntent=ImageCms.Intent(ImageCms.getDefaultIntent(source)),
        flags=ImageCms.Flags.NOCACHE,  # so that threads can share it
    )
    colours = np.array([list(product(range(0, 256, 51), repeat=3))], np.uint8)
    change = np.abs(in_srgb(colours, transform).astype(int) - colours).max()
    return transform if change > ROUNDING else None
