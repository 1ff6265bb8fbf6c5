"""Staining runs and scanners: how a marker's slides differ, and correcting that."""

from pathlib import Path

import pandas as pd

from arrayscore.tissue.changes.batches import propose_by_name
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.update import Update, carry_out
from arrayscore.tissue.export.batches import COLUMNS, batch_rows
from arrayscore.tissue.study.upgrade import author

__all__ = ["compare_slides", "correct_slides"]


def compare_slides(study: str | Path) -> pd.DataFrame:
    """Return a row for each slide whose marker has other slides, or a model.

    ``counterstain``, ``controls`` and ``patients`` are its densities as multiples of the usual
    ones, after the ``gain`` of any correction. ``beside`` says whether the usual ones are the
    "study"'s or the "model"'s.
    """
    with open_live(study) as live:
        table = pd.DataFrame(batch_rows(live.results).values(), columns=COLUMNS)
    return table.astype(dict.fromkeys(("counterstain", "controls", "patients"), float))


def correct_slides(
    study: str | Path,
    by: str,
    *,
    marker: str | None = None,
    slide: str | None = None,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Bring the slides that differ in line with their marker's others.

    Args:
        study: The study's folder.
        by: "controls"; "counterstain", where only the scanner differs; "accepting", where the
            difference is the tissue's own; or "none", to take a correction away.
        marker: Only this marker's slides.
        slide: Only this slide, even if it was not found to differ.
        reader: Who is named in the history; by default the login name.
        dry_run: Only say what would change.
    """
    with open_live(study) as live:
        change = propose_by_name(live, author(reader), by, marker, slide)
        return carry_out(live, change, dry_run=dry_run)
