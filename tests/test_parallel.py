import math
import os
from concurrent.futures import BrokenExecutor

import pytest

from arrayscore.parallel import run_tasks


@pytest.mark.parametrize("workers", [1, 2])
def test_every_task_comes_back_with_its_own_result(workers):
    results = sorted(run_tasks(math.factorial, range(20), workers=workers))
    assert results == [(n, math.factorial(n)) for n in range(20)]


def test_a_dead_worker_raises_and_does_not_hang():
    with pytest.raises(BrokenExecutor):
        list(run_tasks(os._exit, [1, 1], workers=2))
