"""A change that a page has been shown, and that is made only if its user agrees."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from arrayscore.app.messages import Problem, for_page
from arrayscore.errors import InputError, Message
from arrayscore.tissue.changes.batches import Notice as BatchNotice
from arrayscore.tissue.changes.change import Change, apply
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.messages import Notice as ChangeNotice
from arrayscore.tissue.changes.models import Notice as ModelNotice
from arrayscore.tissue.changes.previews import headline, preview_lines
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid.messages import Notice as GridNotice
from arrayscore.tissue.inputs.messages import Notice as InputNotice
from arrayscore.tissue.score.teaching.messages import Notice as TeachingNotice

KEPT = 4  # for several tabs; each holds the results of a whole study

# The notices that speak against a change, which must not be lost among the others.
_WARNINGS = (
    GridNotice.SHOWS_THE_MAP_WITH_STRAYS,
    GridNotice.UNLIKE_ITS_BLOCK,
    GridNotice.NOT_SHOWN_TO_MATCH,
    ChangeNotice.OVERRULES,
    ChangeNotice.REPLACES_MACHINE,
    ChangeNotice.INTERVALS_LAPSE,
    TeachingNotice.NO_GAIN,
    BatchNotice.ONLY_IF_THE_SCANNER,
    BatchNotice.STILL_DIFFERS,
    ModelNotice.DIFFERS,
    ModelNotice.OF_AN_UNNAMED_STAIN,
    ModelNotice.COMBINES_OTHERWISE,
    InputNotice.MODEL_LESSONS_LEFT_OUT,
    InputNotice.MODEL_QUICKSCORE_LEFT_OUT,
    InputNotice.MODEL_WITHOUT_SETTINGS,
    InputNotice.MODEL_OF_OTHER_CHROMOGEN,
)


@dataclass(frozen=True)
class Proposal:
    """A change with its preview, and a title that says what was asked for."""

    title: str
    change: Change


@dataclass(frozen=True)
class _Offer:
    proposal: Proposal
    propose: Callable[[], Proposal]
    blind: bool


class Offers:
    """One address's offers, each known by a digest of its preview. Hold the study's turn."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Offer] = {}

    def make(self, propose: Callable[[], Proposal], *, blind: bool = False) -> Json:
        """Work a change out, and return the preview that ``preview.js`` shows."""
        offer = _Offer(proposal=propose(), propose=propose, blind=blind)
        preview = _preview(offer.proposal, blind=blind)
        self._by_id.pop(preview["id"], None)
        self._by_id[preview["id"]] = offer
        while len(self._by_id) > KEPT:
            del self._by_id[next(iter(self._by_id))]
        return preview

    def accept(self, live: LiveStudy, offer_id: str) -> Json:
        """Make a change, if it still does what was shown."""
        offer = self._by_id.pop(offer_id, None)
        if not offer:
            raise InputError(Problem.PREVIEW_OUTDATED)
        proposal = offer.proposal
        if proposal.change.based_on != live.study.history.last_id():
            proposal = offer.propose()
            if _preview(proposal, blind=offer.blind)["id"] != offer_id:
                raise InputError(Problem.PREVIEW_OUTDATED)
        apply(live, proposal.change)
        if proposal.change.is_empty:
            return {"said": "Nothing changed: it was so already"}
        said = f"Saved. {proposal.title}."
        if not offer.blind:
            said += f" {headline(proposal.change.effects)}"
        return {"said": said}


def _preview(proposal: Proposal, *, blind: bool) -> Json:
    """The id also stands for the edits and entries, since two changes may read alike."""
    change = proposal.change
    notices = [] if blind else list(dict.fromkeys(change.notices))
    warnings = [for_page(notice) for notice in notices if _warns(notice)]
    notes = [for_page(notice) for notice in notices if not _warns(notice)]
    lines = [] if blind else [for_page(line) for line in preview_lines(change.effects)]
    shown = repr([proposal.title, lines, change.event.edits, change.event.entries])
    offer_id = hashlib.sha256(shown.encode()).hexdigest()
    return {
        "id": offer_id,
        "title": proposal.title,
        "warnings": warnings,
        "notes": notes,
        "lines": lines,
    }


def _warns(notice: str) -> bool:
    return isinstance(notice, Message) and notice.code in _WARNINGS
