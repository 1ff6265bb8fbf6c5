"""Points and outlines drawn in QuPath (GeoJSON) or ASAP (XML)."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arrayscore.errors import InputError
from arrayscore.files.rows import require_file
from arrayscore.tissue.images.messages import Problem

MAX_BYTES = 512 * 1024**2
MAX_COORDINATE = 1e8  # pixels
Points = NDArray[np.float64]


@dataclass(frozen=True)
class Shape:
    """A point (one ring of one corner), or an outline followed by its holes.

    Each ring is an array of (x, y) corners. ``name`` is its class if it ``is_classed``, and else
    its own name or empty. ``measurements`` are the numbers that QuPath keeps with it.
    """

    name: str
    rings: list[Points]
    is_annotation: bool = True
    is_classed: bool = True
    measurements: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_point(self) -> bool:
        """Whether it has no area."""
        return len(self.rings[0]) == 1


def read_shapes(path: Path) -> list[Shape]:
    """Read a file's shapes, in its own pixels. Lines are passed over."""
    require_file(path, MAX_BYTES)
    try:
        if path.suffix.lower() == ".xml":
            return list(_asap_shapes(ElementTree.parse(path).getroot()))
        return list(_geojson_shapes(json.loads(path.read_bytes())))
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError):
        raise InputError(Problem.NOT_SHAPES, path=path) from None


def contains(rings: Sequence[ArrayLike], points: Points) -> NDArray[np.bool_]:
    """Say which (x, y) points lie inside an outline and outside its holes."""
    from matplotlib.path import Path as Polygon

    inside_each = [Polygon(ring).contains_points(points) for ring in rings]
    return np.asarray(np.logical_xor.reduce(inside_each))


def _geojson_shapes(node: Any) -> Iterator[Shape]:
    if isinstance(node, list):
        for child in node:
            yield from _geojson_shapes(child)
    elif node["type"] == "FeatureCollection":
        for child in node["features"]:
            yield from _geojson_shapes(child)
    elif node["type"] == "Feature":
        yield from _feature_shapes(node)
    else:
        for rings in _geometry_parts(node):
            yield Shape(name="", rings=rings, is_classed=False)


def _feature_shapes(feature: Any) -> Iterator[Shape]:
    properties = feature.get("properties") or {}
    kind = properties.get("objectType", properties.get("object_type", "annotation"))
    if kind.lower() in ("tmacore", "tma_core") or not feature["geometry"]:
        return
    class_name = _class_name(properties.get("classification") or {})
    measurements = _measurements(properties.get("measurements"))
    for rings in _geometry_parts(feature.get("nucleusGeometry") or feature["geometry"]):
        yield Shape(
            name=str(class_name or properties.get("name") or ""),
            rings=rings,
            is_annotation=kind == "annotation",
            is_classed=bool(class_name),
            measurements=measurements,
        )


def _class_name(classification: Any) -> Any:
    if isinstance(classification, str):
        return classification
    return classification.get("name") or ": ".join(classification.get("names", ()))


def _measurements(given: Any) -> dict[str, float]:
    """Keep the numbers among an object's measurements, which older QuPath writes as a list."""
    if isinstance(given, list):
        given = {item.get("name"): item.get("value") for item in given if isinstance(item, dict)}
    if not isinstance(given, dict):
        return {}
    return {name: value for name, value in given.items() if isinstance(value, int | float)}


def _geometry_parts(geometry: Any) -> Iterator[list[Points]]:
    """Yield the rings of each point or polygon."""
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for child in geometry["geometries"]:
            yield from _geometry_parts(child)
        return
    coordinates = geometry["coordinates"]
    if "Line" in kind:
        return
    parts = coordinates if kind.startswith("Multi") else [coordinates]
    for part in parts:
        if kind.endswith("Point"):
            yield [_ring([part])]
        else:
            outline, *holes = part
            yield [_ring(outline), *map(_ring, holes)]


def _asap_shapes(root: ElementTree.Element) -> Iterator[Shape]:
    for annotation in root.iter("Annotation"):
        nodes = sorted(annotation.iter("Coordinate"), key=lambda node: int(node.attrib["Order"]))
        corners = _ring([_asap_corner(node) for node in nodes])
        name = annotation.get("PartOfGroup", "").replace("None", "")
        rings = [corners]
        if annotation.get("Type") in ("Dot", "PointSet"):
            rings = [corner[None] for corner in corners]
        for ring in rings:
            yield Shape(name=name, rings=[ring], is_classed=bool(name))


def _asap_corner(node: ElementTree.Element) -> list[str]:
    return [node.attrib[axis].replace(",", ".") for axis in "XY"]


def _ring(corners: Any) -> Points:
    ring = np.array(corners, float)[:, :2]
    if ring.shape[1:] != (2,) or not (np.abs(ring) < MAX_COORDINATE).all():
        raise ValueError("not coordinates")
    return ring
