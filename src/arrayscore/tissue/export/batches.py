"""The table of how each slide compares with its marker's others."""

from typing import Any

from arrayscore.tissue.export import wording
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.names import natural
from arrayscore.tissue.score.markers import in_usual_order

COLUMNS = ("marker", "slide", "beside", "counterstain", "controls", "patients", "gain", "finding")


def batch_rows(results: Results) -> dict[int, dict[str, Any]]:
    """Return a row for each slide that could be compared, by its id. 1 is the usual density."""
    order = in_usual_order({marker.key for marker in results.markers.values()})

    def place(slide_id: int) -> tuple[int, Any]:
        return order.index(results.markers[slide_id].key), natural(results.slide_names[slide_id])

    rows = {}
    for slide_id in sorted(results.batches, key=place):
        comparison = results.batches[slide_id]
        correction = results.contents.correction(slide_id)
        rows[slide_id] = {
            "marker": results.markers[slide_id].label,
            "slide": results.slide_names[slide_id],
            "beside": "model" if comparison.with_model else "study",
            "counterstain": _rounded(comparison.counterstain),
            "controls": _rounded(comparison.controls),
            "patients": _rounded(comparison.patients),
            "gain": correction.gain if correction else 1.0,
            "finding": _finding(results, slide_id),
        }
    return rows


def _finding(results: Results, slide_id: int) -> str:
    comparison = results.batches[slide_id]
    correction = results.contents.correction(slide_id)
    if doubt := results.batch_doubts.get(slide_id):
        return wording.BATCH_FINDINGS[doubt.why]
    if slide_id in results.contents.controls:
        return "Judged by its controls' known scores"
    if correction and correction.basis == "accepted":
        return "Accepted"
    if correction:
        return f"Corrected by its {correction.basis}"
    if results.contents.is_strength_settled(slide_id):
        return "Has its own thresholds"
    if comparison.may_differ:
        return "May differ, or its patients do"
    if comparison.controls is None and comparison.patients is None:
        return "Too few stained spots to tell"
    return "No difference shown"


def _rounded(ratio: float | None) -> float | None:
    return None if ratio is None else round(ratio, 2)
