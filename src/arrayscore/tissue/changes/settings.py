"""Changing a study's settings as they are typed, as one change."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import change_settings
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting


@dataclass(frozen=True, kw_only=True)
class NewSettings:
    """The options of ``tissue report``. What is None stays as it is."""

    marker: str | None = None
    slide: str | None = None
    cutoff: float | str | Sequence[float] | None = None
    threshold: float | str | None = None
    scores: str | None = None
    rules: str | None = None
    combine: str | None = None


def propose_settings(live: LiveStudy, sitting: Sitting, settings: NewSettings) -> Change:
    """Propose a marker's cut-off, thresholds or scales, or the way of combining replicates."""
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    with live.draft() as draft:
        notices = change_settings(draft, **given)
        subject = {name: given.pop(name, None) for name in ("marker", "slide")}
        details = {**subject, "settings": given}
        event = NewEvent(sitting=sitting, kind=Kind.SETTINGS, details=details)
        return propose(live, draft, event, notices)
