import math
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import LocalCluster

from arrayscore.errors import InputError
from arrayscore.parallel import Cancelled, Machines, Notice, run_tasks


@pytest.mark.parametrize("workers", [1, 2])
def test_every_task_comes_back_with_its_own_result(workers):
    seen = []
    pairs = run_tasks(
        math.factorial, range(20), Machines(workers), progress=lambda *pair: seen.append(pair)
    )
    assert sorted(pairs) == [(n, math.factorial(n)) for n in range(20)]
    assert seen == [(done, 20) for done in range(21)]


def test_only_the_task_that_kills_its_worker_is_lost():
    tasks = ["1", "2", "__import__('os').abort()", *map(str, range(3, 9))]
    results = dict(run_tasks(eval, tasks, Machines(2), crashed=lambda task: "lost"))
    assert [results[task] for task in tasks] == [1, 2, "lost", 3, 4, 5, 6, 7, 8]


def test_a_dead_worker_raises_and_does_not_hang():
    with pytest.raises(InputError, match="keeps dying"):
        list(run_tasks(os._exit, [1, 1], Machines(2)))


def test_a_script_needs_no_main_guard_and_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from arrayscore.parallel import *\nprint('started')\n"
        "print(sorted(run_tasks(abs, [-1, -2, -3], Machines(2))))"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("started\n[(-3, 3), (-2, 2), (-1, 1)]\n", "")


# Each worker, while its Python is still starting, presses Ctrl-C for the whole process group.
INTERRUPT_AT_START = """
import os, signal, sys
if "--process-name" in sys.orig_argv:
    os.killpg(0, signal.SIGINT)
"""
INTERRUPTED_SCRIPT = """
import signal, sys, threading
from arrayscore.parallel import Machines, run_tasks

def run():
    print(sorted(run_tasks(abs, [-1, -2], Machines(2), crashed=print)))

signal.signal(signal.SIGINT, lambda *_: None)
if sys.argv[1] == "main":
    run()
else:
    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("thread", ["main", "another"])
def test_workers_that_are_still_starting_leave_ctrl_c_to_their_parent(tmp_path, thread):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPT_AT_START)
    run = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_SCRIPT, thread],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert (run.stdout, run.stderr) == ("[(-2, 2), (-1, 1)]\n", "")


# One task that ends, and then some that would outlast any test.
ONE_QUICK_TASK = [0, 600, 600, 600, 600]


class Enough(Exception):
    pass


def stop_by_closing():
    results = run_tasks(time.sleep, ONE_QUICK_TASK, Machines(2))
    next(results)
    results.close()


def stop_by_an_error_in_the_loop():
    with pytest.raises(Enough):
        for _ in run_tasks(time.sleep, ONE_QUICK_TASK, Machines(2)):
            raise Enough


def stop_by_an_error_in_progress():
    def progress(done, total):
        if done:
            raise Enough

    with pytest.raises(Enough) as caught:
        list(run_tasks(time.sleep, ONE_QUICK_TASK, Machines(2), progress=progress))
    return caught  # a traceback that is kept must not keep the workers


def stop_from_another_thread():
    cancel = threading.Event()
    results = run_tasks(time.sleep, ONE_QUICK_TASK, Machines(2), cancel=cancel)
    next(results)
    threading.Timer(0.1, cancel.set).start()
    with pytest.raises(Cancelled) as caught:
        next(results)
    return caught


def living_workers():
    workers = set()
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and "--process-name" in child.cmdline():
            workers.add(child.pid)
    return workers


@pytest.mark.parametrize("thread", ["main", "another"])
@pytest.mark.parametrize(
    "stop",
    [
        stop_by_closing,
        stop_by_an_error_in_the_loop,
        stop_by_an_error_in_progress,
        stop_from_another_thread,
    ],
)
def test_a_stopped_run_ends_its_workers_without_waiting_for_their_tasks(stop, thread):
    before = living_workers()
    start = time.monotonic()
    if thread == "main":
        kept = stop()
    else:
        with ThreadPoolExecutor(1) as threads:
            kept = threads.submit(stop).result()
    assert living_workers() <= before, kept
    assert time.monotonic() - start < 60


def test_a_run_in_this_process_is_cancelled_between_tasks():
    cancel = threading.Event()
    done = []
    with pytest.raises(Cancelled):
        for task, _ in run_tasks(abs, [1, 2, 3], Machines(1), cancel=cancel):
            done.append(task)
            cancel.set()
    assert done == [1]


def test_a_run_that_waits_for_a_clusters_workers_says_so_and_can_be_cancelled(caplog):
    cancel = threading.Event()

    def cancel_soon(task):
        threading.Timer(0.1, cancel.set).start()
        return task

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        machines = Machines(scheduler=cluster.scheduler_address)
        with pytest.raises(Cancelled):
            list(run_tasks(abs, [1], machines, prepare=cancel_soon, cancel=cancel))
    notices = [record.msg.code for record in caplog.records if record.name == "arrayscore"]
    assert notices == [Notice.NO_WORKERS_YET]
