"""What the page is told of a decision, and of its undo."""

from collections.abc import Sequence

from arrayscore.app.desk import Desk
from arrayscore.app.views import revision_view, spot_view
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.study.history import Event
from arrayscore.tissue.study.log import NewEntry


def decision_reply(desk: Desk, spot_id: int, stored: Sequence[NewEntry]) -> Json:
    """Return the spot as it now is, and a line that names its marker and what was stored."""
    name = desk.spot_name(spot_id)
    said = f"Saved on {name}: you {_deeds(stored)}" if stored else f"Nothing changed on {name}"
    reply = {"said": said, "spot": spot_view(desk, spot_id), "is_stored": bool(stored)}
    return reply | revision_view(desk) if stored else reply


def reversal_reply(desk: Desk, event: Event) -> Json:
    """Say which decision was undone or, if ``event`` was its undo, made again."""
    decision_id = event.undoes or event.id
    entries = [entry for entry in desk.results.log if entry.action.id == decision_id]
    verb = "Redone" if event.undoes else "Undone"
    spot_count = len({entry.spot_id for entry in entries})
    if spot_count > 1:
        said = f"{verb}: you accepted {spot_count} spots in the gallery"
        return {"said": said, "spot_id": next(iter(desk.results.heirs[entries[0].spot_id or 0]), 0)}
    for entry in entries:
        for spot_id in desk.results.heirs.get(entry.spot_id or 0, ()):
            said = f"{verb} on {desk.spot_name(spot_id)}: you {_deeds(entries)}"
            return {"said": said, "spot_id": spot_id}
    return {"said": f"{verb}: you {_deeds(entries)}"}


def _deeds(entries: Sequence[NewEntry]) -> str:
    return " and ".join(dict.fromkeys(map(wording.deed, entries))) or "decided"
