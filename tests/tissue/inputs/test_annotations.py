import json

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.inputs.annotations import read_regions
from arrayscore.tissue.inputs.messages import Notice, Problem

SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]


@pytest.fixture
def annotation(tmp_path):
    def write(**properties):
        feature = {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [SQUARE]},
            "properties": {"objectType": "annotation", **properties},
        }
        path = tmp_path / "regions.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
        return path

    return write


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        ({}, "score"),
        ({"classification": {"name": "Region*"}}, "score"),
        ({"classification": {"name": "Tumor: Positive"}}, "score"),
        ({"classification": {"names": ["Tumor", "Positive"]}}, "score"),
        ({"classification": {"names": ["Stroma", "Positive"]}}, "skip"),
        ({"classification": {"names": ["Tumor", "Necrosis"]}}, "skip"),
        ({"classification": {"name": "Ignore*"}, "name": "Tumor"}, "skip"),
        ({"name": "Stroma"}, "skip"),
    ],
)
def test_a_region_is_scored_or_skipped_by_its_class(annotation, properties, kind):
    (region,), notices = read_regions(annotation(**properties), (100, 200))
    assert (region.kind, region.rings[0][2], notices) == (kind, (110, 210), [])


def test_a_named_region_without_a_class_is_scored_and_named(annotation):
    (region,), (notice,) = read_regions(annotation(name="Area 1"), (0, 0))
    assert region.kind == "score"
    assert notice.code is Notice.UNCLASSED_REGIONS and "Area 1" in notice


def test_an_unknown_class_is_refused(annotation):
    with pytest.raises(InputError) as refusal:
        read_regions(annotation(classification={"name": "Margin"}), (0, 0))
    assert refusal.value.message.code is Problem.UNCLEAR_REGIONS
