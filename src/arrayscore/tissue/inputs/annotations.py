"""Regions from QuPath's or ImageScope's annotations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.images.shapes import contains, read_shapes
from arrayscore.tissue.results.targets import heirs_of
from arrayscore.tissue.results.verdicts import redrawn, settle
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import REGIONS, Drawing, NewEntry, Sitting
from arrayscore.tissue.study.records import Spot
from arrayscore.tissue.study.store import Study

_SCORE = ("", "tumor", "tumour", "region", "include", "score", "invasive", "malignant", "roi")
_SKIP = (
    *("ignore", "exclude", "skip", "stroma", "necrosis", "normal", "benign", "dcis", "fold"),
    *("artefact", "artifact", "other", "immune_cells", "fat"),
)


def origin_of(path: Path, corner: tuple[int, int]) -> tuple[int, int]:
    """Return where an annotation file's pixels start. QuPath counts from the scanned area."""
    return (0, 0) if path.suffix.lower() == ".xml" else corner


def read_regions(path: Path, corner: tuple[int, int]) -> tuple[Region, ...]:
    """Read annotations as regions to score or to skip, in the pixels of the whole canvas."""
    shapes = [own for own in read_shapes(path) if own.is_annotation and len(own.rings[0]) > 2]
    if not shapes:
        raise InputError(f"{path}: holds no outline; export the annotations as GeoJSON")
    if unknown := {s.name for s in shapes if plain(s.name) not in (*_SCORE, *_SKIP)}:
        raise InputError(
            f"{path}: it is not clear whether to score or leave out "
            f"{listing(sorted(unknown))}; class the annotations as Tumor or Ignore*"
        )
    origin = origin_of(path, corner)
    return tuple(
        Region(
            "score" if plain(shape.name) in _SCORE else "skip",
            tuple(tuple(map(tuple, (ring + origin).round(1).tolist())) for ring in shape.rings),
            imported=True,
        )
        for shape in shapes
    )


def import_regions(study: Study, ids: Sequence[int], regions: Sequence[Region], name: str) -> int:
    """Replace each spot's imported regions by those that touch it, and count the spots touched."""
    spots, changes, touched = study.spots.every(), [], 0
    heirs = heirs_of(spots)
    drawn = [e for e in study.decisions.log() if e.field == REGIONS and not e.undone]
    for key in ids:
        before = settle([e for e in drawn if key in heirs[e.spot_id or 0]], None).regions
        drawing = Drawing(tuple(r for r in regions if _touches(r, spots[key])), "imported")
        if redrawn(before, drawing) != before:
            changes.append(NewEntry(REGIONS, drawing, "imported", key))
        touched += bool(drawing.regions)
    with study.transaction():
        study.decisions.add(Sitting(name.replace(":", " ")), changes, f"imported from {name}")
    return touched


def _touches(region: Region, spot: Spot) -> bool:
    if spot.outline is None:
        return True
    edge, rings = np.array(spot.outline, float), list(region.rings)
    middle = edge.mean(axis=0)
    # Its rim is left out, so that a neighbour's outline that grazes it does not count.
    inner = np.vstack([middle + share * (edge - middle) for share in (0, 0.3, 0.6, 0.8)])
    return bool(
        contains(rings, inner).any() or contains([inner[-len(edge) :]], np.array(rings[0])).any()
    )
