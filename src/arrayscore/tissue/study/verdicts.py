"""What a reader's verdict makes of a spot's row."""

from typing import Any

from arrayscore.tissue.classify.names import EPITHELIAL, TUMOUR
from arrayscore.tissue.score import scales
from arrayscore.tissue.study.decisions import Decision

Row = dict[str, Any]
SCORES = (
    *("percent_positive", "percent_low", "percent_high", "quickscore_proportion"),
    *("quickscore_strength", "allred", "h_score", "irs", "marker_status"),
)
_KEPT = (*SCORES, "positive_nuclei", "mean_intensity", "mapped")
ACCEPTED = ("status", "tissue_class", "epithelial_nuclei", *_KEPT)  # what accepting stores


def is_unread(row: Row) -> bool:
    """Say whether no reader has given or accepted a spot's scores. A class alone is neither."""
    return row.get("reviewed") in (None, "class")


def is_confirmed_tumour(row: Row) -> bool:
    """Say whether a spot is tumour, and its class is confirmed."""
    return bool(row["tissue_class"] == TUMOUR and row["class_confirmed"])


def reviewed(row: Row, verdict: Decision, status: scales.Scale | None) -> Row:
    """Return the row with the reader's values. A score that they leave open is empty."""
    accepted, name = verdict.get("accepted"), verdict["tissue_class"]
    given = {key: verdict[key] for key in SCORES if verdict.get(key) is not None}
    said = ["accepted"] * bool(accepted) + ["class"] * bool(name) + ["scores"] * bool(given)
    result: Row = row | (accepted or {}) | {"source": "reader", "reader": verdict["reader"]}
    result |= {
        "reviewed": " and ".join(said),
        "class_confirmed": bool(name) or row["class_confirmed"] or bool(accepted),
    }
    result["tissue_class"] = name = name or result["tissue_class"]
    cleared: Row = {"refer": False, "reasons": [], "doubts": [], "faulty": False, "posteriors": {}}
    if (
        not given
        and name not in EPITHELIAL
        and (verdict["tissue_class"] or result["status"] != "scored")
    ):
        state = "missing" if accepted and accepted["status"] == "missing" else "not_scored"
        reason = "Not assessable" if name == "invalid" else f"Classed as {name}"
        return result | dict.fromkeys(_KEPT) | cleared | {"status": state, "reasons": [reason]}
    if not given and not accepted:  # only the class is confirmed; the scores are still in question
        more = [] if row["status"] == "scored" else ["The reader gave a class, but no score yet"]
        return result | {"refer": row["refer"] or bool(more), "reasons": more or row["reasons"]}
    if given:
        result |= _scores(given, accepted or {}, status) | {"status": "scored"}
        if not verdict["tissue_class"] and name not in EPITHELIAL:
            result |= {"tissue_class": "epithelial"}
    elif result["status"] == "scored":
        result["marker_status"] = status and status.level(result["percent_positive"])
    if result["status"] != "scored":
        cleared |= {"refer": True, "reasons": ["The reader gave a class, but no score yet"]}
    elif result["percent_low"] is None or (status and not result["marker_status"]):
        cleared |= {
            "refer": True,
            "reasons": ["The reader's score leaves the status open: give a percent"],
        }
    return result | cleared


def _scores(given: Row, accepted: Row, status: scales.Scale | None) -> Row:
    percent, level = given.get("percent_positive"), given.get("quickscore_proportion")
    strength = given.get("quickscore_strength")
    low, high = None, None
    if percent is not None:
        low = high = percent
    elif level is not None:
        low, high = (0, 0) if level == 0 else scales.QUICKSCORE_PROPORTION.bounds(level)
    elif status and given.get("marker_status") in status.levels:
        low, high = status.bounds(given["marker_status"])
    if strength == 0 and percent is None and not low:
        low = high = 0
    theirs = accepted.get("percent_positive")
    if percent is None and theirs is not None and (low is None or low <= theirs <= (high or 0)):
        low = high = theirs
    if strength is None:
        strength = 0 if high == 0 else accepted.get("quickscore_strength") or None
    result: Row = dict.fromkeys(_KEPT) | {
        "quickscore_strength": strength,
        "mean_intensity": strength,
    }
    if low is not None and high is not None:
        result |= scales.scores_between(low, high, strength, status)
    return result | given | ({"mapped": ["quickscore_proportion"]} if level is not None else {})
