"""Marker against marker, from Python: how a cohort's markers go together."""

from pathlib import Path

from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.results.pairs import MarkerPair, cohort_readings, every_pair

__all__ = ["MarkerPair", "marker_pairs"]


def marker_pairs(
    study: str | Path, *, settled_only: bool = False
) -> dict[tuple[str, str], MarkerPair]:
    """Return every pair of markers that some patient has both of. The study is only read.

    Args:
        study: The study's folder.
        settled_only: Leave out a patient whose result for either marker needs a pathologist.

    Returns:
        The pairs by their markers' names, as ``patients.csv`` spells them, such as
        ``("er", "ki67")``. Each has its ``patients``, its cross-``table`` and its ``correlation``.
    """
    with open_live(study) as live:
        markers = cohort_readings(live.results)
    pairs = every_pair(markers, settled_only=settled_only)
    return {(pair.first.name, pair.second.name): pair for pair in pairs}
