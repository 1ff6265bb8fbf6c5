"""After any mishap, a rerun gives the tables of an undisturbed run and repeats no finished spot."""

import errno
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
import tifffile

from arrayscore.errors import InputError
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.changes import analysis
from arrayscore.tissue.changes.worker import analyse

COUNT = 8


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, spot):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_slide(
        folder / "slide.tif",
        {divmod(k, 4): spot(percent=10 * k).rgb for k in range(COUNT)},
        mpp=0.5,
    )
    (folder / "map.csv").write_text("P1,P1,P2,P2\nP3,P3,P4,P4")
    score(folder)
    return folder


@pytest.fixture
def folder(undisturbed, tmp_path):
    shutil.copytree(
        undisturbed, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("study")
    )
    yield tmp_path
    done = finished(tmp_path)
    assert score(tmp_path).analysed == COUNT - done
    for name in ("spots.csv", "patients.csv"):
        assert (tmp_path / "study" / name).read_bytes() == (
            undisturbed / "study" / name
        ).read_bytes()
    assert not list(tmp_path.rglob("*.partial"))


def score(folder, workers=1):
    return score_spots(
        folder / "slide.tif",
        folder / "study",
        map=folder / "map.csv",
        orientation="same",
        marker="er",
        workers=workers,
    )


def finished(folder):
    if not (folder / "study/study.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "study/study.sqlite")) as database:
        if not database.execute("SELECT * FROM sqlite_master").fetchone():
            return 0
        return database.execute(
            "SELECT count(*) FROM measurements JOIN spots ON id = spot_id WHERE error IS NULL AND "
            "current"
        ).fetchone()[0]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_stopped_at_random_moments(folder, name):
    rng = random.Random(name)
    line = (
        "-m arrayscore tissue score slide.tif --map map.csv --orientation same --marker er -o study"
    )
    for awaited in ("study.sqlite", "pictures/3-1.jpg"):
        with subprocess.Popen(
            [sys.executable, *line.split()],
            cwd=folder,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            while not (folder / "study" / awaited).exists() and process.poll() is None:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.1))
            os.killpg(process.pid, getattr(signal, name))
            assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize("writes", [0, 8, 2 * COUNT + 2])
def test_a_full_disk(folder, monkeypatch, writes):
    left = iter(range(writes))

    def sync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", sync)
        score(folder)


def test_a_disk_too_full_for_the_store(folder, monkeypatch):
    def connect(*arguments, real=sqlite3.connect, **options):
        database = real(*arguments, **options)
        database.execute("PRAGMA max_page_count = 20")
        return database

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"full.*free space"):
        patch.setattr(sqlite3, "connect", connect)
        score(folder)


def crashing(job):
    return os.abort() if job.spot.id == 3 else analyse(job)


def test_a_decoder_that_crashes_its_worker(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(analysis, "analyse", crashing)
        outcome = score(folder, workers=2)
    assert outcome.analysed == COUNT - 1 and "crashed" in outcome.failures[0]


def test_a_damaged_tile_fails_its_spot_alone(folder):
    path = folder / "slide.tif"
    with tifffile.TiffFile(path) as tiff:
        start, size = tiff.pages[0].dataoffsets[0], tiff.pages[0].databytecounts[0]
    whole = path.read_bytes()
    path.write_bytes(whole[: start + size // 2] + bytes(size // 2) + whole[start + size // 2 * 2 :])
    assert score(folder).spots.status.tolist() == ["failed"] + ["scored"] * 7
    path.write_bytes(whole)
    score(folder)
