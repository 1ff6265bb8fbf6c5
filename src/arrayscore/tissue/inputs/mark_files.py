"""Marked and corrected cells from a table, or marked ones from QuPath's points and annotations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import dist
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from arrayscore.errors import Code, InputError, Message
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.export.qupath import MACHINE_CLASS
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.images.shapes import Shape, read_shapes
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.inputs.annotations import origin_of, rings_of
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.corrections import DEEDS, Correction, Deed
from arrayscore.tissue.score.teaching.marks import CELLS, Mark

SHAPE_FILES = (".geojson", ".json", ".xml")
MAX_PIXEL = 10**7  # no slide is wider
_COLUMNS = {  # with their other names
    "slide": ("folder",),
    "spot": ("image", "file", "position"),
    "x": ("x_px", "centroid_x_px"),
    "y": ("y_px", "centroid_y_px"),
    "cell": ("class", "cell_type", "type", "classification", "label"),
    "correction": (),
}
_SPELLINGS = {
    "tumour": ("tumor", "cancer", "carcinoma", "invasive", "malignant"),
    "normal": ("benign", "normal_epithelium", "benign_epithelium"),
    "stroma": ("stromal", "fibroblast", "other"),
    "immune": ("immune_cells", "immune_cell", "lymphocyte", "lymphocytes"),
}
# In files that release 0.2.0 exported, nothing tells the machine's classes from a reader's.
_OLD_STAIN_CLASSES = {"Positive", "Negative", "Incomplete"}
_OLD_CELL_CLASSES = {"Other", "Normal", "Immune"}

Marks = dict[int, list[Mark]]  # by spot id
SpotsByName = Mapping[tuple[str, str], list[SpotResult]]  # by slide and spot; either may be ""


class TableProblem(Code):
    """What is wrong with a table's corrections."""

    NOTHING_SAID = "{path}: has neither a cell nor a correction column; add one of them"
    UNKNOWN_CORRECTION = "{given!r} is no correction; give {known}"


@dataclass(frozen=True)
class MarkFile:
    """What a file says of the cells of each spot, by the spot's id."""

    marks: Marks
    notices: list[str]
    corrections: dict[int, list[Correction]] = field(default_factory=dict)


def read_marks(results: Results, path: Path, where: str | None) -> MarkFile:
    """Read a file of marks. ``where`` names a slide or a spot file."""
    spots = [result for result in results.spots.values() if result.spot.measured]
    if path.suffix.lower() in SHAPE_FILES:
        return _from_shapes(results, path, _marked_image(spots, path, where))
    if where:
        spots = _marked_image(spots, path, where)
    return _from_table(results, path, spots)


def _cell_type(class_name: str) -> str | None:
    word = plain(_base_class(class_name))
    for cell_type, spellings in _SPELLINGS.items():
        if word == cell_type or word in spellings:
            return cell_type
    return None


def _base_class(class_name: str) -> str:
    return class_name.partition(":")[0]  # QuPath derives "Tumor: Positive" from "Tumor"


def _slide_names(result: SpotResult) -> set[str]:
    names = [result.slide]
    if result.spot.box:
        names += [result.spot.path.name, result.spot.path.stem]
    return {name.casefold() for name in names}


def _spot_names(result: SpotResult) -> set[str]:
    names = [result.spot.name]
    if not result.spot.box:
        names.append(result.spot.path.name)
    return {name.casefold() for name in names}


def _image_name(result: SpotResult) -> str:
    return result.slide if result.spot.box else f"{result.slide}/{result.spot.name}"


def _image_names(result: SpotResult) -> set[str]:
    names = _slide_names(result) | {_image_name(result).casefold()}
    if not result.spot.box:
        names |= _spot_names(result)
    return names


def _marked_image(spots: Sequence[SpotResult], path: Path, where: str | None) -> list[SpotResult]:
    """Return the spots of the one image file that marks were made on, or a table's folder."""
    wanted = (where or path.stem).casefold()
    chosen = [result for result in spots if wanted in _image_names(result)]
    if not chosen and not where:
        chosen = list(spots)
    images = {result.spot.path for result in chosen}
    is_table = path.suffix.lower() not in SHAPE_FILES
    if len(images) == 1 or (is_table and chosen):
        return chosen
    known = dict.fromkeys(_image_name(result) for result in spots)
    raise InputError(Problem.UNCLEAR_IMAGE, path=path, known=listing(known))


