"""The reports and exports that the app writes into a study's folder, and serves from there.

They are made from a connection of their own, so that no reader waits for the study's turn.
"""

import re
import threading
from datetime import datetime
from pathlib import Path
from weakref import WeakKeyDictionary

from fastapi.responses import FileResponse

from arrayscore.app.open_studies import OpenStudy
from arrayscore.errors import Code, InputError
from arrayscore.files.report import PAGE
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.study.folder import OUTPUTS

OUTCOMES = "outcomes"
AGREEMENT = "agreement"
EXPORTS = "exports"
FIGURE = r"figures/\d\d+-[\w-]+\.(svg|pdf)"

# Charts are drawn by settings that the whole process shares, so reports take turns.
drawing = threading.Lock()

_MEDIA_TYPES = {
    ".html": "text/html",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".md": "text/plain",
}
_written_versions = WeakKeyDictionary[OpenStudy, tuple[int, int]]()


class Problem(Code):
    """Why a file is not served."""

    NOT_WRITTEN = "The app has written no such file; go back, and make it again"


def bring_up_to_date(study: OpenStudy) -> None:
    """Write the study's tables, workbook and report, unless this state of it was written."""
    with study.turn() as live:
        version = live.study.history.last_id(), live.study.measurements.last_id()
    is_whole = all((study.folder / name).exists() for name in OUTPUTS)
    if is_whole and _written_versions.get(study) == version:
        return
    with open_live(study.folder) as live:
        study.news += write_outputs(live)
        _written_versions[study] = live.version


def written_file(study: OpenStudy, folder: str, name: str, pattern: str) -> FileResponse:
    """Serve a file below one of a study's folders, if its name is one that the app writes there."""
    if not re.fullmatch(pattern, name):
        raise InputError(Problem.NOT_WRITTEN)
    path = study.folder.resolve() / folder / name
    if not path.is_file() or path.is_symlink():
        raise InputError(Problem.NOT_WRITTEN)
    if path.suffix in _MEDIA_TYPES:
        return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def any_of(*names: str) -> str:
    """Return the pattern of exactly these names."""
    return "|".join(map(re.escape, names))


def last_written(folder: Path) -> str | None:
    """Say when the report in a folder was written, if there is one."""
    if not (folder / PAGE).is_file():
        return None
    time = datetime.fromtimestamp((folder / PAGE).stat().st_mtime)
    return f"{time.day} {time:%B %Y, %H:%M}"
