"""All that a pack says of a spot. Nothing that a user has typed or named may get in here.

Notes, and the names of slides, files, blocks and cores, often hold patients' ids.
"""

from dataclasses import replace

from arrayscore.errors import Message
from arrayscore.tissue.export.score_cards import Json, cuts_of, score_card
from arrayscore.tissue.export.wording import words
from arrayscore.tissue.packs.messages import Notice
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.assessment import Answer
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.score.reasons import MISPLACED, Reason, Why

# The classes that a reader can give, by their keys, each with its label.
CLASSES = {
    "t": ("tumour", "Tumour"),
    "n": ("normal", "Normal"),
    "d": ("dcis", "DCIS"),
    "s": ("stroma", "Stroma"),
    "f": ("fat", "Fat"),
    "x": ("invalid", "Can't assess"),
}
# The only reasons with text among their values that are told: that text is a class or a stain.
_NAME_NO_FILE = {
    Why.NO_DAB,
    Why.CLASSED_WITHOUT_DAB,
    Why.CLASSED_AS,
    Why.CLASS_HIDES_EPITHELIUM,
    Why.CLASS_LACKS_EPITHELIUM,
    Why.UNCERTAIN_CLASS,
    Why.UNCERTAIN_SCORE,
}
# A pack can neither show nor settle whose a spot is.
_ABOUT_THE_MAP = {*MISPLACED, Why.CORE_WITHOUT_PATIENT, Why.NOT_IN_MAP}


def offered_scores(marker: Marker) -> list[ScoreKind]:
    """Return the scores that have a key, but for a patient's own: the reader cannot know her."""
    return [kind for kind in marker.scores if kind.key and kind.belongs_to == "spot"]


def marker_card(marker: Marker) -> Json:
    """Return a marker's label, and the scores that its spots take."""
    return {
        "label": marker.label,
        "scores": [score_card(kind) | {"highest": kind.highest} for kind in offered_scores(marker)],
        "with_ranges": [kind.name for kind in offered_scores(marker) if kind.takes_ranges],
    }


def shown_answer(result: SpotResult) -> Answer:
    """Return the machine's answer as a pack shows it, and as accepting it stores it."""
    machine = result.measured.answer
    scores = result.marker.shown(machine.scores)
    return replace(machine, reasons=(), scores=scores, class_confirmed=False)


def answer_card(result: SpotResult) -> Json:
    """Return the machine's answer in words. What other readers have said is no part of it."""
    answer = shown_answer(result)
    headline = result.marker.headline
    rows = []
    for kind in result.marker.scores:
        value = getattr(answer.scores, kind.name, None)
        if value is not None and kind not in (headline, kinds.STATUS):
            rows.append([kind.label, kind.worded(value)])
    if answer.scores.epithelial_nuclei is not None:
        rows.append(["Cells counted", str(answer.scores.epithelial_nuclei)])
    value = getattr(answer.scores, headline.name)
    card: Json = {
        "is_scored": answer.status == "scored",
        "headline": "No score" if value is None else headline.worded(value),
        "tissue_class": answer.tissue_class,
        "status": answer.scores.marker_status,
        "rows": rows,
        "reasons": _reasons(result),
    }
    if headline.form == "words":
        card["status"] = None  # it would only say the same
    if headline.name == kinds.CPS.name and value is not None:
        card["headline"] = f"{headline.short} {value:g}"
    if headline.name == kinds.PERCENT.name and value is not None:
        card["percent"] = value  # the page writes it so that it is not rounded on to a cut-off
        card["cuts"] = cuts_of(result.marker)
    return card


def _reasons(result: SpotResult) -> list[str]:
    answer = result.measured.answer if result.verdict.fields else result.answer
    told = [_in_words(reason) for reason in answer.reasons if reason.why not in _ABOUT_THE_MAP]
    return list(dict.fromkeys(told))


def _in_words(reason: Reason) -> str:
    has_text = any(isinstance(value, str) for value in reason.values)
    if has_text and reason.why not in _NAME_NO_FILE:
        return Message(Notice.DOUBT_WITHHELD)
    return words(reason)
