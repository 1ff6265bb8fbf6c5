"""Taking images out of a study's tables, as one change."""

from collections.abc import Sequence
from pathlib import Path

from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.fits import fit_slides
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.spots import remove
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting


def propose_removal(live: LiveStudy, sitting: Sitting, paths: Sequence[Path]) -> Change:
    """Propose to drop the spots at or under some paths. The study remembers all about them."""
    with live.draft() as draft:
        remove(draft, paths)
        notices = fit_slides(draft, set())  # sections that were compared with one that has left
        details = {"images": [path.resolve().name for path in paths]}
        event = NewEvent(sitting=sitting, kind=Kind.REMOVAL, details=details)
        return propose(live, draft, event, notices)
