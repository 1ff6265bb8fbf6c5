"""The levels of a slide, as OpenSlide, a TIFF file or a plain picture holds them."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
import openslide
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.profiles import Transform, transform_of
from arrayscore.tissue.images.read import (
    NotBrightfieldError,
    is_label,
    read_rgb,
    scan_series,
    strict_jpeg,
    to_rgb,
)

Box = tuple[int, int, int, int]  # x, y, width, height
Image = NDArray[np.uint8]


class Levels(Protocol):
    """A pyramid. ``sizes`` are its levels' widths and heights, the largest first."""

    sizes: list[tuple[int, int]]
    transform: Transform | None  # brings what `read` returns to sRGB

    def read(self, level: int, box: Box) -> Image:
        """Return a box that lies inside a level, in that level's pixels."""


class PictureLevels:
    """A picture that can only be decoded at once. It is its own only level."""

    def __init__(self, path: Path) -> None:
        self.rgb = read_rgb(path)
        self.transform: Transform | None = None
        self.sizes = [(self.rgb.shape[1], self.rgb.shape[0])]

    def read(self, level: int, box: Box) -> Image:
        """Return a box of the picture."""
        x, y, width, height = box
        return self.rgb[y : y + height, x : x + width]


class OpenSlideLevels:
    """A scanner's own format."""

    def __init__(self, path: Path, handle: openslide.OpenSlide) -> None:
        self.handle = handle
        self.transform = transform_of(_profile(handle), path)
        self.sizes = list(handle.level_dimensions)
        colour = handle.properties.get("openslide.background-color", "ffffff")
        self.background = np.array(list(bytes.fromhex(colour)), np.float32)

    def read(self, level: int, box: Box) -> Image:
        """Return a box of a level, with the slide's background where nothing was scanned."""
        x, y, width, height = box
        step = self.handle.level_downsamples[level]
        corner = round(x * step), round(y * step)
        rgba = np.asarray(self.handle.read_region(corner, level, (width, height)))
        rgb = np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)
        alpha = rgba[..., 3]
        if (alpha < 255).any():
            rgb[alpha == 0] = self.background
            translucent = (alpha > 0) & (alpha < 255)
            opacity = alpha[translucent][:, None] / np.float32(255)
            rgb[translucent] = rgb[translucent] * opacity + self.background * (1 - opacity)
        return rgb


def _profile(handle: openslide.OpenSlide) -> bytes | None:
    """Return the bytes of a slide's colour profile. Every region carries them."""
    profile: bytes | None = handle.read_region((0, 0), 0, (0, 0)).info.get("icc_profile")
    return profile


