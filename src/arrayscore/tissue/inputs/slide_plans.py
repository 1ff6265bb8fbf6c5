"""Plans that change the layout of a file that a study has. All else about it stays as it is."""

from collections.abc import Sequence
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.grid.messages import Problem as GridProblem
from arrayscore.tissue.images.slide import Box
from arrayscore.tissue.inputs.layout_options import WHOLE_SLIDE, LayoutOptions, read_layout_options
from arrayscore.tissue.inputs.options import ImageOptions, ScoreOptions
from arrayscore.tissue.inputs.plan import Plan, make_plan
from arrayscore.tissue.study.store import Study


def plan_grid(study: Study, slide_id: int, positions: Sequence[Position]) -> Plan:
    """Plan to give a slide a corrected grid, in its full-resolution pixels."""
    slide = study.slides.get(slide_id)
    if not any(position.present and position.row for position in positions):
        raise InputError(GridProblem.NO_SPOT_ON_THE_GRID, path=slide.label)
    return _plan(study, slide.path, LayoutOptions(array=slide.array, positions=tuple(positions)))


def plan_area(study: Study, slide_id: int, area: Box | None, *, another: bool = False) -> Plan:
    """Plan to find a slide's grid within an area, in its full-resolution pixels.

    With ``another``, the area is a further array of that file. With no area, all of the file is
    one array.
    """
    slide = study.slides.get(slide_id)
    if area is None:
        return _plan(study, slide.path, read_layout_options(None, WHOLE_SLIDE, None))
    number = slide.array
    if another:
        slides = study.slides.current().values()
        numbers = {other.array for other in slides if other.path == slide.path}
        number = min(set(range(1, len(numbers) + 2)) - numbers)
    return _plan(study, slide.path, read_layout_options(number, area, None))


def plan_specimen(study: Study, path: Path, is_specimen: bool = True) -> Plan:
    """Plan to score a file as one specimen, or as an array again."""
    plan = _plan(study, path, LayoutOptions(specimen=is_specimen))
    if not is_specimen and not plan.scans[0].slide:
        raise InputError(GridProblem.NO_GRID, path=path.name)
    return plan


def _plan(study: Study, path: Path, layout: LayoutOptions) -> Plan:
    row = ImageOptions(inputs=(path,), layout=layout)
    return make_plan(ScoreOptions(rows=[row]), study, workers=1)
