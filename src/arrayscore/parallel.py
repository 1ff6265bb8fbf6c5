"""Running one function over many tasks, on this machine's cores or on a Dask cluster."""

import logging
import os
import pickle
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any, TypeVar

import loky
import psutil
from threadpoolctl import threadpool_limits

from arrayscore import __version__
from arrayscore.errors import Code, InputError, Message

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # called with the number of tasks done, and of all
# A pickled result, or the name of a host and the other release that it has, if any.
RemoteAnswer = bytes | tuple[str, str | None]
CONNECT_SECONDS = 10
POLL_SECONDS = 0.02  # how often a run that waits looks whether it was cancelled
NICENESS = 10  # of workers that give way; it is what the command nice adds
MAX_WINDOWS_WORKERS = 60  # Windows cannot wait on more processes at once

_held: list[Callable[[Any], Any]] = []  # a worker's function, which is sent to it only once


class Problem(Code):
    """Why tasks cannot be run."""

    WORKER_KEEPS_DYING = "<workers>: a worker process keeps dying; give fewer if memory is short"
    WORKERS_CANNOT_START = "<workers>: worker processes cannot start; give <workers> 1"
    NEEDS_DASK = "<scheduler>: needs Dask; in a clone, run: pip install '.[dask]'"
    NOT_AN_ADDRESS = "{address}: is not a scheduler's address; write it as tcp://host:port"
    NO_SCHEDULER = (
        "{address}: no Dask scheduler answers; start one, and give its address as tcp://host:port"
    )
    SCHEDULER_LOST = "{address}: the scheduler went away; start it again and repeat the command"
    WORKER_HAS_OTHER_RELEASE = (
        "{address}: the worker on {host} has arrayscore {installed}; install {version} there"
    )
    WORKER_LACKS_PACKAGE = (
        "{address}: the worker on {host} has no arrayscore; install {version} there"
    )


class Notice(Code):
    """What is worth knowing while tasks run."""

    NO_WORKERS_YET = "{address}: has no workers yet; waiting for one to join."


class Cancelled(Exception):
    """A run was stopped on request. The results that it gave before are good."""


@dataclass(frozen=True)
class Machines:
    """Where to work: on ``workers`` cores (None for all, 1 for this process), or on a cluster.

    With ``give_way``, this machine's workers take only the time that other programs leave.
    """

    workers: int | None = None
    scheduler: str | None = None
    give_way: bool = False


def available_cores() -> int:
    """Return the number of cores that this process may use."""
    return int(loky.cpu_count())


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    machines: Machines,
    *,
    progress: Progress | None = None,
    crashed: Callable[[Task], Result] | None = None,
    prepare: Callable[[Task], Task] | None = None,
    cancel: threading.Event | None = None,
) -> Generator[tuple[Task, Result], None, None]:
    """Yield each task with its result as it finishes. Only a few are in flight at once.

    Closing the generator ends the worker processes at once. A loop over the call itself closes it
    however the loop ends; if it is kept in a variable, use `contextlib.closing`. A task that has
    begun in this process, or on a cluster, is left to finish.

    Parameters
    ----------
    progress
        Is called at the start, and after each result has been taken.
    crashed
        Gives the result of a task that kills its worker even when alone. The other tasks of a
        worker that dies are run again.
    prepare
        Adds to a task, just before it is sent, what is too large to hold for all.
    cancel
        Any thread may set it. The workers are then ended, and `Cancelled` is raised.
    """
    if not tasks:
        return
    cancel = cancel or threading.Event()
    waiting = map(prepare, tasks) if prepare else iter(tasks)
    workers = _count_workers(machines, len(tasks))
    if machines.scheduler:
        results = _on_cluster(function, waiting, machines.scheduler, crashed or _give_up, cancel)
    elif machines.workers == 1 or (workers == 1 and not crashed):
        results = _in_this_process(function, waiting, cancel)
    else:
        start = (function, os.getpid(), machines.give_way)
        results = _on_cores(start, waiting, workers, crashed or _give_up, cancel)
    with closing(results):
        if progress:
            progress(0, len(tasks))
        for done, task_and_result in enumerate(results, 1):
            yield task_and_result
            if progress:
                progress(done, len(tasks))


def _count_workers(machines: Machines, tasks: int) -> int:
    workers = min(machines.workers or available_cores(), tasks)
    if sys.platform == "win32":
        return min(workers, MAX_WINDOWS_WORKERS)
    return workers


def _give_up(task: Any) -> Any:
    raise InputError(Problem.WORKER_KEEPS_DYING)


def _stop_if_set(cancel: threading.Event) -> None:
    if cancel.is_set():
        raise Cancelled


def _in_this_process(
    function: Callable[[Task], Result], waiting: Iterator[Task], cancel: threading.Event
) -> Generator[tuple[Task, Result], None, None]:
    for task in waiting:
        _stop_if_set(cancel)
        yield task, function(task)


def _on_cores(
    start: tuple[Callable[[Task], Result], int, bool],
    waiting: Iterator[Task],
    workers: int,
    crashed: Callable[[Task], Result],
    cancel: threading.Event,
) -> Generator[tuple[Task, Result], None, None]:
    while suspects := (yield from _until_broken(start, waiting, workers, 2 * workers, cancel)):
        one_by_one = iter(suspects)
        while culprits := (yield from _until_broken(start, one_by_one, 1, 1, cancel)):
            yield culprits[0], crashed(culprits[0])