class TiffLevels:
    """A TIFF whose tiles or strips can be decoded one by one."""

    def __init__(self, path: Path, tiff: tifffile.TiffFile) -> None:
        scan = scan_series(tiff)
        self.transform = transform_of(scan.keyframe.iccprofile, path)
        levels = list(scan.levels)
        if not tiff.is_ome:
            levels += [series for series in tiff.series if _is_shrunken_copy(series, scan)]
        levels.sort(key=lambda level: -level.keyframe.imagewidth)
        self.file = tiff.filehandle
        self.levels = levels
        self.sizes = [(level.keyframe.imagewidth, level.keyframe.imagelength) for level in levels]

    def read(self, level: int, box: Box) -> Image:
        """Return a box of a level. Its colours may be stored in pages or planes of their own."""
        planes = [plane for page in self.levels[level] for plane in self._planes(page, box)]
        if len(planes) == 1:
            return to_rgb(planes[0])
        return to_rgb(np.concatenate(planes, axis=2))

    def _planes(self, page: Any, box: Box) -> Iterator[NDArray[Any]]:
        layout = page.keyframe
        plane_count, _, page_height, page_width, sample_count = layout.shaped
        if not layout.is_final:
            for plane in range(plane_count):
                yield self._plane_from_tiles(page, plane, box)
            return
        # It is uncompressed, and perhaps one strip of gigabytes.
        x, y, width, height = box
        stored_type = layout.dtype.newbyteorder(layout.parent.byteorder)
        shape = plane_count, page_height, page_width, sample_count
        mapped = np.memmap(self.file.path, stored_type, "r", page.dataoffsets[0], shape)
        yield from np.array(mapped[:, y : y + height, x : x + width], layout.dtype)

    def _plane_from_tiles(self, page: Any, plane: int, box: Box) -> NDArray[Any]:
        """Piece a box together from tiles or strips. Those that are not stored are white."""
        layout = page.keyframe
        _, _, page_height, page_width, sample_count = layout.shaped
        tile_height = layout.tilelength if layout.is_tiled else layout.rowsperstrip
        tile_width = layout.tilewidth if layout.is_tiled else page_width
        tiles_down = ceil(page_height / tile_height)
        tiles_across = ceil(page_width / tile_width)

        x, y, width, height = box
        pixels = np.full((height, width, sample_count), np.iinfo(layout.dtype).max, layout.dtype)
        rows = range(y // tile_height, ceil((y + height) / tile_height))
        columns = range(x // tile_width, ceil((x + width) / tile_width))
        for row, column in product(rows, columns):
            index = (plane * tiles_down + row) * tiles_across + column
            if page.databytecounts[index]:
                tile = self._tile(page, index)
                _paste(tile, pixels, top=row * tile_height - y, left=column * tile_width - x)
        return pixels

    def _tile(self, page: Any, index: int) -> NDArray[Any]:
        self.file.seek(page.dataoffsets[index])
        data = self.file.read(page.databytecounts[index])
        if len(data) < page.databytecounts[index]:
            raise EOFError
        return _decoded(page.keyframe, data, index)


def tiff_levels(path: Path, tiff: tifffile.TiffFile) -> Levels:
    """Return an open TIFF's levels: by tiles if it is upright RGB, and else decoded at once."""
    scan = scan_series(tiff)
    page = scan.keyframe
    sizes = {axis: size for axis, size in zip(scan.axes, scan.shape, strict=True) if size > 1}
    if sizes.get("C", 3) != 3:
        raise NotBrightfieldError(Problem.NOT_BRIGHTFIELD, file=path.name, channels=sizes["C"])
    is_jpeg_colour = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    is_colour = page.photometric == PHOTOMETRIC.RGB or is_jpeg_colour
    is_rgb = set(sizes) == {"Y", "X", "C"} or (set(sizes) == {"Y", "X", "S"} and is_colour)
    is_upright = page.tags.valueof("Orientation", 1) == 1
    if is_rgb and is_upright and page.dtype in (np.uint8, np.uint16):
        return TiffLevels(path, tiff)
    return PictureLevels(path)


def _is_shrunken_copy(series: tifffile.TiffPageSeries, scan: tifffile.TiffPageSeries) -> bool:
    """Say whether a series is a level of the scan that the file does not list as one."""
    page = series.keyframe
    if series is scan or is_label(series) or not page.is_tiled or series.axes != scan.axes:
        return False
    expected_height = page.imagewidth / scan.keyframe.imagewidth * scan.keyframe.imagelength
    return abs(expected_height - page.imagelength) < 2


def _decoded(layout: Any, data: bytes, index: int) -> NDArray[Any]:
    """Decode a tile or strip. tifffile would carry on past lost JPEG data, and make up pixels."""
    if layout.compression == COMPRESSION.JPEG and layout.dtype == np.uint8:
        # Shared tables go in front, less their end marker and the tile's start marker.
        whole_jpeg = layout.jpegtables[:-2] + data[2:] if layout.jpegtables else data
        rgb = strict_jpeg(whole_jpeg)
        is_interleaved = layout.planarconfig == PLANARCONFIG.CONTIG
        if rgb is not None and layout.photometric == PHOTOMETRIC.YCBCR and is_interleaved:
            return rgb
    return np.asarray(layout.decode(data, index, jpegtables=layout.jpegtables)[0][0])


def _paste(tile: NDArray[Any], pixels: NDArray[Any], *, top: int, left: int) -> None:
    """Copy into ``pixels`` what falls inside it of a tile whose corner lies at this place."""
    height, width = pixels.shape[:2]
    inside = tile[max(-top, 0) : height - top, max(-left, 0) : width - left]
    top = max(top, 0)
    left = max(left, 0)
    pixels[top : top + inside.shape[0], left : left + inside.shape[1]] = inside
