"""What can be done to a study without analysing an image.

Each function that changes a study returns an `Update`, which says whose results changed. With
``dry_run`` it only says so. ``reader`` is who the history names; by default the login name.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.atomic import require_writable
from arrayscore.tissue.changes.calibration import propose_calibration
from arrayscore.tissue.changes.deeds import Narrator
from arrayscore.tissue.changes.imports import last_from_file, propose_import
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.changes.marks import propose_marks, propose_spread
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.changes.outputs import write_outputs
from arrayscore.tissue.changes.removal import propose_removal
from arrayscore.tissue.changes.samples import USUAL_SIZE, propose_sample, validation_sample
from arrayscore.tissue.changes.settings import NewSettings, propose_settings
from arrayscore.tissue.changes.sharing import copy_study, pack_report
from arrayscore.tissue.changes.standing import standings
from arrayscore.tissue.changes.undo import last_change, last_undo, numbered_change, propose_reversal
from arrayscore.tissue.changes.update import (
    Update,
    carry_out,
    open_for_reading,
    overdue_effects,
    overdue_lines,
)
from arrayscore.tissue.export import qupath
from arrayscore.tissue.export.blank_sheet import blank_sheet
from arrayscore.tissue.export.cells import write_cells
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.study.history import Kind
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.study.upgrade import author

__all__ = [
    "ScoreSheet",
    "Sitting",
    "Update",
    "calibrate",
    "draw_sample",
    "export_study",
    "history",
    "import_scores",
    "mark_cells",
    "redo",
    "remove_spots",
    "rewrite",
    "sample_sheet",
    "share_report",
    "spread_marks",
    "undo",
    "undo_import",
    "undo_marks",
    "validation",
]

File = str | Path
HISTORY_COLUMNS = ("number", "time", "reader", "change", "in_force", "patients")


def rewrite(
    study: File,
    marker: str | None = None,
    cutoff: float | str | Sequence[float] | None = None,
    combine: str | None = None,
    threshold: float | str | None = None,
    slide: str | None = None,
    *,
    scores: str | None = None,
    rules: str | None = None,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Write the tables and the report again, with any new setting: ``tissue report``.

    The settings are those of `score_spots`. With ``slide``, the threshold is that slide's alone.
    """
    settings = NewSettings(
        marker=marker,
        slide=slide,
        cutoff=cutoff,
        threshold=threshold,
        scores=scores,
        rules=rules,
        combine=combine,
    )
    with open_live(study) as live:
        change = propose_settings(live, author(reader), settings)
        return carry_out(live, change, dry_run=dry_run)


