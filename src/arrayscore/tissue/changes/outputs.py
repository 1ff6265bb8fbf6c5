"""Writing a study's tables, workbook, overlays and report, without losing anyone's edits."""

import hashlib
import tempfile
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import filelock

from arrayscore import __version__
from arrayscore.errors import Message
from arrayscore.files.atomic import write_atomically, write_table
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice
from arrayscore.tissue.export.overlay import draw_overlay
from arrayscore.tissue.export.report import write_report
from arrayscore.tissue.export.tables import write_tables
from arrayscore.tissue.export.workbook import write_workbook
from arrayscore.tissue.measure.pictures import OVERLAY
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.assessment import RULES
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.study.folder import (
    OUTPUTS,
    OUTPUTS_LOCK,
    PICTURES,
    picture_stem,
    remove_partial_files,
)
from arrayscore.tissue.study.store import Study

Turn = AbstractContextManager[Any]  # a lock, for a program whose threads share the study
_ALONE = nullcontext()
_RELEASE = "release"  # stands among the written files, for the one that wrote the tables
_VERSION = "version"  # likewise, for the state of the study that they show
_THIS_RELEASE = [f"{__version__}/{RULES}"]


def write_outputs(live: LiveStudy, turn: Turn = _ALONE) -> list[Message]:
    """Write all that is derived from the study as it now stands. Returns notices."""
    with _outputs_lock(live.study), turn, tempfile.TemporaryDirectory() as name:
        folder = live.study.folder
        remove_partial_files(folder, *OUTPUTS, f"{PICTURES}/*{OVERLAY}")
        live.sync()
        live.catch_up()
        live.cache.save()
        results = live.results
        write_tables(Path(name), results.spots.values(), results.patients)
        write_workbook(Path(name), results)
        notices = _publish(live.study, Path(name), live.version, _ALONE)
        _draw_overlays(live)
        write_report(folder, results)
    return notices


def write_only_tables(live: LiveStudy, turn: Turn = _ALONE) -> list[Message]:
    """Write the two tables, holding ``turn`` only for moments, so that a reader is not held up."""
    with _outputs_lock(live.study), tempfile.TemporaryDirectory() as name:
        with turn:
            live.sync()
            live.catch_up()
            live.cache.save()
            spots = list(live.results.spots.values())
            patients = dict(live.results.patients)
            version = live.version
        write_tables(Path(name), spots, patients)
        return _publish(live.study, Path(name), version, turn)


def overlay_of(live: LiveStudy, result: SpotResult) -> bytes:
    """Return the rings of a measured spot's cells, as SVG."""
    cells = called(live.assessor.taught_cells(result.spot), result.marker)
    return draw_overlay(cells, result.marker, result.verdict.regions, result.spot.corner)


def written_by_this_release(study: Study) -> bool:
    """Say whether the tables in a study's folder were worked out by today's rules."""
    return study.written_files.digests([_RELEASE]).get(_RELEASE) == _THIS_RELEASE


def tables_are_current(live: LiveStudy) -> bool:
    """Say whether the tables were written since the study's last change or measurement."""
    return live.study.written_files.digests([_VERSION]).get(_VERSION) == _as_recorded(live.version)


def was_edited(study: Study, name: str, digests: dict[str, list[str]]) -> bool:
    """Say whether a table holds something else than what the study wrote into it."""
    content = study.read_file(name)
    return content is not None and name in digests and _digest(content) not in digests[name]


def _outputs_lock(study: Study) -> filelock.BaseFileLock:
    """Programs take turns, and each writes the latest results, so none overwrites newer ones."""
    study.make_writable()
    return filelock.FileLock(study.folder / OUTPUTS_LOCK)


def _publish(study: Study, new_files: Path, version: tuple[int, int], turn: Turn) -> list[Message]:
    """Move new tables into the study, and set aside any old one that someone has typed into."""
    contents = {path.name: path.read_bytes() for path in sorted(new_files.iterdir())}
    with turn:
        digests = study.written_files.digests(contents)
    notices = [_set_aside(study, name) for name in contents if was_edited(study, name, digests)]
    # Both contents are recorded first, so that neither passes for an edit after a crash.
    either = {
        name: [_digest(content), _digest(study.read_file(name) or b"")]
        for name, content in contents.items()
    }
    with turn, study.transaction():
        study.written_files.record(either | {_RELEASE: _THIS_RELEASE})
    for name, content in contents.items():
        write_table(study.folder / name, content)
    with turn, study.transaction():
        study.written_files.record({_VERSION: _as_recorded(version)})
    return notices


def _set_aside(study: Study, name: str) -> Message:
    """Copy it, since a file that Excel has open cannot be renamed."""
    path = study.folder / name
    content = path.read_bytes()
    day = datetime.fromtimestamp(path.stat().st_mtime).strftime("%Y-%m-%d")
    for number in count(1):
        label = f"edited {day}" if number == 1 else f"edited {day}, {number}"
        kept = path.with_stem(f"{path.stem} ({label})")
        if study.read_file(kept.name) in (None, content):
            break
    write_atomically(kept, content)
    return Message(Notice.EDITED_FILE_KEPT, name=name, kept_name=kept.name)


def _draw_overlays(live: LiveStudy) -> None:
    """Draw those that are missing, or were drawn under other settings, marks or regions."""
    study = live.study
    measured = [result for result in live.results.spots.values() if result.spot.measured]
    by_name = {
        picture_stem(result.spot.id, result.spot.run_id) + OVERLAY: result for result in measured
    }
    drawn_from = study.written_files.digests(by_name)
    outdated = {}
    for name, result in by_name.items():
        key = live.assessor.key(result.spot, result.verdict.regions)
        if drawn_from.get(name) != [key] or not (study.folder / name).exists():
            outdated[name] = [key]
    if not outdated:
        return
    with study.transaction():
        study.written_files.record(dict.fromkeys(outdated, ()))  # unknown, should this be stopped
    for name in outdated:
        write_atomically(study.folder / name, overlay_of(live, by_name[name]), durable=False)
    with study.transaction():
        study.written_files.record(outdated)


def _as_recorded(version: tuple[int, int]) -> list[str]:
    return [str(number) for number in version]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
