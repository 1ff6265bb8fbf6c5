"""Correcting a slide's grid, outlining its arrays, or calling it one specimen, as one change.

No image is analysed. Spots that are new, or lie otherwise, then await a scoring run.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.tissue.changes.change import Change
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.runs import before_analysis, propose_run
from arrayscore.tissue.grid.edits import checked
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.inputs.plan import Plan
from arrayscore.tissue.inputs.slide_plans import plan_area, plan_grid, plan_specimen
from arrayscore.tissue.study.log import Sitting


def propose_grid(
    live: LiveStudy, sitting: Sitting, slide_id: int, grid: Sequence[Position]
) -> Change:
    """Propose a corrected grid, in the slide's own pixels."""
    plan = plan_grid(live.study, slide_id, checked(grid))
    return _proposed(live, sitting, plan, {"grid": "corrected by hand"})


def propose_area(
    live: LiveStudy, sitting: Sitting, slide_id: int, area: Box | None, *, another: bool = False
) -> Change:
    """Propose to find the grid within an area: of this array, or of ``another`` on its file.

    With no area, all of the file is one array.
    """
    plan = plan_area(live.study, slide_id, area, another=another)
    words = ",".join(map(str, area)) if area else "whole"
    return _proposed(live, sitting, plan, {"area": words})


def propose_specimen(live: LiveStudy, sitting: Sitting, path: Path, *, is_specimen: bool) -> Change:
    """Propose to score a file as one specimen, or as an array again."""
    plan = plan_specimen(live.study, path, is_specimen)
    return _proposed(live, sitting, plan, {"specimen": "yes" if is_specimen else "no"})


def _proposed(live: LiveStudy, sitting: Sitting, plan: Plan, options: dict[str, str]) -> Change:
    """``options`` are what the history says of it."""
    change = before_analysis(propose_run(live, sitting, plan))
    details = {**change.event.details, "options": options}
    return replace(change, event=replace(change.event, details=details))
