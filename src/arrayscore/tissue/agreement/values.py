"""Pairs of values to compare: each spot's scores, and each patient's status."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from arrayscore.tissue.agreement.sides import Side
from arrayscore.tissue.classify.names import COUNTS_FOR_PATIENT, EPITHELIAL
from arrayscore.tissue.score.scales import Scale
from arrayscore.tissue.study.verdicts import Row

STATUSES = ("negative", "low", "low positive", "indeterminate", "positive", "high")
ORDINAL = ("quickscore_proportion", "quickscore_strength", "allred")
CONTINUOUS = ("percent_positive", "h_score")
SCORES = ("tissue_class", "marker_status", "patient_status", *ORDINAL, *CONTINUOUS)


def _scale(pair: tuple[Row, Row], sides: Sequence[Side]) -> tuple[str | None, Scale | None]:
    marker = pair[0].get("marker") or pair[1].get("marker")
    studies_first = sorted(sides, key=lambda side: side.kind == "table")
    return marker, next(
        (side.scales[marker] for side in studies_first if marker in side.scales), None
    )


def spot_values(pairs: list[tuple[Row, Row]], *sides: Side) -> list[dict[str, Any]]:
    """Return a record for each score that both sides gave a spot."""
    # The built-in model does not tell tumour from normal, so it cannot be wrong about that.
    coarse = any(row.get("tissue_class") == "epithelial" for pair in pairs for row in pair)
    values = []
    for number, pair in enumerate(pairs):
        both, (marker, scale) = pair[1] | pair[0], _scale(pair, sides)
        for row in pair:
            if scale and "percent_positive" in row:
                row.setdefault("marker_status", scale.level(row["percent_positive"]))
        about = {
            "slide": both.get("slide"),
            "spot": both.get("spot"),
            "marker": marker,
            "patient": both.get("patient"),
        }
        about |= {
            "group": both.get("patient", f"spot {number}"),
            "referred": bool(both.get("refer")),
        }
        for score in (name for name in SCORES if name in pair[0] and name in pair[1]):
            x, y = (
                "epithelial" if coarse and row[score] in EPITHELIAL else row[score] for row in pair
            )
            values.append({"score": score, **about, "first": x, "second": y})
    return values


def patient_values(pairs: list[tuple[Row, Row]], *sides: Side) -> list[dict[str, Any]]:
    """Pool percentages over the spots that both saw; without them, take the highest status."""
    members = defaultdict(list)
    for pair in pairs:
        both = pair[1] | pair[0]
        if "patient" in both and "spot" in both and not both.get("misplaced"):
            members[both["patient"], *_scale(pair, sides)].append(pair)
    values = []
    for (patient, marker, scale), own in members.items():
        weights = [(b | a).get("epithelial_nuclei", 1) for a, b in own]
        x, y = (_pooled([pair[k] for pair in own], weights, scale) for k in (0, 1))
        if x and y:
            about = {
                "marker": marker,
                "patient": patient,
                "group": patient,
                "referred": any((a | b).get("refer") for a, b in own),
            }
            values.append({"score": "patient_status", **about, "first": x, "second": y})
    return values


def _pooled(rows: list[Row], weights: list[float], scale: Scale | None) -> str | None:
    used = [
        (row, w)
        for row, w in zip(rows, weights, strict=True)
        if "marker_status" in row
        and row.get("counts", True)
        and row.get("tissue_class", "tumour") in COUNTS_FOR_PATIENT
    ]
    if used and scale and all("percent_positive" in row for row, _ in used):
        return str(
            scale.level(
                sum(row["percent_positive"] * w for row, w in used) / sum(w for _, w in used)
            )
        )
    return max((row["marker_status"] for row, _ in used), key=_rank, default=None)


def _rank(status: str) -> int:
    return STATUSES.index(status) if status in STATUSES else -1


def levels_of(score: str, rows: pd.DataFrame) -> list[Any]:
    """Return the levels of a score's contingency table, in order."""
    seen = {*rows["first"], *rows["second"]}
    if score in ORDINAL:
        return list(range(int(min(seen)), int(max(seen)) + 1))
    return sorted(seen, key=lambda level: (_rank(level), level))