def _until_broken(
    start: tuple[Callable[[Task], Result], int, bool],
    waiting: Iterator[Task],
    workers: int,
    in_flight: int,
    cancel: threading.Event,
) -> Generator[tuple[Task, Result], None, list[Task]]:
    """Run tasks in a new pool, and return those that were in flight if a worker dies.

    ``start`` holds the arguments of `_start`.
    """
    # loky replaces a worker that has grown, which loses nothing.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs")
    pool = loky.ProcessPoolExecutor(workers, initializer=_start, initargs=start)
    running: dict[Future[Result], Task] = {}
    unsent: list[Task] = []
    all_done = False
    try:
        with _interrupts_deferred():
            started = pool.submit(int)  # the first task starts all the workers
        if workers == 1:
            _wait_for_any([started], cancel)
            if started.exception():
                raise InputError(Problem.WORKERS_CANNOT_START)
        while True:
            unsent = list(islice(waiting, in_flight - len(running)))
            while unsent:
                future = pool.submit(_call, unsent[0])
                running[future] = unsent.pop(0)
            if not running:
                all_done = True
                return []
            for future in _wait_for_any(running, cancel):
                result = future.result()
                yield running.pop(future), result
    except BrokenExecutor:
        return [*running.values(), *unsent]
    finally:
        pool.shutdown(kill_workers=not all_done)


def _wait_for_any(
    futures: Collection[Future[Result]], cancel: threading.Event
) -> set[Future[Result]]:
    while True:
        _stop_if_set(cancel)
        finished = wait(futures, timeout=POLL_SECONDS, return_when=FIRST_COMPLETED).done
        if finished:
            return finished


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C back while workers start, here and in them, or they print tracebacks."""
    if sys.platform == "win32":
        yield
        return
    # The first worker would start Python's resource tracker, which unblocks the signal.
    resource_tracker.ensure_running()
    with _handler_deferred():
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # workers inherit it
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _handler_deferred() -> Iterator[None]:
    """Raise no KeyboardInterrupt until the end. A mask is not enough: it binds one thread only."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread is ever interrupted
        return
    caught: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _start(function: Callable[[Any], Any], parent: int, give_way: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop
    if give_way:
        _lower_priority()
    _held.append(function)
    use_one_thread()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)


def _call(task: Any) -> Any:
    return _held[0](task)


def use_one_thread() -> None:
    """Keep the numerical libraries that are loaded from competing with other workers."""
    threadpool_limits(1)
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(1)


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def _on_cluster(
    function: Callable[[Task], Result],
    waiting: Iterator[Task],
    address: str,
    crashed: Callable[[Task], Result],
    cancel: threading.Event,
) -> Generator[tuple[Task, Result], None, None]:
    dask = _import_dask()
    with _connect(dask, address) as client:
        if not client.nthreads():
            logging.getLogger("arrayscore").warning(Message(Notice.NO_WORKERS_YET, address=address))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task, not scattered data, so that it outlives the worker that holds it.
            shared_function = client.submit(bytes, pickle.dumps(function), pure=False)
        running: dict[Any, Task] = {}
        finished = dask.as_completed(loop=client.loop)
        call = _remote_call(__version__)
        try:
            while True:
                _stop_if_set(cancel)
                threads = max(1, sum(client.nthreads().values()))
                room = max(0, 2 * threads - len(running))
                for task in islice(waiting, room):
                    future = client.submit(call, shared_function, pickle.dumps(task), pure=False)
                    running[future] = task
                    finished.add(future)
                if not running:
                    return
                while not finished.has_ready():
                    cancel.wait(POLL_SECONDS)
                    _stop_if_set(cancel)
                for future in finished.next_batch():
                    task = running.pop(future)
                    try:
                        answer = future.result()
                    except dask.KilledWorker:
                        yield task, crashed(task)
                    else:
                        yield task, _unpack(answer, address)
        except (ConnectionError, dask.comm.CommClosedError, dask.CancelledError):
            raise InputError(Problem.SCHEDULER_LOST, address=address) from None


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError(Problem.NEEDS_DASK) from None
    return distributed


def _connect(dask: Any, address: str) -> Any:
    if not re.fullmatch(r"(\w+://)?\S+:\d{1,5}/?", address):
        raise InputError(Problem.NOT_AN_ADDRESS, address=address)
    # The client logs tracebacks on losing the scheduler, which we report in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(Problem.NO_SCHEDULER, address=address) from None


def _remote_call(version: str) -> Callable[[bytes, bytes], RemoteAnswer]:
    """A closure travels by value, so even a worker without this package can say what is wrong."""

    def arrayscore_task(function: bytes, task: bytes) -> "RemoteAnswer":
        import importlib
        import importlib.util
        import socket

        installed = None
        if importlib.util.find_spec("arrayscore"):
            installed = getattr(importlib.import_module("arrayscore"), "__version__", None)
        if installed != version:
            return socket.gethostname(), installed
        work = pickle.loads(function)
        importlib.import_module("arrayscore.parallel").use_one_thread()
        return pickle.dumps(work(pickle.loads(task)))

    return arrayscore_task


def _unpack(answer: RemoteAnswer, address: str) -> Any:
    if isinstance(answer, bytes):
        return pickle.loads(answer)
    host, installed = answer
    problem = Problem.WORKER_HAS_OTHER_RELEASE if installed else Problem.WORKER_LACKS_PACKAGE
    raise InputError(problem, address=address, host=host, installed=installed, version=__version__)
