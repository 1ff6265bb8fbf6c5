import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.tissue.inputs.identity import StoredFile, recognise
from arrayscore.tissue.study import upgrade
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.upkeep import rewrite

FIXTURES = Path(__file__).parents[2] / "fixtures"


def execute(folder, script):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        database.executescript(script)


@pytest.fixture
def version_1(tmp_path):
    execute(tmp_path, (FIXTURES / "study-v1.sql").read_text(encoding="utf-8"))
    return tmp_path


def test_format_1_opens_whole(version_1, table):
    rewrite(version_1)
    rows = table(version_1)
    first = rows["slide/A-1"]
    assert (first["marker"], first["block"], first["cutoff"]) == ("er", "B1", "20.0")
    assert (first["patient"], first["percent_positive"], first["reader"]) == (
        "P2",
        "35.0",
        "reader",
    )
    assert (first["regions"], first["note"]) == ("1", "simulated")
    assert float(first["machine_percent_positive"]) == pytest.approx(50, abs=10)
    assert [row["status"] for row in rows.values()] == ["failed", *["scored"] * 3, "missing"]
    assert (rows["slide/A-2"]["role"], rows["slide/B-1"]["source"]) == ("control", "machine")


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM decisions",
        "UPDATE decisions SET value = '1'",
        "UPDATE actions SET reader = 'x'",
    ],
)
def test_decisions_are_append_only(version_1, change):
    rewrite(version_1)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(version_1, change)


@pytest.mark.parametrize(
    ("script", "words"),
    [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 0", "not an arrayscore")],
)
def test_other_databases_are_refused_untouched(version_1, script, words):
    execute(version_1, script)
    before = (version_1 / "study.sqlite").read_bytes()
    with pytest.raises(InputError, match=words), open_study(version_1):
        pass
    assert (version_1 / "study.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "damage", [lambda b: b[:5000], lambda b: b[:-9], lambda b: b[:-1500] + bytes(1500)]
)
def test_a_damaged_store_is_named(version_1, damage):
    path = version_1 / "study.sqlite"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"study\.sqlite.*backup"), open_study(version_1):
        pass


def test_no_upgrade_while_an_earlier_release_has_the_study_open(version_1, monkeypatch):
    monkeypatch.setattr(upgrade, "WAIT_SECONDS", 0)
    with FileLock(version_1 / ".lock"), pytest.raises(InputError, match="another program"):
        rewrite(version_1)


FOLDERS = st.dictionaries(st.sampled_from("abcde"), st.sampled_from("XYZ"))


@given(FOLDERS, FOLDERS)
def test_a_spot_is_only_ever_recognised_once_and_by_its_own_bytes(before, after):
    known = [
        StoredFile(index, path, digest, True) for index, (path, digest) in enumerate(before.items())
    ]
    found = recognise(after, known, after.__contains__)
    assert len(set(found.values())) == len(found)
    assert all(known[index].fingerprint == after[path] for path, index in found.items())
    assert all(
        found[spot.path] == spot.id for spot in known if after.get(spot.path) == spot.fingerprint
    )
