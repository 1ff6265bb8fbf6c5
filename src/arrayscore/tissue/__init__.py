"""Tissue microarrays: finding nuclei, and scoring spots into a study."""

from arrayscore.tissue.run import score_spots
from arrayscore.tissue.score.nuclei import detect_nuclei

__all__ = ["detect_nuclei", "score_spots"]
