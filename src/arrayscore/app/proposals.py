"""The desk's changes that reach beyond one spot. Each is shown before it is applied."""

from collections.abc import Mapping
from dataclasses import replace

from arrayscore.app.desk import Desk
from arrayscore.app.messages import for_page
from arrayscore.app.offers import Proposal
from arrayscore.errors import Code, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.changes import decisions, marks, proposals
from arrayscore.tissue.changes.deeds import Narrator
from arrayscore.tissue.changes.undo import propose_reversal
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.sections import other_stains
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.history import Event
from arrayscore.tissue.study.log import Move


class Notice(Code):
    """What a move does that no patient's row shows."""

    DISPLACES = "{spot} lies at that place. It will count for nobody until it is moved too."
    OTHER_SECTIONS_STAY = (
        "The same core stays with {owner} on {slides}. If the map is wrong, correct the map."
    )


def propose_thresholds(
    desk: Desk, spot_id: int, thresholds: Thresholds | None, *, slide_only: bool
) -> Proposal:
    """Propose thresholds for a spot's slide, or for its marker. None forgets the lab's own."""
    desk.refuse_if_blind()
    result = desk.spot(spot_id)
    change = proposals.propose_thresholds(
        desk.live, desk.sitting, result.spot.slide_id, thresholds, slide_only=slide_only
    )
    subject = result.marker.label or "the stain"
    if slide_only:
        subject += f" on {result.slide}"
    if thresholds is None:
        return Proposal(f"The usual thresholds for {subject}", change)
    densities = proposals.thresholds_text(thresholds).replace(",", ", ")
    return Proposal(f"Thresholds {densities} for {subject}", change)


def propose_usual_thresholds(desk: Desk, spot_id: int) -> Proposal:
    """Propose to forget the thresholds of a spot's slide or, if it has none, of its marker."""
    result = desk.spot(spot_id)
    settings = desk.results.contents.marker_settings.get(result.marker.key)
    slide_only = settings is not None and result.spot.slide_id in settings.by_slide
    return propose_thresholds(desk, spot_id, None, slide_only=slide_only)


def propose_orientation(desk: Desk, slide_id: int, label: str) -> Proposal:
    """Propose one of a slide's fits as the way in which its map lies."""
    desk.refuse_if_blind()
    change = proposals.propose_orientation(desk.live, desk.sitting, slide_id, label)
    return Proposal(f"{desk.results.slide_names[slide_id]} shows the map {in_words(label)}", change)


def propose_move(desk: Desk, spot_id: int, move: Move | None) -> Proposal:
    """Propose another place, patient or role for a spot. None confirms it where it now is."""
    desk.refuse_if_blind()
    change = proposals.propose_decision(
        desk.live,
        desk.sitting,
        spot_id,
        lambda result: decisions.move(desk.results, result, move),
        seen=None,  # the preview is what its reader sees
        shown_because=desk.shown_because(spot_id),
    )
    change = replace(change, notices=_side_effects(desk.results, change.results, spot_id))
    return Proposal(f"{desk.spot_name(spot_id)} {_moving(desk, spot_id, move)}", change)


def propose_acceptance(desk: Desk, seen: Mapping[int, str]) -> Proposal:
    """Propose to accept a page of the gallery. ``seen`` has each spot's state, by its id."""
    change = proposals.propose_acceptance(desk.live, desk.sitting, seen)
    spots = "1 spot" if change.spot_count == 1 else f"{change.spot_count} spots"
    return Proposal(f"The scores of {spots}, accepted as shown", change)


def propose_spread(desk: Desk) -> Proposal:
    """Propose that the marks so far teach the other spots."""
    desk.refuse_if_blind()
    return Proposal("The marks teach the study", marks.propose_spread(desk.live, desk.sitting))


def propose_to_reverse(desk: Desk, event: Event) -> Proposal:
    """Propose to undo one of the sitting's changes, or to redo it if ``event`` is its undo."""
    deed = for_page(Narrator(desk.results).deed(desk.change_of(event)))
    verb = "Redo" if event.undoes else "Undo"
    return Proposal(f"{verb}: you {deed}", propose_reversal(desk.live, desk.sitting, event))


def _side_effects(before: Results, after: Results, spot_id: int) -> tuple[Message, ...]:
    old = before.spots[spot_id]
    new = after.spots[spot_id]
    notices = []
    for other_id, place in after.places.items():
        if place.is_taken and not before.places[other_id].is_taken:
            notices.append(Message(Notice.DISPLACES, spot=after.spots[other_id].spot.name))
    slides = [other.slide for other in other_stains(before, old)]
    if slides and new.patient_key != old.patient_key:
        owner = old.place.core.patient or old.place.core.core
        notices.append(Message(Notice.OTHER_SECTIONS_STAY, owner=owner, slides=listing(slides)))
    return tuple(notices)


def _moving(desk: Desk, spot_id: int, move: Move | None) -> str:
    if move is None:
        return "is in its right place"
    if move.to == spot_id:
        return "goes back to its own place"
    if move.to is not None:
        return f"moves to {desk.spot(move.to).spot.name}"
    if move.patient:
        return f"goes to {move.patient}"
    return "is a control" if move.role == "control" else "is nobody's"
