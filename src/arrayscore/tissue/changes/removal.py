"""Taking images out of a study's tables, as one change."""

from collections.abc import Sequence
from pathlib import Path

from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.fits import fit_slides
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.spots import remove
from arrayscore.tissue.study.draft import Draft
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting


def propose_removal(
    live: LiveStudy, sitting: Sitting, paths: Sequence[Path], array: int | None = None
) -> Change:
    """Propose to drop the spots at or under some paths, or only one array of a slide.

    The study remembers all about them.
    """
    with live.draft() as draft:
        remove(draft, paths, array)
        names = [path.resolve().name for path in paths]
        if array:
            names = [f"{name} (array {array})" for name in names]
        return _propose(live, draft, sitting, names)


def propose_slide_removal(live: LiveStudy, sitting: Sitting, slide_id: int) -> Change:
    """Propose to drop one slide, or the spot files of a folder that share their settings."""
    with live.draft() as draft:
        spots = draft.spots.every().values()
        draft.spots.remove(spot.id for spot in spots if spot.current and spot.slide_id == slide_id)
        return _propose(live, draft, sitting, [draft.slides.get(slide_id).label])


def _propose(live: LiveStudy, draft: Draft, sitting: Sitting, names: list[str]) -> Change:
    notices = fit_slides(draft, set())  # sections that were compared with one that has left
    event = NewEvent(sitting=sitting, kind=Kind.REMOVAL, details={"images": names})
    return propose(live, draft, event, notices)
