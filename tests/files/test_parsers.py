"""Whatever is done to a file, each of our parsers gives a result or one line that names it."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.expression.genes import read_probes
from arrayscore.expression.readers.genepattern import read_cls
from arrayscore.expression.readers.labels import join, read_cells
from arrayscore.files.numbers import parse_number
from arrayscore.files.rows import read_lines
from arrayscore.tissue.agreement.sides import read_side
from arrayscore.tissue.grid.exchange import read_grid
from arrayscore.tissue.images.shapes import read_shapes
from arrayscore.tissue.inputs.manifest import read_manifest
from arrayscore.tissue.inputs.options import ImageOptions
from arrayscore.tissue.teach.costs import read_costs

BOUNDS = (0, 0, 999, 999)
POLYGON = {"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [0, 9]]]}
DOTS = '<A><Annotation Type="Dot"><Coordinate Order="0" X="1,5" Y="2"/></Annotation></A>'
PARSERS = {
    "grid.csv": (
        "row,column,x,y,diameter,present\n1,1,5,5,9,true\n1,2,19,5,9,no",
        lambda p: read_grid(p, BOUNDS),
    ),
    "a.qptma": (
        "a\nb\n\nTMA grid width: 1\nTMA grid height: "
        "1\nCore name\tX\tY\tWidth\tHeight\tPresent\nA-1\t1\t1\t9\t9\ttrue",
        lambda p: read_grid(p, BOUNDS),
    ),
    "a.geojson": (
        json.dumps([{"type": "Feature", "geometry": POLYGON, "properties": {"name": "a"}}]),
        read_shapes,
    ),
    "a.xml": (DOTS, read_shapes),
    "manifest.csv": (
        "path,marker,mpp,orientation\nmanifest.csv,ER,0.5,mirror",
        lambda p: read_manifest(p, ImageOptions()),
    ),
    "costs.csv": (",a,b,refer\na,0,1,0.2\nb,5,0,0.2", lambda p: read_costs(p, ["a", "b"])),
    "scores.csv": (
        "spot,class,percent\nA1,T,35\nA2,N,5",
        lambda p: read_side(str(p), against_machine=False, all_decisions=True),
    ),
    "probes.csv": ("probe,gene symbol\n1_at,TP53\n2_at,A /// B", lambda p: read_probes([p])),
    "a.cls": ("2 2 1\n# a b\n0 1", lambda p: read_cls(p, read_lines(p), 2)),
    "labels.csv": ("sample,label\ns1,a\ns2,b", lambda p: join(p, read_cells(p), ["s1", "s2"])),
}


@pytest.mark.parametrize("name", PARSERS)
@given(data=st.data())
def test_damage(tmp_path_factory, name, data):
    (text, parse), path = PARSERS[name], tmp_path_factory.getbasetemp() / name
    path.write_bytes(text.encode())
    assert parse(path)
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 12))
    path.write_bytes(
        (text[:start] + data.draw(st.text('\t\n,;"-09x[é', max_size=3)) + text[end:]).encode()
    )
    try:
        parse(path)
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


@given(st.decimals(-(10**7), 10**7, places=2))
def test_numbers_in_either_style(value):
    english = f"{value:,}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert parse_number(english, ".") == parse_number(german, ",") == float(value)


def test_a_small_file_that_unpacks_past_the_limit(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0" * 3_000_000))
    with pytest.raises(InputError, match="limit of 2 MB"):
        read_lines(tmp_path / "a.gz", 2 * 1024**2)
