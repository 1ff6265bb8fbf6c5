"""``tissue outcomes``: from patients' scores and a clinical sheet to the figures for a paper."""

from arrayscore.tissue.outcomes.command import Outcomes, outcomes

__all__ = ["Outcomes", "outcomes"]
