"""Reading spot images as 8-bit RGB, and the pixel size that they record."""

import hashlib
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
import openslide
import simplejpeg
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

from arrayscore.errors import InputError
from arrayscore.tissue.images.messages import Problem
from arrayscore.tissue.images.profiles import Transform, in_srgb, transform_of

TIFF_SUFFIXES = {".tif", ".tiff"}
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", *TIFF_SUFFIXES}
MAX_PIXELS = 170_000_000
BAND = 256  # rows converted at a time, so that no second full-size copy is needed

_LABEL = re.compile(r"(?i)\b(label|macro|thumbnail|overview|preview)\b")
_UM_PER_INCH = 25400.0
_UM_PER_TIFF_UNIT: dict[int, float] = {RESUNIT.INCH: _UM_PER_INCH, RESUNIT.CENTIMETER: 10000.0}
_UM_PER_UNIT = {
    "µm": 1.0,
    "μm": 1.0,
    "um": 1.0,
    "micron": 1.0,
    "\\u00B5m": 1.0,
    "nm": 1e-3,
    "mm": 1e3,
}

# Quirks of the header. Stray bytes before a restart or end marker (d0 to d9) mean lost data.
_HARMLESS_JPEG_WARNING = re.compile(r"Invalid SOS|JFIF|subsampling|bytes before marker 0x(?!d\d)")

# How an EXIF orientation is undone: whether to transpose, and then OpenCV's code for a flip.
_TRANSPOSED = {5, 6, 7, 8}
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}

logging.getLogger("tifffile").addHandler(logging.NullHandler())


class NotBrightfieldError(InputError):
    """The image holds channels other than red, green and blue."""


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into one line."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd metadata and of size, which has its own limit
            yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(Problem.CANNOT_OPEN, file=path.name, cause=error.strerror) from error
    except openslide.OpenSlideError as error:
        cause = str(error)
        code = Problem.COMPRESSION_NOT_READ if "compression" in cause else Problem.OPENSLIDE_FAILED
        raise InputError(code, file=path.name, cause=cause) from error
    except Exception as error:
        raise InputError(Problem.DAMAGED, file=path.name) from error


def is_label(series: tifffile.TiffPageSeries) -> bool:
    """Say whether a series is a photograph of the slide or of its label."""
    description = series.keyframe.description
    words = "" if description.startswith("<?xml") else description.split("|")[0]
    return bool(_LABEL.search(series.name) or re.search(r"(?im)^(label|macro)\b", words))


