"""How a study's spots lie on each other, from their thumbnails. No slide need be at hand."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from arrayscore.tissue.grid.alignment import Alignment, align
from arrayscore.tissue.grid.looks import Look, look_at
from arrayscore.tissue.images.read import decoding
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.measure.pictures import THUMBNAIL
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.store import Study


@dataclass(frozen=True, kw_only=True)
class Thumbnail:
    """A spot's small picture, which shows ``box`` of a slide or spot file at ``mpp``."""

    path: Path
    content: bytes
    box: Box
    mpp: float


def thumbnail_of(study: Study, result: SpotResult) -> Thumbnail | None:
    """Return a spot's thumbnail, unless it is yet to be analysed or its picture was deleted."""
    spot = result.spot
    size_um = result.measured.size_um
    name = picture_stem(spot.id, spot.run_id) + THUMBNAIL
    content = study.read_file(name)
    if not (spot.measured and content and size_um and spot.run.mpp):
        return None
    width, height = (round(um / spot.run.mpp) for um in size_um)
    box = spot.box or (0, 0, width, height)
    return Thumbnail(path=study.folder / name, content=content, box=box, mpp=spot.run.mpp)


@lru_cache(maxsize=16)
def look_of(thumbnail: Thumbnail) -> Look:
    """Return what a spot is aligned by."""
    with decoding(thumbnail.path), Image.open(io.BytesIO(thumbnail.content)) as picture:
        rgb = np.asarray(picture.convert("RGB"))
    return look_at(rgb, mpp=thumbnail.mpp, box=thumbnail.box)


@lru_cache(maxsize=256)
def alignment_between(thumbnail: Thumbnail, other: Thumbnail) -> Alignment | None:
    """Lay one spot on another, in the pixels of their slides or files, if that can be done."""
    return align(look_of(thumbnail), look_of(other))