def remove_spots(
    study: File,
    inputs: Sequence[File],
    *,
    array: int | None = None,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Take images, or folders of them, out of the tables. Scoring them again brings them back.

    With ``array``, only that one of a slide's arrays is taken out.
    """
    with open_live(study) as live:
        change = propose_removal(live, author(reader), [Path(path) for path in inputs], array)
        return carry_out(live, change, dry_run=dry_run, changed=change.effects.dropped_spots)


def import_scores(
    study: File,
    sheet: ScoreSheet,
    sitting: Sitting,
    *,
    validation: bool | None = None,
    dry_run: bool = False,
) -> Update:
    """Store a spreadsheet's scores as one change of a reader's.

    With ``validation``, they serve only `agreement` and `calibrate`, and the tables keep the
    machine's. That is the default for blind scores of a sample from `draw_sample`.
    """
    with open_live(study) as live:
        change = propose_import(live, sitting, replace(sheet, path=Path(sheet.path)), validation)
        return carry_out(live, change, dry_run=dry_run, changed=change.spot_count)


def undo_import(study: File, table: File, sitting: Sitting, *, dry_run: bool = False) -> Update:
    """Take back a sitting's last import of a file."""
    with open_live(study) as live:
        return _undo_file(live, sitting, Kind.IMPORT, Path(table), dry_run)


def mark_cells(
    study: File, marks: File, sitting: Sitting, slide: str | None = None, *, dry_run: bool = False
) -> Update:
    """Teach a study its cell types, from a table of marked cells or from QuPath's GeoJSON."""
    with open_live(study) as live:
        change = propose_marks(live, sitting, Path(marks), slide)
        return carry_out(live, change, dry_run=dry_run, changed=change.spot_count)


def undo_marks(study: File, marks: File, sitting: Sitting, *, dry_run: bool = False) -> Update:
    """Take back a reader's last marks from a file."""
    with open_live(study) as live:
        return _undo_file(live, sitting, Kind.MARKS, Path(marks), dry_run)


def spread_marks(study: File, *, reader: str | None = None, dry_run: bool = False) -> Update:
    """Let the marks that were made at the desk teach the other spots, where they show a gain."""
    with open_live(study) as live:
        change = propose_spread(live, author(reader))
        return carry_out(live, change, dry_run=dry_run)


def draw_sample(
    study: File,
    marker: str | None = None,
    size: int = USUAL_SIZE,
    *,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Draw and store a random sample of a marker's spots, which blind sittings then read."""
    with open_live(study) as live:
        change = propose_sample(live, author(reader), marker, size)
        return carry_out(live, change, dry_run=dry_run)


def sample_sheet(study: File) -> pd.DataFrame:
    """Return the validation samples' spots, with empty columns for a reader's scores."""
    with open_live(study) as live:
        return blank_sheet(live.results.spots[spot_id] for spot_id in validation_sample(live))


def validation(study: File) -> pd.DataFrame:
    """Return how far each marker's validation has come, with the columns of `Standing`."""
    with open_live(study) as live:
        return pd.DataFrame([asdict(standing) for standing in standings(live)])


def calibrate(
    study: File,
    marker: str | None = None,
    slide: str | None = None,
    *,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Fit a marker's thresholds and intervals, or one slide's thresholds, to readers' scores."""
    with open_live(study) as live:
        change = propose_calibration(live, author(reader), marker, slide)
        return carry_out(live, change, dry_run=dry_run)


def undo(
    study: File, change: int | None = None, *, reader: str | None = None, dry_run: bool = False
) -> Update:
    """Take back the last change that is in force, or the one with a number from `history`."""
    with open_live(study) as live:
        target = last_change(live) if change is None else numbered_change(live, change)
        return carry_out(live, propose_reversal(live, author(reader), target), dry_run=dry_run)


def redo(study: File, *, reader: str | None = None, dry_run: bool = False) -> Update:
    """Make the change again that was taken back last."""
    with open_live(study) as live:
        change = propose_reversal(live, author(reader), last_undo(live))
        return carry_out(live, change, dry_run=dry_run)


def history(study: File) -> pd.DataFrame:
    """Return who changed what and when (in UTC), oldest first, with the patients it changed."""
    with open_live(study) as live:
        narrator = Narrator(live.results)
        rows = [
            {
                "number": event.id,
                "time": event.action.time,
                "reader": event.action.sitting.reader,
                "change": narrator.deed(event),
                "in_force": event.in_force,
                "patients": event.details.get("patients", []),
            }
            for event in live.study.history.events()
        ]
    return pd.DataFrame(rows, columns=HISTORY_COLUMNS)


def export_study(folder: File, output: File) -> list[Path]:
    """Write the table of cells and files for QuPath into ``output``, and return their paths."""
    with open_live(folder) as live:
        taught_cells = live.assessor.taught_cells
        table = write_cells(Path(output), taught_cells, live.results.spots.values())
        return [table, *qupath.export(live.results, taught_cells, Path(output))]


def share_report(study: File, output: File) -> list[str]:
    """Write the report, with all that it shows and links to, as one zip. Returns notes."""
    output = Path(output)
    if output.suffix.lower() != ".zip":
        raise InputError(Problem.NOT_A_ZIP, path=output)
    require_writable(output)
    with open_study(Path(study)) as opened, tempfile.TemporaryDirectory() as temporary:
        if not opened.old_format:
            live = LiveStudy(opened)
            notes = open_for_reading(live)
            pack_report(opened.folder, live.results, output)
            return notes
        copy = Path(temporary) / opened.folder.name  # writing its report would upgrade the study
        copy_study(opened.folder, copy)
        with open_live(copy) as live:
            write_outputs(live)
            pack_report(live.study.folder, live.results, output)
        return overdue_lines(overdue_effects(LiveStudy(opened))[0])


def _undo_file(live: LiveStudy, sitting: Sitting, kind: Kind, path: Path, dry_run: bool) -> Update:
    target = last_from_file(live, sitting, kind, path)
    entries = [entry for entry in live.results.log if entry.action.id == target.id]
    count = len({(entry.spot_id, entry.slide_id, entry.core) for entry in entries})
    return carry_out(live, propose_reversal(live, sitting, target), dry_run=dry_run, changed=count)
