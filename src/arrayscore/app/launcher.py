"""``arrayscore-app``: the app as a program with no terminal, which starts from an icon."""

import os
import sys
from pathlib import Path


def main() -> None:
    """Open the first page in the browser."""
    if sys.stdout is None:  # as on Windows; worker processes need streams that they can flush
        sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    from arrayscore.app.server import serve_app

    serve_app()
