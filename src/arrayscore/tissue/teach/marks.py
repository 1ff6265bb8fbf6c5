"""Nuclei that a person marked, as pixel labels: from QuPath, masks or a table of points."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from arrayscore.errors import InputError
from arrayscore.files.records import read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.images.invariants import FEATURE_MPP
from arrayscore.tissue.images.read import decoding
from arrayscore.tissue.images.shapes import Shape, read_shapes
from arrayscore.tissue.measure.pixels import BACKGROUND, NEGATIVE, POSITIVE, UNKNOWN
from arrayscore.tissue.teach.labels import IMAGE_HEADINGS, Label
from arrayscore.tissue.teach.messages import Problem

Marks = list[Shape] | Path  # shapes, or the file of a mask
Painting = tuple[NDArray[np.uint8], NDArray[np.bool_]]

DISC_UM = 3.0  # the radius of a point's nucleus
RIM_UM = 6.0  # out to here it may still be nucleus, so it is not taken for background
MAX_OUTSIDE = 0.2  # the share of marks beyond their image, from which their units must be wrong
REGION = -1  # no pixel label: the kind of an outline inside which every nucleus is marked

_POINT_COLUMNS = {
    "image": IMAGE_HEADINGS,
    "x": (),
    "y": (),
    "stain": ("class", "label"),
    "cell": (),
}
_SHAPE_ENDINGS = (".geojson", ".json", ".xml")
_MASK_ENDINGS = (".png", ".tif")
_POSITIVE_WORDS = {"positive", "pos", "1", "2", "3"}
_NEGATIVE_WORDS = {"negative", "neg", "0"}
_REGION_WORDS = {"region", "complete"}
_OTHER_CELL_WORDS = {"stroma", "stromal", "immune", "lymphocyte", "other", "ignore", "non"}


def find_marks(path: Path, labels: Sequence[Label]) -> dict[str, Marks]:
    """Return the marks by their label's name, from a folder of files or a table of points."""
    marks = _from_folder(path, labels) if path.is_dir() else _from_table(path, labels)
    if not marks:
        raise InputError(Problem.MARKS_MATCH_NO_IMAGE, path=path)
    return marks


def paint(
    marks: Marks, mpp: float, image_shape: tuple[int, int], shape: tuple[int, ...]
) -> Painting:
    """Turn an image's marks into a label for each pixel.

    Parameters
    ----------
    mpp, image_shape
        The µm a pixel, and the (rows, columns), of the image that was marked.
    shape
        Its (rows, columns) at ``FEATURE_MPP``.

    Returns
    -------
    The pixel labels, and where every nucleus is marked. Both have ``shape``.
    """
    if isinstance(marks, Path):
        return _paint_mask(marks, image_shape, shape)
    return _paint_shapes(marks, mpp, image_shape, shape)


def marked_percent(marks: Marks, pixel_labels: NDArray[np.uint8]) -> float:
    """Return the percent positive of the marked nuclei; for a mask, of their pixels."""
    if isinstance(marks, Path):
        kinds = pixel_labels.ravel()
    else:
        kinds = np.array([_kind(mark.name) for mark in marks])
    positive = int((kinds == POSITIVE).sum())
    negative = int((kinds == NEGATIVE).sum())
    return 100 * positive / max(positive + negative, 1)


def _kind(class_name: str) -> int:
    """Return the pixel label that a mark's class stands for, or ``REGION``."""
    words = set(plain(class_name).split("_"))
    if words & _OTHER_CELL_WORDS:
        return BACKGROUND
    if words & _REGION_WORDS:
        return REGION
    is_positive = bool(words & _POSITIVE_WORDS)
    is_negative = bool(words & _NEGATIVE_WORDS)
    if is_positive == is_negative:
        return UNKNOWN
    return POSITIVE if is_positive else NEGATIVE


def _from_folder(folder: Path, labels: Sequence[Label]) -> dict[str, Marks]:
    stems = Counter(label.source.path.stem for label in labels)
    marks: dict[str, Marks] = {}
    for label in labels:
        path = _file_of(label, folder, stem_is_unique=stems[label.source.path.stem] == 1)
        if path is None:
            continue
        if path.suffix in _MASK_ENDINGS:
            marks[label.name] = path
        else:
            marks[label.name] = _read_marked_shapes(path)
    return marks


def _file_of(label: Label, folder: Path, *, stem_is_unique: bool) -> Path | None:
    """Find the file that is named as the image is, and is not the image itself."""
    name = PurePosixPath(label.name)
    starts = [str(name.with_suffix("")), str(name)]
    if stem_is_unique:
        starts.append(name.stem)
    for start in starts:
        for ending in (*_SHAPE_ENDINGS, *_MASK_ENDINGS):
            path = folder / f"{start}{ending}"
            if path.is_file() and not path.samefile(label.source.path):
                return path
    return None


