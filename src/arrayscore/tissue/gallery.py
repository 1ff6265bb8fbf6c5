"""The app's gallery, from Python: a marker's spots in the order of their scores."""

from pathlib import Path

import pandas as pd

from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.proposals import propose_acceptance
from arrayscore.tissue.changes.readings import state_of
from arrayscore.tissue.changes.update import Update, carry_out
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import ENDINGS
from arrayscore.tissue.export.tables import spot_row
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.results.gallery import bands, deeper_doubts, is_read
from arrayscore.tissue.study.folder import picture_stem
from arrayscore.tissue.study.upgrade import author

__all__ = ["accept_spots", "gallery"]

_NAMES = ("slide", "spot", "patient", "tissue_class")
_FURTHER = ("band", "picture", "is_read", "doubts", "id", "state")


def gallery(study: str | Path, marker: str | None = None) -> pd.DataFrame:
    """Return a marker's analysed spots, lowest score first. The study is only read.

    Args:
        study: The study's folder.
        marker: It can be left out if the study has only one.

    Returns:
        A row for each spot, with its names and scores as in ``spots.csv``, and with ``band`` (the
        cut-offs between which it lies), ``picture`` (a JPEG's path), ``is_read`` (a reader has
        decided it) and ``doubts`` (those for which it needs the desk, or empty). `accept_spots`
        needs ``id`` and ``state``.
    """
    with open_live(study) as live:
        results = live.results
        key, _ = choose_marker(results.slides, marker, None)
        scores = [kind.name for kind in results.marker(key).scores if kind.has_column]
        rows = []
        for band, spots in bands(results, key).items():
            for result in spots:
                picture = picture_stem(result.spot.id, result.spot.run_id) + ENDINGS["view"]
                further = {
                    "band": band.label,
                    "picture": live.study.folder / picture,
                    "is_read": is_read(result),
                    "doubts": wording.joined(deeper_doubts(results, result)),
                    "id": result.spot.id,
                    "state": state_of(result, author(None)),
                }
                rows.append(spot_row(result) | further)
    return pd.DataFrame(rows, columns=[*_NAMES, *scores, *_FURTHER])


def accept_spots(
    study: str | Path, spots: pd.DataFrame, *, reader: str | None = None, dry_run: bool = False
) -> Update:
    """Accept the machine's scores for some rows of `gallery`, as one change.

    Rows that are read already stay as they are. Raises `InputError`, and accepts none, if a row
    has ``doubts`` or its spot has changed since. ``reader`` is by default the login name.
    """
    seen = dict(zip(spots["id"].tolist(), spots["state"], strict=True))
    with open_live(study) as live:
        change = propose_acceptance(live, author(reader), seen)
        return carry_out(live, change, dry_run=dry_run, changed=change.spot_count)
