"""Regions from QuPath's or ASAP's annotations."""

from pathlib import Path
from typing import Literal

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.images.shapes import Shape, read_shapes
from arrayscore.tissue.inputs.messages import Notice, Problem
from arrayscore.tissue.score.regions import Region, Ring

_SCORED_CLASSES = {"tumor", "tumour", "region", "include", "score", "invasive", "malignant", "roi"}
_SKIPPED_CLASSES = {
    *("ignore", "exclude", "skip", "stroma", "necrosis", "normal", "benign", "dcis", "fold"),
    *("artefact", "artifact", "other", "immune_cells", "fat"),
}


def origin_of(path: Path, scanned_corner: tuple[int, int]) -> tuple[int, int]:
    """Return where an annotation file's pixels start. QuPath counts from the scanned area."""
    return (0, 0) if path.suffix.lower() == ".xml" else scanned_corner


def rings_of(shape: Shape, origin: tuple[int, int]) -> tuple[Ring, ...]:
    """Return a shape's outline and holes, in the pixels of the whole image."""
    rings = []
    for ring in shape.rings:
        corners = (ring + origin).round(1).tolist()
        rings.append(tuple((x, y) for x, y in corners))
    return tuple(rings)


def read_regions(
    path: Path, scanned_corner: tuple[int, int]
) -> tuple[tuple[Region, ...], list[Message]]:
    """Read annotations as regions to score or to skip, in the pixels of the whole image."""
    outlines = [shape for shape in read_shapes(path) if _is_outline(shape)]
    if not outlines:
        raise InputError(Problem.NO_OUTLINE, path=path)
    origin = origin_of(path, scanned_corner)
    regions = []
    unclear_classes = set()
    unclassed_names = set()
    for shape in outlines:
        kind = _kind_named(shape.name)
        if not kind and shape.is_classed:
            unclear_classes.add(shape.name)
        elif not kind:
            unclassed_names.add(shape.name)
        regions.append(Region(kind=kind or "score", rings=rings_of(shape, origin), imported=True))
    if unclear_classes:
        raise InputError(
            Problem.UNCLEAR_REGIONS, path=path, classes=listing(sorted(unclear_classes))
        )
    notices = []
    if unclassed_names:
        names = listing(sorted(unclassed_names))
        notices.append(Message(Notice.UNCLASSED_REGIONS, name=path.name, names=names))
    return tuple(regions), notices


def _is_outline(shape: Shape) -> bool:
    return shape.is_annotation and len(shape.rings[0]) > 2


def _kind_named(name: str) -> Literal["score", "skip"] | None:
    """Read a class. QuPath derives one from another, as in "Tumor: Positive"."""
    parts = [plain(part) for part in name.split(":")]
    if _SKIPPED_CLASSES.intersection(parts):
        return "skip"
    if not plain(name) or parts[0] in _SCORED_CLASSES:
        return "score"
    return None
