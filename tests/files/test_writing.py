import csv
import errno
import os

import pytest

from arrayscore.files.atomic import write_atomically
from arrayscore.files.tables import write_csv


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "spots.csv"
    write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*spots\.csv"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_cells_keep_text_as_text_and_absence_as_empty(tmp_path):
    row = {"a": "=1+1", "b": "@x", "c": 'é,"q"\n', "d": 0, "e": None, "f": False, "g": -1.5}
    write_csv(tmp_path / "t.csv", "abcdefgh", [row])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1] == [
            "'=1+1",
            "'@x",
            'é,"q"\n',
            "0",
            "",
            "false",
            "-1.5",
            "",
        ]
