"""Numbers and paths in users' tables."""

import pytest

from arrayscore.errors import InputError
from arrayscore.files.records import read_records


def read_column(tmp_path, cells):
    path = tmp_path / "table.tsv"
    rows = [f"a\t{cell}" for cell in ("x", *cells)]
    path.write_text("\n".join(rows), encoding="utf-8")
    return read_records(path, {"x": ()}, ["x"])


@pytest.mark.parametrize(
    ("cells", "high", "numbers"),
    [
        (["2,100", "2,066.5"], 10**6, [2100, 2066.5]),
        (["2.100", "960,75"], 10**6, [2100, 960.75]),
        (["2.100", "960.75"], 10**6, [2.1, 960.75]),
        (["2,100", "60"], 100, [2.1, 60]),
    ],
)
def test_its_column_tells_whether_a_mark_parts_thousands(tmp_path, cells, high, numbers):
    assert [record.number("x", 0, high) for record in read_column(tmp_path, cells)] == numbers


def test_a_number_that_could_have_thousands_or_decimals_is_refused(tmp_path):
    with pytest.raises(InputError, match="decimals or thousands"):
        read_column(tmp_path, ["2,100", "948"])[0].number("x", 0, 10**6)


def test_a_file_is_found_however_its_accents_are_written(tmp_path):
    (tmp_path / "h\u00e9r2.tif").touch()
    assert read_column(tmp_path, ["he\u0301r2.tif"])[0].file("x").exists()
