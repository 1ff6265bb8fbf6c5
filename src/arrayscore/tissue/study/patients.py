"""A patient's scores for one marker, from their replicate spots."""

from collections.abc import Sequence

import numpy as np

from arrayscore.tissue.classify.names import COUNTS_FOR_PATIENT
from arrayscore.tissue.score import scales
from arrayscore.tissue.score.referral import MIN_NUCLEI
from arrayscore.tissue.study.verdicts import SCORES, Row, is_confirmed_tumour, is_unread

COMBINATIONS = ("pool", "mean", "median", "max")
MAX_SPREAD = 30.0  # points of percent positive between replicates
COLUMNS = (
    *("patient", "marker", "spots_total", "spots_used", "epithelial_nuclei", "tumour_confirmed"),
    *(*SCORES, "refer", "reason", "source", "blocks"),
)


def is_usable(spot: Row) -> bool:
    """Say whether a spot counts towards its patient's score."""
    counts = spot["status"] == "scored" and spot["tissue_class"] in COUNTS_FOR_PATIENT
    return bool(
        counts and not spot["faulty"] and not spot["misplaced"] and spot["percent_low"] is not None
    )


def combine(spots: Sequence[Row], marker: str | None, status: scales.Scale | None, how: str) -> Row:
    """Return the scores and referral of one patient's spots."""
    used = [spot for spot in spots if is_usable(spot)]
    waiting = sum(spot["refer"] and not is_usable(spot) for spot in spots)
    sources = {spot["source"] for spot in used or [s for s in spots if s["status"] != "missing"]}
    row: Row = {
        "spots_total": len(spots),
        "spots_used": len(used),
        "tumour_confirmed": bool(used) and all(map(is_confirmed_tumour, used)),
        "source": "mixed" if len(sources) > 1 else next(iter(sources), "machine"),
        "blocks": ", ".join(sorted({spot["block"] for spot in spots if spot["block"]})),
    }
    if not used:
        text = f"No usable spot{f'; {waiting} await review' if waiting else ''}"
        return row | {
            "refer": True,
            "reasons": [text],
            "status_in_doubt": True,
            "needs_tumour": False,
        }
    counts = np.array([spot.get("epithelial_nuclei") or np.nan for spot in used], float)
    row["epithelial_nuclei"] = int(np.nansum(counts)) or None
    # A reader may score a spot in which the machine counted nothing.
    counts = np.nan_to_num(counts, nan=np.nanmean(counts) if row["epithelial_nuclei"] else 1)
    row |= _scores(used, _weights(used, counts, how), status)
    percent = row["percent_positive"]
    weak = marker in ("er", "pr") and percent is not None and 1 <= percent <= 10
    row["needs_tumour"] = weak and not row["tumour_confirmed"]
    reasons = _reasons(row, used, status)
    ends = [spot[name] for spot in used for name in ("percent_low", "percent_high")]
    straddles = status and status.level(min(ends)) != status.level(max(ends))
    row["status_in_doubt"] = bool(reasons and (straddles or weak or len(used) == 1))
    notes = [f"{waiting} referred spot(s) were left out"] if waiting else []
    return row | {"refer": bool(reasons), "reasons": reasons + notes}


def _middle(spot: Row) -> float:
    percent = spot["percent_positive"]
    return float((spot["percent_low"] + spot["percent_high"]) / 2 if percent is None else percent)


def _weights(used: Sequence[Row], counts: np.ndarray, how: str) -> np.ndarray:
    weights, order = np.zeros(len(used)), np.argsort([_middle(spot) for spot in used])
    weights[order[[-1] if how == "max" else [(len(used) - 1) // 2, len(used) // 2]]] = 1
    weights = {"pool": counts, "mean": np.ones(len(used))}.get(how, weights)
    return np.asarray(weights / weights.sum())


def _scores(used: Sequence[Row], weights: np.ndarray, status: scales.Scale | None) -> Row:
    def mean(name: str, by: np.ndarray = weights) -> float | None:
        pairs = [(spot.get(name), w) for spot, w in zip(used, by, strict=True) if w > 0]
        if any(value is None for value, _ in pairs):
            return None
        return round(float(sum(value * w for value, w in pairs) / by.sum()), 6) if pairs else 0.0

    positives = weights * [_middle(spot) for spot in used]
    percent, intensity = mean("percent_positive"), mean("mean_intensity", positives)
    strength = None if intensity is None else int(scales.strength(intensity))
    # The spots' errors are largely shared, so their intervals are averaged and not narrowed.
    low, high = mean("percent_low") or 0.0, mean("percent_high") or 0.0
    bounds = (low, high) if percent is None else (percent, percent)
    row = scales.scores_between(*bounds, strength, status)
    row |= {"percent_low": low, "percent_high": high, "h_score": mean("h_score")}
    for part, by in (("quickscore_proportion", weights), ("quickscore_strength", positives)):
        mapped = [part in (spot.get("mapped") or ()) for spot in used]
        if (all(mapped) or (any(mapped) and percent is None)) and (
            level := mean(part, by)
        ) is not None:
            row[part] = int(scales.strength(level))
    return {name: round(v, 3) if isinstance(v, float) else v for name, v in row.items()}


def _reasons(row: Row, used: Sequence[Row], status: scales.Scale | None) -> list[str]:
    reasons = [f"{spot['spot']}: {doubt}" for spot in used for doubt in spot["doubts"]]
    unread = [spot for spot in used if is_unread(spot)]
    percents = [_middle(spot) for spot in used]
    statuses = {spot["marker_status"] for spot in used if spot.get("marker_status")}
    if len(statuses) > 1 or np.ptp(percents) > MAX_SPREAD:
        text = f"Replicates disagree: {min(percents):.1f} to {max(percents):.1f}% positive"
        reasons += [text] if unread else []  # if a reader saw them all, the tumour is uneven
    low, high, percent = row["percent_low"], row["percent_high"], row["percent_positive"]
    if status and status.level(low) != status.level(high) and (unread or percent is None):
        reasons.append(
            f"The interval of percent positive, {low:.1f} to {high:.1f}%, crosses a cut-off"
        )
    if unread and (row["epithelial_nuclei"] or 0) < MIN_NUCLEI:
        reasons.append(f"Too few nuclei: {row['epithelial_nuclei']} epithelial")
    if row["needs_tumour"]:
        reasons.append(
            "1 to 10% positive, which benign ducts could explain: confirm that it is tumour"
        )
    return reasons