def _scanned_corner(results: Results, result: SpotResult) -> tuple[int, int]:
    bounds = results.slides[result.spot.slide_id].bounds
    return bounds[:2] if bounds else scanned_corner(result.spot.path)


def _overlaps(result: SpotResult, low: ArrayLike, high: ArrayLike) -> bool:
    """Say whether a spot meets the rectangle between two corners, in its image's pixels."""
    start = np.array(result.spot.corner)
    size = np.divide(result.measured.size_um or (0, 0), result.spot.run.mpp or 1)
    return bool((start <= high).all() and (start + size >= low).all())


def _from_shapes(results: Results, path: Path, spots: Sequence[SpotResult]) -> MarkFile:
    shapes, notices = _classed_by_reader(read_shapes(path), path)
    origin = origin_of(path, _scanned_corner(results, spots[0]))
    marks = defaultdict(list)
    astray = 0
    # Larger outlines come first, so that what is drawn inside them wins.
    for shape in sorted(shapes, key=_drawn_area, reverse=True):
        mark = _mark(shape, origin)
        corners = np.array(mark.points or mark.rings[0])
        low = corners.min(axis=0)
        high = corners.max(axis=0)
        touched = [result for result in spots if _overlaps(result, low, high)]
        for result in touched:
            marks[result.spot.id].append(mark)
        if not touched:
            astray += 1
    if astray:
        notices.append(Message(Notice.SHAPES_ON_NO_SPOT, name=path.name, count=astray))
    return MarkFile(marks=dict(marks), notices=notices)


def _classed_by_reader(shapes: Sequence[Shape], path: Path) -> tuple[list[Shape], list[str]]:
    """Keep the shapes to which a person gave a cell type, and say what the others were."""
    detection_classes = {shape.name for shape in shapes if not shape.is_annotation}
    if detection_classes & _OLD_STAIN_CLASSES and detection_classes & _OLD_CELL_CLASSES:
        classes = listing(sorted(detection_classes & _OLD_CELL_CLASSES))
        raise InputError(Problem.UNCLEAR_WHO_CLASSED, path=path, classes=classes)
    classed = []
    other_classes = []
    unchanged = 0
    for shape in shapes:
        if _base_class(shape.name) == MACHINE_CLASS:
            unchanged += 1
        elif _cell_type(shape.name):
            classed.append(shape)
        else:
            other_classes.append(shape.name or "unclassified")
    others = listing(sorted(set(other_classes)))
    if not classed:
        if other_classes:
            raise InputError(Problem.ONLY_OTHER_CLASSES, path=path, classes=others)
        raise InputError(Problem.NO_CELL_CHANGED if unchanged else Problem.NO_MARKS, path=path)
    notices: list[str] = []
    if unchanged:
        notices.append(Message(Notice.CELLS_UNCHANGED, name=path.name, count=unchanged))
    if other_classes:
        count = len(other_classes)
        notices.append(Message(Notice.SHAPES_LEFT_OUT, name=path.name, count=count, classes=others))
    return classed, notices


def _drawn_area(shape: Shape) -> float:
    if not shape.is_annotation:
        return 0
    return float(np.ptp(shape.rings[0], axis=0).prod())


def _mark(shape: Shape, origin: tuple[int, int]) -> Mark:
    cell_type = _cell_type(shape.name) or ""
    rings = rings_of(shape, origin)
    if shape.is_point or not shape.is_annotation:  # a detected cell stands for its centre
        x, y = np.mean(rings[0], axis=0).tolist()
        return Mark(cell_type, points=((x, y),))
    return Mark(cell_type, rings=rings)


