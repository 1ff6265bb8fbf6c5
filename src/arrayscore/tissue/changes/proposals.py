"""The changes that need no file to be read: settings, thresholds, orientation, places, removal."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.fits import orient
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import set_thresholds
from arrayscore.tissue.changes.readings import require_as_seen
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import NewEntry, Sitting
from arrayscore.tissue.study.records import Orientation


def propose_thresholds(
    live: LiveStudy,
    sitting: Sitting,
    slide_id: int,
    thresholds: Thresholds | None,
    *,
    slide_only: bool,
) -> Change:
    """Propose thresholds that were tried on a slide: for it alone, or for its marker.

    None forgets the lab's own. New thresholds for the marker also replace that slide's.
    """
    with live.draft() as draft:
        marker = live.results.markers[slide_id]
        details = {"marker": marker.label, "settings": {"threshold": thresholds_text(thresholds)}}
        if slide_only:
            set_thresholds(draft, marker.key, slide_id, thresholds)
            details["slide"] = live.results.slide_names[slide_id]
        else:
            set_thresholds(draft, marker.key, None, thresholds)
            set_thresholds(draft, marker.key, slide_id, None)
        return propose(live, draft, NewEvent(sitting=sitting, kind=Kind.SETTINGS, details=details))


def propose_orientation(live: LiveStudy, sitting: Sitting, slide_id: int, label: str) -> Change:
    """Propose a reader's word on how a slide's map lies. ``label`` names one of its fits."""
    with live.draft() as draft:
        orient(draft, slide_id, Orientation(label, sitting.reader))
        details = {"slide": live.results.slide_names[slide_id], "orientation": label}
        event = NewEvent(sitting=sitting, kind=Kind.ORIENTATION, details=details)
        return propose(live, draft, event)


def propose_decision(
    live: LiveStudy,
    sitting: Sitting,
    spot_id: int,
    entries_for: Callable[[SpotResult], Sequence[NewEntry]],
    *,
    seen: str | None,
    shown_because: str = "",
) -> Change:
    """Propose a decision on one spot that reaches beyond it, such as a move to another place.

    The arguments are those of `readings.decide`.
    """
    with live.draft() as draft:
        result = live.spot(spot_id)
        require_as_seen(result, sitting, seen)
        entries = [replace(entry, spot_id=spot_id) for entry in entries_for(result)]
        event = NewEvent(
            sitting=sitting, kind=Kind.DECISION, entries=entries, shown_because=shown_because
        )
        return propose(live, draft, event)


def thresholds_text(thresholds: Thresholds | None) -> str:
    """Return thresholds as the history shows them."""
    if thresholds is None:
        return "default"
    lowest = thresholds.positive or "built-in"
    return f"{lowest},{thresholds.moderate},{thresholds.strong}"
