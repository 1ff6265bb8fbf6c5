"""The changes that need no file to be read: thresholds, orientation, places and acceptances."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.effects import effects_between, full_name
from arrayscore.tissue.changes.fits import orient, positions_of
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.markers import set_thresholds
from arrayscore.tissue.changes.readings import require_as_seen, state_of
from arrayscore.tissue.export import wording
from arrayscore.tissue.export.cards import is_unsettled
from arrayscore.tissue.grid.fit import MapFit, every_fit
from arrayscore.tissue.results import actions, gallery
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.markers import Marker, Thresholds
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Action, Entry, NewEntry, Sitting
from arrayscore.tissue.study.records import Orientation


class Problem(Code):
    """Why thresholds, an orientation or an acceptance are refused."""

    NO_LOWEST_THRESHOLD = "This marker needs a density from which a cell is positive"
    NO_SUCH_FIT = "That is not one of this slide's fits; open the slide again"
    SPOTS_CHANGED = "{spot} has changed since you saw it, so nothing was accepted; look again"
    NEEDS_A_CLOSER_LOOK = (
        "{spot} has a doubt that its picture alone cannot answer ({doubt}); "
        "leave it out, and decide on it at the desk"
    )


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
        if thresholds:
            require_lowest_threshold(marker, thresholds)
        details = {"marker": marker.label, "settings": {"threshold": thresholds_text(thresholds)}}
        if slide_only:
            set_thresholds(draft, marker.key, slide_id, thresholds)
            details["slide"] = live.results.slide_names[slide_id]
        else:
            set_thresholds(draft, marker.key, None, thresholds)
            set_thresholds(draft, marker.key, slide_id, None)
        return propose(live, draft, NewEvent(sitting=sitting, kind=Kind.SETTINGS, details=details))


def require_lowest_threshold(marker: Marker, thresholds: Thresholds) -> None:
    """Only for a nuclear stain can the network say which cells are positive."""
    if not thresholds.positive and marker.stain != "nuclear":
        raise InputError(Problem.NO_LOWEST_THRESHOLD)


def fits_of(live: LiveStudy, slide_id: int) -> list[MapFit]:
    """Return the ways in which a slide's map could lie."""
    slide = live.results.slides.get(slide_id)
    if not slide or not slide.array_map:
        return []
    return every_fit(positions_of(live.study, slide_id), slide.array_map)


def propose_orientation(live: LiveStudy, sitting: Sitting, slide_id: int, label: str) -> Change:
    """Propose a reader's word on how a slide's map lies. ``label`` names one of its fits."""
    with live.draft() as draft:
        if label not in [fit.label for fit in fits_of(live, slide_id)]:
            raise InputError(Problem.NO_SUCH_FIT)
        slide = live.results.slides[slide_id]
        is_confirmed = slide.orientation is not None and slide.orientation.label == label
        if not is_confirmed or is_unsettled(slide):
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


def propose_acceptance(live: LiveStudy, sitting: Sitting, seen: Mapping[int, str]) -> Change:
    """Propose to accept the machine's answers for several spots, as one decision.

    ``seen`` has, by spot, the `state_of` it that the reader was shown. A spot that a reader has
    already scored stays theirs. One that has changed, or needs a closer look, refuses them all.
    """
    live.sync(measurements=False)
    live.catch_up()
    entries: list[NewEntry] = []
    for spot_id, state in seen.items():
        entries += _accepted_at_a_glance(live, sitting, spot_id, state)

    # No draft is needed, whose results would take seconds to work out in a large study.
    last_event, _ = live.version
    action = Action(id=last_event + 1, sitting=sitting, time="")
    results = live.results.supposing([Entry(**vars(entry), action=action) for entry in entries])
    effects = effects_between(live.results, results)
    details = {
        "accepted": len({entry.spot_id for entry in entries}),
        "patients": list(dict.fromkeys(change.patient for change in effects.patients)),
    }
    event = NewEvent(
        sitting=sitting,
        kind=Kind.DECISION,
        details=details,
        entries=entries,
        shown_because="gallery",
    )
    return Change(
        event=event,
        files={},
        based_on=last_event,
        notices=(),
        effects=effects,
        results=results,
        lessons=live.lessons,
    )


def _accepted_at_a_glance(
    live: LiveStudy, sitting: Sitting, spot_id: int, seen: str
) -> list[NewEntry]:
    result = live.spot(spot_id)
    if seen != state_of(result, sitting):
        raise InputError(Problem.SPOTS_CHANGED, spot=full_name(result))
    if gallery.is_read(result):
        return []
    if doubts := gallery.deeper_doubts(live.results, result):
        doubt = wording.words(doubts[0])
        raise InputError(Problem.NEEDS_A_CLOSER_LOOK, spot=full_name(result), doubt=doubt)
    return actions.accept(result, sitting)


def thresholds_text(thresholds: Thresholds | None) -> str:
    """Return thresholds as the history shows them."""
    if thresholds is None:
        return "default"
    lowest = thresholds.positive or "built-in"
    return f"{lowest},{thresholds.moderate},{thresholds.strong}"
