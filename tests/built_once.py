"""Sharing a costly fixture between the processes of one test run."""

import os
import pickle

from filelock import FileLock


def built_once(tmp_path_factory, name, build):
    """Return ``build(folder)``, which only the first process that asks for ``name`` calls.

    The folder is new and empty. The result must pickle, and no test may change the folder.
    """
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent  # each process has a folder of its own inside that of the run
    stored = root / f"{name}.pickle"
    with FileLock(root / f"{name}.lock"):
        if not stored.exists():
            stored.write_bytes(pickle.dumps(build(tmp_path_factory.mktemp(name))))
    return pickle.loads(stored.read_bytes())