def _from_table(results: Results, path: Path, spots: Sequence[SpotResult]) -> MarkFile:
    records = read_records(path, _COLUMNS, ("x", "y"))
    if not {"cell", "correction"} & records[0].headings.keys():
        raise InputError(TableProblem.NOTHING_SAID, path=path)
    spots_by_name = _by_name(spots)
    is_qupaths = _is_qupaths(records[0])
    corners: dict[Path, tuple[int, int]] = {}  # of the scanned areas, by image
    marks = defaultdict(list)
    corrections = defaultdict(list)
    without_type = 0
    for record in records:
        if not record["cell"] and not record["correction"]:
            without_type += 1
            continue
        x, y = _point(record)
        cell_type = _cell_type(record["cell"])
        if record["cell"] and not cell_type:
            known = ", ".join(CELLS)
            raise record.error(Problem.UNKNOWN_CELL_TYPE, given=record["cell"], known=known)
        image_spots = _spots_named(record, spots_by_name)
        if is_qupaths:
            image = image_spots[0].spot.path
            if image not in corners:
                corners[image] = _scanned_corner(results, image_spots[0])
            x += corners[image][0]
            y += corners[image][1]
        under = [result for result in image_spots if _overlaps(result, (x + 1, y + 1), (x, y))]
        if not under:
            raise record.error(Problem.MARK_OUTSIDE, name=_name_in(record) or "every spot")
        point = (x + 0.5, y + 0.5)
        if cell_type:
            for result in under:
                marks[result.spot.id].append(Mark(cell_type, points=(point,)))
        if record["correction"]:  # a cell that is added between two spots must count only once
            nearest = min(under, key=partial(_distance_from_centre, point))
            corrections[nearest.spot.id].append(Correction(_deed(record), *point))

    notices: list[str] = []
    if any(corner != (0, 0) for corner in corners.values()):
        notices.append(Message(Notice.QUPATH_ORIGIN, name=path.name))
    if unread := records[0].unread:
        notices.append(Message(Notice.COLUMNS_NOT_USED, name=path.name, columns=listing(unread)))
    if without_type:
        notices.append(Message(Notice.ROWS_WITHOUT_CELL_TYPE, name=path.name, count=without_type))
    return MarkFile(marks=dict(marks), notices=notices, corrections=dict(corrections))


def _deed(record: Record) -> Deed:
    for deed in DEEDS:
        if plain(record["correction"]) == plain(deed):
            return deed
    known = ", ".join(DEEDS)
    raise record.error(TableProblem.UNKNOWN_CORRECTION, given=record["correction"], known=known)


def _distance_from_centre(point: tuple[float, float], result: SpotResult) -> float:
    position = result.spot.position
    return dist(point, (position.x, position.y)) if position else 0


def _is_qupaths(record: Record) -> bool:
    """Know QuPath's tables by their headings: those of its measurements, or of its saved points."""
    if plain(record.headings["x"]) == "centroid_x_px":
        return True
    names_its_image = "slide" in record.headings or "spot" in record.headings
    return plain(record.headings.get("cell", "")) == "class" and not names_its_image


def _point(record: Record) -> tuple[float, float]:
    x = record.number("x", -1, MAX_PIXEL)
    y = record.number("y", -1, MAX_PIXEL)
    if x is None or y is None:
        raise record.error(Problem.MARK_WITHOUT_POINT)
    return x, y


def _by_name(spots: Sequence[SpotResult]) -> SpotsByName:
    exact = defaultdict(list)
    for result in spots:
        for slide_name in ("", *_slide_names(result)):
            for spot_name in ("", *_spot_names(result)):
                exact[slide_name, spot_name].append(result)
    # A spreadsheet drops leading zeros.
    loose: dict[tuple[str, str], list[SpotResult]] = defaultdict(list)
    for (slide_name, spot_name), members in exact.items():
        loose[loose_id(slide_name), loose_id(spot_name)] += members
    return {**loose, **exact}


def _name_in(record: Record) -> str:
    return "/".join(name for name in (record["slide"], record["spot"]) if name)


def _spots_named(record: Record, spots_by_name: SpotsByName) -> list[SpotResult]:
    """Return the spots that a row may mean, which are all of one image."""
    spots = spots_by_name.get((record["slide"].casefold(), record["spot"].casefold()))
    if not spots:
        raise record.error(Problem.MARK_ON_UNKNOWN_SPOT, name=_name_in(record))
    if len({result.spot.path for result in spots}) > 1:
        raise record.error(Problem.MARK_ON_SEVERAL_IMAGES)
    return spots
