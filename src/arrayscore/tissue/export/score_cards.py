"""Markers and kinds of score, as the report's and the desk's scripts get them."""

from typing import Any

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.kinds import KINDS, ScoreKind
from arrayscore.tissue.score.markers import Marker, in_usual_order

Json = dict[str, Any]


def score_card(kind: ScoreKind) -> Json:
    """Return how a score is written, and how it is typed.

    A level's ``digit`` gives it at the desk: its own number, or for a word its place in the list.
    ``example`` is what an empty field for a number says.
    """
    levels = []
    for place, level in enumerate(kind.levels):
        digit = place if kind.form == "words" else level.value
        levels.append(
            {
                "value": level.value,
                "text": level.label,
                "meaning": level.meaning,
                "digit": str(digit),
            }
        )
    return {
        "name": kind.name,
        "label": kind.label,
        "short": kind.short,
        "in_summary": kind.label if kind.name == kinds.PROPORTION.name else kind.short,
        "unit": kind.unit,
        "decimals": kind.decimals,
        "levels": levels,
        "key": kind.key,
        "example": "such as 40 or <1" if kind.takes_ranges else f"0 to {kind.highest:g}",
        "takes_ranges": kind.takes_ranges,
        "shorthands": kind.shorthands,
        "refines_status": kind.refines_status,
        "of_patient": kind.belongs_to == "patient",
    }


def every_score_card() -> list[Json]:
    """Return every kind of score but the status, which has its own place on a page."""
    return [score_card(kind) for kind in KINDS.values() if kind != kinds.STATUS]


def marker_cards(results: Results) -> dict[str, Json]:
    """Return the study's markers in their usual order, by key. An unnamed stain's is empty."""
    names = in_usual_order(set(results.marker_names.values()))
    return {name or "": _marker_card(results.marker(name)) for name in names}


def cuts_of(marker: Marker) -> list[float]:
    """Return the values at which a marker's status changes, as a page would write them."""
    scale = marker.status or marker.cutoffs
    return [round(cut, 3) for cut in scale.cuts] if scale else []


def _marker_card(marker: Marker) -> Json:
    """``brief`` names the scores that a small card has room for, besides the headline."""
    brief = []
    for kind in marker.scores:
        has_letter = kind.key not in ("", kinds.DIGITS)
        is_shown_apart = kind in (*kinds.SCALES["quickscore"], kinds.HER2_ULTRALOW)
        if has_letter and kind.belongs_to == "spot" and not is_shown_apart:
            brief.append(kind.name)
    return {
        "label": marker.label,
        "headline": marker.headline.name,
        "brief": brief,
        "statuses": marker.statuses,
        "cuts": cuts_of(marker),
        "percent_name": kinds.TPS.short if marker.lists(kinds.CPS.name) else "",
    }
