"""Marked cells from a table, or from QuPath's points and annotations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.records import Record, read_records
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import loose_id
from arrayscore.tissue.images.shapes import Shape, read_shapes
from arrayscore.tissue.images.slide import scanned_corner
from arrayscore.tissue.inputs.annotations import origin_of
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.teaching.marks import CELLS, Mark

SHAPE_FILES = (".geojson", ".json", ".xml")
_COLUMNS = {
    "slide": ("folder",),
    "spot": ("image", "file", "position"),
    "x": ("x_px", "centroid_x_px"),
    "y": ("y_px", "centroid_y_px"),
    "cell": ("class", "cell_type", "type", "classification", "label"),
}
_SPELLINGS = {
    "tumour": ("tumor", "cancer", "carcinoma", "invasive", "malignant"),
    "normal": ("benign", "normal_epithelium", "benign_epithelium"),
    "stroma": ("stromal", "fibroblast", "other"),
    "immune": ("immune_cells", "immune_cell", "lymphocyte", "lymphocytes"),
}
_CELL_OF = {word: cell for cell, words in _SPELLINGS.items() for word in (cell, *words)}
Marks = dict[int, list[Mark]]  # by spot


def read_marks(results: Results, path: Path, where: str | None) -> tuple[Marks, list[str]]:
    """Return the marks of each spot, and notes. ``where`` names a slide or a spot file."""
    spots = [own for own in results.spots.values() if own.spot.measured]
    if path.suffix.lower() in SHAPE_FILES:
        return _from_shapes(results, path, _image(spots, path, where))
    return _from_table(path, _image(spots, path, where) if where else spots)


def _cell(name: str) -> str | None:
    return _CELL_OF.get(plain(name.partition(":")[0]))  # QuPath derives "Tumor: Positive"


def _slide_names(own: SpotResult) -> set[str]:
    path = own.spot.path
    return {
        name.casefold() for name in (own.slide, *((path.name, path.stem) if own.spot.box else ()))
    }


def _spot_names(own: SpotResult) -> set[str]:
    spot = own.spot
    return {name.casefold() for name in (spot.name, *(() if spot.box else (spot.path.name,)))}


def _image(spots: Sequence[SpotResult], path: Path, where: str | None) -> list[SpotResult]:
    """Return the spots of the one image file that marks were made on."""

    def names(own: SpotResult) -> set[str]:
        inner = _spot_names(own) | {f"{own.slide}/{own.spot.name}".casefold()}
        return _slide_names(own) | (set() if own.spot.box else inner)

    named = [own for own in spots if (where or path.stem).casefold() in names(own)]
    chosen = named if named or where else list(spots)
    is_table = path.suffix.lower() not in SHAPE_FILES
    if len({own.spot.path for own in chosen}) == 1 or (is_table and chosen):
        return chosen
    known = dict.fromkeys(o.slide if o.spot.box else f"{o.slide}/{o.spot.name}" for o in spots)
    raise InputError(
        f"{path}: it is not clear which image was marked; give --slide with one of {listing(known)}"
    )


def _from_shapes(
    results: Results, path: Path, spots: Sequence[SpotResult]
) -> tuple[Marks, list[str]]:
    shapes, found = read_shapes(path), defaultdict(list)
    classed = [shape for shape in shapes if _cell(shape.name)]
    others = listing(sorted({s.name or "unclassified" for s in shapes if not _cell(s.name)}))
    if not classed:
        raise InputError(
            f"{path}: has no points or outlines classed as Tumor, Normal, Stroma or Immune cells"
            f"{others and ', only '}{others}; class them so, and export them again"
        )
    bounds = results.slides[spots[0].spot.slide_id].bounds
    origin, astray = (
        origin_of(path, bounds[:2] if bounds else scanned_corner(spots[0].spot.path)),
        0,
    )
    # Larger outlines come first, so that what is drawn inside them wins.
    for shape in sorted(
        classed, key=lambda s: -np.ptp(s.rings[0], axis=0).prod() * s.is_annotation
    ):
        mark = _mark(shape, origin)
        corners = np.array(mark.points or mark.rings[0])
        touched = [own for own in spots if _overlaps(own, corners.min(axis=0), corners.max(axis=0))]
        astray += not touched
        for own in touched:
            found[own.spot.id].append(mark)
    notes = [f"{path.name}: {len(shapes) - len(classed)} shape(s) were left out: {others}"]
    notes = notes * bool(others) + [f"{path.name}: {astray} shape(s) lie on no spot"] * bool(astray)
    return dict(found), notes


def _mark(shape: Shape, origin: tuple[int, int]) -> Mark:
    rings = [(ring + origin).round(1) for ring in shape.rings]
    cell = _cell(shape.name) or ""
    if shape.is_point or not shape.is_annotation:  # a detected cell stands for its centre
        x, y = rings[0].mean(axis=0).tolist()
        return Mark(cell, ((x, y),))
    return Mark(cell, rings=tuple(tuple(map(tuple, ring.tolist())) for ring in rings))


def _overlaps(own: SpotResult, low: np.ndarray, high: np.ndarray) -> bool:
    size = np.divide(own.measured.size_um or (0, 0), own.spot.run.mpp or 1)
    return bool((high >= own.spot.corner).all() and (low <= own.spot.corner + size).all())


def _from_table(path: Path, spots: Sequence[SpotResult]) -> tuple[Marks, list[str]]:
    records, found = read_records(path, _COLUMNS, ("x", "y", "cell")), defaultdict(list)
    named: dict[tuple[str, str], list[SpotResult]] = defaultdict(list)
    for own in spots:
        for slide in ("", *_slide_names(own)):
            for spot in ("", *_spot_names(own)):
                named[slide, spot].append(own)
    exact = set(named)
    for (slide, spot), members in list(named.items()):  # a spreadsheet drops leading zeros
        if (loose := (loose_id(slide), loose_id(spot))) not in exact:
            named[loose] += members
    empty = 0
    for record in records:
        if not record["cell"]:
            empty += 1
            continue
        x, y = (record.number(axis, -1, 10**7) for axis in "xy")
        if x is None or y is None:
            raise record.error("needs x and y, in the image's pixels")
        if not (cell := _cell(record["cell"])):
            raise record.error(f"{record['cell']!r} is no cell type; give {', '.join(CELLS)}")
        for own in _spots_at(record, named, np.array([x, y])):
            found[own.spot.id].append(Mark(cell, ((x + 0.5, y + 0.5),)))
    unread = records[0].unread
    notes = [f"{path.name}: these columns were not used: {listing(unread)}"] * bool(unread)
    return dict(found), notes + [f"{path.name}: {empty} row(s) have no cell type"] * bool(empty)


def _spots_at(
    record: Record, named: Mapping[tuple[str, str], list[SpotResult]], point: np.ndarray
) -> list[SpotResult]:
    name = "/".join(filter(None, (record["slide"], record["spot"])))
    spots = named.get((record["slide"].casefold(), record["spot"].casefold()))
    if not spots:
        raise record.error(f"the study has no measured spot {name}; name it as spots.csv does")
    if len({own.spot.path for own in spots}) > 1:
        raise record.error("it could be on several images; give both slide and spot columns")
    if not (under := [own for own in spots if _overlaps(own, point + 1, point)]):
        raise record.error(
            f"x and y lie outside {name or 'every spot'}; give them in pixels of the whole image, "
            "as cells.csv.gz does"
        )
    return under