def _read_marked_shapes(path: Path) -> list[Shape]:
    shapes = read_shapes(path)
    if not any(_kind(shape.name) in (POSITIVE, NEGATIVE) for shape in shapes):
        names = listing({shape.name or "unclassified" for shape in shapes})
        raise InputError(Problem.MARKS_UNCLASSED, path=path, names=names)
    return [shape for shape in shapes if not _is_other_outline(shape)]


def _is_other_outline(shape: Shape) -> bool:
    """An outline that is neither a nucleus nor a region, such as Tumor, hides nothing."""
    return shape.is_annotation and not shape.is_point and _kind(shape.name) == UNKNOWN


def _from_table(path: Path, labels: Sequence[Label]) -> dict[str, Marks]:
    points = _read_points(path)
    marks: dict[str, Marks] = {}
    for label in labels:
        image_points = points.get(label.name) or points.get(label.source.path.name)
        if image_points:
            marks[label.name] = [*image_points, _region_around(image_points)]
    return marks


def _read_points(path: Path) -> dict[str, list[Shape]]:
    """Return the points by the name of their image."""
    points = defaultdict(list)
    for record in read_records(path, _POINT_COLUMNS, ("image", "x", "y", "stain")):
        x = record.number("x", -1, 10**6)
        y = record.number("y", -1, 10**6)
        class_name = f"{record['cell']} {record['stain']}"
        is_understood = _kind(class_name) != UNKNOWN or plain(record["stain"]) in ("", "unknown")
        if x is None or y is None or not is_understood:
            raise record.error(Problem.BAD_POINT)
        image = record["image"].replace("\\", "/")
        points[image].append(Shape(class_name, [np.array([[x, y]])]))
    return dict(points)


def _region_around(points: list[Shape]) -> Shape:
    """A table draws no region, so marking is taken to be complete inside its points' hull."""
    positions = np.vstack([point.rings[0] for point in points]).astype(np.float32)
    hull = cv2.convexHull(positions)
    return Shape("region", [hull[:, 0].astype(float)])


def _paint_shapes(
    marks: list[Shape], mpp: float, image_shape: tuple[int, int], shape: tuple[int, ...]
) -> Painting:
    width_and_height = image_shape[::-1]
    is_outside = [(mark.rings[0][0] > width_and_height).any() for mark in marks]
    if np.mean(is_outside) > MAX_OUTSIDE:
        raise InputError(Problem.MARKS_OUTSIDE)

    complete = np.zeros(shape, np.uint8)
    nuclei = []
    for mark in marks:
        kind = _kind(mark.name)
        rings = [(ring * mpp / FEATURE_MPP).astype(np.int32) for ring in mark.rings]
        if kind == REGION:
            cv2.fillPoly(complete, rings, (1,))
        elif kind != BACKGROUND:
            nuclei.append((mark, kind, rings))

    # All rims come first, so that none covers a neighbour.
    pixel_labels = np.zeros(shape, np.uint8)
    for mark, _, rings in nuclei:
        if mark.is_point:
            cv2.circle(pixel_labels, rings[0][0], round(RIM_UM / FEATURE_MPP), (UNKNOWN,), -1)
    for mark, kind, rings in nuclei:
        if mark.is_point:
            cv2.circle(pixel_labels, rings[0][0], round(DISC_UM / FEATURE_MPP), (kind,), -1)
        else:
            cv2.fillPoly(pixel_labels, rings, (kind,))
    return pixel_labels, complete > 0


def _paint_mask(path: Path, image_shape: tuple[int, int], shape: tuple[int, ...]) -> Painting:
    with decoding(path), Image.open(path) as image:
        mask = np.asarray(image)
    holds_labels = np.isin(mask, (BACKGROUND, NEGATIVE, POSITIVE, UNKNOWN)).all()
    if mask.shape != image_shape or not holds_labels:
        raise InputError(Problem.BAD_MASK, path=path)

    resized = cv2.resize(mask.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    pixel_labels = np.asarray(resized, np.uint8)
    if (pixel_labels == UNKNOWN).any() or not pixel_labels.any():
        return pixel_labels, pixel_labels != UNKNOWN
    # It does not say what was left unmarked, so only its nuclei's hull is taken to be complete.
    hull = np.zeros(shape, np.uint8)
    cv2.fillPoly(hull, [cv2.convexHull(cv2.findNonZero(pixel_labels))], (1,))
    return pixel_labels, hull > 0
