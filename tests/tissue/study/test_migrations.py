"""Each fixture is a simulated study, with the tables that the release of its format wrote."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from arrayscore.tissue.changes.assessor import derive
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.upkeep import rewrite

FIXTURES = Path(__file__).parents[2] / "fixtures"
# What readers decided stays. The machine's doubts may be weighed otherwise by a later release.
KEPT = {
    "spots": [
        *("slide", "spot", "block", "marker", "patient", "role", "status", "tissue_class"),
        *("epithelial_nuclei", "percent_positive", "quickscore_proportion", "quickscore_strength"),
        *("allred", "h_score", "marker_status", "refer", "source", "reader", "reviewed", "note"),
        *("regions", "machine_percent_positive"),
    ],
    "patients": [
        *("patient", "spots_total", "spots_used", "tumour_confirmed", "percent_positive"),
        *("allred", "h_score", "marker_status", "refer", "source"),
    ],
}
KILLED = """
import os, sys
from pathlib import Path
from arrayscore.tissue.study.migrations import from_1
from arrayscore.tissue.study.store import open_study

def die(sql):
    sql.execute("PRAGMA cache_size = 1")  # so that half-made changes reach the file
    convert(sql)
    os._exit(9)

convert, from_1.convert_decisions = from_1.convert_decisions, die
with open_study(Path(sys.argv[1])):
    pass
"""


def restore(folder, name):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        database.executescript((FIXTURES / name / "study.sql").read_text(encoding="utf-8"))


def assert_same_tables(folder, name):
    rewrite(folder)
    for table, columns in KEPT.items():
        old, new = (pd.read_csv(at / f"{table}.csv")[columns] for at in (FIXTURES / name, folder))
        pd.testing.assert_frame_equal(new, old)


def layout(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        query = """SELECT m.type, m.name, c.name, c.type, c."notnull", c.pk
        FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c
        WHERE tbl_name != 'decisions_of_format_1'"""
        return set(database.execute(query))


@pytest.mark.parametrize("name", ["reviewed-v1", "reviewed-v2"])
def test_a_reviewed_study_keeps_its_tables(tmp_path, name):
    restore(tmp_path, name)
    assert_same_tables(tmp_path, name)
    assert_same_tables(tmp_path, name)


def test_a_killed_upgrade_spoils_nothing(tmp_path):
    restore(tmp_path, "reviewed-v1")
    before = layout(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    assert layout(tmp_path) == before
    assert_same_tables(tmp_path, "reviewed-v1")


def test_an_upgraded_store_is_laid_out_like_a_new_one(tmp_path):
    restore(tmp_path, "reviewed-v1")
    with open_study(tmp_path), open_study(tmp_path / "new", create=True):
        assert layout(tmp_path) == layout(tmp_path / "new")


def test_reading_an_old_study_leaves_it_as_it_is(tmp_path):
    restore(tmp_path, "reviewed-v1")
    before = (tmp_path / "study.sqlite").read_bytes()
    with open_study(tmp_path, write=False) as study:
        assert derive(study).patients["P9", "er"].scores.percent_positive == 95
    assert (tmp_path / "study.sqlite").read_bytes() == before


def test_only_a_mixture_of_detectors_is_referred(tmp_path, table):
    restore(tmp_path, "reviewed-v1")

    def referred(script):
        with open_study(tmp_path), closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
            database.executescript(script)
        rewrite(tmp_path)
        return [name for name, row in table(tmp_path).items() if "another model" in row["reason"]]

    assert referred("UPDATE runs SET detector = 'older'") == []
    assert "slide/B-2" in referred(
        """INSERT INTO runs (id, mpp, detector, release) VALUES (9, 0.5, 'oldest', '0');
        UPDATE spots SET run_id = 9 WHERE id = 1;
        UPDATE measurements SET run_id = 9 WHERE spot_id = 1"""
    )
