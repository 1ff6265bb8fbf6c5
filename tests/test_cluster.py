"""A real Dask scheduler with two worker processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
from distributed import Client

from arrayscore import parallel
from arrayscore.errors import InputError
from arrayscore.expression import evaluate
from arrayscore.simulate.matrix import draw_matrix
from arrayscore.tissue import score_spots
from arrayscore.tissue.changes import spots as entering


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        folder / "file.json",
    ]
    with ExitStack() as stack:

        def start(kind, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *shared, *options]
            process = stack.enter_context(
                subprocess.Popen(
                    command,
                    cwd=folder,
                    stderr=subprocess.DEVNULL,
                    env={**os.environ, "TMPDIR": str(folder)},
                )
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(scheduler_file=str(folder / "file.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, workers


def test_expression_folds_equal_the_local_ones(cluster, tmp_path):
    drawn = draw_matrix(30, 60)
    drawn.values.to_csv(tmp_path / "m.csv"), drawn.labels.to_csv(tmp_path / "l.csv")
    options = {"methods": "tpm,svm", "repeats": 1, "folds": 4, "topics": 3}
    for name, address in (("here", None), ("there", cluster[0])):
        evaluate(
            tmp_path / "m.csv", tmp_path / "l.csv", tmp_path / name, scheduler=address, **options
        )
    pd.testing.assert_frame_equal(
        *(pd.read_csv(tmp_path / name / "predictions.csv") for name in ("here", "there")), atol=1e-4
    )


def test_workers_that_differ_or_cannot_see_a_file_are_named(cluster, tmp_path, save, monkeypatch):
    image = save("in/a.png")

    def score(**options):
        score_spots(tmp_path / "in", tmp_path / "s", mpp=0.5, scheduler=cluster[0], **options)

    for module, name, value, words in (
        (parallel, "__version__", "9.9", "install 9.9"),
        (entering, "detector", str, "another nucleus model"),
    ):
        with monkeypatch.context() as patch, pytest.raises(InputError, match=words):
            patch.setattr(module, name, value)
            score()
    with pytest.raises(InputError, match="cannot see this file"):
        score(progress=lambda *_: image.unlink())


def test_scores_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path, save):
    for percent in range(0, 80, 10):
        save(f"in/{percent}.png", percent=percent)
    score_spots(tmp_path / "in", tmp_path / "here", mpp=0.5, workers=1)
    score_spots(
        tmp_path / "in",
        tmp_path / "there",
        mpp=0.5,
        scheduler=cluster[0],
        progress=lambda done, _: done == 2 and cluster[1][0].kill(),
    )
    assert cluster[1][0].wait(5) < 0
    assert (tmp_path / "here/spots.csv").read_bytes() == (tmp_path / "there/spots.csv").read_bytes()
