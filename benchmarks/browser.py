"""Finding the browser in which pages are tested and timed."""

import shutil


def find_chromium() -> str | None:
    """Return Chromium's path. Its headless shell starts several times sooner than the whole."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium")
