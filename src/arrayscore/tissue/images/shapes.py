"""Points and outlines drawn in QuPath (GeoJSON) or ASAP (XML)."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arrayscore.errors import InputError
from arrayscore.files.rows import require_file

MAX_BYTES = 512 * 1024**2
Points = NDArray[np.float64]


@dataclass(frozen=True)
class Shape:
    """A point (one ring of one corner), or an outline followed by its holes."""

    name: str  # its class, or else its own name
    rings: list[Points]
    is_annotation: bool = True

    @property
    def is_point(self) -> bool:
        """Whether it has no area."""
        return len(self.rings[0]) == 1


def read_shapes(path: Path) -> list[Shape]:
    """Read a file's shapes, in its own pixels. Lines are passed over."""
    require_file(path, MAX_BYTES)
    try:
        if path.suffix.lower() == ".xml":
            return list(_asap(ElementTree.parse(path).getroot()))
        return list(_geojson(json.loads(path.read_bytes())))
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError):
        raise InputError(
            f"{path}: is not GeoJSON or ASAP XML, or is damaged; export the annotations again"
        ) from None


def contains(rings: Sequence[ArrayLike], points: Points) -> NDArray[np.bool_]:
    """Say which points lie inside an outline and outside its holes."""
    from matplotlib.path import Path as Polygon

    return np.asarray(np.logical_xor.reduce([Polygon(r).contains_points(points) for r in rings]))


def _geojson(node: Any, name: str = "", is_annotation: bool = True) -> Iterator[Shape]:
    if isinstance(node, list) or node["type"] in ("FeatureCollection", "GeometryCollection"):
        children = node if isinstance(node, list) else node.get("features", node.get("geometries"))
        for child in children:
            yield from _geojson(child, name, is_annotation)
    elif node["type"] == "Feature":
        about = node.get("properties") or {}
        kind = about.get("objectType", about.get("object_type", "annotation"))
        given = about.get("classification") or {}
        name = (
            given
            if isinstance(given, str)
            else given.get("name") or ": ".join(given.get("names", ()))
        )
        if kind.lower() not in ("tmacore", "tma_core") and node["geometry"]:
            geometry = node.get("nucleusGeometry") or node["geometry"]
            yield from _geojson(
                geometry, str(name or about.get("name") or ""), kind == "annotation"
            )
    else:
        parts = node["coordinates"] if node["type"].startswith("Multi") else [node["coordinates"]]
        for part in parts if "Line" not in node["type"] else ():
            rings = [[part]] if node["type"].endswith("Point") else part
            yield Shape(name, [_ring(rings[0]), *map(_ring, rings[1:])], is_annotation)


def _asap(root: ElementTree.Element) -> Iterator[Shape]:
    for annotation in root.iter("Annotation"):
        corners = sorted(annotation.iter("Coordinate"), key=lambda node: int(node.attrib["Order"]))
        ring = _ring([[node.attrib[axis].replace(",", ".") for axis in "XY"] for node in corners])
        name = annotation.get("PartOfGroup", "").replace("None", "")
        dots = annotation.get("Type") in ("Dot", "PointSet")
        yield from (Shape(name, [part]) for part in (ring[:, None] if dots else [ring]))


def _ring(corners: Any) -> Points:
    ring = np.array(corners, float)[:, :2]
    if ring.shape[1:] != (2,) or not (np.abs(ring) < 1e8).all():
        raise ValueError("not coordinates")
    return ring