def scan_series(tiff: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    """Return the scan itself, wherever it stands in the file. A label can name a patient."""
    scans = [series for series in tiff.series if not is_label(series)]
    if not scans:
        raise InputError(Problem.ONLY_A_LABEL, file=tiff.filename)
    return max(scans, key=lambda scan: scan.keyframe.imagewidth * scan.keyframe.imagelength)


def picture_size(path: Path) -> tuple[int, int, bool]:
    """Return an image's width and height, and whether it is tiled, from its header."""
    with decoding(path):
        if is_tiff(path):
            with tifffile.TiffFile(path) as tiff:
                page = scan_series(tiff).keyframe
                return page.imagewidth, page.imagelength, page.is_tiled
        with Image.open(path) as image:
            return *image.size, False


def _too_large(path: Path) -> InputError:
    return InputError(Problem.IMAGE_TOO_LARGE, file=path.name, megapixels=MAX_PIXELS // 10**6)


def fingerprint(path: Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with decoding(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_tiff(path: Path) -> bool:
    """Say whether a file starts as a TIFF does."""
    with path.open("rb") as file:
        return file.read(2) in (b"II", b"MM")


def recorded_mpp(path: Path) -> float | None:
    """Return the pixel size in µm that a file claims, credible or not."""
    with decoding(path):
        if is_tiff(path):
            with tifffile.TiffFile(path) as tiff:
                sizes = _tiff_mpp(tiff)
        else:
            with Image.open(path) as image:
                sizes = [_UM_PER_INCH / float(dpi) for dpi in image.info.get("dpi", ()) if dpi > 0]
    if sizes and max(sizes) > 1.05 * min(sizes):
        raise InputError(Problem.PIXELS_NOT_SQUARE, file=path.name)
    return sizes[0] if sizes else None


def _tiff_mpp(tiff: tifffile.TiffFile) -> list[float]:
    """Return a pixel's sides in µm, from OME's description, ImageJ's, or the TIFF's own tags."""
    scan = scan_series(tiff)
    if tiff.ome_metadata:
        sizes = _ome_mpp(tiff.ome_metadata, tiff.series.index(scan))
        if sizes:
            return sizes
    page = scan.keyframe
    imagej_unit = (tiff.imagej_metadata or {}).get("unit", "")
    unit_um = _UM_PER_UNIT.get(imagej_unit) or _UM_PER_TIFF_UNIT.get(page.resolutionunit)
    if not unit_um or "XResolution" not in page.tags:
        return []
    return [unit_um / resolution for resolution in page.resolution if resolution > 0]


def _ome_mpp(xml: str, series_index: int) -> list[float]:
    images = tifffile.xml2dict(xml)["OME"]["Image"]
    image = images[series_index] if isinstance(images, list) else images
    pixels = image["Pixels"]
    sizes = []
    for side in ("PhysicalSizeX", "PhysicalSizeY"):
        unit_um = _UM_PER_UNIT.get(pixels.get(f"{side}Unit", "µm"))
        if side in pixels and unit_um:
            sizes.append(float(pixels[side]) * unit_um)
    return sizes


def read_rgb(path: Path) -> NDArray[np.uint8]:
    """Read an image upright and in sRGB, as (height, width, 3), with transparent areas white."""
    with decoding(path):
        pixels, orientation = _read_tiff(path) if is_tiff(path) else _read_picture(path)
        return in_srgb(_upright(to_rgb(pixels), orientation), colour_transform(path))


def colour_transform(path: Path) -> Transform | None:
    """Return what an image's own colour profile asks for. Call it within `decoding`."""
    if is_tiff(path):
        with tifffile.TiffFile(path) as tiff:
            return transform_of(scan_series(tiff).keyframe.iccprofile, path)
    with Image.open(path) as image:
        profile = image.info.get("icc_profile", b"")
    if profile is None:  # Pillow found one, and could not put it together
        raise InputError(Problem.DAMAGED_PROFILE, file=path.name)
    return transform_of(profile, path)


def strict_jpeg(data: bytes) -> NDArray[np.uint8] | None:
    """Decode a JPEG, raising if data is lost; None if another decoder must deal with its header.

    Other decoders carry on past lost data, and shift or bleach the rest.
    """
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, strict=True))
    except ValueError as error:
        if not _HARMLESS_JPEG_WARNING.search(str(error)):
            raise
    return None


def _read_picture(path: Path) -> tuple[NDArray[Any], int]:
    """Return the samples of any image but a TIFF, and its EXIF orientation."""
    with Image.open(path) as image:
        width, height = image.size
        if width * height > MAX_PIXELS:
            raise _too_large(path)
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        if image.format == "PNG":  # Pillow would cut 16-bit colour down to its upper byte
            return imagecodecs.png_decode(path.read_bytes()), orientation
        if image.format in ("JPEG", "MPO"):
            rgb = strict_jpeg(path.read_bytes())
            if rgb is not None:
                return rgb, orientation
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return np.asarray(image.convert(mode)), orientation


def _read_tiff(path: Path) -> tuple[NDArray[Any], int]:
    """Return the samples of a TIFF's scan, and its EXIF orientation."""
    with tifffile.TiffFile(path) as tiff:
        scan = scan_series(tiff)
        page = scan.keyframe
        pixels = _tiff_samples(path, scan)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            palette = to_rgb(page.colormap.T[None])[0]
            pixels = palette[pixels]
        elif page.photometric == PHOTOMETRIC.MINISWHITE:
            pixels = ~pixels
        elif not _decodes_as_grey_or_rgb(page):
            if page.offset != tiff.pages.first.offset:
                raise InputError(Problem.NOT_RGB, file=path.name)
            return _read_picture(path)  # CMYK, Lab and plain YCbCr, which Pillow converts
        return pixels, int(page.tags.valueof("Orientation", 1))


def _tiff_samples(path: Path, scan: tifffile.TiffPageSeries) -> NDArray[Any]:
    """Read one image, with its channels (tifffile's axis C) or samples (S) last."""
    axes = zip(scan.axes, scan.shape, strict=True)
    sizes = {axis: size for axis, size in axes if size > 1 or axis in "YX"}
    if sizes["Y"] * sizes["X"] > MAX_PIXELS:
        raise _too_large(path)
    other_axes = [axis for axis in sizes if axis not in "YX"]
    if other_axes == ["C"] and sizes["C"] != 3:
        raise NotBrightfieldError(Problem.NOT_BRIGHTFIELD, file=path.name, channels=sizes["C"])
    if other_axes not in ([], ["S"], ["C"]) or sizes.get("S", 1) > 4:
        raise InputError(Problem.STACK, file=path.name)
    pixels = scan.asarray(maxworkers=1).reshape(list(sizes.values()))
    if not other_axes:
        return pixels
    return np.moveaxis(pixels, list(sizes).index(other_axes[0]), -1)


def _decodes_as_grey_or_rgb(page: tifffile.TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression in (COMPRESSION.OJPEG, COMPRESSION.JPEG)
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)


def to_rgb(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Bring grey, alpha and deeper samples to 8-bit RGB."""
    pixels = np.atleast_3d(pixels)
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return np.ascontiguousarray(pixels)
    colour = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1]
    alpha = pixels[..., -1:] if pixels.shape[2] in (2, 4) else None
    gain = np.float32(255 / _full_scale(colour))
    opaque = 0 if alpha is None else _full_scale(alpha)
    rgb = np.empty((*pixels.shape[:2], 3), np.uint8)
    for top in range(0, len(rgb), BAND):
        band = colour[top : top + BAND] * gain
        if alpha is not None:
            band = 255 - (255 - band) * (alpha[top : top + BAND] / np.float32(opaque))
        rgb[top : top + BAND] = np.clip(np.nan_to_num(band, nan=255) + 0.5, 0, 255)
    return rgb


def _full_scale(samples: NDArray[Any]) -> float:
    """Return the value of white. Cameras put 10, 12 or 14 bits in a 16-bit file."""
    top = float(np.nanmax(samples))
    if samples.dtype.kind in "fb" and top <= 2:
        return 1
    for bits in (8, 10, 12, 14, 16):
        if top < 2**bits:
            return int(2**bits) - 1
    return top


def _upright(rgb: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    """Apply an EXIF orientation, 1 to 8."""
    if orientation in _TRANSPOSED:
        rgb = np.asarray(cv2.transpose(rgb), np.uint8)
    if orientation in _FLIP_CODES:
        rgb = np.asarray(cv2.flip(rgb, _FLIP_CODES[orientation]), np.uint8)
    return rgb
