"""A core's sections: how they lie on each other, and carrying a reader's word from one to all."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from arrayscore.tissue.changes.carrying import (
    chosen_annotations,
    propose_carrying,
    spots_of_markers,
)
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.update import Update, carry_out
from arrayscore.tissue.grid.alignment import Alignment, align
from arrayscore.tissue.grid.looks import look_at
from arrayscore.tissue.study.upgrade import author

__all__ = ["Alignment", "align_sections", "carry_over"]


def align_sections(
    rgb: NDArray[np.uint8], other_rgb: NDArray[np.uint8], *, mpp: float = 1, other_mpp: float = 1
) -> Alignment | None:
    """Lay one section on another, which may be turned, mirrored and differently stained.

    Args:
        rgb: One section, as an 8-bit RGB image of shape (height, width, 3).
        other_rgb: The other.
        mpp: The first's pixel size in µm. Only its ratio to the other's matters.
        other_mpp: The other's.

    Returns:
        None unless they are shown to be the same tissue. Else `Alignment.carry` takes (x, y)
        pixels of the first to the other.
    """
    return align(look_at(rgb, mpp=mpp), look_at(other_rgb, mpp=other_mpp))


def carry_over(
    study: str | Path,
    marker: str | None = None,
    slide: str | None = None,
    *,
    spot: str | None = None,
    to: str | None = None,
    only: str | None = None,
    reader: str | None = None,
    dry_run: bool = False,
) -> Update:
    """Carry readers' regions and classes to each core's other sections: ``tissue carry``.

    Args:
        study: The study's folder.
        marker: The marker on whose sections they were given.
        slide: Or one slide, or folder of spot files.
        spot: Only from the spot of this name, or from this patient's spots.
        to: Only to these markers, parted by commas.
        only: "regions" or "class"; by default both.
        reader: Who the history names; by default the login name.
        dry_run: Only say what would change.

    Returns:
        What changed. Its ``notes`` name each section that got something, and each that did not.
    """
    with open_live(study) as live:
        annotations = chosen_annotations(live.results, marker, slide, spot, only)
        target_ids = spots_of_markers(live.results, to) if to else None
        change = propose_carrying(live, author(reader), annotations, target_ids)
        return carry_out(live, change, dry_run=dry_run, changed=change.spot_count)
