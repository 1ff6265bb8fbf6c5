import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.inputs.manifest import read_manifest
from arrayscore.tissue.inputs.options import ImageOptions


def test_a_failed_formula_is_not_taken_for_an_empty_cell(tmp_path):
    (tmp_path / "er.tif").touch()
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("path,mpp\ner.tif,#REF!\n")
    with pytest.raises(InputError, match=r"row 2.*mpp is the spreadsheet error #REF!"):
        read_manifest(manifest, ImageOptions())

    manifest.write_text("path,mpp\ner.tif,n/a\n")
    (row,), _ = read_manifest(manifest, ImageOptions())
    assert not row.settings.mpp_given
