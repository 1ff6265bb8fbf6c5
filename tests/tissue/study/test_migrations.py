"""Each fixture is a simulated study, with the tables that the release of its format wrote."""

import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import upkeep
from arrayscore.tissue.changes.live import open_live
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

with open_study(Path(sys.argv[1])) as study:
    convert, from_1.convert_decisions = from_1.convert_decisions, die
    study.make_writable()
"""


def restore(folder, name):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        database.executescript((FIXTURES / name / "study.sql").read_text(encoding="utf-8"))


def assert_same_tables(folder, name):
    rewrite(folder)
    spots = pd.read_csv(FIXTURES / name / "spots.csv")
    with_regions = spots.regions.notna()
    for table, columns in KEPT.items():
        old, new = (pd.read_csv(at / f"{table}.csv")[columns] for at in (FIXTURES / name, folder))
        # Earlier releases credited a score within a reader's region to the machine.
        drawn = with_regions if table == "spots" else old.patient.isin(spots.patient[with_regions])
        credit = [column for column in ("source", "reader", "reviewed") if column in columns]
        assert (new.source[drawn] != "machine").all()
        old.loc[drawn, credit] = new.loc[drawn, credit]
        pd.testing.assert_frame_equal(new, old)


def layout(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        query = """SELECT m.type, m.name, c.name, c.type, c."notnull", c.pk
        FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c
        WHERE tbl_name != 'decisions_of_format_1'"""
        return set(database.execute(query))


@pytest.mark.parametrize("name", ["reviewed-v1", "reviewed-v2", "reviewed-v3"])
def test_a_reviewed_study_keeps_its_tables(tmp_path, name):
    restore(tmp_path, name)
    assert_same_tables(tmp_path, name)
    assert_same_tables(tmp_path, name)


def test_a_slide_that_an_earlier_release_removed_can_return(tmp_path):
    restore(tmp_path, "reviewed-v2")
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript("UPDATE spots SET current = 0 WHERE slide_id = 1")
    with open_study(tmp_path) as study:
        spots = study.spots.every().values()
    assert {spot.slide_id for spot in spots if spot.removed} == {1}


def test_a_killed_upgrade_spoils_nothing(tmp_path):
    restore(tmp_path, "reviewed-v1")
    before = layout(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    assert layout(tmp_path) == before
    assert_same_tables(tmp_path, "reviewed-v1")


def test_an_upgraded_store_is_laid_out_like_a_new_one(tmp_path):
    restore(tmp_path, "reviewed-v1")
    for folder in (tmp_path, tmp_path / "new"):
        with open_study(folder, create=True) as study:
            study.make_writable()
    assert layout(tmp_path) == layout(tmp_path / "new")


@pytest.fixture(params=["reviewed-v1", "reviewed-v2"])
def old_study(request, tmp_path):
    folder = shutil.copytree(FIXTURES / request.param, tmp_path / "old")
    restore(folder, request.param)
    return folder


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_reading_an_old_study_leaves_it_as_it_is(tmp_path):
    restore(tmp_path, "reviewed-v1")
    before = files(tmp_path)
    with open_live(tmp_path) as live:
        assert live.results.patients["P9", "er"].scores.percent_positive == 95
    assert files(tmp_path) == before


def test_an_old_studys_marks_hold_and_the_spots_that_they_recount_are_named(tmp_path):
    folder = shutil.copytree(FIXTURES / "reviewed-v2", tmp_path / "old")
    restore(folder, "reviewed-v2")
    stroke = '{"marks":[{"cell":"stroma","points":[[802,364]],"radius_um":80}],"source":""}'
    with closing(sqlite3.connect(folder / "study.sqlite")) as database, database:
        database.execute(
            "INSERT INTO decisions VALUES (NULL, 6, 2, NULL, NULL, 'marks', ?, 'typed')", [stroke]
        )
    with open_live(folder) as live:
        assert live.lessons.counts[2] and not live.lessons.unspread
    update = rewrite(folder, dry_run=True)
    assert update.notes[1].endswith("than before in slide/A-2")
    assert "P1" in {change.patient for change in update.overdue.patients}


def test_only_a_change_upgrades_a_study(old_study, tmp_path):
    before = files(old_study)
    with pytest.raises(InputError, match="cutoff"):
        rewrite(old_study, marker="er", cutoff=200)
    assert "upgrades it" in rewrite(old_study, combine="max", dry_run=True).notes[0]
    upkeep.share_report(old_study, tmp_path / "report.zip")
    upkeep.export_study(old_study, tmp_path / "export")
    assert len(upkeep.history(old_study)) > 1
    assert "report/report.html" in zipfile.ZipFile(tmp_path / "report.zip").namelist()
    assert files(old_study) == before and len(list(old_study.iterdir())) == len(before)


def test_an_upgrade_first_keeps_a_copy(old_study):
    before = files(old_study)
    rewrite(old_study, combine="max")
    (copy,) = old_study.glob("before-upgrade*")
    assert files(copy) == {name: before[name] for name in files(copy)}
    assert {"study.sqlite", "patients.csv"} <= files(copy).keys()
    upkeep.undo(old_study)
    with pytest.raises(InputError, match=copy.name):
        upkeep.undo(old_study)


def test_an_upgrade_names_the_patients_whom_todays_rules_score_otherwise(old_study):
    assert not rewrite(old_study, dry_run=True).overdue.patients
    table = pd.read_csv(old_study / "patients.csv", dtype=str)
    table.loc[0, ["percent_positive", "marker_status"]] = "71.5", "as it once was"
    table.to_csv(old_study / "patients.csv", index=False)
    update = rewrite(old_study)
    assert [change.patient for change in update.overdue.patients] == [table.patient[0]]
    assert "status as it once was to" in "\n".join(update.preview)
    assert not rewrite(old_study).overdue.patients


def test_an_upgrade_names_the_spots_whose_referral_changes(old_study):
    table = pd.read_csv(old_study / "spots.csv", dtype=str)
    name = f"{table.slide[0]}/{table.spot[0]}"
    assert name not in rewrite(old_study, dry_run=True).overdue.spots
    table.loc[0, "refer"] = str(table.refer[0].lower() == "false")
    table.to_csv(old_study / "spots.csv", index=False)
    assert name in "\n".join(rewrite(old_study, dry_run=True).preview)


def test_only_a_mixture_of_detectors_is_referred(tmp_path, table):
    restore(tmp_path, "reviewed-v1")

    def referred(script):
        rewrite(tmp_path)
        with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
            database.executescript(script)
        rewrite(tmp_path)
        return [name for name, row in table(tmp_path).items() if "another model" in row["reason"]]

    assert referred("UPDATE runs SET detector = 'older'") == []
    assert "slide/B-2" in referred(
        """INSERT INTO runs (id, mpp, detector, release) VALUES (9, 0.5, 'oldest', '0');
        UPDATE spots SET run_id = 9 WHERE id = 1;
        UPDATE measurements SET run_id = 9 WHERE spot_id = 1"""
    )
