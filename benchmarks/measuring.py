"""Measuring time and memory."""

import subprocess
import sys
import time
from collections.abc import Callable

import pandas as pd

# The high-water mark of a fresh process. getrusage would include this one's, which it inherits.
_PROBE = """
import atexit, pathlib, re
from arrayscore.cli.main import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(*arguments: object) -> float:
    """Run the command line, and return the most memory that its process held. Needs Linux."""
    command = [sys.executable, "-c", _PROBE, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return int(output.split()[-1]) * 1024 / 1e6


def results(rows: dict[str, str]) -> pd.DataFrame:
    """Return a table of measures and their results."""
    return pd.Series(rows, name="Result").rename_axis("Measure").to_frame()
